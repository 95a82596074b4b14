"""Local binary pattern histograms (Ahonen, Hadid and Pietikainen): the nearest enrolled face, by texture."""

from dataclasses import dataclass
from math import prod

import numpy as np

from facetui.engine.core.arrays import Floats, Ints, Pixels
from facetui.engine.core.limits import require_memory
from facetui.engine.core.progress import Progress, blocks, silent
from facetui.engine.core.settings import Size
from facetui.engine.embedders.normalize import gaussian_mask
from facetui.engine.recognition.methods.base import Fit, Method, Training
from facetui.engine.recognition.nearest import nearest_distances, paired_distances
from facetui.engine.recognition.recipe import Recipe

_RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))
_SIDE_PER_RADIUS = 32
_MAX_CELLS = 8
_MIN_CELL_SIDE = 3
_BLOCK_PIXELS = 1 << 16


def _uniform_bins() -> Pixels:
    """(256,) a bin for each pattern that changes at most twice around the ring, and one for all the rest."""
    patterns = np.arange(256, dtype=np.uint8)
    uniform = np.bitwise_count(patterns ^ (patterns >> 1 | patterns << 7)) <= 2
    return np.where(uniform, uniform.cumsum(), 0).astype(np.uint8)


_BIN_OF_PATTERN = _uniform_bins()
_BINS = int(_BIN_OF_PATTERN.max()) + 1


def binary_patterns(faces: Pixels, radius: int) -> Pixels:
    """(faces, height, width) -> the same, with a bit for each neighbour at least as bright as the pixel."""
    _, height, width = faces.shape
    padded = np.pad(faces, ((0, 0), (radius, radius), (radius, radius)), mode="edge")
    patterns = np.zeros_like(faces)
    for down, across in _RING:
        top, left = radius * (1 + down), radius * (1 + across)
        patterns += patterns
        patterns += (padded[:, top : top + height, left : left + width] >= faces).view(np.uint8)
    return patterns


def _grid(size: Size) -> Size:
    return Size(*(min(_MAX_CELLS, max(1, side // _MIN_CELL_SIDE)) for side in size))


def _cell_of_pixel(size: Size) -> Ints:
    """(height, width) cell numbers, in reading order."""
    grid = _grid(size)
    columns, rows = (np.arange(side) * cells // side for side, cells in zip(size, grid, strict=True))
    return np.add.outer(rows * grid.width, columns)


def histograms(faces: Pixels, size: Size, progress: Progress = silent) -> Ints:
    """(faces, height, width) -> (faces, cells, bins) counts, in the smallest type that holds them."""
    radius = max(1, round(min(size) / _SIDE_PER_RADIUS))
    cells = _cell_of_pixel(size)
    areas = np.bincount(cells.ravel())
    kind = np.min_scalar_type(areas.max())
    shape = (len(faces), len(areas), _BINS)
    require_memory(prod(shape) * kind.itemsize + faces.nbytes, "lbph", "use fewer faces or a smaller --size")
    counts = np.empty(shape, kind)
    step = max(1, _BLOCK_PIXELS // cells.size)
    first_bins = _BINS * (cells + len(areas) * np.arange(step)[:, None, None])
    for block in blocks(len(faces), step, "Counting patterns", progress):
        bins = _BIN_OF_PATTERN.take(binary_patterns(faces[block], radius))
        flat = counts[block].reshape(-1)
        flat[:] = np.bincount((first_bins[: len(bins)] + bins).ravel(), minlength=flat.size)
    return counts


def _root_shares(counts: Ints, recipe: Recipe) -> Floats:
    """(faces, cells, bins) -> (faces, length), whose squared distances are mean squared Hellinger distances.

    That ranks faces as well as the usual chi-square does, and takes one matrix product.
    """
    areas = np.bincount(_cell_of_pixel(recipe.size).ravel())
    weights = (
        gaussian_mask(_grid(recipe.size), recipe.mask_width).ravel() if recipe.mask else np.ones(len(areas))
    )
    shares = counts * (weights / weights.sum() / areas / 2).astype(np.float32)[:, None]
    roots: Floats = np.sqrt(shares, out=shares, dtype=np.float32)
    return roots.reshape(len(counts), len(areas) * _BINS)


@dataclass(frozen=True)
class Lbph(Method):
    counts: Ints  # (faces, cells, bins)
    labels: Ints  # (faces,)

    @classmethod
    def fit(cls, training: Training) -> Fit:
        counts = histograms(training.faces, training.recipe.size, training.progress)
        return Fit(cls(training.recipe, training.space, counts, training.labels))

    def embed(self, faces: Pixels) -> Floats:
        return _root_shares(histograms(faces, self.recipe.size), self.recipe)

    def distances(self, vectors: Floats) -> Floats:
        return nearest_distances(
            vectors, lambda block: _root_shares(self.counts[block], self.recipe), self.labels
        )

    def compare(self, first: Floats, second: Floats) -> Floats:
        return paired_distances(first, second)

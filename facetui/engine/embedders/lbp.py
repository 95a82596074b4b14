"""Local binary pattern histograms (Ahonen, Hadid and Pietikainen): a face's texture, cell by cell."""

import numpy as np

from facetui.engine.core.arrays import Floats, Ints, Pixels
from facetui.engine.core.progress import blocks
from facetui.engine.core.settings import Size
from facetui.engine.embedders.interface import Embedder
from facetui.engine.embedders.pixels import gaussian_mask
from facetui.engine.embedders.settings import EmbedderSettings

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


class LbpEmbedder(Embedder):
    def embed(self, faces: Pixels) -> Ints:
        """(faces, cells x bins) counts, in the smallest type that holds them."""
        size = Size(faces.shape[2], faces.shape[1])
        radius = max(1, round(min(size) / _SIDE_PER_RADIUS))
        cells = _cell_of_pixel(size)
        areas = np.bincount(cells.ravel())
        counts = np.empty((len(faces), len(areas) * _BINS), np.min_scalar_type(areas.max()))
        step = min(max(1, _BLOCK_PIXELS // cells.size), len(faces))
        first_bins = _BINS * (cells + len(areas) * np.arange(step)[:, None, None])
        for block in blocks(len(faces), step):
            bins = _BIN_OF_PATTERN.take(binary_patterns(faces[block], radius))
            flat = counts[block].reshape(-1)
            flat[:] = np.bincount((first_bins[: len(bins)] + bins).ravel(), minlength=flat.size)
        return counts


def root_shares(counts: Ints, size: Size, settings: EmbedderSettings) -> Floats:
    """The counts of faces of `size` -> vectors whose squared distances are mean squared Hellinger distances.

    That ranks faces as well as the usual chi-square does, and takes one matrix product.
    """
    areas = np.bincount(_cell_of_pixel(size).ravel())
    weights = (
        gaussian_mask(_grid(size), settings.mask_width).ravel() if settings.mask else np.ones(len(areas))
    )
    shares = counts * (weights / weights.sum() / areas / 2).astype(np.float32).repeat(_BINS)
    roots: Floats = np.sqrt(shares, out=shares, dtype=np.float32)
    return roots

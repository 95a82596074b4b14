"""How far every window of a grey picture lies from a face space."""

from functools import cached_property
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facetui.engine.core.arrays import Floats
from facetui.engine.core.limits import require_memory
from facetui.engine.detection.sums import Correlator, window_extremes, window_sums
from facetui.engine.embedders.pixels import face_blocks, face_vectors, gaussian_mask
from facetui.engine.recognition.facespace import FaceSpace

LEAST_CONTRAST = 4.0
"""A window is flat if its grey levels have a smaller standard deviation than this..."""

LEAST_VARIANCE = 0.5
"""...or if, once normalised, it has less than this share of the variance of the mean face."""

_LINEAR = ("none", "unit", "standard", "stretch")  # these only scale and shift a window's grey levels
_PLACES_ACROSS = 16  # for the other normalisations, windows are this many to a face's side
_TINY = 1e-12


def _mask_of(space: FaceSpace) -> Floats:
    size = space.recipe.size
    return (
        gaussian_mask(size, space.recipe.mask_width) if space.recipe.mask else np.ones(size[::-1], np.float32)
    )


def _variance(vectors: Floats, space: FaceSpace) -> Floats:
    """(..., pixels) -> (...): the mean squared difference from the nearest flat picture, under the mask."""
    flat = _mask_of(space).ravel().astype(float)
    rest = vectors - (vectors @ flat / (flat @ flat))[..., None] * flat
    return np.asarray(np.vecdot(rest, rest) / flat.size)


def measure(space: FaceSpace, faces: Floats) -> Floats:
    """(n, height, width) -> (3, n): each one's measures, taken directly.

    They are means over the normalised pixels, of the squared difference from the reconstruction,
    from the mean face, and from the nearest flat window. The last is the variance.
    """
    measures = np.empty((3, len(faces)))
    for block in face_blocks(faces):
        vectors = face_vectors(faces[block], space.recipe)
        measures[2, block] = _variance(vectors, space)
        vectors -= space.mean
        measures[1, block] = np.vecdot(vectors, vectors) / space.mean.size
        vectors -= vectors @ space.eigenfaces.T @ space.eigenfaces
        measures[0, block] = np.vecdot(vectors, vectors) / space.mean.size
    return measures


def error_of(measures: Floats, weighted: bool) -> Floats:
    """Measures (3, ...) -> (...): the reconstruction error, alone or times distance over variance."""
    residual, distance, variance = np.maximum(measures, _TINY)
    return np.asarray(residual * distance / variance if weighted else residual)


def likeness_of(measures: Floats, space: FaceSpace) -> Floats:
    """Measures (3, ...) -> (...): the correlation with the mean face, lessened by any gap in brightness.

    It is 1 for the mean face itself, and at most 0 for a window that has nothing in common with it.
    """
    _, distance, variance = np.maximum(measures, _TINY)
    spread = max(float(_variance(space.mean, space)), _TINY)
    return np.asarray((variance + spread - distance) / (2 * np.sqrt(variance * spread)))


class Windows:
    """The errors of all the windows of a picture, worked out a tile at a time."""

    def __init__(self, space: FaceSpace, weighted: bool, least_likeness: float = -np.inf) -> None:
        self.space, self.weighted, self.least_likeness = space, weighted, least_likeness
        recipe = space.recipe
        self.shape = recipe.size.height, recipe.size.width
        self.stride = 1 if recipe.normalize in _LINEAR else max(min(self.shape) // _PLACES_ACROSS, 1)
        rows, columns = (max(1 << (3 * side - 1).bit_length(), 128) for side in self.shape)
        self._tile = rows, columns
        self._mask = _mask_of(space)
        needed = (24 * len(space.eigenfaces) + 200) * rows * columns
        require_memory(needed, "searching with this model", "train it with fewer --components")

    def errors(self, grey: Floats) -> Floats:
        """(height, width) -> the error of a window every `stride` pixels; infinite if it is ruled out."""
        places = [
            (side - window) // self.stride + 1 for side, window in zip(grey.shape, self.shape, strict=True)
        ]
        down, across = (
            (tile - side) // self.stride + 1 for tile, side in zip(self._tile, self.shape, strict=True)
        )
        errors = np.empty(places, np.float32)
        for row, column in product(range(0, places[0], down), range(0, places[1], across)):
            tile = grey[row * self.stride :, column * self.stride :][: self._tile[0], : self._tile[1]]
            errors[row : row + down, column : column + across] = self._tile_errors(tile.astype(float))
        return errors

    def _tile_errors(self, tile: Floats) -> Floats:
        mean, square = (window_sums(each, *self.shape) / self._mask.size for each in (tile, tile**2))
        contrast = np.sqrt(np.maximum(square - mean**2, 0))
        if self.space.recipe.normalize in _LINEAR:
            measures = self._by_correlation(tile, mean, square, np.maximum(contrast, LEAST_CONTRAST))
        else:
            windows = sliding_window_view(tile, self.shape)[:: self.stride, :: self.stride]
            measures = np.stack([measure(self.space, row) for row in windows], axis=1)
        flat = contrast[:: self.stride, :: self.stride] < LEAST_CONTRAST
        flat |= measures[2] < LEAST_VARIANCE * _variance(self.space.mean, self.space)
        unlike = likeness_of(measures, self.space) < self.least_likeness
        return np.where(flat | unlike, np.inf, error_of(measures, self.weighted))

    def _by_correlation(self, tile: Floats, mean: Floats, square: Floats, contrast: Floats) -> Floats:
        """(3, rows, columns), as `measure` gives them, from each window's mean, mean square and contrast.

        A window w becomes the vector v = gain * mask * (w - black). So v's product with any fixed vector
        follows from the correlation of the picture with that vector under the mask.
        """
        pixels, weight = self._mask.size, np.square(self._mask, dtype=float).sum()
        if self.space.recipe.mask:
            sums, squares = (next(self._under_mask(each))[1][0] for each in (tile, tile**2))
        else:
            sums, squares = mean * pixels, square * pixels
        gain, black = self._levels(tile, mean, contrast, squares)
        length = gain**2 * (squares - 2 * black * sums + black**2 * weight)
        variance = gain**2 * (squares - sums**2 / weight) / pixels

        # Single precision is enough once the tile's own brightness is out of the way.
        middle = tile.mean()
        gain, black = gain.astype(np.float32), (black - middle).astype(np.float32)
        correlate, totals, at_mean = self._axes
        explained = np.zeros_like(gain)
        for some, products in correlate((tile - middle).astype(np.float32)):
            products = (products - totals[some] * black) * gain - at_mean[some]  # with v less the mean face
            if some.start == 0:
                distance, products = length - 2 * products[0] - at_mean[0], products[1:]
            explained += np.einsum("kij,kij->ij", products, products)
        return np.array([(distance - explained) / pixels, distance / pixels, variance])

    def _levels(self, tile: Floats, mean: Floats, contrast: Floats, squares: Floats) -> tuple[Floats, Floats]:
        """The gain and the black level of each window."""
        match self.space.recipe.normalize:
            case "unit":
                return 1 / np.sqrt(np.maximum(squares, 1)), np.zeros_like(mean)
            case "standard":
                return 1 / contrast, mean
            case "stretch":
                low, high = (window_extremes(tile, *self.shape, pick) for pick in (np.minimum, np.maximum))
                return 255 / np.maximum(high - low, 1), low
        return np.ones_like(mean), np.zeros_like(mean)

    @cached_property
    def _under_mask(self) -> Correlator:
        return Correlator(np.square(self._mask, dtype=float)[None])

    @cached_property
    def _axes(self) -> tuple[Correlator, Floats, Floats]:
        """For the mean face, then each eigenface: the kernel, its sum and its product with the mean face."""
        axes = np.vstack([self.space.mean, self.space.eigenfaces]).astype(np.float32)
        kernels = axes.reshape(-1, *self.shape) * self._mask
        at_mean = (axes @ self.space.mean.astype(float)).astype(np.float32)
        return (
            Correlator(kernels),
            kernels.sum(axis=(1, 2), keepdims=True),
            at_mean[:, None, None],
        )

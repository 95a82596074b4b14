"""A face's own pixels as its embedding, with brightness evened out. The face space is built on these."""

from collections.abc import Callable, Iterator

import numpy as np

from facetui.engine.core.arrays import Floats, Pixels, inverse_lengths
from facetui.engine.core.progress import Progress, blocks, silent
from facetui.engine.core.settings import Size
from facetui.engine.embedders.interface import Embedder
from facetui.engine.embedders.settings import EmbedderSettings

_BLOCK_PIXELS = 1 << 20
_MIN_BLOCK = 32
_GREY_LEVELS = 256
# Anything smaller is what rounding left of a flat face, and must not be blown up into a pattern.
_FLAT = 1e-3


class PixelEmbedder(Embedder):
    is_worth_keeping = False

    def embed(self, faces: Pixels) -> Floats:
        return face_vectors(faces, self.settings)


def gaussian_mask(size: Size, width: float) -> Floats:
    """(height, width) weights, 1 in the middle. `width` is the sigma, as a share of each side."""
    across, down = ((np.arange(side) - (side - 1) / 2) / side for side in size)
    radii = np.add.outer(down**2, across**2)
    weights: Floats = np.exp((radii.min() - radii) / (2 * max(width, 1e-6)) / max(width, 1e-6))
    # Subnormal numbers would slow every later product.
    return np.where(weights < 1e-12, 0, weights).astype(np.float32)


def face_vectors(faces: Pixels | Floats, settings: EmbedderSettings) -> Floats:
    """(faces, height, width) of grey levels 0-255 -> (faces, pixels), float32, in a new array.

    The mask follows the steps that even out contrast, which would undo it, and precedes unit length.
    """
    count, height, width = faces.shape
    images: Floats = faces.astype(np.float32, order="C")
    if settings.normalize in _CONTRAST_STEPS:
        for block in face_blocks(faces):
            images[block] = _CONTRAST_STEPS[settings.normalize](images[block])
    if settings.mask:
        images *= gaussian_mask(Size(width, height), settings.mask_width)
    vectors = images.reshape(count, height * width)
    if settings.normalize == "unit":
        vectors *= inverse_lengths(vectors)
    return vectors


def face_blocks(faces: Pixels | Floats, stage: str = "", progress: Progress = silent) -> Iterator[slice]:
    """Runs of faces whose vectors stay in cache."""
    count, height, width = faces.shape
    return blocks(count, max(_MIN_BLOCK, _BLOCK_PIXELS // (height * width)), stage, progress)


def _inverse(values: Floats) -> Floats:
    inverses: Floats = np.divide(1, values, out=np.zeros_like(values), where=values > _FLAT)
    return inverses


def _mean(images: Floats) -> Floats:
    means: Floats = images.mean(axis=(1, 2), keepdims=True)
    return means


def _stretch(images: Floats) -> Floats:
    images -= images.min(axis=(1, 2), keepdims=True)
    images /= np.maximum(images.max(axis=(1, 2), keepdims=True), _FLAT)
    images *= 255
    return images


def _standardize(images: Floats) -> Floats:
    images -= _mean(images)
    images *= _inverse(np.sqrt(_mean(np.square(images))))
    return images


def _equalize(images: Floats) -> Floats:
    """Each level becomes its rank in its face, from 0 for the darkest to 255."""
    count = len(images)
    bins = np.rint(images).clip(0, 255).astype(np.intp)
    bins += _GREY_LEVELS * np.arange(count)[:, None, None]
    histograms = np.bincount(bins.ravel(), minlength=count * _GREY_LEVELS).reshape(count, _GREY_LEVELS)
    ranks = histograms.cumsum(axis=1).astype(np.float32)
    return _stretch(ranks.ravel()[bins])


def _tan_triggs(images: Floats, gamma: float = 0.2, alpha: float = 0.1, tau: float = 10) -> Floats:
    """Gamma, a difference of Gaussians and two rounds of contrast equalisation (Tan and Triggs, 2010)."""
    images = np.maximum(images, 0) ** gamma
    # Taking away a constant changes no difference of blurs, but makes that of a flat face exactly zero.
    images -= images.min(axis=(1, 2), keepdims=True)
    images = _blur(images, 1) - _blur(images, 2)
    powers = np.abs(images) ** alpha
    first = _inverse(_mean(powers))
    second = _inverse(_mean(np.minimum(powers * first, tau**alpha)))
    images *= np.minimum(first * second, 1 / _FLAT) ** (1 / alpha) / tau
    return tau * np.tanh(images)


def _blur(images: Floats, sigma: float) -> Floats:
    return _blur_matrix(images.shape[1], sigma) @ images @ _blur_matrix(images.shape[2], sigma).T


def _blur_matrix(side: int, sigma: float) -> Floats:
    offsets = np.subtract.outer(np.arange(side), np.arange(side)) / sigma
    weights = np.exp(-(offsets**2) / 2) * (np.abs(offsets) <= 4)
    matrix: Floats = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return matrix


_CONTRAST_STEPS: dict[str, Callable[[Floats], Floats]] = {
    "stretch": _stretch,
    "standard": _standardize,
    "equalize": _equalize,
    "tan-triggs": _tan_triggs,
}

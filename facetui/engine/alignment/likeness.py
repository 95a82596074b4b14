"""How alike pictures are in their layout of light and dark, whatever their size and lighting."""

from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats, Pixels, unit_length
from facetui.engine.core.progress import blocks

Window = tuple[float, float, float, float]
"""Left, top, right and bottom, in shares of a picture's width and height."""

_SIDE = 24
_BLOCK = 32
_FINE, _COARSE = 1.0, 5.0  # sigmas of the band that is kept: a head's outline, eyes and mouth
_LEAST_GAIN = 0.12
_LEAST_SHARE = 0.55  # of what the correlation lacks to be 1
_BLACK = 8  # grey levels, added so that the logarithm does not magnify noise in shadows


def layouts(pictures: Iterable[Image.Image]) -> Floats:
    """Grey pictures -> (n, length) unit vectors, whose dot products are correlations.

    Each is a difference of Gaussians of the logarithm, with strong edges compressed, after Tan and Triggs.
    """
    small = b"".join(each.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR).tobytes() for each in pictures)
    return _of_small(np.frombuffer(small, np.uint8).reshape(-1, _SIDE, _SIDE))


def stack_layouts(pictures: Pixels, window: Window = (0, 0, 1, 1)) -> Floats:
    """As `layouts`, but quicker, for a `window` of each of (n, height, width)."""
    (left, top, right, bottom), (height, width) = window, pictures.shape[1:]
    down, across = _shrinking(height, top, bottom), _shrinking(width, left, right).T
    parts = [
        _of_small(down @ pictures[some].astype(np.float32) @ across) for some in blocks(len(pictures), _BLOCK)
    ]
    return np.concatenate(parts)


@lru_cache(256)
def _shrinking(length: int, start: float, end: float) -> Floats:
    """(side, length): the matrix that resizes a stretch of a picture's columns, by a triangle filter."""
    step = (end - start) * length / _SIDE
    middles = start * length + step * (np.arange(_SIDE)[:, None] + 0.5)
    weights = np.maximum(1 - np.abs(np.arange(length) + 0.5 - middles) / max(step, 1), 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def _of_small(small: Pixels | Floats) -> Floats:
    logs = np.log(small + np.float32(_BLACK))
    fine, coarse = _blur(_FINE), _blur(_COARSE)
    band = (fine @ logs @ fine.T - coarse @ logs @ coarse.T).reshape(len(logs), -1)
    band = np.tanh(band / (np.abs(band).mean(axis=1, keepdims=True) + 1e-3))
    band -= band.mean(axis=1, keepdims=True)
    return unit_length(band)


def clearly_above(correlation: float, is_suspect: bool = False) -> float:
    """What another framing of a picture must reach, if this is its correlation as it is.

    A search among many framings gains a little by chance, and the more where the match was poor. That is
    not allowed for if there is other reason to suspect that the picture is framed otherwise.
    """
    if is_suspect:
        return correlation + _LEAST_GAIN
    return correlation + max(_LEAST_GAIN, _LEAST_SHARE * (1 - correlation))


def mean_correlation(vectors: Floats) -> float:
    """Over all the pairs among two or more layouts."""
    return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())


@cache
def _blur(sigma: float) -> Floats:
    """(side, side): the matrix that blurs a picture's columns."""
    places = np.arange(_SIDE, dtype=np.float32)
    weights = np.exp(-0.5 * ((places[:, None] - places) / sigma) ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)

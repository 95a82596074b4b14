"""How alike pictures are in their layout of light and dark, whatever their size and lighting."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats, inverse_lengths

_SIDE = 24
_FINE, _COARSE = 1.0, 5.0  # sigmas of the band that is kept: a head's outline, eyes and mouth
_BLACK = 8  # grey levels, added so that the logarithm does not magnify noise in shadows


def layouts(pictures: Iterable[Image.Image]) -> Floats:
    """Grey pictures -> (n, length) unit vectors, whose dot products are correlations.

    Each is a difference of Gaussians of the logarithm, with strong edges compressed, after Tan and Triggs.
    """
    small = b"".join(each.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR).tobytes() for each in pictures)
    logs = np.log(np.frombuffer(small, np.uint8).reshape(-1, _SIDE, _SIDE) + np.float32(_BLACK))
    fine, coarse = _blur(_FINE), _blur(_COARSE)
    band = (fine @ logs @ fine.T - coarse @ logs @ coarse.T).reshape(len(logs), -1)
    band = np.tanh(band / (np.abs(band).mean(axis=1, keepdims=True) + 1e-3))
    band -= band.mean(axis=1, keepdims=True)
    vectors: Floats = band * inverse_lengths(band)
    return vectors


def mean_correlation(vectors: Floats) -> float:
    """Over all the pairs among two or more layouts."""
    return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())


@cache
def _blur(sigma: float) -> Floats:
    """(side, side): the matrix that blurs a picture's columns."""
    places = np.arange(_SIDE, dtype=np.float32)
    weights = np.exp(-0.5 * ((places[:, None] - places) / sigma) ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)

"""The pictures in an array, in the layouts of numpy, scikit-learn and PyTorch."""

import math
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetui.engine.core.errors import FacetuiError

_CHANNELS = (1, 3, 4)
_SMALLEST_FLAT_FACE = 16 * 16
# Mean correlation: a photo's channels are above it, and photos of a face below, even if only the light moved.
_SAME_EDGES = 0.85


def pictures_in(array: NDArray[Any], count: int | None = None) -> list[NDArray[Any]]:
    """Each picture, with any channels last. `count` is how many the caller expects, if it knows."""
    if array.dtype.kind not in "buif" or not array.size or not array.ndim:
        return [array]  # refused when it is decoded
    if array.ndim == 1:
        return _unflattened(array[None]) if len(array) >= _SMALLEST_FLAT_FACE else [array]
    if array.ndim == 2:
        return _unflattened(array) if 1 < len(array) == count or _is_flattened(array) else [array]
    if array.ndim > 3:
        return [channels_last(each) for each in array]
    if array.shape[2] <= 4 or (count == 1 and len(array) in _CHANNELS and _has_same_edges(array)):
        return [channels_last(array)]
    if count is None and len(array) in (3, 4) and _has_same_edges(array):
        raise FacetuiError(
            f"an array of shape {array.shape} may be one colour picture or {len(array)} grey ones; "
            "give [array] for one, or list(array) for several"
        )
    return list(array)


def channels_last(picture: NDArray[Any]) -> NDArray[Any]:
    """One picture as (height, width, channels), if it came as (channels, height, width)."""
    if picture.ndim == 3 and len(picture) in _CHANNELS and picture.shape[2] > 4:
        return np.moveaxis(picture, 0, -1)
    return picture


def _has_same_edges(planes: NDArray[Any]) -> bool:
    """Whether the first three planes could be the channels of one picture."""
    # Second differences keep the fine detail, which channels share and separate exposures do not.
    detail = np.diff(planes[:3].astype(np.float32), 2).reshape(len(planes[:3]), -1)
    detail /= np.maximum(np.linalg.norm(detail, axis=1, keepdims=True), 1e-9)
    correlations = [first @ second for first, second in combinations(detail, 2)]
    return not correlations or bool(np.mean(correlations) >= _SAME_EDGES)


def _is_flattened(array: NDArray[Any]) -> bool:
    """Whether each row is a whole face. Then a pixel is much like the one a face's width further on."""
    count, length = array.shape
    if length < _SMALLEST_FLAT_FACE:
        return False
    if length > 32 * count:  # no picture of a face is such a sliver
        return True
    sampled = np.arange(0, count - 1, math.ceil(count / 16))
    rows = array[sampled].astype(np.float32)
    to_next_row = np.abs(rows - array[sampled + 1]).mean()

    def difference(shift: int) -> float:
        return float(np.abs(rows[:, shift:] - rows[:, :-shift]).mean())

    widths = range(math.isqrt(length // 2), math.isqrt(length * 2) + 1)
    return any(
        difference(width) < 0.7 * min(to_next_row, difference(width // 2))
        for width in widths
        if length % width == 0
    )


def _unflattened(rows: NDArray[Any]) -> list[NDArray[Any]]:
    side = math.isqrt(rows.shape[1])
    if side * side != rows.shape[1]:
        raise FacetuiError(
            f"an array of shape {rows.shape} seems to hold a picture in each row; "
            "give array.reshape(-1, height, width)"
        )
    return list(rows.reshape(-1, side, side))

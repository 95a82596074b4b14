"""One pass of the YuNet network over an array of pixels."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from facetui.engine.core import weights
from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels
from facetui.engine.core.onnx_rewrites import free_image_size
from facetui.engine.core.onnx_runtime import Session

_STRIDES = (8, 16, 32)
_OUTPUTS = [f"{kind}_{stride}" for kind in ("cls", "obj", "bbox", "kps") for stride in _STRIDES]


class Candidates(NamedTuple):
    """Possible faces. Several neighbouring cells of the network answer for each real one."""

    scores: Floats  # (n,) from 0 to 1
    centres: Floats  # (n, 2) x and y
    sizes: Floats  # (n, 2) width and height
    landmarks: Floats  # (n, 5, 2)

    def take(self, chosen: Ints | Flags) -> "Candidates":
        return Candidates(*(each[chosen] for each in self))


class YuNetNetwork:
    """It finds upright faces of about 10 to 300 pixels."""

    def __init__(self, provider: str = "cpu") -> None:
        self._session = Session(weights.require(weights.YUNET), provider, free_image_size)

    def __call__(self, pixels: Pixels, min_score: float) -> Candidates:
        """`pixels` are grey (height, width) or RGB (height, width, 3)."""
        height, width = pixels.shape[:2]
        padded = [-(-side // _STRIDES[-1]) * _STRIDES[-1] for side in (height, width)]
        bgr = np.zeros((1, 3, *padded), np.float32)
        bgr[0, :, :height, :width] = pixels if pixels.ndim == 2 else pixels.transpose(2, 0, 1)[::-1]
        outputs = self._session.run(bgr, _OUTPUTS)
        classes, objects, boxes, points = (
            np.concatenate(outputs[start : start + 3], axis=1)[0] for start in range(0, len(outputs), 3)
        )
        scores = np.sqrt((classes * objects).clip(0, 1)).ravel()
        chosen = np.flatnonzero(scores >= min_score)
        cells = _cells(*padded)[chosen]
        corners, strides, boxes = cells[:, :2], cells[:, 2:], boxes[chosen]
        return Candidates(
            scores[chosen],
            corners + boxes[:, :2] * strides,
            np.exp(boxes[:, 2:]) * strides,
            corners[:, None] + points[chosen].reshape(-1, 5, 2) * strides[:, None],
        )


@lru_cache(maxsize=32)
def _cells(height: int, width: int) -> Floats:
    """(cells, 3): the x, y and stride of each, in the order of the network's answers."""
    grids = []
    for stride in _STRIDES:
        y, x = np.mgrid[0:height:stride, 0:width:stride].reshape(2, -1)
        grids.append(np.column_stack([x, y, np.full_like(x, stride)]))
    return np.concatenate(grids).astype(np.float64)

"""One pass of the YuNet network over an array of pixels."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from facetui.engine.core import weights
from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels
from facetui.engine.core.onnx_graph import Graph, Node
from facetui.engine.core.onnx_rewrites import fold_weights, free_image_size
from facetui.engine.core.onnx_runtime import Session

_STRIDES = (8, 16, 32)
_HEADS = ("cls", "obj", "bbox", "kps")
_COLUMNS = 16  # that the heads give a cell: two logits, a box and five points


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
        self._session = Session(weights.require(weights.YUNET), provider, _prepare, weights.YUNET.sha256)

    def __call__(self, pixels: Pixels, min_score: float) -> Candidates:
        """`pixels` are grey (height, width) or RGB (height, width, 3)."""
        height, width = pixels.shape[:2]
        padded = [-(-side // _STRIDES[-1]) * _STRIDES[-1] for side in (height, width)]
        bgr = np.zeros((1, 3, *padded), np.float32)
        bgr[0, :, :height, :width] = pixels if pixels.ndim == 2 else pixels.transpose(2, 0, 1)[::-1]
        [answers] = self._session.run(bgr)
        scores = np.sqrt((answers[0] * answers[1]).clip(0, 1))
        [chosen] = (scores >= min_score).nonzero()
        cells, answers = _cells(*padded)[chosen], answers.T[chosen]
        corners, strides = cells[:, :2], cells[:, 2:]
        return Candidates(
            scores[chosen],
            corners + answers[:, 2:4] * strides,
            np.exp(answers[:, 4:6]) * strides,
            corners[:, None] + answers[:, 6:].reshape(-1, 5, 2) * strides[:, None],
        )


def _prepare(graph: Graph) -> None:
    """Take any size, and give one output of (columns, cells), with each stride's four heads run as one.

    On a small picture the twelve narrow heads cost more in overhead than in arithmetic.
    """
    free_image_size(graph)
    fold_weights(graph)
    makers = {node.output[0]: node for node in graph.nodes}

    def last_convolution(name: str) -> Node:
        node = makers[name]
        return node if node.op_type == "Conv" else last_convolution(node.input[0])

    def side_by_side(convolutions: list[Node]) -> list[Floats]:
        """Their kernels, and their biases."""
        constants: list[Any] = [[graph.constant(name) for name in each.input[1:]] for each in convolutions]
        return [np.concatenate(parts) for parts in zip(*constants, strict=True)]

    by_stride = []
    for stride in _STRIDES:
        depthwise = [last_convolution(f"{head}_{stride}") for head in _HEADS]
        pointwise = [last_convolution(each.input[0]) for each in depthwise]
        maps = graph.append("Conv", pointwise[0].input[0], *side_by_side(pointwise))
        maps = graph.append("Conv", maps, *side_by_side(depthwise), group=_COLUMNS, pads=[1, 1, 1, 1])
        by_stride.append(graph.append("Reshape", maps, np.array([_COLUMNS, -1], np.int64)))
    answers = graph.append("Concat", *by_stride, axis=1)
    logits = graph.append("Gather", answers, np.arange(2))
    geometry = graph.append("Gather", answers, np.arange(2, _COLUMNS))
    graph.set_output(graph.append("Concat", graph.append("Sigmoid", logits), geometry, axis=0))


@lru_cache(maxsize=32)
def _cells(height: int, width: int) -> Floats:
    """(cells, 3): the x, y and stride of each, in the order of the network's answers."""
    grids = []
    for stride in _STRIDES:
        y, x = np.mgrid[0:height:stride, 0:width:stride].reshape(2, -1)
        grids.append(np.column_stack([x, y, np.full_like(x, stride)]))
    return np.concatenate(grids).astype(np.float64)

"""SFace's graph, rewritten for a CPU's 8-bit integer arithmetic. Embeddings keep a cosine of 0.995.

Each convolution ends in a batch normalisation to unit variance, so one fixed scale suits all its channels
and no calibration pictures are needed.
"""

from typing import Any, NamedTuple

import numpy as np

from facetui.engine.core.arrays import Floats
from facetui.engine.core.onnx_graph import Graph, Node, attribute
from facetui.engine.core.onnx_rewrites import fold_weights

_CONTRIB = "com.microsoft"  # the domain of ONNX Runtime's own operators
_INT8_ARITHMETIC = 4  # MatMulNBits's accuracy_level
_FLOAT_LAYERS = 4  # these suffer most from rounding, and have too few channels to gain from it
_ZERO = np.uint8(100)  # the level of 0: PRelu damps negative values, so they may be clipped sooner
# The value of the highest level, in standard deviations. Large maps have the longer tails.
_EARLY_LAYERS, _EARLY_REACH, _LATE_REACH = 8, 12, 10


class _Maps(NamedTuple):
    """Feature maps of uint8 (1, height, width, channels), which stand for `(level - _ZERO) * scale`."""

    name: str
    scale: np.float32


def use_integers(graph: Graph) -> None:
    graph.model.opset_import.add(domain=_CONTRIB, version=1)
    _keep_last_layer_quantized(graph)
    fold_weights(graph)
    nodes = graph.nodes
    # Each layer is a Conv, a BatchNormalization and a PRelu.
    starts = [place for place, node in enumerate(nodes) if node.op_type == "Conv"]
    first, end = starts[_FLOAT_LAYERS], starts[-1] + 3
    graph.nodes = nodes[:first]
    channels_last = graph.append("Transpose", nodes[first].input[0], perm=[0, 2, 3, 1])
    scale = _scale(_FLOAT_LAYERS - 1)
    maps = _Maps(graph.append("QuantizeLinear", channels_last, scale, _ZERO), scale)
    for depth in range(_FLOAT_LAYERS, len(starts)):
        conv, norm, prelu = nodes[starts[depth] : starts[depth] + 3]
        kernels, biases = _with_normalisation(graph, conv, norm)
        geometry = {name: attribute(conv, name) for name in ("group", "pads", "strides")}
        maps = _convolved(graph, maps, kernels, biases, _scale(depth), **geometry)
        maps = _rectified(graph, maps, *_constants(graph, prelu.input[1:]))
    channels_first = graph.append("Transpose", maps.name, perm=[0, 3, 1, 2])
    nodes[end].input[0] = graph.append("DequantizeLinear", channels_first, maps.scale, _ZERO)
    graph.nodes += nodes[end:]


def _scale(depth: int) -> np.float32:
    reach = _EARLY_REACH if depth < _EARLY_LAYERS else _LATE_REACH
    return np.float32(reach / (255 - int(_ZERO)))


def _with_normalisation(graph: Graph, conv: Node, norm: Node) -> tuple[Floats, Floats]:
    """The kernels and biases of one convolution that does the work of both."""
    kernels, gamma, beta, mean, variance = _constants(graph, [conv.input[1], *norm.input[1:]])
    gain = gamma / np.sqrt(variance + attribute(norm, "epsilon"))
    return kernels * gain[:, None, None, None], beta - gain * mean


def _convolved(
    graph: Graph, maps: _Maps, kernels: Floats, biases: Floats, scale: np.float32, **geometry: Any
) -> _Maps:
    """`kernels` are (outputs, inputs / groups, height, width), and `scale` is the result's."""
    levels, kernel_scales = quantized_kernels(kernels)
    name = graph.append(
        "QLinearConv",
        *(maps.name, maps.scale, _ZERO),
        *(levels, kernel_scales, np.int8(0)),
        *(scale, _ZERO),
        np.rint(biases / (maps.scale * kernel_scales)).astype(np.int32),
        domain=_CONTRIB,
        channels_last=1,
        **geometry,
    )
    return _Maps(name, scale)


def quantized_kernels(kernels: Floats) -> tuple[Any, Floats]:
    """Their int8 levels, and a scale for each output channel.

    Without VNNI, x86 adds the products of two neighbouring input channels in 16 bits, which saturate. So no
    such pair of levels may exceed 128 in sum, and every processor then gets the exact result.
    """
    peaks = np.abs(kernels).max(axis=(1, 2, 3))
    if kernels.shape[1] > 1:
        peaks = np.maximum(peaks, np.abs(kernels[:, 0::2] + kernels[:, 1::2]).max(axis=(1, 2, 3)))
    scales = np.where(peaks > 0, peaks / 127, 1)
    return np.rint(kernels / scales[:, None, None, None]).astype(np.int8), scales


def _rectified(graph: Graph, maps: _Maps, slopes: Floats) -> _Maps:
    """PRelu, as the greater of x and `slope * x`: in these layers no slope exceeds 1."""
    slopes = slopes.reshape(-1, 1, 1, 1)
    sloped = _convolved(graph, maps, slopes, np.zeros(len(slopes)), maps.scale, group=len(slopes))
    return _Maps(graph.append("Max", maps.name, sloped.name), maps.scale)


def _keep_last_layer_quantized(graph: Graph) -> None:
    """Its 6 million weights are used as the file stores them, which also spares the time to expand them."""
    [gemm] = [node for node in graph.nodes if node.op_type == "Gemm"]
    [source] = [node for node in graph.nodes if node.output[0] == gemm.input[1]]
    levels, scales, zeros = _constants(graph, source.input)
    block_size = attribute(source, "block_size")
    unsigned_levels, unsigned_zeros = (each.view(np.uint8) ^ 128 for each in (levels, zeros))
    product = graph.node(
        "MatMulNBits",
        gemm.input[0],
        unsigned_levels.reshape(len(levels), -1, block_size),
        scales,
        unsigned_zeros,
        domain=_CONTRIB,
        N=levels.shape[0],
        K=levels.shape[1],
        bits=8,
        block_size=block_size,
        accuracy_level=_INT8_ARITHMETIC,
    )
    total = graph.node("Add", product.output[0], gemm.input[2])
    total.output[0] = gemm.output[0]
    place = graph.nodes.index(gemm)
    graph.nodes[place : place + 1] = [product, total]
    graph.nodes.remove(source)


def _constants(graph: Graph, names: list[str]) -> list[Any]:
    return [graph.constant(name) for name in names]

"""SFace (Zhong and others, 2021), the embedder of `deep`: a MobileNet that gives 128 numbers."""

from typing import Any, NamedTuple

import numpy as np

from facetui.engine.core import weights
from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.onnx_graph import Graph, Node, attribute
from facetui.engine.core.onnx_rewrites import fold_weights
from facetui.engine.core.onnx_runtime import Session
from facetui.engine.detection.exposure import lightened
from facetui.engine.embedders.onnx_network import require_faces

_INNER_FACE = np.s_[44:100:2, 30:82:2]  # from the brows to the lips
_CONTRIB = "com.microsoft"  # the domain of ONNX Runtime's own operators
_LEAST_INTEGER_DEPTH = 128  # with fewer input channels, quantising them costs more than it saves
_INT8_ARITHMETIC = 4  # MatMulNBits's accuracy_level


class SFace:
    """Maps aligned faces to embeddings, from any number of threads at once."""

    size = (112, 112)
    length = 128

    def __init__(self, provider: str = "cpu") -> None:
        prepare = _use_integers if provider == "cpu" else None
        self._session = Session(weights.require(weights.SFACE), provider, prepare)

    def __call__(self, faces: Pixels) -> Floats:
        """uint8 RGB (n, 112, 112, 3) -> float32 (n, 128), not normalised."""
        require_faces(faces, self.size)
        # Each face goes alone, so that it is quantised by its own range.
        return np.concatenate([self._embed(face) for face in faces])

    def _embed(self, face: Pixels) -> Floats:
        face = lightened(face, face[_INNER_FACE])
        return self._session.run(face.transpose(2, 0, 1)[None].astype(np.float32, order="C"))[0]


class _Layer(NamedTuple):
    """A convolution with its batch normalisation folded in, and the PRelu that follows."""

    kernels: Floats  # (outputs, inputs / groups, height, width)
    biases: Floats  # (outputs,)
    slopes: Floats  # (outputs,)


def _use_integers(graph: Graph) -> None:
    """Run the wide 1x1 convolutions and the last layer, nine tenths of the arithmetic, in 8-bit integers.

    Embeddings keep a cosine of about 0.998 with the float ones. The depthwise convolutions stay in floats:
    they amplify rounding, and with them in integers the cosine is 0.95.
    """
    graph.model.opset_import.add(domain=_CONTRIB, version=1)
    _keep_last_layer_quantized(graph)
    fold_weights(graph)
    old, graph.nodes = graph.nodes, []
    while old:
        if old[0].op_type != "Conv":
            graph.nodes.append(old.pop(0))
            continue
        (conv, norm, prelu), old = old[:3], old[3:]
        layer = _layer(graph, conv, norm, prelu)
        if layer.kernels.shape[1] >= _LEAST_INTEGER_DEPTH:
            _append_integer_layer(graph, conv.input[0], layer)
            graph.nodes[-1].output[0] = prelu.output[0]
        else:
            graph.nodes += [conv, norm, prelu]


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


def _layer(graph: Graph, conv: Node, norm: Node, prelu: Node) -> _Layer:
    kernels, gamma, beta, mean, variance, slopes = _constants(
        graph, [conv.input[1], *norm.input[1:], prelu.input[1]]
    )
    gain = gamma / np.sqrt(variance + attribute(norm, "epsilon"))
    return _Layer(kernels * gain[:, None, None, None], beta - gain * mean, slopes.ravel())


def _append_integer_layer(graph: Graph, maps: str, layer: _Layer) -> None:
    """With the channels last, a 1x1 convolution is a matrix product."""

    def append(*arguments: Any, **attributes: Any) -> str:
        graph.nodes.append(graph.node(*arguments, **attributes))
        return str(graph.nodes[-1].output[0])

    matrix = layer.kernels[:, :, 0, 0].T
    scales = np.abs(matrix).max(axis=0) / 127
    levels = np.rint(matrix / scales).astype(np.int8)
    rows = append("Transpose", maps, perm=[0, 2, 3, 1])
    zeros = np.zeros(len(scales), np.int8)
    rows = append("DynamicQuantizeMatMul", rows, levels, scales, zeros, layer.biases, domain=_CONTRIB)
    rows = append("Max", rows, append("Mul", rows, layer.slopes))  # PRelu, as no slope here exceeds 1
    append("Transpose", rows, perm=[0, 3, 1, 2])


def _constants(graph: Graph, names: list[str]) -> list[Any]:
    return [graph.constant(name) for name in names]

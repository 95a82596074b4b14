"""Changes to an ONNX graph that keep its results, and let ONNX Runtime open it or run it faster."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetui.engine.core.onnx_graph import Graph, Node, attribute

_KEEP_RANK = ("BatchNormalization", "Add", "Relu", "PRelu")


def fold_weights(graph: Graph) -> None:
    """Replace weights that are quantised in blocks by plain floats: ONNX Runtime refuses some of them."""
    kept = []
    for node in graph.nodes:
        values = _folded(graph, node)
        if values is None:
            kept.append(node)
        else:
            graph.set_constant(node.output[0], values)
    graph.nodes = kept


def _folded(graph: Graph, node: Node) -> NDArray[Any] | None:
    if node.op_type == "Constant":
        value: NDArray[Any] | None = attribute(node, "value")
        return value
    if node.op_type not in ("DequantizeLinear", "Reshape"):
        return None
    names = [name for name in node.input if name]
    inputs = [values for name in names if (values := graph.constant(name)) is not None]
    if len(inputs) < len(names):
        return None
    if node.op_type == "Reshape":
        return inputs[0].reshape(inputs[1]) if inputs[1].all() else None  # a 0 copies the input's side
    if block_size := attribute(node, "block_size", 0):
        return _dequantized(block_size, attribute(node, "axis", 1), *inputs)
    return None  # ONNX Runtime turns the other kinds into integer arithmetic


def _dequantized(
    block_size: int, axis: int, levels: NDArray[Any], scales: NDArray[Any], zeros: NDArray[Any] | None = None
) -> NDArray[Any]:
    """`(levels - zeros) * scales`, where each zero and scale serves `block_size` levels along `axis`."""
    values = levels.astype(np.float32)
    rows = np.moveaxis(values, axis, -1)
    blocks, rest = divmod(rows.shape[-1], block_size)
    whole = rows[..., : blocks * block_size].reshape(*rows.shape[:-1], blocks, block_size)  # a view
    for operation, operand in ((np.subtract, zeros), (np.multiply, scales)):
        if operand is not None:
            by_block = np.moveaxis(np.atleast_1d(operand), axis, -1).astype(np.float32)
            operation(whole, by_block[..., :blocks, None], out=whole)
            if rest:
                operation(rows[..., -rest:], by_block[..., -1:], out=rows[..., -rest:])
    return values.astype(scales.dtype, copy=False)


def free_image_size(graph: Graph) -> None:
    """Let a fully convolutional graph, whose input is NCHW, take any height and width."""
    height, width = graph.inputs[0].type.tensor_type.shape.dim[2:]
    height.dim_param, width.dim_param = "height", "width"
    for output in graph.outputs:
        output.type.tensor_type.ClearField("shape")


def expand_prelus(graph: Graph) -> None:
    """Write each `PRelu(x, a)` on feature maps as `x + (1 - a) * Relu(-x)`, scaled by 1x1 convolutions.

    On a CPU, PRelu is slow in itself and takes the maps out of the blocked layout that convolutions run in.
    """
    maps: set[str] = set()  # values known to be float32 (n, channels, height, width)
    nodes = []
    for node in graph.nodes:
        if node.op_type == "Conv":
            weights = graph.constant(node.input[1])
            if weights is not None and weights.ndim == 4 and weights.dtype == np.float32:
                maps.add(node.output[0])
        elif node.op_type in _KEEP_RANK and node.input[0] in maps:
            maps.add(node.output[0])
        slopes = graph.constant(node.input[1]) if node.op_type == "PRelu" and node.input[0] in maps else None
        if slopes is None or slopes.size == 1 or slopes.shape[-3:] != (slopes.size, 1, 1):
            nodes.append(node)
            continue
        slopes = slopes.reshape(-1, 1, 1, 1)
        negated = graph.node("Conv", node.input[0], np.full_like(slopes, -1), group=len(slopes))
        negative_part = graph.node("Relu", negated.output[0])
        scaled = graph.node("Conv", negative_part.output[0], 1 - slopes, group=len(slopes))
        total = graph.node("Add", scaled.output[0], node.input[0])
        total.output[0] = node.output[0]
        nodes += [negated, negative_part, scaled, total]
    graph.nodes = nodes

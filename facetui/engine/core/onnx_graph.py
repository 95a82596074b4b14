"""An ONNX graph in memory: its constants as arrays, and the means to edit its nodes."""

import importlib.util
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facetui.engine.core.errors import MissingExtraError

Node = Any  # onnx.NodeProto

# TensorProto.DataType: the numpy type, and the field that holds the values when they are not raw bytes.
_TYPES = {
    1: ("<f4", "float_data"),
    2: ("u1", "int32_data"),
    3: ("i1", "int32_data"),
    6: ("<i4", "int32_data"),
    7: ("<i8", "int64_data"),
    10: ("<f2", "int32_data"),
    11: ("<f8", "double_data"),
}
_TYPE_CODES = {np.dtype(dtype): code for code, (dtype, _) in _TYPES.items()}


@cache
def _messages() -> Any:
    """The protobuf classes of the `onnx` package, loaded by themselves.

    `import onnx` also sets up its exotic number types, which takes thirty times as long.
    """
    package = importlib.util.find_spec("onnx")
    if package is None or package.origin is None:
        raise MissingExtraError("deep", "onnx")
    path = Path(package.origin).with_name("onnx_ml_pb2.py")
    spec = importlib.util.spec_from_file_location("onnx.onnx_ml_pb2", path)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Graph:
    """Edit `nodes`, which are in running order, and then call `serialize`."""

    def __init__(self, content: bytes) -> None:
        """Raises ValueError if `content` is no ONNX model."""
        self.model = _messages().ModelProto()
        try:
            self.model.ParseFromString(content)
        except Exception as error:  # protobuf's DecodeError
            raise ValueError("it is not an ONNX file, or it is cut short") from error
        graph = self.model.graph
        if not graph.node:
            raise ValueError("it is not an ONNX file, or it is empty")
        self.nodes: list[Node] = list(graph.node)
        self._stored = {tensor.name: tensor for tensor in graph.initializer}
        self._computed: dict[str, NDArray[Any]] = {}
        self._names = 0
        # Old exporters list the weights as inputs, which stops a runtime from treating them as constants.
        fed = set(_names_read(self.nodes)) - set(self._stored)
        self.inputs = [each for each in graph.input if each.name in fed]
        self.outputs = list(graph.output)

    def constant(self, name: str) -> NDArray[Any] | None:
        """None for what is computed at run time, kept in another file, or of an unusual type."""
        if name in self._computed:
            return self._computed[name]
        tensor = self._stored.get(name)
        if tensor is None or tensor.data_type not in _TYPES or tensor.external_data:
            return None
        return _array(tensor)

    def set_constant(self, name: str, values: ArrayLike) -> None:
        self._computed[name] = np.asarray(values)

    def node(self, op_type: str, *inputs: str | ArrayLike, domain: str = "", **attributes: Any) -> Node:
        """A new node, for the caller to place in `nodes`. Each input is a name, or an array to store.

        Attributes are integers or lists of them.
        """
        node = _messages().NodeProto(op_type=op_type, domain=domain, output=[self._new_name()])
        for each in inputs:
            if isinstance(each, str):
                node.input.append(each)
            else:
                node.input.append(self._new_name())
                self.set_constant(node.input[-1], each)
        for name, value in attributes.items():
            if isinstance(value, int):
                node.attribute.add(name=name, type="INT", i=value)
            else:
                node.attribute.add(name=name, type="INTS", ints=value)
        return node

    def append(self, op_type: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Place a new `node` last. Returns the name of its output."""
        self.nodes.append(self.node(op_type, *inputs, **attributes))
        return str(self.nodes[-1].output[0])

    def set_output(self, name: str) -> None:
        """Make this value the only output, and drop the nodes that do not lead to it."""
        self.outputs = [_messages().ValueInfoProto(name=name)]
        needed, kept = {name}, []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                needed.update(_names_read([node]))
                kept.append(node)
        self.nodes = kept[::-1]

    def serialize(self) -> bytes:
        """The model as it now stands, without the constants that nothing reads any more."""
        model = _messages().ModelProto(ir_version=max(self.model.ir_version, 4))  # 3 wants weights as inputs
        model.opset_import.extend(self.model.opset_import)
        model.functions.extend(self.model.functions)
        graph = model.graph
        graph.name = "facetui"
        graph.node.extend(self.nodes)
        graph.input.extend(self.inputs)
        graph.output.extend(self.outputs)
        graph.sparse_initializer.extend(self.model.graph.sparse_initializer)
        for name in sorted({*_names_read(self.nodes), *(each.name for each in self.outputs)}):
            if name in self._computed:
                values = self._computed[name]
                code = _TYPE_CODES[values.dtype]
                graph.initializer.add(name=name, data_type=code, dims=values.shape, raw_data=values.tobytes())
            elif name in self._stored:
                graph.initializer.append(self._stored[name])
        return bytes(model.SerializeToString())

    def _new_name(self) -> str:
        self._names += 1
        return f"facetui/{self._names}"


def attribute(node: Node, name: str, default: Any = None) -> Any:
    """An attribute that is a number, a list of integers or a tensor of a usual type."""
    for each in node.attribute:
        if each.name == name:
            if each.type == each.TENSOR:
                return _array(each.t) if each.t.data_type in _TYPES and not each.t.external_data else default
            return {each.FLOAT: each.f, each.INT: each.i, each.INTS: list(each.ints)}[each.type]
    return default


def _array(tensor: Any) -> NDArray[Any]:
    dtype, field = _TYPES[tensor.data_type]
    if raw := tensor.raw_data:
        values = np.frombuffer(raw, dtype)
    elif dtype == "<f2":  # listed as bit patterns
        values = np.array(tensor.int32_data, "<u2").view(dtype)
    else:
        values = np.array(getattr(tensor, field), dtype)
    return values.reshape(tuple(tensor.dims))


def _names_read(nodes: list[Node]) -> Iterator[str]:
    """The bodies of branches and loops may read from the graph around them."""
    for node in nodes:
        yield from node.input
        for each in node.attribute:
            if each.type == each.GRAPH:
                yield from _names_read(each.g.node)
                yield from (output.name for output in each.g.output)

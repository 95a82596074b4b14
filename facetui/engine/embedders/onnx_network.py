"""Any face embedder that comes as an ONNX file."""

from pathlib import Path

import numpy as np

from facetui.engine.core.arrays import LUMA, Floats, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.onnx_graph import Graph
from facetui.engine.core.onnx_rewrites import fold_weights
from facetui.engine.core.onnx_runtime import Session
from facetui.engine.embedders.scaling import USUAL_SIZE, scaled
from facetui.engine.embedders.settings import CHANNEL_ORDERS, SCALINGS

_INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
_ONLY_MOVE_VALUES = ("Cast", "Identity", "Transpose")


class OnnxNetwork:
    """Maps faces to embeddings, from any number of threads at once. The graph's first output is used.

    What is not given is read from the graph, or else is as in ArcFace: 112x112, RGB, signed.
    """

    def __init__(
        self,
        path: Path,
        *,
        size: tuple[int, int] | None = None,
        channels: str | None = None,
        scaling: str | None = None,
        provider: str = "cpu",
    ) -> None:
        for kind, value, choices in (
            ("channel order", channels, CHANNEL_ORDERS),
            ("scaling", scaling, SCALINGS),
        ):
            if value is not None and value not in choices:
                raise FacetuiError(f"there is no {kind} {value!r}; choose from {', '.join(choices)}")
        self.path = path
        self._session = Session(path, provider, self._inspect)
        shape = [side if isinstance(side, int) and side > 0 else None for side in self._session.input.shape]
        if len(shape) != 4 or not {shape[1], shape[3]} & {1, 3}:
            raise FacetuiError(
                f"cannot use {path}: its input has the shape {self._session.input.shape}; export it to take "
                "pictures as (n, 3, height, width) or (n, height, width, 3)"
            )
        if self._session.input.type not in _INPUT_TYPES:
            raise FacetuiError(
                f"cannot use {path}: its input is a {self._session.input.type}; export it for floats or uint8"
            )
        self._type = _INPUT_TYPES[self._session.input.type]
        self._channels_first = shape[1] in (1, 3)
        batch, depth, height, width = shape if self._channels_first else (shape[0], shape[3], *shape[1:3])
        self._batch, self._grey = batch or 1, depth == 1
        self.size = size or (width or USUAL_SIZE[0], height or USUAL_SIZE[1])
        """The (width, height) of the faces that it takes."""
        if width not in (None, self.size[0]) or height not in (None, self.size[1]):
            raise FacetuiError(
                f"{path} takes faces of {width or 'any'}x{height or 'any'}, "
                f"not {self.size[0]}x{self.size[1]}; leave the input size out"
            )
        self.channels = channels or "rgb"
        self.scaling = scaling or ("raw" if self._scales_itself or self._type is np.uint8 else "signed")
        if self._type is np.uint8 and self.scaling != "raw":
            raise FacetuiError(f"{path} takes whole numbers from 0 to 255; leave the scaling out")

    def _inspect(self, graph: Graph) -> None:
        fold_weights(graph)
        self._scales_itself = _scales_itself(graph)

    def __call__(self, faces: Pixels) -> Floats:
        """uint8 RGB (n, height, width, 3) -> float32 (n, length), not normalised."""
        require_faces(faces, self.size)
        # Each face goes alone, so that its embedding cannot depend on the others. Batches are no faster.
        embeddings = np.array([self._embed(face) for face in faces], np.float32)
        if not np.isfinite(embeddings).all():
            raise FacetuiError(f"{self.path} gave NaN or infinity; check the scaling, now {self.scaling}")
        return embeddings

    def _embed(self, face: Pixels) -> Floats:
        values = scaled(face, self.scaling)
        if self._grey:
            values = (values @ LUMA)[..., None]
        elif self.channels == "bgr":
            values = values[..., ::-1]
        if self._channels_first:
            values = values.transpose(2, 0, 1)
        if self._type is np.uint8:
            values = values.round()
        batch = np.repeat(values[None].astype(self._type), self._batch, axis=0)
        [output] = self._session.run(batch, [self._session.outputs[0].name])
        output = np.asarray(output)
        if self._batch == 1 and output.ndim == 1:
            output = output[None]
        long_sides = [side for side in output.shape[1:] if side != 1]
        if output.dtype.kind not in "fiu" or len(long_sides) != 1 or len(output) != self._batch:
            raise FacetuiError(
                f"{self.path} answers with {output.dtype} of shape {output.shape}; "
                "export it so that its first output is the embeddings, (n, length)"
            )
        embedding: Floats = output[0].ravel()
        return embedding


def require_faces(faces: Pixels, size: tuple[int, int]) -> None:
    width, height = size
    if faces.dtype != np.uint8 or faces.shape[1:] != (height, width, 3) or not len(faces):
        raise FacetuiError(
            f"the network takes faces as uint8 of shape (n, {height}, {width}, 3), "
            f"not {faces.dtype} of shape {faces.shape}"
        )


def _scales_itself(graph: Graph) -> bool:
    """Whether the graph starts with arithmetic that makes sense only for pixels from 0 to 255.

    Subtracting a mean of about a half, for one, does not count.
    """
    value = graph.inputs[0].name
    for node in graph.nodes:
        if value not in node.input:
            continue
        if node.op_type in ("Add", "Sub", "Mul", "Div"):
            other = node.input[1] if node.input[0] == value else node.input[0]
            operand = graph.constant(other)
            if operand is None:
                return False
            magnitude = float(np.abs(operand).mean())
            if (magnitude < 1 / 16) if node.op_type == "Mul" else (magnitude > 16):
                return True
        elif node.op_type not in _ONLY_MOVE_VALUES:
            return False
        value = node.output[0]
    return False

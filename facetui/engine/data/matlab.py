"""A MATLAB file of faces and labels, such as `fea` and `gnd`, as a folder for each person."""

import math
from collections.abc import Callable
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.unpacking import require_plausible

_FACES = ("fea", "faces", "images", "x", "data")
_LABELS = ("gnd", "labels", "label", "y", "target", "ids")
_EXPORT = "export its pictures as PNG files, in a folder for each person"


def matlab_members(stream: IO[bytes], size: int) -> dict[str, Callable[[], bytes]]:
    """Row n becomes the picture LABEL/n.pgm, counted from 1."""
    faces, labels = _variables(stream, size)
    pictures = _upright(_eight_bits(_stacked(faces, len(labels))))
    return {
        f"{label}/{row}.pgm": partial(_pgm, picture)
        for row, (label, picture) in enumerate(zip(labels, pictures, strict=True), 1)
    }


def _variables(stream: IO[bytes], size: int) -> tuple[NDArray[Any], list[str]]:
    try:
        from scipy.io import loadmat, whosmat
    except ImportError:
        raise FacetuiError("it is a MATLAB file; to read it, run `pip install 'facetui[matlab]'`") from None
    try:
        shapes = {name: shape for name, shape, _ in whosmat(stream)}
    except NotImplementedError:
        raise FacetuiError("it is a MATLAB 7.3 file; save it again with `save -v7`") from None
    spelt = {name.lower(): name for name in shapes}
    faces, labels = (next((spelt[key] for key in keys if key in spelt), "") for keys in (_FACES, _LABELS))
    if not faces or not labels:
        has = ", ".join(map(repr, list(shapes)[:8])) or "nothing"
        raise FacetuiError(f"it is a MATLAB file with {has}, not faces `fea` and labels `gnd`; {_EXPORT}")
    require_plausible(math.prod(shapes[faces]) + math.prod(shapes[labels]), size)
    variables = loadmat(stream, variable_names=[faces, labels])
    return np.asarray(variables[faces]), [_label(each) for each in np.ravel(variables[labels])]


def _label(value: Any) -> str:
    """A number, a row of a character matrix or a cell, as a folder's name."""
    value = np.asarray(value).item()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str | int) or not (name := str(value).strip(" .")):
        raise FacetuiError(f"it is a MATLAB file with the label {value!r}; give each face a name or a number")
    return name.replace("/", "_").replace("\\", "_")


def _stacked(faces: NDArray[Any], count: int) -> NDArray[Any]:
    """(count, a, b), from square faces in rows or columns, or from a stack along the first or last axis."""
    if faces.ndim in (2, 3) and faces.size and count in (faces.shape[0], faces.shape[-1]):
        stack = faces if len(faces) == count else np.moveaxis(faces, -1, 0)
        if stack.ndim == 3:
            return stack
        if (side := math.isqrt(stack.shape[1])) ** 2 == stack.shape[1]:
            return stack.reshape(count, side, side)
    raise FacetuiError(
        f"it is a MATLAB file with {count} labels and faces of shape {faces.shape}; "
        f"reshape them to height x width x {count}"
    )


def _eight_bits(stack: NDArray[Any]) -> NDArray[np.uint8]:
    if stack.dtype.kind not in "buif" or not 0 <= stack.min() <= stack.max() < np.inf:
        raise FacetuiError(
            "it is a MATLAB file whose faces are not grey levels; save embeddings as an .npz for `scores`"
        )
    high = float(stack.max())
    if 0.5 < high <= 1:
        white = 1.0
    elif 1 < high <= 255:
        white = 255.0
    else:  # stretched to fit: rows that were scaled to unit length, for one, are far below 1
        white = high or 1.0
    pixels: NDArray[np.uint8] = np.rint(stack * np.float32(255 / white)).astype(np.uint8)
    return pixels


def _upright(stack: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """MATLAB flattens by columns and numpy by rows. The mean face is symmetric from left to right."""
    if stack.shape[1] != stack.shape[2]:
        return stack
    mean = stack.mean(axis=0)
    on_its_side = np.abs(mean - mean[::-1]).sum() < np.abs(mean - mean[:, ::-1]).sum()
    return stack.transpose(0, 2, 1) if on_its_side else stack


def _pgm(picture: NDArray[np.uint8]) -> bytes:
    return b"P5 %d %d 255\n" % picture.shape[::-1] + picture.tobytes()

"""The model file. docs/model-file.md describes the format."""

import json
import math
import os
import struct
import zlib
from collections.abc import Callable
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetui import __version__
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.files import StrPath, explained
from facetui.engine.core.limits import require_memory
from facetui.engine.core.locking import locked
from facetui.engine.core.outputs import OutputKind
from facetui.engine.core.paths import is_sample, resolve
from facetui.engine.core.writing import replacing
from facetui.engine.recognition.calibration import Thresholds
from facetui.engine.recognition.facespace import FaceSpace
from facetui.engine.recognition.facetest import FaceTest
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.methods import method_class
from facetui.engine.recognition.methods.base import Epoch
from facetui.engine.recognition.model import Model
from facetui.engine.recognition.recipe import Recipe

MAGIC = b"FACETUI\0"
FORMAT = 1
_START = struct.Struct("<8sII")  # magic, format, length of the header
_END = struct.Struct("<I")  # CRC-32 of all before it
_ALIGN = 64
_NOT_ARRAYS = ("recipe", "space", "people")

_Listed = tuple[str, str, tuple[int, ...], int]  # name, type, shape, offset


def save_model(model: Model, path: StrPath) -> None:
    with locked(path):
        _write(model, path)


def update_model(path: StrPath, change: Callable[[Model], Model]) -> tuple[Model, Model]:
    """Load, change and save, while any other change to the same file waits. Gives the old and new models."""
    with locked(path):
        before = load_model(path)
        after = change(before)
        _write(after, path)
    return before, after


def load_model(path: StrPath) -> Model:
    name, file = os.fspath(path), Path(resolve(path))
    if file.is_dir() or (is_sample(path) and not file.is_file()):
        raise FacetuiError(
            f"{name} is a data set, not a model; make one with `facetui train {name} -o MODEL`"
        )
    with explained("read the model", path), file.open("rb") as stream:
        start = stream.read(_START.size)
        if len(start) < _START.size or not start.startswith(MAGIC):
            raise FacetuiError(f"{name} is not a facetui model; make one with `facetui train`")
        _, version, header_length = _START.unpack(start)
        if version > FORMAT:
            raise FacetuiError(
                f"{name} has format {version}, newer than this facetui's {FORMAT}; upgrade facetui"
            )
        size = os.fstat(stream.fileno()).st_size
        require_memory(size, f"opening {name}", "train it with a smaller --size")
        rest = np.empty(max(size - _START.size, _END.size), np.uint8)
        stream.readinto(rest.data)
    body, (checksum,) = rest[: -_END.size], _END.unpack(rest[-_END.size :].data)
    try:
        if zlib.crc32(body.data, zlib.crc32(start)) != checksum:
            raise ValueError("its checksum is wrong")
        header = json.loads(body[:header_length].tobytes())
        return _assemble(header, _arrays(header["arrays"], body[header_length:]))
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        RecursionError,
        OverflowError,
        FacetuiError,
    ) as error:
        raise FacetuiError(
            f"{name} is damaged or cut short ({error}); restore it or train it again"
        ) from None


def _write(model: Model, path: StrPath) -> None:
    listed, data = _laid_out({"gallery": model.gallery, "space": model.space, "method": model.method})
    header = json.dumps(
        {
            "written_by": __version__,
            "recipe": model.recipe.to_json(),
            "people": model.gallery.people,
            "cropped": model.cropped,
            "thresholds": asdict(model.calibrated),
            "face_test": asdict(model.face_test),
            "curve": model.curve,
            "arrays": listed,
        }
    ).encode()
    header += b" " * (-(_START.size + len(header)) % _ALIGN)
    checksum = 0
    with replacing(path, OutputKind.MODEL) as stream:
        for piece in (_START.pack(MAGIC, FORMAT, len(header)), header, *data):
            stream.write(piece)
            checksum = zlib.crc32(piece, checksum)
        stream.write(_END.pack(checksum))


def _laid_out(parts: dict[str, Any]) -> tuple[list[_Listed], list[bytes | memoryview]]:
    """The parts' arrays, listed and as bytes. One that two parts share is stored once."""
    listed: list[_Listed] = []
    data: list[bytes | memoryview] = []
    offsets: dict[tuple[int, int], int] = {}
    for part, value in parts.items():
        for name in (each.name for each in fields(value) if each.name not in _NOT_ARRAYS):
            array = getattr(value, name)
            stored = np.asarray(array, array.dtype.newbyteorder("<"), "C")
            memory = stored.ctypes.data, stored.nbytes
            if memory not in offsets:
                offsets[memory] = sum(map(len, data))
                data += [stored.reshape(-1).view(np.uint8).data, bytes(-stored.nbytes % _ALIGN)]
            listed.append((f"{part}.{name}", stored.dtype.str, stored.shape, offsets[memory]))
    return listed, data


def _arrays(listed: list[_Listed], data: NDArray[np.uint8]) -> dict[str, dict[str, Any]]:
    """Views of `data` by part and field. Nothing is allocated, whatever the header claims."""
    parts: dict[str, dict[str, Any]] = {"gallery": {}, "space": {}, "method": {}}
    for key, kind, shape, offset in listed:
        dtype = np.dtype(kind)
        end = offset + math.prod(map(int, shape)) * dtype.itemsize
        if dtype.kind not in "biuf" or not 0 <= offset <= end <= len(data):
            raise ValueError(f"{key} claims more than the file holds")
        part, name = key.split(".")
        parts[part][name] = data[offset:end].view(dtype).reshape(shape)
    return parts


def _assemble(header: dict[str, Any], parts: dict[str, dict[str, Any]]) -> Model:
    recipe = Recipe.of(header["recipe"])
    gallery = Gallery([str(name) for name in header["people"]], **parts["gallery"])
    space = FaceSpace(recipe, **parts["space"])
    count, pixels = len(gallery.labels), math.prod(recipe.size)
    steps = np.diff(gallery.labels, prepend=-1)
    if (
        (gallery.faces.shape, gallery.faces.dtype.name) != ((count, *recipe.size[::-1]), "uint8")
        or (gallery.shapes.shape, gallery.colours.shape) != ((count, 2), (count, 3))
        or (gallery.cut.shape, gallery.cut.dtype.name) != ((count,), "bool")
        or (space.mean.shape, space.eigenfaces.shape) != ((pixels,), (len(space.eigenvalues), pixels))
        or (steps.min() < 0 or steps.max() > 1 or steps.sum() != len(gallery.people))
        or gallery.shapes.min() < 1
    ):
        raise ValueError("its parts do not fit together")
    method = method_class(recipe.method)(recipe, space, **parts["method"])
    if method.distances(method.embed(gallery.faces[:1])).shape != (1, len(gallery.people)):
        raise ValueError("its method does not fit its people")
    limits = {**header["thresholds"], **header["face_test"]}
    if not all(math.isfinite(value) for name, value in limits.items() if (name, value) != ("pair", None)):
        raise ValueError("a threshold is not a number")
    thresholds, face_test = Thresholds(**header["thresholds"]), FaceTest(**header["face_test"])
    curve = tuple(Epoch(*epoch) for epoch in header["curve"])
    return Model(recipe, gallery, bool(header["cropped"]), method, thresholds, face_test, curve)

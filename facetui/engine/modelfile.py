"""The model file. docs/model-file.md describes the format."""

import fcntl
import json
import math
import os
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetui import __version__
from facetui.engine.calibration import Thresholds
from facetui.engine.errors import FacetuiError
from facetui.engine.facespace import FaceSpace
from facetui.engine.facetest import FaceTest
from facetui.engine.files import StrPath, explained, replacing
from facetui.engine.gallery import Gallery
from facetui.engine.limits import require_memory
from facetui.engine.methods import method_class
from facetui.engine.methods.base import Epoch
from facetui.engine.model import Model
from facetui.engine.recipe import Recipe

MAGIC = b"FACETUI\0"
FORMAT = 1
_START = struct.Struct("<8sII")  # magic, format, length of the header
_END = struct.Struct("<I")  # CRC-32 of all before it
_ALIGN = 64
_NOT_ARRAYS = ("recipe", "space", "people")


def save_model(model: Model, path: StrPath) -> None:
    with _locked(path):
        _write(model, path)


def update_model(path: StrPath, change: Callable[[Model], Model]) -> tuple[Model, Model]:
    """Load, change and save, while any other change to the same file waits. Gives the old and new models."""
    with _locked(path):
        before = load_model(path)
        after = change(before)
        _write(after, path)
    return before, after


def load_model(path: StrPath) -> Model:
    name = os.fspath(path)
    if Path(path).is_dir() or name.startswith("@sample"):
        raise FacetuiError(
            f"{name} is a data set, not a model; make one with `facetui train {name} -o MODEL`"
        )
    with explained("read the model", path), Path(path).open("rb") as stream:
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
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, FacetuiError) as error:
        raise FacetuiError(
            f"{name} is damaged or cut short ({error}); restore it or train it again"
        ) from None


def _write(model: Model, path: StrPath) -> None:
    parts = {"gallery": model.gallery, "space": model.space, "method": model.method}
    arrays = {
        f"{part}.{each.name}": getattr(value, each.name)
        for part, value in parts.items()
        for each in fields(value)  # type: ignore[arg-type]
        if each.name not in _NOT_ARRAYS
    }
    arrays = {key: np.asarray(each, each.dtype.newbyteorder("<"), "C") for key, each in arrays.items()}
    header = json.dumps(
        {
            "written_by": __version__,
            "recipe": model.recipe.to_json(),
            "people": model.gallery.people,
            "cropped": model.cropped,
            "thresholds": asdict(model.calibrated),
            "face_test": asdict(model.face_test),
            "curve": model.curve,
            "arrays": [[key, each.dtype.str, each.shape] for key, each in arrays.items()],
        }
    ).encode()
    header += b" " * (-(_START.size + len(header)) % _ALIGN)
    pieces: list[bytes | memoryview] = [_START.pack(MAGIC, FORMAT, len(header)), header]
    for each in arrays.values():
        pieces += [each.reshape(-1).view(np.uint8).data, bytes(-each.nbytes % _ALIGN)]
    checksum = 0
    with replacing(path, private=True) as stream:
        for piece in pieces:
            stream.write(piece)
            checksum = zlib.crc32(piece, checksum)
        stream.write(_END.pack(checksum))


def _arrays(listed: list[tuple[str, str, list[int]]], data: NDArray[np.uint8]) -> dict[str, dict[str, Any]]:
    """Views of `data` by part and field. Nothing is allocated, whatever the header claims."""
    parts: dict[str, dict[str, Any]] = {"gallery": {}, "space": {}, "method": {}}
    offset = 0
    for key, kind, shape in listed:
        dtype = np.dtype(kind)
        length = math.prod(map(int, shape)) * dtype.itemsize
        if dtype.kind not in "biuf" or not 0 <= length <= len(data) - offset:
            raise ValueError(f"{key} claims more than the file holds")
        part, name = key.split(".")
        parts[part][name] = data[offset : offset + length].view(dtype).reshape(shape)
        offset += length + -length % _ALIGN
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
        or (space.mean.shape, space.eigenfaces.shape) != ((pixels,), (len(space.eigenvalues), pixels))
        or (steps.min() < 0 or steps.max() > 1 or steps.sum() != len(gallery.people))
        or gallery.shapes.min() < 1
    ):
        raise ValueError("its parts do not fit together")
    return Model(
        recipe,
        gallery,
        bool(header["cropped"]),
        method_class(recipe.method)(recipe, space, **parts["method"]),
        Thresholds(**header["thresholds"]),
        FaceTest(**header["face_test"]),
        tuple(Epoch(*epoch) for epoch in header["curve"]),
    )


@contextmanager
def _locked(path: StrPath) -> Iterator[None]:
    """Hold the lock of the file at `path`, if there is one."""
    while Path(path).is_file():
        with explained("change", path):
            stream = Path(path).open("r+b")  # noqa: SIM115
        with stream:
            fcntl.flock(stream, fcntl.LOCK_EX)
            # Whoever held the lock has put a new file in place of the one that was opened: lock that.
            if os.path.samestat(os.fstat(stream.fileno()), Path(path).stat()):
                yield
                return
    yield

"""The course program's `.face` and `.user` files. docs/course.md has their layouts."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

import numpy as np

from facetui.engine.core.arrays import Flags, Floats
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.filekinds import Kind, kind_of_stream
from facetui.engine.core.files import explained
from facetui.engine.core.limits import MAX_COMPONENTS, MAX_FACE_SIDE, MAX_FACES, MIN_FACE_SIDE, require_memory
from facetui.engine.core.outputs import OutputKind
from facetui.engine.core.paths import StrPath, resolve
from facetui.engine.core.settings import Size
from facetui.engine.core.writing import replacing
from facetui.engine.data.sources import open_file
from facetui.engine.inspection.course_faces import course_recipe
from facetui.engine.recognition.facespace import FaceSpace

_INT = struct.Struct("<i")
_FACE_HEADER = struct.Struct("<3i")
_MAX_NAME_BYTES = 4096
# With squared lengths that add up to no more than this, no error overflows float32.
_MAX_ENERGY = 1e12
_MAX_COEFFICIENT = 1e15
_SKEW = 1e-3  # of a dot product, beyond which eigenfaces are not orthonormal
_COMPARED = 500  # leading eigenfaces, for that


class Userbase(NamedTuple):
    names: list[str]
    coefficients: Floats  # (users, components)


def write_face_file(space: FaceSpace, path: StrPath) -> None:
    size = space.recipe.size
    records = np.empty(len(space.eigenfaces) + 1, _face_record(size))
    records["size"], records["pixels"] = size, np.vstack([space.eigenfaces, space.mean])
    with replacing(path, OutputKind.COURSE_FACES) as stream:
        stream.write(_FACE_HEADER.pack(len(space.eigenfaces), *size) + records.tobytes())


def read_face_file(path: StrPath) -> FaceSpace:
    """A face space that can be computed with. The file holds no eigenvalues, so it has none."""
    space, fault = read_face_file_as_it_is(path)
    if fault:
        raise FacetuiError(f"{fault}; `facetui eigenfaces {os.fspath(path)}` shows the rest")
    return space


def read_face_file_as_it_is(path: StrPath) -> tuple[FaceSpace, str | None]:
    """The face space with each face that is not made of numbers left blank, and a message if there is one."""
    with _opened(path, ".face", "--eigenfaces") as (stream, length):
        count, width, height = _unpack(_FACE_HEADER, stream)
        size = Size(width, height)
        if not (1 <= count <= MAX_COMPONENTS and MIN_FACE_SIDE <= min(size) <= max(size) <= MAX_FACE_SIDE):
            raise ValueError(
                f"it claims {count:,} eigenfaces of {size}, and the limits are 1 to {MAX_COMPONENTS:,} "
                f"with sides of {MIN_FACE_SIDE} to {MAX_FACE_SIDE}"
            )
        record = _face_record(size)
        _require_length(
            length, _FACE_HEADER.size + (count + 1) * record.itemsize, f"{count:,} eigenfaces of {size}"
        )
        require_memory(3 * length, f"opening {os.fspath(path)}", "write it with fewer or smaller eigenfaces")
        records = np.frombuffer(stream.read(), record)
        if (records["size"] != size).any():
            raise ValueError(f"not all of its faces have the size that it starts with, {size}")
    faces = records["pixels"].astype(float)
    broken = _broken(faces)
    faces[broken] = 0
    space = FaceSpace(course_recipe(size, count), faces[-1], faces[:-1], np.empty(0), np.zeros(()))
    return space, _fault(path, broken) if broken.any() else None


def skew_note(space: FaceSpace) -> str | None:
    """A warning, if the eigenfaces are not orthonormal. They are used as they are, as the program would."""
    rows = space.eigenfaces[:_COMPARED]
    products = rows @ rows.T
    errors = np.abs(products - np.eye(len(rows)))
    if errors.max() <= _SKEW:
        return None
    if (lengths := errors.diagonal()).max() > _SKEW:
        worst = int(lengths.argmax())
        why = f"eigenface {worst} has length {products[worst, worst] ** 0.5:.4g}, not 1"
    else:
        first, second = divmod(int(errors.argmax()), len(rows))
        why = f"eigenfaces {first} and {second} have dot product {products[first, second]:.4g}, not 0"
    return f"the eigenfaces are not orthonormal, so reconstructions will be off: {why}"


def write_user_file(users: Userbase, path: StrPath) -> None:
    with replacing(path, OutputKind.COURSE_USERS) as stream:
        stream.write(_INT.pack(len(users.names)))
        for name, row in zip(*users, strict=True):
            stream.write(os.fsencode(name) + b"\0" + _INT.pack(len(row)) + row.astype("<f8").tobytes())


def read_user_file(path: StrPath, components: int) -> Userbase:
    """The users, who must each have as many coefficients as the face space has `components`."""
    with _opened(path, ".user", "--constructuserbase") as (stream, length):
        [count] = _unpack(_INT, stream)
        if not 1 <= count <= min(MAX_FACES, length // (1 + _INT.size + 8)):
            raise ValueError(f"it claims {count:,} users in {length:,} bytes")
        require_memory(3 * length, f"opening {os.fspath(path)}", "write it with fewer users")
        names, rows = zip(*(_read_user(stream, length) for _ in range(count)), strict=True)
        _require_length(length, stream.tell(), f"{count:,} users")
        for name, row in zip(names, rows, strict=True):
            if not (np.abs(row) <= _MAX_COEFFICIENT).all():
                raise ValueError(f"the coefficients of {name} hold NaN, infinite or huge values")
    if other := {len(row) for row in rows} - {components}:
        raise FacetuiError(
            f"{os.fspath(path)} has {min(other):,} coefficients a user, but the .face file has "
            f"{components:,} eigenfaces; give the one that it was made with, or run --constructuserbase again"
        )
    return Userbase(list(names), np.array(rows))


def _face_record(size: Size) -> np.dtype[np.void]:
    return np.dtype([("size", "<i4", (2,)), ("pixels", "<f8", (size.width * size.height,))])


@contextmanager
def _opened(path: StrPath, kind: str, flag: str) -> Iterator[tuple[BinaryIO, int]]:
    """The file and its length. A ValueError raised while reading it says what is wrong with it."""
    with explained("read", path), open_file(resolve(path)) as stream:
        length = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        try:
            yield stream, length
        except ValueError as error:
            why = f"{error}; check the order of the arguments, or write it with {flag}"
            # These formats have no signature, so a whole one can pass for text or a TGA.
            if (found := kind_of_stream(stream)) not in (Kind.BINARY, Kind.EMPTY, Kind.TEXT, Kind.PICTURE):
                why = found.advice
            raise FacetuiError(f"{os.fspath(path)} is not a whole {kind} file: {why}") from None


def _unpack(layout: struct.Struct, stream: BinaryIO) -> tuple[int, ...]:
    if len(data := stream.read(layout.size)) < layout.size:
        raise ValueError("it is cut short")
    return layout.unpack(data)


def _require_length(length: int, expected: int, contents: str) -> None:
    if length != expected:
        fault = "cut short" if length < expected else "too long"
        raise ValueError(f"it is {fault}, {length:,} bytes where {contents} take {expected:,}")


def _read_user(stream: BinaryIO, length: int) -> tuple[str, Floats]:
    start = stream.tell()
    name, ended, _ = stream.read(_MAX_NAME_BYTES).partition(b"\0")
    if not ended:
        raise ValueError("it is cut short, or a name has no end")
    stream.seek(start + len(name) + 1)
    [count] = _unpack(_INT, stream)
    if not 1 <= count <= MAX_COMPONENTS:
        raise ValueError(f"a user claims {count:,} coefficients")
    if 8 * count > length - stream.tell():
        raise ValueError("it is cut short")
    return os.fsdecode(name), np.frombuffer(stream.read(8 * count), "<f8")


def _broken(faces: Floats) -> Flags:
    """Which of (eigenfaces + 1, pixels), the mean face last, are NaN, infinite or absurdly large."""
    with np.errstate(over="ignore", invalid="ignore"):
        energies = np.vecdot(faces, faces)
        energies[:-1] *= len(faces) - 1
    broken: Flags = ~(energies <= _MAX_ENERGY)
    return broken


def _fault(path: StrPath, broken: Flags) -> str:
    first = "the mean face" if broken[-1] else f"eigenface {broken.argmax()}"
    more = f" and {broken.sum() - 1:,} more" if broken.sum() > 1 else ""
    return f"{os.fspath(path)} has NaN, infinite or huge values in {first}{more}"

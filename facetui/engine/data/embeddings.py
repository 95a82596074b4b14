"""Another system's embeddings, from an .npz file. Nothing in it is unpickled."""

import math
import os
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.filekinds import Kind
from facetui.engine.core.files import explained
from facetui.engine.core.limits import MAX_EMBEDDING_LENGTH, MAX_FACES, require_memory
from facetui.engine.core.paths import StrPath, resolve
from facetui.engine.data.lists import PathFinder
from facetui.engine.data.names import person_name
from facetui.engine.data.sources import kind_at, open_file

_VECTORS = (
    "embeddings",
    "embedding",
    "embs",
    "emb",
    "encodings",
    "features",
    "feats",
    "vectors",
    "x",
    "arr_0",
)
_LABELS = ("labels", "label", "people", "persons", "identities", "subjects", "names", "ids", "y", "arr_1")
_PATHS = ("paths", "path", "image_paths", "files", "filenames", "file_names")
_HOW = "save it with numpy.savez(file, embeddings=..., labels=...)"
_LONGEST_ATTRIBUTE = 1024  # bytes
_BEST_DEFLATE_RATIO = 1032


@dataclass(frozen=True)
class Embeddings:
    """A vector (n, d) and a person for each of n pictures. A path that was not found is as it was written."""

    name: str
    vectors: NDArray[np.float32]
    people: list[str]
    paths: list[str] | None
    has_face: NDArray[np.bool_]  # where it is False, the whole picture was embedded
    method: str | None  # as `facetui embed` records it
    attributes: dict[str, list[str]]  # the further arrays that have a value for each row

    def attributes_of(self, row: int) -> dict[str, str]:
        return {name: values[row] for name, values in self.attributes.items()}


def holds_embeddings(path: StrPath) -> bool:
    """Told by the content. A path that cannot be read is a FacetuiError."""
    return kind_at(resolve(path)) is Kind.NPZ


def read_embeddings(path: StrPath, *, labelled: bool = True) -> Embeddings:
    """Read the arrays `embeddings`, `labels` and `paths`. Unless `labelled`, a name may be empty."""
    file = resolve(path)
    with explained("read", path), open_file(file) as stream:
        try:
            if not zipfile.is_zipfile(stream):
                raise FacetuiError(f"it is not an .npz file, or it is cut short; {_HOW}")
            with zipfile.ZipFile(stream) as archive:
                read = _contents(Path(file).stem, archive, stream.seek(0, os.SEEK_END), labelled)
        except FacetuiError as error:
            raise FacetuiError(f"cannot read {path}: {error}") from None
        except Exception as error:  # zipfile, zlib and numpy's header parser each raise their own kinds
            raise FacetuiError(f"cannot read {path}: it is damaged; {_HOW}") from error
    if not read.paths:
        return read
    found = PathFinder(file).find_all(read.paths)
    return replace(read, paths=[each or text for each, text in zip(found, read.paths, strict=True)])


def _contents(name: str, archive: zipfile.ZipFile, size: int, labelled: bool) -> Embeddings:
    members = {info.filename.removesuffix(".npy").lower(): info for info in archive.infolist()}
    vectors, labels, paths = (
        next((members[key] for key in keys if key in members), None) for keys in (_VECTORS, _LABELS, _PATHS)
    )
    if vectors is None or (labelled and labels is None):
        has = ", ".join(map(repr, list(members)[:8])) or "nothing"
        raise FacetuiError(f"it has {has} but no {'labels' if vectors else 'embeddings'}; {_HOW}")
    values = _vectors(_array(archive, vectors, size))
    count = len(values)
    people = (
        list(map(person_name, _texts(_array(archive, labels, size), count, "labels")))
        if labels
        else [""] * count
    )
    if labelled and "" in people:
        raise FacetuiError(f"label {people.index('')} is empty; name every embedding's person")
    has_face, method = np.ones(count, bool), None
    if members.keys() >= {"face_found", "method"}:  # facetui wrote it
        found = _array(archive, members["face_found"], size)
        method = str(_array(archive, members["method"], size))
        has_face = found.astype(bool) if found.shape == (count,) else has_face
    texts = _texts(_array(archive, paths, size), count, "paths") if paths else None
    further = [
        each for key, each in members.items() if each not in (vectors, labels, paths) and key != "face_found"
    ]
    attributes = {
        each.filename.removesuffix(".npy"): column
        for each in further
        if (column := _attribute(archive, each, size, count))
    }
    return Embeddings(name, values, people, texts, has_face, method, attributes)


def _attribute(archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: int, count: int) -> list[str] | None:
    """None for a member that is no plain value for each row, such as landmarks or a pickled object."""
    if not member.filename.endswith(".npy") or member.file_size > _LONGEST_ATTRIBUTE * count + 1024:
        return None
    try:
        values = _array(archive, member, size)
    except FacetuiError:
        return None
    if values.shape not in ((count,), (count, 1)) or values.dtype.kind not in "USuifb":
        return None
    return [person_name(_text(item)) for item in values.ravel()]


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: int) -> NDArray[Any]:
    """Load a member of an archive of `size` bytes, once its header has been checked."""
    name = repr(member.filename.removesuffix(".npy"))
    with archive.open(member) as stream:
        read_header = (
            npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        )
        shape, _, dtype = read_header(stream)
        if dtype.hasobject:
            raise FacetuiError(
                f"{name} holds pickled Python objects, which could run code; "
                "save text with numpy.array(..., dtype=str) and vectors with numpy.stack(...)"
            )
        if shape and (shape[0] > MAX_FACES or math.prod(shape[1:]) > MAX_EMBEDDING_LENGTH):
            limit = f"{MAX_FACES:,} embeddings of {MAX_EMBEDDING_LENGTH:,} numbers"
            raise FacetuiError(f"{name} has the shape {shape}, past the limit of {limit}")
        claimed = math.prod(shape) * dtype.itemsize
        ratio = 1 if member.compress_type == zipfile.ZIP_STORED else _BEST_DEFLATE_RATIO
        if claimed > min(member.file_size - stream.tell(), size * ratio):
            raise FacetuiError(f"{name} claims more data than the file holds; {_HOW}")
        require_memory(claimed + 5 * math.prod(shape), name, "save fewer embeddings")
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)


def _vectors(values: NDArray[Any]) -> NDArray[np.float32]:
    if values.ndim == 3 and values.shape[1] == 1:  # a stack of batches of one
        values = values[:, 0]
    if values.ndim != 2 or not values.size or values.dtype.kind not in "buif":
        raise FacetuiError(
            f"embeddings are numbers of shape (pictures, length), not {values.dtype} of {values.shape}"
        )
    with np.errstate(all="ignore"):
        vectors = np.ascontiguousarray(values, np.float32)
    if (bad := np.flatnonzero(~np.isfinite(vectors).all(axis=1))).size:
        raise FacetuiError(
            f"{bad.size} of the embeddings hold NaN or infinity, first row {bad[0]}; leave them out"
        )
    return vectors


def _texts(values: NDArray[Any], count: int, what: str) -> list[str]:
    if values.shape not in ((count,), (count, 1)) or values.dtype.kind not in "USuif":
        raise FacetuiError(
            f"{count} embeddings need {count} {what} as text or numbers, not {values.dtype} of {values.shape}"
        )
    items = values.ravel().tolist()
    if values.dtype.kind == "f":
        if not all(item.is_integer() for item in items):
            raise FacetuiError(f"the {what} hold fractions or NaN; save them as text or whole numbers")
        items = map(int, items)
    return list(map(_text, items))


def _text(item: object) -> str:
    return os.fsdecode(item) if isinstance(item, bytes) else str(item)

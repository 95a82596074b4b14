"""The one guard before every writer: what may be written where, and in place of what."""

import os
import re
from collections.abc import Iterable
from enum import Enum
from pathlib import Path

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.filekinds import HEAD_BYTES, Kind, kind_of
from facetui.engine.core.files import explained
from facetui.engine.core.paths import StrPath, resolve, writable


class OutputKind(Enum):
    """What facetui writes: its name in messages, its usual extension, and whether it is kept private.

    A kind with no usual extension takes any name: a picture's format follows its name, and the course
    program's files are named by its scripts.
    """

    MODEL = "a facetui model", "model", True
    COLLECTION = "a facetui collection", "faces", True
    LIST = "a list of faces", "csv", True
    PICTURE = "a picture", None, False
    FIGURE = "a plot or a table for a paper", None, False
    REPORT = "an HTML report", "html", True
    SCORES = "a CSV file of trials", "csv", False
    DETECTION_SCORE = "a detection score in JSON", "json", False
    RUN = "a run's record in JSON", "json", True
    ARRAYS = "a numpy .npz file", "npz", True
    COURSE_FACES = "a .face file", None, False
    COURSE_USERS = "a .user file", None, False

    def __init__(self, noun: str, extension: str | None, is_private: bool) -> None:
        self.noun = noun
        self.extension = extension
        self.is_private = is_private


# How facetui's own files start, where the general kind would only say "text", "PDF" or the like.
_OWN_STARTS = {
    OutputKind.PICTURE: rb"%PDF-\S+\n% created by Pillow|%!PS-Adobe-\S+ EPSF-\S+\n%%Creator: PIL ",
    OutputKind.REPORT: rb"<!doctype html>\n.*<title>facetui",
    OutputKind.SCORES: rb"probe_template_id,probe_subject_id,bio_ref_subject_id,score\n",
    OutputKind.LIST: rb"path,person,face_box[,\n]",
    OutputKind.RUN: rb'\{"recipe": ',
    OutputKind.DETECTION_SCORE: rb'\{"average_precision": ',
    # A count, then a width and a height, which the first face repeats.
    OutputKind.COURSE_FACES: rb"(?!\0\0)..\0\0((?!\0\0)..\0\0..\0\0)\1",
    # A count, then the first user's name and number of coefficients.
    OutputKind.COURSE_USERS: rb"(?!\0\0\0)..[\0-\x0f]\0[^\0-\x1f]+\0(?!\0\0)..\0\0",
}
_BY_GENERAL_KIND = {
    Kind.MODEL: OutputKind.MODEL,
    Kind.COLLECTION: OutputKind.COLLECTION,
    Kind.PICTURE: OutputKind.PICTURE,
    Kind.NPZ: OutputKind.ARRAYS,
}

# Extensions that promise a format. Any other, such as .out or .v2, promises nothing.
_FORMATS = (
    "7z apng arrow avi avif bmp bz2 csv db doc docx eps feather gif gz h5 hdf5 heic html ico ipynb jfif "
    "joblib jp2 jpeg jpg json jsonl jxl keras mat md mkv mov mp4 npy npz odp ods odt onnx parquet pb pbm "
    "pdf pgm pickle pkl png pnm ppm ppt pptx ps psd pt pth py rar rds rst rtf safetensors sqlite sqlite3 "
    "svg tar tex tflite tga tgz tif tiff toml tsv txt webm webp xls xlsb xlsm xlsx xml xz yaml yml zip zst"
)
_SYNONYMS = {
    "html": ("htm",),
    "csv": ("txt",),
    "json": ("txt", "jsonl"),
    "faces": ("db", "sqlite", "sqlite3"),
}
_PROMISES = frozenset([*_FORMATS.split(), "htm"])


def check_output(path: StrPath, kind: OutputKind, inputs: Iterable[StrPath | None] = ()) -> None:
    """Refuse to write `kind` at `path` if that would fail, mislead or lose anything. It changes no file.

    `replacing` calls this itself. Call it before long work too, with the files and folders being read.
    """
    name = os.fspath(path)
    with explained("write", path):
        file = writable(path)
        if file.is_dir() or name.endswith(os.sep):
            raise FacetuiError(f"{name} is a folder; name a file to write")
        if file.is_file():
            _require_not_input(name, file, kind, inputs)
            _require_same_kind(name, file, kind)
            if not os.access(file, os.W_OK):
                raise FacetuiError(f"cannot write {name}: it is read-only; name another file")
        elif file.exists():  # a pipe or a device
            return
        # A model or a collection that already has such a name must still take changes.
        if not (file.is_file() and kind_of(file) in (Kind.MODEL, Kind.COLLECTION)):
            _require_honest_name(name, kind)
        _require_usable_folder(name, file.resolve().parent)


def check_folder(folder: StrPath) -> Path:
    """The folder to save files in, which need not exist yet. Refuses a place that cannot become one."""
    with explained("write", folder):
        place = writable(folder)
        _require_usable_folder(os.fspath(folder), place)
    return place


def same_output(first: StrPath, second: StrPath) -> bool:
    return writable(first).resolve() == writable(second).resolve()


def _require_not_input(name: str, file: Path, kind: OutputKind, inputs: Iterable[StrPath | None]) -> None:
    for source in (Path(resolve(each)) for each in inputs if each):
        if not source.exists():
            continue
        if source.samefile(file):
            raise FacetuiError(f"{name} is also an input; name another file to write")
        folders = (*file.parents, *file.resolve().parents)
        if kind is OutputKind.PICTURE and source.is_dir() and any(map(source.samefile, folders)):
            raise FacetuiError(f"{name} is in the data set being read; name another file to write")


def _require_same_kind(name: str, file: Path, kind: OutputKind) -> None:
    with file.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    if not head:
        return
    there: OutputKind | Kind | None
    there = next((own for own, start in _OWN_STARTS.items() if re.match(start, head, re.DOTALL)), None)
    if there is None:
        general = kind_of(file)
        there = _BY_GENERAL_KIND.get(general, general)
    if there is not kind:
        raise FacetuiError(
            f"{name} is {there.noun}, and is not replaced by {kind.noun}; name another file, or remove it"
        )


def _require_honest_name(name: str, kind: OutputKind) -> None:
    promised = Path(name).suffix.lower().removeprefix(".")
    if kind.extension is None or promised in (kind.extension, *_SYNONYMS.get(kind.extension, ())):
        return
    if promised in _PROMISES:
        raise FacetuiError(f"{name} would be {kind.noun}, not .{promised}; end the name in .{kind.extension}")


def _require_usable_folder(name: str, folder: Path) -> None:
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if not nearest.is_dir():
        raise FacetuiError(f"cannot write {name}: {nearest} is a file; name a folder to save in")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise FacetuiError(f"cannot write {name}: you may not write in {nearest}; name another place")

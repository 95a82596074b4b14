"""What a file is, told from its content. Readers and writers ask here, and never trust a file's name."""

import re
import stat
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import IO, BinaryIO, cast

from facetui.engine.core.paths import StrPath

MODEL_MAGIC = b"FACETUI\0"
COLLECTION_MAGIC = b"fctu"  # SQLite's application id
HEAD_BYTES = 1024


class Kind(Enum):
    """A kind of file: what to call it, and what to do with one that was given in place of another kind."""

    MODEL = "a facetui model", "give it where a command asks for MODEL"
    COLLECTION = "a facetui collection", "give it where a command asks for DATASET or COLLECTION"
    PICTURE = "a picture", "give it where a command asks for IMAGE or DATASET"
    CAMERA_RAW = "a camera raw file", "develop it and export a JPEG, PNG or TIFF"
    VIDEO = "a video", "save its frames as pictures, as with `ffmpeg -i VIDEO -vf fps=1 %04d.png`"
    ARCHIVE = "a zip or tar archive", "give it where a command asks for DATASET, or unpack it"
    OTHER_ARCHIVE = "an archive that facetui cannot open", "unpack it first"
    COMPRESSED = "a compressed file", "unpack it first"
    NPY = "a numpy array file", "load it in Python, or save embeddings and labels as an .npz"
    NPZ = "a numpy .npz file", "`facetui scores` reads embeddings from one"
    MATLAB = "a MATLAB file", "give it as DATASET if it holds faces and labels, or export a table as CSV"
    HDF5 = "an HDF5 file", "export its pictures as PNG, or its embeddings and labels as an .npz"
    PICKLE = "a Python pickle", "`facetui evaluate` reads insightface's packs; export others as PNG or .npz"
    ONNX = "an ONNX network", "give it as `--method onnx:FILE`"
    SQLITE = "an SQLite database", "export a table as CSV"
    OFFICE = "a spreadsheet or another office document", "save a table as CSV"
    PDF = "a PDF or PostScript document", "export its pictures as PNG or JPEG"
    HTML = "a web page", "if it should be a download, fetch that again"
    LFS_POINTER = "a Git LFS pointer", "fetch the real file with `git lfs pull`"
    TEXT = "a text file", "give a list of pictures as DATASET, or scores to `facetui scores`"
    EMPTY = "an empty file", "copy or write it again"
    BINARY = "a binary file of no kind that facetui reads", "give pictures, or a table as CSV"
    FOLDER = "a folder", "name a file"
    DEVICE = "a pipe or a device", "name an ordinary file"

    def __init__(self, noun: str, mend: str) -> None:
        self.noun = noun
        self.mend = mend

    @property
    def advice(self) -> str:
        return f"it is {self.noun}; {self.mend}"


# The usual picture formats, by the name of Pillow's plugin. Asking Pillow would import every plugin, and it
# can take a TGA, which has no signature, for an icon.
_USUAL_PICTURES = {
    "Jpeg": re.compile(rb"\xff\xd8\xff"),
    "Png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "Ppm": re.compile(rb"P[1-6](\s+\d+){0,2}\s*#|P[1-6]\s+\d+\s+\d+\s+\d+([\s#]|$)|P4\s+\d+\s+\d+\s(?!P\d)"),
    "Tga": re.compile(rb"(?s).(\0[\2\3\12\13]\0{5}|\x01[\1\11].{4}[\17\20\30\40]).{8}[\1\10\20\30\40]"),
}
# Kinds that neither `filetype` nor Pillow knows, or that they take for another.
_ZIP_MEMBER = rb"PK\x03\x04.{26}"
_HEIF = rb".{4}ftyp(hei[cxms]|hev[cx]|m[is]f1)"
_SIGNATURES = {
    Kind.MODEL: re.escape(MODEL_MAGIC),
    Kind.CAMERA_RAW: rb"II\*\0.{4}CR|II(R[OS].\0|U\0|.{4}HEAPCCDR)|MMOR\0|FUJIFILMCCD|FOVb.\0"
    rb"|\0MRM|.{4}ftypcrx ",
    Kind.PICTURE: _HEIF + rb"|.{4}ftypavi[fs]|/\* XPM \*/|#define \S+_width|SIMPLE  =",
    Kind.OFFICE: _ZIP_MEMBER + rb"(\[Content_Types|_rels/|xl/|word/|docProps/|mimetype)|\xd0\xcf\x11\xe0",
    Kind.NPY: rb"\x93NUMPY",
    Kind.NPZ: _ZIP_MEMBER + rb"[\w .-]+\.npy",
    Kind.PICKLE: rb"\x80[\2-\5]|\(+[ld]p\d\n|" + _ZIP_MEMBER + rb"[\w .-]+/data\.pkl",
    Kind.ARCHIVE: rb"PK\x03\x04|PK\x05\x06|.{257}ustar[\0 ]",
    Kind.MATLAB: rb"MATLAB \d\.\d MAT-file",
    Kind.HDF5: rb"\x89HDF\r\n",
    Kind.ONNX: rb"\x08[\x03-\x1f][\x12\x1a\x22\x28\x32\x3a]",
    Kind.COLLECTION: rb"SQLite format 3\0.{52}" + COLLECTION_MAGIC,
    Kind.SQLITE: rb"SQLite format 3\0",
    Kind.PDF: rb"%PDF-|%!PS|\xc5\xd0\xd3\xc6",
    Kind.HTML: rb"(\xef\xbb\xbf)?\s*(?i:<!doctype html|<html)",
    Kind.LFS_POINTER: rb"version https://git-lfs",
    Kind.VIDEO: rb"(.{4}ftyp(?!M4A)|.{4}moov|.{4}mdat).*\0|\x1aE\xdf\xa3|G.{187}G.{187}G.{187}G.*\0",
}
_COMPRESSIONS = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh\d(1AY|\x17rE)", "lzma": rb"\xfd7zXZ"}
_OTHER_ARCHIVES = ("7z", "rar", "zst", "lz", "lz4", "Z", "cab")
_CONTROL_CHARACTER = re.compile(r"[\0-\x06\x0e-\x19\x1c-\x1f]")

NOT_PICTURES = frozenset({"EPS", "IPTC", "BUFR", "GRIB", "HDF5", "MPEG", "WMF"})
"""Formats that Pillow recognises but does not decode, or decodes by running Ghostscript."""

_SUBFILE_TYPE, _WIDTH, _PHOTOMETRIC, _MAKE, _SUB_IFDS, _DNG_VERSION = 254, 256, 262, 271, 330, 50706
_SENSOR_DATA = (32803, 34892)  # photometric interpretations: colour filter array, linear raw
_THUMBNAIL_WIDTH = 640


def kind_of(path: StrPath) -> Kind:
    """The kind of what is at `path`. Raises OSError if nothing is there, or it cannot be read."""
    mode = Path(path).stat().st_mode
    if not stat.S_ISREG(mode):
        return Kind.FOLDER if stat.S_ISDIR(mode) else Kind.DEVICE
    with Path(path).open("rb") as stream:
        return kind_of_stream(stream)


def kind_of_stream(stream: IO[bytes]) -> Kind:
    """The kind of a seekable stream, which is left at its start."""
    try:
        return _kind(stream, head_of(stream))
    finally:
        stream.seek(0)


def head_of(stream: IO[bytes]) -> bytes:
    """The first bytes of a seekable stream, which is left at its start."""
    stream.seek(0)
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    return head


def usual_picture_format(head: bytes) -> str | None:
    """Jpeg, Png, Ppm or Tga, as Pillow's plugins are named; None for any other file."""
    return next((name for name, start in _USUAL_PICTURES.items() if start.match(head)), None)


def is_heic(head: bytes) -> bool:
    """AVIF, which Pillow reads by itself, shares the container."""
    return re.match(_HEIF, head, re.DOTALL) is not None and b"avif" not in head[:64]


def decompressed(stream: IO[bytes]) -> BinaryIO:
    """The content of a gzip, bzip2 or xz stream. Any other stream is returned as it is."""
    if module := _compression(head_of(stream)):
        stream = import_module(module).open(stream)
    return cast(BinaryIO, stream)


def _compression(head: bytes) -> str | None:
    return next((module for module, start in _COMPRESSIONS.items() if re.match(start, head)), None)


def _kind(stream: IO[bytes], head: bytes) -> Kind:
    if not head:
        return Kind.EMPTY
    if usual_picture_format(head):
        return Kind.PICTURE
    for kind, start in _SIGNATURES.items():
        if re.match(start, head, re.DOTALL):
            return kind
    if _compression(head):
        return Kind.ARCHIVE if _holds_tar(stream) else Kind.COMPRESSED
    if _is_text(head):  # before the libraries, whose two-letter signatures also begin names such as BMW
        return Kind.TEXT
    import filetype

    if head.startswith((b"II*\0", b"MM\0*")):
        return Kind.CAMERA_RAW if _is_raw_tiff(stream) else Kind.PICTURE
    if filetype.is_video(head):
        return Kind.VIDEO
    if filetype.guess_extension(head) in _OTHER_ARCHIVES:
        return Kind.OTHER_ARCHIVE
    return Kind.PICTURE if filetype.is_image(head) or _pillow_opens(stream) else Kind.BINARY


def _holds_tar(stream: IO[bytes]) -> bool:
    try:
        return re.match(rb"(?s).{257}ustar[\0 ]", decompressed(stream).read(HEAD_BYTES)) is not None
    except Exception:  # each decompressor has its own errors; the reader reports the damage
        return False


def _is_text(head: bytes) -> bool:
    """Text has no NUL and hardly any control characters, read in single bytes or as UTF-16."""
    if b"\0" not in head:
        return len(_CONTROL_CHARACTER.findall(head.decode("latin-1"))) <= len(head) // 32
    for encoding in ("utf-16-le", "utf-16-be"):
        text = head.decode(encoding, "ignore")
        # Any bytes pass for Chinese, but a table also has digits, delimiters and line ends.
        if not _CONTROL_CHARACTER.search(text) and sum(map(str.isascii, text)) > len(text) / 5:
            return True
    return False


def _is_raw_tiff(stream: IO[bytes]) -> bool:
    """DNG, NEF, ARW and their kin are TIFFs whose first image is a preview, or the sensor's own data."""
    from PIL import Image

    tags = Image.Exif()
    try:
        tags.load_from_fp(stream)
        is_preview = tags.get(_SUBFILE_TYPE, 0) & 1 or (
            _MAKE in tags and tags.get(_WIDTH, 0) <= _THUMBNAIL_WIDTH
        )
        return bool(
            _DNG_VERSION in tags
            or tags.get(_PHOTOMETRIC) in _SENSOR_DATA
            or (is_preview and _SUB_IFDS in tags)
            or (tags.get(_SUBFILE_TYPE, 0) & 1 and _MAKE in tags)
        )
    except Exception:  # a damaged TIFF, which its reader reports
        return False


def _pillow_opens(stream: IO[bytes]) -> bool:
    from PIL import Image

    try:
        # Pillow takes much else for a TGA. A real one was told by its header before this.
        return Image.open(stream).format not in {*NOT_PICTURES, "TGA"}
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        return True
    except Exception:  # Pillow's plugins raise a dozen kinds on what is not theirs
        return False

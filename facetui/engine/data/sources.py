"""Finding and opening the file that a user named, and saying what it is when it is of the wrong kind."""

import errno
import io
import os
import re
import stat
from pathlib import Path
from typing import BinaryIO

HEAD_BYTES = 512
_SMALL_FILE = 1 << 16  # read in one call, which is quicker than a decoder's many seeks

# What users hand over by mistake, by how the file starts.
_KINDS = {
    rb"FACETUI\0": "a facetui model; give it where a command asks for MODEL",
    rb"PK\x03\x04.{26}(\[Content_Types|_rels/|xl/|docProps/|mimetype)|\xd0\xcf\x11\xe0": (
        "a spreadsheet or another office document; save a table as CSV UTF-8"
    ),
    rb"\x93NUMPY|PK\x03\x04.{26}\w+\.npy": "a numpy file; `facetui scores` reads embeddings from an .npz",
    rb"PK[\3\5][\4\6]|\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd|.{257}ustar": (
        "an archive; unpack it first"
    ),
    rb"%PDF-|%!PS|\xc5\xd0\xd3\xc6": "a PDF or PostScript document; export its pictures as PNG or JPEG",
    rb".{4}ftyp(hei[cxms]|hev[cx]|m[is]f1)": "a HEIC photo; convert it to JPEG",
    rb"version https://git-lfs": "a Git LFS pointer; fetch the real file with `git lfs pull`",
}


def open_file(path: str) -> BinaryIO:
    """An ordinary file, open for reading. Anything else is an OSError: a pipe or a device may never end."""
    if "\0" in path:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    status = os.stat(path)  # noqa: PTH116 (making a Path costs more than opening the file)
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
        raise OSError(errno.EINVAL, f"it is {kind}, not a file")
    if status.st_size > _SMALL_FILE:
        return Path(path).open("rb")
    with io.FileIO(path) as file:
        return io.BytesIO(file.read(status.st_size))


def mistaken_kind(head: bytes) -> str | None:
    """For the first HEAD_BYTES of a file that is neither a picture nor text: "it is <what>; <what to do>"."""
    return next((f"it is {kind}" for start, kind in _KINDS.items() if re.match(start, head, re.DOTALL)), None)

"""Opening text as editors and spreadsheets save it: in any of their encodings, and perhaps compressed."""

import codecs
import io
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import BinaryIO, TextIO

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.filekinds import Kind, decompressed, head_of, kind_of_stream
from facetui.engine.core.files import explained
from facetui.engine.core.paths import StrPath, resolve
from facetui.engine.data.names import PICTURE_EXTENSIONS, extension, is_hidden
from facetui.engine.data.sources import archive_at, kind_at, open_file
from facetui.engine.data.unpacking import BLOCK_BYTES, blocks

_UNKNOWN = "its encoding is mixed or unknown; save it as UTF-8 (in Excel, as CSV UTF-8)"
_UTF8_ACCENT = re.compile(rb"\xc3[\x80-\xbf]")


@contextmanager
def open_text(path: StrPath) -> Iterator[TextIO]:
    """Text in UTF-8, UTF-16 or Windows-1252. It may be compressed, or be an archive's one file."""
    with explained("read", path), open_file(_sole_member(resolve(path))) as raw:
        size = raw.seek(0, os.SEEK_END)
        try:
            content = decompressed(raw)
            if (kind := kind_of_stream(content)) not in (Kind.TEXT, Kind.EMPTY):
                raise FacetuiError(kind.advice)
            encoding = _encoding(content, size)
        except FacetuiError as error:
            raise FacetuiError(f"cannot read {path}: {error}") from None
        except Exception as error:  # each decompressor has its own kinds
            raise FacetuiError(f"cannot read {path}: it is damaged or cut short; copy it again") from error
        content.seek(0)
        try:
            with io.TextIOWrapper(content, encoding) as stream:
                yield stream
        except UnicodeError:
            raise FacetuiError(f"cannot read {path}: {_UNKNOWN}") from None


def _sole_member(path: str) -> str:
    """The one file in an archive, as bob packs its scores. Any other path is returned as it is."""
    inside = archive_at(path) if kind_at(path) is Kind.ARCHIVE else None
    if inside is None or inside[1]:
        return path
    names = [name for name in inside[0].members if not any(map(is_hidden, name.split("/")))]
    if len(names) != 1:
        texts = [name for name in names if extension(name) not in PICTURE_EXTENSIONS]
        mend = f"name one, such as {path}/{texts[0]}" if texts else Kind.ARCHIVE.mend
        raise FacetuiError(f"cannot read {path}: it is an archive of {len(names)} files; {mend}")
    return f"{path}/{names[0]}"


def _encoding(content: BinaryIO, size: int) -> str:
    """Reads to the end: the only accent may be on the last line, and a compressed file may be damaged."""
    head = head_of(content)
    utf8, not_utf8 = codecs.getincrementaldecoder("utf-8")(), b""
    for block in chain(blocks(content, size), [b""]):
        try:
            utf8.decode(block, final=not block)
        except UnicodeDecodeError as error:
            not_utf8 = not_utf8 or error.object
    # Given all the candidates, the library takes some short Windows-1252 files for UTF-16.
    if b"\0" in head:
        content.seek(0)
        sample, candidates = content.read(BLOCK_BYTES), ["utf_16", "utf_16_le", "utf_16_be"]
    elif not not_utf8 or head.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    elif _UTF8_ACCENT.search(not_utf8):  # files were joined, and one name would become two people
        raise FacetuiError(_UNKNOWN)
    else:
        sample, candidates = not_utf8, ["cp1252"]
    from charset_normalizer import from_bytes

    # Paths and numbers look like noise to the library, so it is given no threshold for that.
    if (best := from_bytes(sample, cp_isolation=candidates, threshold=math.inf).best()) is None:
        raise FacetuiError(_UNKNOWN)
    return best.encoding

"""Writing files so that neither a failure nor a slip loses anything."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from facetui.engine.core.files import explained
from facetui.engine.core.outputs import OutputKind, check_output
from facetui.engine.core.paths import StrPath, writable
from facetui.engine.core.permissions import copy_access


@contextmanager
def replacing(path: StrPath, kind: OutputKind) -> Iterator[BinaryIO]:
    """A stream that becomes the file at `path` only once it is whole and on disk. Every writer uses it.

    It replaces only a file of the same kind, whose owner, group and mode it keeps, or an empty one.
    Otherwise a private kind is readable by its owner alone.
    """
    check_output(path, kind)
    with explained("write", path):
        place = writable(path)
        if place.exists() and not place.is_file():  # a pipe or a device cannot be swapped
            with place.open("wb") as stream:
                yield stream
            return
        target = place.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = hidden_beside(target, f"-{os.urandom(6).hex()}.part")
        # An empty file, as `touch` leaves one, is no decision about who may see the faces.
        inherits = target.exists() and (target.stat().st_size > 0 or not kind.is_private)
        mode = 0o600 if kind.is_private or inherits else 0o666
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
                if inherits:
                    copy_access(target, stream.fileno())
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
            _sync_folder(target.parent)
        finally:
            draft.unlink(missing_ok=True)


def discard_drafts(path: StrPath) -> None:
    """Remove what killed writers of `path` left behind. No other writer may be at work."""
    target = Path(path).resolve()
    for draft in target.parent.glob(hidden_beside(target, "-*.part").name):
        draft.unlink(missing_ok=True)


def hidden_beside(target: Path, ending: str) -> Path:
    """A place for a passing file that belongs to `target`, however long the name of that is."""
    return target.with_name(f".facetui-{zlib.crc32(os.fsencode(target.name)):08x}{ending}")


def _sync_folder(folder: Path) -> None:
    """Put the new name on disk too: after a power cut, the old file could otherwise be back."""
    with suppress(OSError):  # some file systems cannot, and the file is in place by now
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

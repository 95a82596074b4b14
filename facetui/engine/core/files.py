"""Writing files so that a failure loses nothing."""

import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from facetui.engine.core.errors import FacetuiError

StrPath = str | os.PathLike[str]


@contextmanager
def explained(verb: str, path: StrPath) -> Iterator[None]:
    """Turn the system's refusal into a message: "cannot <verb> <path>: <why>"."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FacetuiError(f"cannot {verb} {os.fspath(path)}: {error.strerror or error}") from error


@contextmanager
def replacing(path: StrPath, *, private: bool = False) -> Iterator[BinaryIO]:
    """A stream that becomes the file at `path` only once it is whole and on disk.

    A file that is already there keeps its mode; a new one is readable by its owner alone if `private`.
    """
    with explained("write", path):
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device cannot be swapped
            with Path(path).open("wb") as stream:
                yield stream
            return
        target = Path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(_draft_name(target, os.urandom(6).hex()))
        mode = 0o600 if private else 0o666
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
                if target.exists():
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def discard_drafts(path: StrPath) -> None:
    """Remove what killed writers of `path` left behind. No other writer may be at work."""
    target = Path(path).resolve()
    for draft in target.parent.glob(_draft_name(target, "*")):
        draft.unlink(missing_ok=True)


def _draft_name(target: Path, unique: str) -> str:
    return f".facetui-{zlib.crc32(os.fsencode(target.name)):08x}-{unique}.part"

"""Changing a file while other processes that would change it wait."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.files import explained
from facetui.engine.core.paths import StrPath, writable
from facetui.engine.core.writing import discard_drafts


@contextmanager
def locked(path: StrPath) -> Iterator[None]:
    """Hold the exclusive lock of the file at `path`, if there is such a file. It is not re-entrant."""
    file = writable(path)
    while file.is_file():
        with explained("change", path):
            stream = file.open("r+b")
        with stream:
            try:
                fcntl.flock(stream, fcntl.LOCK_EX)
            except OSError as error:
                raise FacetuiError(
                    f"cannot change {os.fspath(path)} safely: its file system gives no locks "
                    f"({error.strerror}); work on a copy on a local disk, or save under a new name"
                ) from error
            # The last holder may have put a new file in place of the one that was opened: then lock that.
            if file.exists() and os.path.samestat(os.fstat(stream.fileno()), file.stat()):
                discard_drafts(file)  # they may hold a person who is being forgotten
                yield
                return
    yield

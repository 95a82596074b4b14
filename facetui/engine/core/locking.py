"""Changing a file while other processes that would change it wait."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.files import explained
from facetui.engine.core.paths import StrPath, writable
from facetui.engine.core.permissions import copy_access
from facetui.engine.core.writing import discard_drafts, hidden_beside

_POLL = 0.02  # seconds


@contextmanager
def locked(path: StrPath) -> Iterator[None]:
    """Hold the exclusive lock of the file at `path`, if there is such a file. It is not re-entrant.

    The lock is on a passing file beside it, since Windows cannot replace a file that is open.
    """
    file = writable(path).resolve()
    if not file.is_file():
        yield
        return
    import portalocker

    lock = portalocker.TemporaryFileLock(
        hidden_beside(file, ".lock"), math.inf, _POLL, fail_when_locked=False
    )
    try:
        with explained("change", path):
            stream = lock.acquire()
    except portalocker.LockException as error:
        raise FacetuiError(
            f"cannot change {os.fspath(path)} safely: its file system gives no locks; "
            "work on a copy on a local disk, or save under a new name"
        ) from error
    try:
        with explained("change", path):
            copy_access(file, stream.fileno())  # so that whoever may change the file can wait for it
            discard_drafts(file)  # they may hold a person who is being forgotten
        yield
    finally:
        lock.release()

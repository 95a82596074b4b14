"""Messages for files that the system refuses."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import StrPath


@contextmanager
def explained(verb: str, path: StrPath) -> Iterator[None]:
    """Turn the system's refusal into a message: "cannot <verb> <path>: <why>"."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FacetuiError(f"cannot {verb} {os.fspath(path)}: {error.strerror or error}") from error

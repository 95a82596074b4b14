"""A short name for data that changes when the data does, and not when it is moved or reordered."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

import numpy as np

from facetui.engine.alignment.framing import Source
from facetui.engine.core.files import explained


def fingerprint(items: Iterable[tuple[str, Source]]) -> str:
    """Of files or arrays, each with the role that it plays (such as its person)."""
    digests = sorted(_digest(source) + role.encode(errors="surrogatepass") for role, source in items)
    return sha256(b"\0".join(digests)).hexdigest()[:16]


def _digest(source: Source) -> bytes:
    if isinstance(source, np.ndarray):
        return sha256(source.tobytes()).digest()
    with explained("read", source), Path(source).open("rb") as stream:
        return sha256(stream.read()).digest()

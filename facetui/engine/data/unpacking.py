"""Limits on what a compressed file may unpack to, so that a small file cannot use up time or memory."""

from collections.abc import Iterator
from typing import IO

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import require_memory

MAX_MEMBER_BYTES = 2 * 10**9
MAX_RATIO = 100
ANY_RATIO_BYTES = 200 * 10**6
BLOCK_BYTES = 1 << 20


def require_plausible(unpacked: int, packed: int) -> None:
    """Refuse a decompression bomb: pictures and tables do not shrink this much."""
    if unpacked > max(ANY_RATIO_BYTES, MAX_RATIO * packed):
        raise FacetuiError(
            f"it unpacks to over the limit of {MAX_RATIO} times its size; if you trust it, unpack it first"
        )


def blocks(content: IO[bytes], packed: int, *, kept: bool = False) -> Iterator[bytes]:
    """The content of a file of `packed` bytes. `kept` says that the caller holds it all in memory."""
    unpacked = 0
    while block := content.read(BLOCK_BYTES):
        unpacked += len(block)
        require_plausible(unpacked, packed)
        if kept:
            require_memory(2 * max(packed, unpacked), "reading it packed", "unpack it first")
        yield block

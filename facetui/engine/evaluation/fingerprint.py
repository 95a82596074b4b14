"""A short name for data that changes when the data does, and not when it is moved or reordered."""

from collections.abc import Iterable
from hashlib import sha256

from facetui.engine.data.samples import Source, sample_id


def fingerprint(items: Iterable[tuple[str, Source]]) -> str:
    """Of files or arrays, each with the role that it plays (such as its person)."""
    digests = sorted(
        bytes.fromhex(sample_id(source)) + role.encode(errors="surrogatepass") for role, source in items
    )
    return sha256(b"\0".join(digests)).hexdigest()[:16]

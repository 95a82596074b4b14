"""facetui's own networks as it has rewritten them, kept in the user's cache. They hold nothing of any face.

Rewriting takes a fifth of a short command, and that is all that a missing or damaged copy costs.
"""

import os
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_CHECKSUM_BYTES = 4
_REWRITING_MODULES = [f"{__package__}.{name}" for name in ("onnx_graph", "onnx_rewrites", "onnx_runtime")]


def cached_graph(weights_sha256: str, module: str, rewrite: Callable[[], bytes]) -> bytes:
    """What `rewrite` gives for these weights, with the code that is now in `module`."""
    code = b"".join(
        Path(str(sys.modules[each].__file__)).read_bytes() for each in (module, *_REWRITING_MODULES)
    )
    file = _folder() / f"{weights_sha256[:16]}-{zlib.crc32(code):08x}.graph"
    with suppress(OSError), file.open("rb") as stream:
        checksum, graph = stream.read(_CHECKSUM_BYTES), stream.read()
        if checksum == _checksum(graph):
            return graph
    graph = rewrite()
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        for outdated in file.parent.glob(f"{weights_sha256[:16]}-*"):
            outdated.unlink()
        draft = file.with_suffix(f".{os.urandom(6).hex()}")
        draft.write_bytes(_checksum(graph) + graph)
        draft.replace(file)
    return graph


def _checksum(graph: bytes) -> bytes:
    return zlib.crc32(graph).to_bytes(_CHECKSUM_BYTES)


def _folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME", "")
    return Path(home if Path(home).is_absolute() else os.path.expanduser("~/.cache"), "facetui")  # noqa: PTH111

"""How much facetui accepts, and the check that work fits in memory before it starts."""

from contextlib import suppress
from pathlib import Path

from facetui.engine.core.errors import FacetuiError

MAX_IMAGE_PIXELS = 120_000_000
MIN_FACE_SIDE = 2
MAX_FACE_SIDE = 512
MAX_SCALES = 200
MAX_THRESHOLDS = 10_001
MAX_RECIPES = 1_000
MAX_FRAMES = 1_000
MAX_COMPONENTS = 20_000
MAX_FACES = 5_000_000
MAX_NAME_LENGTH = 200
MAX_EMBEDDING_LENGTH = 65_536
MAX_IMPOSTOR_TRIALS = 25_000_000

SURELY_FITS = 200e6  # bytes; asking would cost a quick command a tenth of its time


def memory_available() -> int:
    """Bytes that this process may use: the least of the machine's, the container's and its own limit."""
    import psutil

    caps = [psutil.virtual_memory().total]
    with suppress(AttributeError):  # psutil has these only where the system does
        caps += [psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA)]
    with suppress(OSError, ValueError):
        caps.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(cap for cap in caps if cap > 0)


def require_memory(needed: float, work: str, mend: str) -> None:
    """Refuse `work` if it needs more bytes than there are. `mend` names the option that would make it fit."""
    if needed > SURELY_FITS and needed > (available := memory_available()):
        raise FacetuiError(
            f"{work} needs about {needed / 1e9:.1f} GB of memory, of {available / 1e9:.1f} GB here; {mend}"
        )

"""Pretrained networks: where their files are, and fetching them from the Hugging Face Hub.

`download` is the only function in facetui that downloads.
"""

import hashlib
import io
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from facetui.engine.core.errors import FacetuiError, MissingExtraError
from facetui.engine.core.files import explained
from facetui.engine.core.paths import resolve
from facetui.engine.core.progress import Progress, silent

FOLDER_VARIABLE = "FACETUI_WEIGHTS"
_HUB_NAME = re.compile(r"hf:(\w[\w.-]*/\w[\w.-]*)/([^\\:]+)")


class HubFile(NamedTuple):
    repository: str  # OWNER/REPO
    file: str  # its path in the repository
    size: int | None = None  # bytes; known, like the hash, for facetui's own choices only
    sha256: str | None = None

    @classmethod
    def parse(cls, name: str) -> Self:
        match = _HUB_NAME.fullmatch(name)
        if not match or {"", ".", ".."} & set(match[2].split("/")):
            raise FacetuiError(f"{name!r} names no file on the hub; write hf:OWNER/REPO/FILE")
        return cls(match[1], match[2])

    def __str__(self) -> str:
        return f"hf:{self.repository}/{self.file}"

    @property
    def place(self) -> str:
        """Its path in the user's own folder. Many repositories call their file model.onnx."""
        return self.file if self.sha256 else f"{self.repository}/{self.file}"


YUNET = HubFile(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar_int8bq.onnx",
    122_489,
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
)
SFACE = HubFile(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    10_667_852,
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
)
BUILT_IN = (YUNET, SFACE)


class MissingWeightsError(FacetuiError):
    """A file that `download` can fetch is not on this machine."""

    def __init__(self, message: str, wanted: HubFile) -> None:
        super().__init__(message, wanted)
        self.wanted = wanted

    def __str__(self) -> str:
        return str(self.args[0])


def hub_address() -> str:
    """Where `download` connects to."""
    return str(_hub().constants.ENDPOINT)


def locate(wanted: HubFile) -> Path | None:
    """The file in the folder that FACETUI_WEIGHTS names, or else in the hub's cache. It is not checked."""
    if path := _in_own_folder(wanted):
        return path
    # By the cache's documented layout: importing the client's own look-up would slow a command by half.
    repository = Path(_hub().constants.HF_HUB_CACHE, "--".join(["models", *wanted.repository.split("/")]))
    try:
        path = (
            repository / "snapshots" / (repository / "refs" / "main").read_text("ascii").strip() / wanted.file
        )
        return path if path.is_file() else None
    except (OSError, ValueError):
        return None


def is_intact(wanted: HubFile, path: Path) -> bool:
    """Whether the file has the known size and hash. True where none is known."""
    if wanted.sha256 is None:
        return True
    with explained("read", path):
        if path.stat().st_size != wanted.size:
            return False
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == wanted.sha256


def require(wanted: HubFile) -> Path:
    """The path of an intact copy that is already on this machine."""
    path = locate(wanted)
    command = "facetui weights --download" if wanted.sha256 else f"facetui weights --download {wanted}"
    if path is None:
        raise MissingWeightsError(
            f"{wanted.file} is not on this machine; run `{command}`, or {_by_hand(wanted)}", wanted
        )
    if not is_intact(wanted, path):
        raise FacetuiError(
            f"{path} is altered or cut short; delete it and run `{command}`, or {_by_hand(wanted)}"
        )
    return path


def download(files: Sequence[HubFile] = BUILT_IN, progress: Progress = silent) -> list[Path]:
    """Fetch into the hub's cache those that are missing or altered. Progress is in bytes of each file."""
    paths = []
    for wanted in files:
        path = locate(wanted)
        if path is None or not (_in_own_folder(wanted) or is_intact(wanted, path)):
            path = _fetch(wanted, progress, again=path is not None)
            if not is_intact(wanted, path):
                raise FacetuiError(
                    f"the hub sent a {wanted.file} with the wrong hash; try again, or {_by_hand(wanted)}"
                )
        paths.append(require(wanted))
    return paths


class _Cancelled(BaseException):
    """Carries an exception of the progress callback past the hub client, which retries after some kinds."""


def _fetch(wanted: HubFile, progress: Progress, again: bool) -> Path:
    hub = _hub()
    from tqdm import tqdm  # the hub client reports progress through it

    stage = f"Downloading {wanted.file}"

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO(), disable=True)

        def update(self, n: float = 1) -> None:
            self.n += n
            try:
                progress(stage, int(self.n), int(self.total or wanted.size or self.n))
            except Exception as error:
                raise _Cancelled(error) from None

    progress(stage, 0, wanted.size or 1)
    verbosity = hub.logging.get_verbosity()
    hub.logging.set_verbosity_error()
    try:
        return Path(
            hub.hf_hub_download(wanted.repository, wanted.file, force_download=again, tqdm_class=Reporter)
        )
    except _Cancelled as cancelled:
        raise cancelled.args[0] from None
    except Exception as error:  # from the client, its HTTP library or the disk
        raise FacetuiError(
            f"cannot download {wanted} ({_reason(error)}); try again, or {_by_hand(wanted)}"
        ) from error
    finally:
        hub.logging.set_verbosity(verbosity)


def _reason(error: BaseException) -> str:
    """The client wraps the first failure in several lines of general advice."""
    cause: BaseException | None = error
    while cause is not None:
        if (response := getattr(cause, "response", None)) is not None:
            return f"the hub answered {response.status_code} {response.reason_phrase}"
        error, cause = cause, cause.__cause__
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _in_own_folder(wanted: HubFile) -> Path | None:
    folder = os.environ.get(FOLDER_VARIABLE)
    if folder and os.path.isfile(path := Path(resolve(folder), wanted.place)):  # noqa: PTH113
        return path
    return None


def _by_hand(wanted: HubFile) -> str:
    return (
        f"copy it from huggingface.co/{wanted.repository} to FOLDER/{wanted.place} "
        f"and set {FOLDER_VARIABLE}=FOLDER"
    )


def _hub() -> Any:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        import huggingface_hub.constants
    except ImportError:
        raise MissingExtraError("deep", "huggingface_hub") from None
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True  # in case it was loaded before facetui
    return huggingface_hub

"""The one rule for every path that a user gives: `~`, `~user` and `@sample`."""

import os
from pathlib import Path

from facetui.engine.core.errors import FacetuiError

StrPath = str | os.PathLike[str]

SAMPLE = "@sample"


def is_sample(path: StrPath) -> bool:
    """Whether the path is `@sample` or inside it. `@samples.model` is an ordinary file."""
    return os.fspath(path).partition("/")[0] == SAMPLE


def sample_folder() -> Path:
    package = Path(__file__).parents[2]
    installed = package / "sample_data"
    return installed if installed.is_dir() else package.parent / "sample_data"  # the latter in a checkout


def resolve(path: StrPath) -> str:
    """The path with `~` and `@sample` expanded. `@sample/NAME` is a sample face or photo."""
    text = os.fspath(path)
    if not is_sample(text):
        return os.path.expanduser(text)  # noqa: PTH111 (Path raises for a file named like ~draft.png)
    data, rest = sample_folder(), text.removeprefix(SAMPLE).lstrip("/")
    return str(data / rest if (data / rest).is_file() else data / "faces" / rest)


def writable(path: StrPath) -> Path:
    """Where to write for a user's path. It is absolute, so that it is never expanded a second time."""
    text = os.fspath(path)
    if not text:
        raise FacetuiError("the name to save under is empty; give one")
    if "\0" in text:
        raise FacetuiError(f"cannot write {text!r}: a name cannot hold a NUL character")
    if is_sample(text):
        raise FacetuiError(f"cannot write {text}: {SAMPLE} is read-only; name a place of your own")
    return Path(resolve(text)).absolute()


def absolute(path: StrPath) -> str:
    """Unlike `Path.resolve`, it leaves a link its own name."""
    return os.path.abspath(path)  # noqa: PTH100

"""The one rule for every path that a user gives: `~`, `~user` and `@sample`."""

import os
from pathlib import Path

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

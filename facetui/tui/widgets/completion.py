"""Completing a path as a shell does."""

import os
from contextlib import suppress


def candidates(typed: str) -> list[str]:
    """The names that could end `typed`: folders first, each with a slash. Hidden ones only if asked for."""
    folder, start = os.path.split(typed)
    names: list[str] = []
    # A folder that is missing or shut has nothing to offer, and the user may still be typing.
    with suppress(OSError, ValueError), os.scandir(expanded(folder) or ".") as entries:
        names = [
            f"{entry.name}/" if _is_folder(entry) else entry.name
            for entry in entries
            if entry.name.casefold().startswith(start.casefold()) and (start or entry.name[0] != ".")
        ]
    names = [name for name in names if name.startswith(start)] or names
    return sorted(names, key=lambda name: (not name.endswith("/"), name.casefold()))


def completed(typed: str, name: str) -> str:
    """`typed` with `name` in place of its last part."""
    return typed.removesuffix(os.path.split(typed)[1]) + name


def expanded(typed: str) -> str:
    """`typed` with a leading ~ spelled out, if that names a home."""
    return os.path.expanduser(typed)  # noqa: PTH111 - Path would raise for a stranger, and drop a final slash


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that loops
        return False

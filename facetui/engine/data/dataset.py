"""Data sets: which pictures there are and whose they are. Nothing is decoded here."""

import os
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.files import StrPath, explained
from facetui.engine.core.limits import MAX_FACES
from facetui.engine.core.paths import SAMPLE, resolve
from facetui.engine.data.folders import Role, Skipped, Tree, roles, walk
from facetui.engine.data.lists import listed_paths, prefix, read_list
from facetui.engine.data.names import (
    ARCHIVE_EXTENSIONS,
    PICTURE_EXTENSIONS,
    composed,
    extension,
    guess_person,
    lookalikes,
    natural_key,
    person_finder,
)
from facetui.engine.data.sources import HEAD_BYTES, mistaken_kind, open_file

__all__ = ["Dataset", "Entry", "Skipped", "listed_paths", "natural_key", "open_dataset", "resolve"]

_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"GIF87a", b"GIF89a")


class Entry(NamedTuple):
    """A picture's path, as it will be opened, and its person."""

    path: str
    person: str


@dataclass(frozen=True)
class Dataset:
    """Pictures in the natural order of person, then path, with what was left out and what was assumed."""

    source: str
    name: str
    entries: tuple[Entry, ...]
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    listed: bool = False
    """It came from a list file."""
    single: bool = False
    """It is one image file."""


def open_dataset(source: StrPath, *, person: str | None = None) -> Dataset:
    """List a folder, a list file, `@sample` or one picture. `person` is the pattern of --person."""
    given, path = os.fspath(source), resolve(source)
    folder = os.path.isdir(path)  # noqa: PTH112 (Path takes "" for the working directory)
    single = not folder and _is_picture(path)
    notes: list[str] = []
    skipped: list[Skipped] = []
    if folder:
        root = prefix(path)
        tree, skipped = walk(root or os.curdir)
        if not tree:
            raise FacetuiError(_no_pictures(given, path))
        entries = _laid_out(root, tree, notes, skipped if person is None else None)
    elif single:
        root = prefix(Path(path).parent)
        entries = _laid_out(root, {(): [Path(path).name]}, [], None)
    else:
        root, entries = "", _from_list(path, notes)
    if person is not None:
        notes.clear()
        entries = _renamed(entries, root, person, skipped)
        notes += _doubts([entry.person for entry in entries], "--person")
    if len(entries) > MAX_FACES:
        raise FacetuiError(f"{given} has more than the limit of {MAX_FACES:,} pictures; use a part of it")
    return Dataset(
        source=given,
        name=given if given == SAMPLE else _own_name(path),
        entries=_ordered(entries),
        skipped=tuple(sorted(skipped, key=lambda item: natural_key(item.path))),
        notes=(*dict.fromkeys(notes), *lookalikes(entry.person for entry in entries)),
        listed=not folder and not single,
        single=single,
    )


def _is_picture(path: str) -> bool:
    """Whether a file is a picture and not a list. One that is plainly neither is an error."""
    with explained("read", path), open_file(path) as stream:
        head = stream.read(HEAD_BYTES)
    if extension(path) in PICTURE_EXTENSIONS or head.startswith(_SIGNATURES):
        return True
    if kind := mistaken_kind(head):
        raise FacetuiError(f"{path} is not a data set or a picture: {kind}")
    if extension(path) in ("csv", "tsv", "txt"):
        return False
    from facetui.engine.data.images import ImageError, read_image

    try:
        read_image(path, at_least=(1, 1))
    except ImageError:
        return False
    return True


def _laid_out(root: str, tree: Tree, notes: list[str], skipped: list[Skipped] | None) -> list[Entry]:
    """Name people by the layout. Stray pictures go to `skipped`, or without it are named like flat ones."""
    entries: list[Entry] = []
    guesses: list[str] = []
    for place, role in roles(tree, notes):
        folder = root + "".join(name + os.sep for name in place)
        if isinstance(role, str):
            entries += [Entry(folder + name, role) for name in tree[place]]
        elif role is Role.STRAY and skipped is not None:
            reason = "it lies outside the layout of the other pictures; move it among its person's"
            skipped += [Skipped(folder + name, reason) for name in tree[place]]
        else:
            own = _own_name(folder)
            people = [guess_person(name) for name in tree[place]]
            if None in people:
                notes.append(f"pictures with a camera's names were taken to be of {own}, after their folder")
            guesses += filter(None, people)
            entries += [
                Entry(folder + name, who or own) for name, who in zip(tree[place], people, strict=True)
            ]
    notes += _doubts(guesses, "guessing people from file names")
    return entries


def _from_list(path: str, notes: list[str]) -> list[Entry]:
    listed = read_list(path, notes)
    if listed[0].person:
        return [Entry(item.path, item.person) for item in listed]
    # Paths alone are named as they would be in a folder that held just them.
    folders: dict[str, dict[str, str]] = defaultdict(dict)
    for item in listed:
        folder, name = os.path.split(item.path)
        folders[folder][name] = item.path
    whole = {folder: os.path.abspath(folder) for folder in folders}  # noqa: PTH100 (links keep their names)
    root = Path(os.path.commonpath(list(whole.values())))
    tree: Tree = defaultdict(list)
    paths = {}
    for folder, files in folders.items():
        tree[Path(whole[folder]).relative_to(root).parts] += files
        start = prefix(whole[folder])
        paths.update({start + name: found for name, found in files.items()})
    return [Entry(paths[file], person) for file, person in _laid_out(prefix(root), tree, notes, None)]


def _renamed(entries: list[Entry], root: str, pattern: str, skipped: list[Skipped]) -> list[Entry]:
    find = person_finder(pattern)
    named = [Entry(path, find(path.removeprefix(root).replace(os.sep, "/"))) for path, _ in entries]
    if not any(entry.person for entry in named):
        raise FacetuiError(f"--person {pattern} matches no file's name, such as {Path(min(named).path).name}")
    skipped += [Skipped(path, "--person does not match its name") for path, person in named if not person]
    return [entry for entry in named if entry.person]


def _doubts(people: list[str], how: str) -> list[str]:
    """A note if names made every picture a person, or all of them the same one."""
    count = len(set(people))
    if len(people) < 2 or 1 < count < len(people):
        return []
    outcome = f"finds only {people[0]}" if count == 1 else f"leaves {count} people with one picture each"
    return [f"{how} {outcome}; if that is wrong, give each person a folder or choose a --person REGEX"]


def _ordered(entries: list[Entry]) -> tuple[Entry, ...]:
    key = cache(natural_key)  # people, folders and often file names repeat

    def position(entry: Entry) -> tuple[str, ...]:
        folder, _, name = entry.path.rpartition(os.sep)
        return key(entry.person) + key(folder) + key(name)

    return tuple(sorted(dict.fromkeys(entries), key=position))


def _own_name(path: str) -> str:
    return composed(Path(os.path.abspath(path)).name or path)  # noqa: PTH100 (a link keeps its name)


def _no_pictures(given: str, path: str) -> str:
    with explained("read", given):
        names = sorted(item.name for item in Path(path).iterdir())
    for name in names:
        if extension(name) in ARCHIVE_EXTENSIONS:
            return f"{given} holds no pictures, but an archive, {name}; unpack it first"
        if extension(name) in ("csv", "tsv"):
            return f"{given} holds no pictures; if {name} in it lists some, give that file"
    return f"{given} holds no pictures; give a folder that has a folder of pictures for each person"

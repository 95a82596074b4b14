"""The pictures under a folder, and which of its subfolders are people."""

import os
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from facetui.engine.core.files import explained
from facetui.engine.data.conditions import are_conditions, are_occasions, files_are_people, shared_names
from facetui.engine.data.names import guess_person, is_hidden, may_be_picture, natural_key, person_name
from facetui.engine.data.sources import archive_at

Place = tuple[str, ...]
"""A folder, as the names that lead to it from the data set's own."""
Tree = dict[Place, list[str]]
"""The names of the pictures in each folder that has any."""

_TRAINING = {"train", "training", "gallery", "enrol", "enroll", "enrolment", "enrollment"}
_TESTING = {"test", "testing", "val", "valid", "validation", "dev", "eval", "probe", "probes", "query"}


class Skipped(NamedTuple):
    """A file or folder that was left out, and why."""

    path: str
    reason: str


class Role(Enum):
    """What a folder's pictures are, if the folder is not a person's."""

    FLAT = "their file names tell the people"
    STRAY = "they lie outside the layout that the other pictures follow"


def walk(root: str) -> tuple[Tree, list[Skipped]]:
    """Every file under `root` that may be a picture. Links are followed, but no folder is entered twice."""
    tree: Tree = {}
    skipped: list[Skipped] = []
    with explained("read", root):
        if inside := archive_at(root):
            archive, folder = inside
            for *within, name in archive.under(folder):
                if may_be_picture(name) and not any(map(is_hidden, (*within, name))):
                    tree.setdefault(tuple(within), []).append(name)
            return tree, []
        os.scandir(root).close()
    real = os.path.realpath(root)
    seen = {str(parent) for parent in Path(real).parents}
    waiting: deque[tuple[Place, str, str]] = deque([((), root, real)])
    while waiting:
        place, folder, real = waiting.popleft()
        if real in seen:
            skipped.append(
                Skipped(folder, "it links to a folder that is already in the data set or holds it")
            )
            continue
        seen.add(real)
        try:
            names, folders = _contents(folder)
        except OSError as error:
            skipped.append(Skipped(folder, error.strerror or str(error)))
            continue
        if names:
            tree[place] = names
        for item in folders:
            inner = (*place, item.name)
            if item.is_symlink():  # last, so that a folder is known by its own name and not by a link's
                waiting.append((inner, item.path, os.path.realpath(item.path)))
            else:
                waiting.appendleft((inner, item.path, real + os.sep + item.name))
    return tree, skipped


def _contents(folder: str) -> tuple[list[str], list[os.DirEntry[str]]]:
    names, folders = [], []
    with os.scandir(folder) as items:
        for item in items:
            if is_hidden(item.name):
                continue
            # DirEntry.is_dir raises on a link that leads back to itself.
            if os.path.isdir(item) if item.is_symlink() else item.is_dir():  # noqa: PTH112
                folders.append(item)
            elif may_be_picture(item.name):
                names.append(item.name)
    return names, sorted(folders, key=lambda item: item.name)


def roles(tree: Tree, notes: list[str], top: Place = ()) -> Iterator[tuple[Place, str | Role]]:
    """Each folder of the tree with its person or its role. Doubts about the layout are added to `notes`."""
    loose = tree.get(top, [])
    branches: dict[str, Tree] = defaultdict(dict)
    for place, names in tree.items():
        if place != top:
            branches[place[len(top)]][place] = names
    nested = sum(map(len, tree.values())) - len(loose)
    if len(loose) > nested or (len(loose) == nested > 1 and len(branches) == 1):
        yield from ((place, Role.FLAT if place == top else Role.STRAY) for place in tree)
        return
    if loose:
        yield top, Role.STRAY
    wrappers = _splits(branches) or [
        name for name in branches if len(branches) == 1 and _is_wrapper(branches[name], (*top, name))
    ]
    if len(wrappers) > 1:
        notes.append(
            f"the folders {', '.join(wrappers)} were read as one data set; "
            "to keep them apart, give one as DATASET and another as --test"
        )
    elif not wrappers and not any((*top, name) in tree for name in branches):
        wrappers = _conditions_above_people(branches, len(top) + 1, notes)
    elif not wrappers and files_are_people({name: tree.get((*top, name), []) for name in branches}, notes):
        yield from ((place, Role.FLAT) for place in tree if place != top)
        return
    for name, branch in branches.items():
        if name in wrappers:
            yield from roles(branch, notes, (*top, name))
        else:
            yield from ((place, Role.STRAY if wrappers else person_name(name) or name) for place in branch)


def _conditions_above_people(branches: dict[str, Tree], depth: int, notes: list[str]) -> list[str]:
    """Of folders that hold only folders: all of them if the people are one level down, and else none."""
    inner = [{place[depth] for place in branch} for branch in branches.values()]
    if are_occasions(set().union(*inner)):
        return []
    example = min(branches, key=natural_key)
    if are_conditions(branches) and shared_names(inner):
        notes.append(f"the folders at the top, such as {example}, were taken for conditions and not people")
        return list(branches)
    notes.append(
        f"the folders at the top, such as {example}, were taken for people though "
        "they hold only folders; if the people are one level down, use --person '([^/]+)/[^/]+$'"
    )
    return []


def _splits(branches: dict[str, Tree]) -> list[str]:
    """Folders like train and test, side by side. Val and Dev may be people, so one must be for training."""
    kinds = {name: _split_word(name) for name in branches}
    splits = [name for name, kind in kinds.items() if kind in _TRAINING or kind in _TESTING]
    return sorted(splits) if len(splits) > 1 and not _TRAINING.isdisjoint(kinds.values()) else []


def _split_word(name: str) -> str:
    words = name.lower().replace("-", " ").replace("_", " ").split()
    words = [word for word in words if word not in ("data", "set", "dataset", "images", "faces", "dir")]
    return words[0] if len(words) == 1 else ""


def _is_wrapper(tree: Tree, top: Place) -> bool:
    """Whether a folder that has none beside it holds a data set, and not one person's pictures."""
    loose = tree.get(top, [])
    if 2 * len(loose) < sum(map(len, tree.values())):
        return True
    people = Counter(filter(None, map(guess_person, loose)))
    return sum(count > 1 for count in people.values()) > 1

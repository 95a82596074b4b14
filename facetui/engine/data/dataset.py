"""Data sets: which pictures there are and whose they are. Nothing is decoded here."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.filekinds import Kind
from facetui.engine.core.files import explained
from facetui.engine.core.limits import MAX_FACES
from facetui.engine.core.paths import SAMPLE, StrPath, absolute, resolve
from facetui.engine.data.folders import Role, Skipped, Tree, roles, walk
from facetui.engine.data.lists import prefix, read_list
from facetui.engine.data.names import (
    ARCHIVE_EXTENSIONS,
    PICTURE_EXTENSIONS,
    VIDEO_EXTENSIONS,
    composed,
    extension,
    guess_person,
    lookalikes,
    natural_key,
    person_finder,
)
from facetui.engine.data.samples import Region, Sample, Source
from facetui.engine.data.sources import archive_at, kind_at

__all__ = [
    "Dataset",
    "InMemory",
    "in_natural_order",
    "natural_key",
    "open_dataset",
    "sources",
]


@dataclass(frozen=True)
class Dataset:
    """Pictures in the natural order of person, then path, with what was left out and what was assumed."""

    source: str
    name: str
    samples: tuple[Sample, ...]
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    single: bool = False
    """It is one image file."""
    has_stated_names: bool = False
    """Someone has said whose the pictures are. Otherwise that is inferred from folders and file names."""
    root: str = ""
    """The start of each path, which --person is not shown."""

    @property
    def is_camera_roll(self) -> bool:
        """Whether it is one folder in which a camera named most of the pictures."""
        folders, names = zip(*(os.path.split(sample.path) for sample in self.samples), strict=True)
        return len(set(folders)) == 1 and 2 * [*map(guess_person, names)].count(None) > len(names)

    @cached_property
    def labels(self) -> list[str]:
        """Each sample's person, for work that needs them all."""
        people = [sample.person for sample in self.samples if sample.person is not None]
        if len(people) < len(self.samples):
            raise FacetuiError(f"the pictures of {self.source} need names; give each its person")
        return people


@dataclass(frozen=True)
class InMemory(Dataset):
    """Pictures that a program passed in. An array's path is a made-up key to `arrays`."""

    arrays: Mapping[str, Source] = field(default_factory=dict)

    @classmethod
    def of(cls, pictures: Sequence[Source], names: Sequence[str] | None = None) -> Self:
        people = [None] * len(pictures) if names is None else names
        if len(pictures) != len(people) or not len(people):
            raise FacetuiError(
                f"there are {len(pictures)} pictures and {len(people)} names; give one name each"
            )
        paths = [
            f"array {n}" if isinstance(each, np.ndarray) else str(each) for n, each in enumerate(pictures)
        ]
        samples = tuple(map(Sample, paths, people))
        return cls("arrays", "arrays", samples, arrays=dict(zip(paths, pictures, strict=True)))


def sources(dataset: Dataset) -> list[Source]:
    """What to decode for each sample."""
    arrays = dataset.arrays if isinstance(dataset, InMemory) else {}
    return [
        Region(sample.path, sample.box) if sample.box else arrays.get(sample.path, sample.path)
        for sample in dataset.samples
    ]


def open_dataset(source: StrPath, *, person: str | None = None, labelled: bool = True) -> Dataset:
    """List a folder, an archive, a list file, a collection, `@sample` or one picture.

    `person` is the pattern of --person. Unless `labelled`, no sample has a person, and none is left out for
    its place among the folders.
    """
    given, path = os.fspath(source), resolve(source)
    kind = _dataset_kind(path)
    single = kind is Kind.PICTURE
    find_people = labelled and person is None
    notes: list[str] = []
    skipped: list[Skipped] = []
    is_stated = person is not None or kind is Kind.COLLECTION
    if kind is Kind.FOLDER:
        root = prefix(path)
        tree, skipped = walk(str(Path(root)))
        if not tree:
            raise FacetuiError(_no_pictures(given, path))
        samples = _laid_out(root, tree, notes, skipped) if find_people else _unnamed(root, tree)
    elif single:
        root, tree = prefix(Path(path).parent), {(): [Path(path).name]}
        samples = _laid_out(root, tree, [], None) if find_people else _unnamed(root, tree)
    elif kind is Kind.COLLECTION:
        from facetui.engine.data.collection_file import named_samples, photo_samples

        root, samples = "", named_samples(source, skipped) if find_people else photo_samples(source)
    else:
        root, samples = "", [item.sample for item in read_list(path, notes, labelled=find_people)]
        is_stated |= samples[0].person is not None
        if find_people and not is_stated:
            samples = _named_as_in_a_folder(samples, notes)
    if labelled and person is not None:
        samples = _renamed(samples, root, person, skipped)
        notes += _doubts([sample.person for sample in samples if sample.person], "--person")
    if len(samples) > MAX_FACES:
        raise FacetuiError(f"{given} has more than the limit of {MAX_FACES:,} pictures; use a part of it")
    return Dataset(
        source=given,
        name=given if given == SAMPLE else _own_name(path),
        samples=in_natural_order(samples),
        skipped=tuple(sorted(skipped, key=lambda item: natural_key(item.path))),
        notes=(*dict.fromkeys(notes), *lookalikes(sample.person for sample in samples if sample.person)),
        single=single,
        has_stated_names=labelled and is_stated,
        root=root,
    )


def _dataset_kind(path: str) -> Kind:
    """FOLDER (which an archive stands for), PICTURE, COLLECTION, or TEXT for a list; or else an error."""
    kind = kind_at(path)
    if kind is Kind.COLLECTION:
        return kind
    if kind in (Kind.FOLDER, Kind.ARCHIVE, Kind.MATLAB):
        return Kind.FOLDER
    if kind in (Kind.PICTURE, Kind.CAMERA_RAW) or extension(path) in PICTURE_EXTENSIONS:
        return Kind.PICTURE  # if it is none, decoding it says why
    if kind in (Kind.TEXT, Kind.EMPTY, Kind.COMPRESSED):
        return Kind.TEXT
    raise FacetuiError(f"{path} is not a data set or a picture: {kind.advice}")


def _laid_out(root: str, tree: Tree, notes: list[str], skipped: list[Skipped] | None) -> list[Sample]:
    """Name people by the layout. Stray pictures go to `skipped`, or without it are named like flat ones."""
    samples: list[Sample] = []
    guesses: list[str] = []
    for place, role in roles(tree, notes):
        folder = root + "".join(name + os.sep for name in place)
        if isinstance(role, str):
            samples += [Sample(folder + name, role) for name in tree[place]]
        elif role is Role.STRAY and skipped is not None:
            reason = "it lies outside the layout of the other pictures; move it among its person's"
            skipped += [Skipped(folder + name, reason) for name in tree[place]]
        else:
            own = re.sub(r"(?i)(?<=.)\.(zip|tgz|tar(\.\w+)?)$", "", _own_name(folder))
            people = [guess_person(name) for name in tree[place]]
            if None in people:
                notes.append(f"pictures with a camera's names were taken to be of {own}, after their folder")
            guesses += filter(None, people)
            samples += [
                Sample(folder + name, who or own) for name, who in zip(tree[place], people, strict=True)
            ]
    notes += _doubts(guesses, "guessing people from file names")
    return samples


def _unnamed(root: str, tree: Tree) -> list[Sample]:
    return [Sample(root + os.sep.join((*place, name))) for place, names in tree.items() for name in names]  # noqa: PTH118


def _named_as_in_a_folder(listed: list[Sample], notes: list[str]) -> list[Sample]:
    """Paths alone are named as they would be in a folder that held just them."""
    folders: dict[str, dict[str, Sample]] = defaultdict(dict)
    for item in listed:
        folder, name = os.path.split(item.path)
        folders[folder][name] = item
    whole = {folder: absolute(folder) for folder in folders}
    root = Path(os.path.commonpath(list(whole.values())))
    tree: Tree = defaultdict(list)
    at = {}
    for folder, files in folders.items():
        tree[Path(whole[folder]).relative_to(root).parts] += files
        start = prefix(whole[folder])
        at.update({start + name: found for name, found in files.items()})
    named = _laid_out(prefix(root), tree, notes, None)
    return [replace(at[sample.path], person=sample.person) for sample in named]


def path_below(root: str, path: str) -> str:
    """As --person is shown it."""
    return path.removeprefix(root).replace(os.sep, "/")


def _renamed(samples: list[Sample], root: str, pattern: str, skipped: list[Skipped]) -> list[Sample]:
    find = person_finder(pattern)
    named = []
    for each in samples:
        person, attributes = find(path_below(root, each.path))
        named.append(Sample(each.path, person, {**each.attributes, **attributes}, each.box))
    if not any(sample.person for sample in named):
        example = Path(min(sample.path for sample in named)).name
        raise FacetuiError(f"--person {pattern} matches no file's name, such as {example}")
    skipped += [Skipped(each.path, "--person does not match its name") for each in named if not each.person]
    return [sample for sample in named if sample.person]


def _doubts(people: list[str], how: str) -> list[str]:
    """A note if names made every picture a person, or all of them the same one."""
    count = len(set(people))
    if len(people) < 2 or 1 < count < len(people):
        return []
    outcome = f"finds only {people[0]}" if count == 1 else f"leaves {count} people with one picture each"
    return [f"{how} {outcome}; if that is wrong, give each person a folder or choose a --person REGEX"]


def in_natural_order(samples: list[Sample]) -> tuple[Sample, ...]:
    key = cache(natural_key)  # people, folders and often file names repeat

    def position(sample: Sample) -> tuple[str, ...]:
        folder, _, name = sample.path.rpartition(os.sep)
        return key(sample.person or "") + key(folder) + key(name)

    distinct = {(sample.path, sample.person, sample.box): sample for sample in reversed(samples)}
    return tuple(sorted(distinct.values(), key=position))


def _own_name(path: str) -> str:
    return composed(Path(absolute(path)).name or path)


def _no_pictures(given: str, path: str) -> str:
    with explained("read", given):
        if inside := archive_at(path):
            names = sorted("/".join(parts) for parts in inside[0].under(inside[1]))
        else:
            names = sorted(item.name for item in Path(path).iterdir())
    for name in names:
        if extension(name) in (*ARCHIVE_EXTENSIONS, "mat"):
            mend = "unpack it first" if inside else "give that file"
            return f"{given} holds no pictures, but an archive, {name}; {mend}"
        if extension(name) in ("csv", "tsv"):
            return f"{given} holds no pictures; if {name} in it lists some, give {Path(given, name)}"
        if extension(name) in VIDEO_EXTENSIONS:
            return f"{given} holds no pictures, but a video, {name}; {Kind.VIDEO.mend}"
    return f"{given} holds no pictures; give a folder that has a folder of pictures for each person"

"""Pairs of pictures to verify, found in a data set, and the identities that they imply."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from facetui.engine.core.arrays import Flags, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import StrPath
from facetui.engine.data.dataset import Dataset, InMemory
from facetui.engine.data.labels import connected, originals
from facetui.engine.data.names import extension, person_name
from facetui.engine.data.pair_files import Picture, WrittenPair, inferred_folds, is_picture, read_pair_file
from facetui.engine.data.table import Row, line_error, quoted

_AGREEMENT = 0.9  # with the labels of each kind, from which a data set's names are believed


@dataclass(frozen=True)
class Pairs:
    """Each array is (pairs,): two indices into the pictures, the truth, and the fold, from 0."""

    first: Ints
    second: Ints
    same: Flags
    fold: Ints

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, chosen: Flags | Ints) -> Self:
        return type(self)(self.first[chosen], self.second[chosen], self.same[chosen], self.fold[chosen])

    @property
    def pictures(self) -> Ints:
        return np.union1d(self.first, self.second)


@dataclass(frozen=True)
class PairedPictures(InMemory):
    """A data set that came with its pairs."""

    pairs: Pairs | None = None


@dataclass(frozen=True)
class Identities:
    """Who is in each of a data set's pictures, given its pairs."""

    names: list[str]
    known: Flags  # False for a picture that could be of anyone, so must not be learnt from
    from_names: bool  # the data set's names were believed
    notes: list[str]


def read_pairs(path: StrPath, dataset: Dataset) -> Pairs:
    """Where the file labels its pairs, the labels are the truth; elsewhere the data set's names are."""
    if isinstance(dataset, PairedPictures) and dataset.pairs and dataset.source == str(path):
        return dataset.pairs
    names = dataset.labels
    written, folds = read_pair_file(path, set(names))
    found = _locate(path, dataset, written)
    same = [
        names[first] == names[second] if pair.same is None else pair.same
        for pair, (first, second) in zip(written, found, strict=True)
    ]
    require_both_kinds(path, same)
    first, second = np.array(found).T
    numbers = np.unique(folds or inferred_folds(same), return_inverse=True)[1]
    return Pairs(first, second, np.array(same), numbers)


def require_both_kinds(path: StrPath, same: Sequence[bool]) -> None:
    if all(same) or not any(same):
        lacking = "two different people" if all(same) else "the same person"
        raise FacetuiError(f"{path} has no pairs of {lacking}; error rates need both kinds in one file")


def identities(pairs: Pairs, names: Sequence[str]) -> Identities:
    """Pictures that a chain of same-person pairs joins are one person. So are those with one name, if the
    names agree with the pairs."""
    namesakes = originals(names)
    agrees = (namesakes[pairs.first] == namesakes[pairs.second]) == pairs.same
    agreement = [agrees[kind].mean() for kind in (pairs.same, ~pairs.same)]
    if max(agreement) == 0:
        raise FacetuiError(
            "every pair's label contradicts its pictures' names; write 1 for one person, 0 for two"
        )
    links = list(zip(pairs.first[pairs.same].tolist(), pairs.second[pairs.same].tolist(), strict=True))
    if min(agreement) >= _AGREEMENT:
        people = connected(len(names), [*links, *enumerate(namesakes.tolist())])
        notes = []
        if not agrees.all():
            notes.append(f"pairs whose label, which was believed, contradicts the names: {np.sum(~agrees):,}")
        return Identities([names[first] for first in people], np.ones(len(names), bool), True, notes)
    numbers = np.unique(connected(len(names), links), return_inverse=True)[1]
    return Identities(
        [f"person {number + 1}" for number in numbers.tolist()],
        np.isin(np.arange(len(names)), pairs.pictures),
        False,
        ["the pictures' names do not tell who is who, so people were told from the same-person pairs"],
    )


def _locate(path: StrPath, dataset: Dataset, pairs: list[WrittenPair]) -> list[tuple[int, int]]:
    candidates = cache(_index(dataset))
    absent: dict[Picture, Row] = {}
    for first, second, _, row in pairs:
        for picture in (first, second):
            paths = sorted(dataset.samples[index].path for index in candidates(picture))
            if not paths:
                absent.setdefault(picture, row)
            elif _stem(paths[0]) != _stem(paths[-1]):
                raise line_error(
                    path, row, f"{_shown(picture)} could be {paths[0]} or {paths[-1]}; rename one"
                )
    if absent:
        named = ", ".join(
            f"{_shown(picture)} (line {row.line})" for picture, row in list(absent.items())[:10]
        )
        more = f" and {len(absent) - 10} more" if len(absent) > 10 else ""
        raise FacetuiError(f"{path} names pictures that {dataset.name} lacks: {named}{more}")
    return [(candidates(pair.first)[0], candidates(pair.second)[0]) for pair in pairs]


def _index(dataset: Dataset) -> Callable[[Picture], list[int]]:
    """A look-up of the samples that a picture may be. Either path may be the end of the other."""
    numbered: dict[Picture, list[int]] = defaultdict(list)
    whole: dict[tuple[str, ...], list[int]] = defaultdict(list)
    ending: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, (sample, person) in enumerate(zip(dataset.samples, dataset.labels, strict=True)):
        parts = _parts(sample.path)
        whole[parts].append(index)
        for start in range(len(parts)):
            ending[parts[start:]].append(index)
        if parts and (number := re.search(r"([0-9]+)\)?$", parts[-1])):
            numbered[person, int(number[1])].append(index)

    def candidates(picture: Picture) -> list[int]:
        if not isinstance(picture, str):
            return numbered[picture]
        parts = _parts(picture)
        shorter = (whole[parts[start:]] for start in range(len(parts)))
        found = whole[parts] or ending[parts] or next(filter(None, shorter), [])
        # Another extension will do, as when a data set has been converted.
        return [at for at in found if extension(dataset.samples[at].path) == extension(picture)] or found

    return candidates


def _parts(path: str) -> tuple[str, ...]:
    """The folders and the file's stem."""
    return tuple(part for part in re.split(r"[/\\]", _stem(person_name(path))) if part not in ("", ".", ".."))


def _stem(path: str) -> str:
    return path.rpartition(".")[0] if is_picture(path) else path


def _shown(picture: Picture) -> str:
    return quoted(picture if isinstance(picture, str) else f"{picture[0]}_{picture[1]:04d}")

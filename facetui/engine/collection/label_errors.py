"""Wrong labels, one person under two names, and two people under one.

A face's score for a person is its mean similarity to their other faces. The labels themselves show how such
scores fall for the right person and for a wrong one, so the same rules serve any method.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil, log
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.products import matmul
from facetui.engine.core.progress import blocks
from facetui.engine.core.sampling import evenly
from facetui.engine.data.labels import means_by_label, members

UNKNOWN = -1
"""In place of a label: someone who has no name in the data."""

# What is believed before a face is looked at: that it is of another named person, or of someone unknown.
_SWAPPED, _UNKNOWN = 0.05, 0.015
# Degrees of freedom of Student's t. Poor pictures of a person are much commoner than close look-alikes.
_GENUINE_TAIL, _IMPOSTOR_TAIL = 6, 40
_LEAST_SPREAD = 0.6  # of genuine scores, as a share of the impostors'
_USUAL_SEPARATION = 7  # a network's, in the impostors' deviations
_LEAST_SEPARATION = 2.5  # below this, a method parts one person's poses and lights as it does people
_MAD_TO_DEVIATION = 1.4826
_SAME_PERSON = 0.7  # of the way from the impostors' mean to the genuine median
# Of the way from that mean to the similarity within the two parts. A classic method gets less room than a
# network, since it can take one person's two sittings for two people.
_TWO_PEOPLE, _TWO_PEOPLE_BY_A_NETWORK = 0.15, 0.3
_FALSE_MERGES = 0.01  # that chance is expected to give, in a whole data set
_LEAST_PART = 3  # faces; fewer are listed one by one
_LLOYD_STEPS = 5
_SAMPLE = 500
_PLANTED_SHARE, _LEAST_PLANTED, _MOST_PLANTED = 0.08, 20, 200
_MOST_ROUNDS = 3
_BLOCK_VALUES = 1 << 22


class WrongLabel(NamedTuple):
    row: int
    label: int  # that it should have, or UNKNOWN
    log_odds: float  # that its own is wrong


class TwoNames(NamedTuple):
    label: int
    into: int  # the one with more faces


class TwoPeople(NamedTuple):
    label: int
    rows: Ints  # the smaller part
    other: int  # whose those seem to be, or UNKNOWN


class LabelErrors(NamedTuple):
    wrong_labels: list[WrongLabel]
    two_names: list[TwoNames]
    two_people: list[TwoPeople]

    def without_repeats(self, labels: Ints) -> "LabelErrors":
        """One finding for each face or name, the surest first; and none that a merge or a split mends."""
        two_names = list({each.label: each for each in reversed(self.two_names)}.values())[::-1]
        two_people = list(
            {each.label: each for each in sorted(self.two_people, key=lambda each: each.other)}.values()
        )
        parted = {row for each in two_people for row in each.rows.tolist()}
        mended = {
            *two_names,
            *(each[::-1] for each in two_names),
            *((each.label, UNKNOWN) for each in two_people),
        }
        wrong: dict[int, WrongLabel] = {}
        for each in sorted(self.wrong_labels, key=lambda each: -each.log_odds):
            wrong.setdefault(each.row, each)
        kept = [
            each
            for each in wrong.values()
            if each.row not in parted and (labels[each.row], each.label) not in mended
        ]
        return LabelErrors(kept, two_names, two_people)


class Trial(NamedTuple):
    """How many labels were made wrong on purpose, and how many of those were then found."""

    planted: int
    found: int


@dataclass(frozen=True)
class _Scores:
    """Their two distributions."""

    impostors: NormalDist  # between two faces
    genuine: NormalDist

    @classmethod
    def of(cls, own: Floats, impostors: NormalDist) -> Self:
        """By medians, which some wrong labels do not move."""
        if not len(own):
            return cls(
                impostors, NormalDist(impostors.mean + _USUAL_SEPARATION * impostors.stdev, impostors.stdev)
            )
        median = float(np.median(own))
        spread = _MAD_TO_DEVIATION * float(np.median(np.abs(own - median)))
        return cls(
            impostors, NormalDist(max(median, impostors.mean), max(spread, _LEAST_SPREAD * impostors.stdev))
        )

    def evidence(self, scores: Floats, lengths: Floats) -> Floats:
        """The log likelihood ratio for the same person. `lengths` are those of the people's mean vectors."""
        scores = np.clip(scores, self.impostors.mean, self.genuine.mean)
        spreads = self.impostors.stdev * np.maximum(lengths, 0.1)
        same = _log_density(scores - self.genuine.mean, self.genuine.stdev, _GENUINE_TAIL)
        return same - _log_density(scores - self.impostors.mean, spreads, _IMPOSTOR_TAIL)

    def between(self, share: float) -> float:
        return self.impostors.mean + share * (self.genuine.mean - self.impostors.mean)


def find_label_errors(vectors: Floats, labels: Ints, impostors: NormalDist | None = None) -> LabelErrors:
    """`vectors` (faces, length) have dot products for similarities; `labels` count from 0 with no gaps.

    Vectors that were fitted to these labels would agree with them, right or wrong. If the distribution of
    `impostors` is not known, it is measured here.
    """
    sizes = np.bincount(labels)
    rows = np.flatnonzero(sizes[labels] > 1)
    if not len(sizes) or (impostors is None and (len(sizes) < 2 or not len(rows))):
        return LabelErrors([], [], [])
    means = means_by_label(vectors, labels)
    own, own_lengths = _own_scores(vectors[rows], means[labels[rows]], sizes[labels[rows]])
    scores = _Scores.of(own, impostors or _measured_impostors(vectors, labels))

    room = _TWO_PEOPLE_BY_A_NETWORK if impostors else _TWO_PEOPLE
    two_people = [
        TwoPeople(label, part, _whose(vectors[part].mean(axis=0), label, means, scores))
        for label, part in _split_names(vectors, labels, scores, room)
    ]
    two_names = _two_names(means, sizes, scores)
    others, odds = _rivals(vectors[rows], labels[rows], means, scores)
    odds -= scores.evidence(own, own_lengths)
    wrong = [WrongLabel(int(rows[n]), int(others[n]), float(odds[n])) for n in np.flatnonzero(odds > 0)]
    return LabelErrors(wrong, two_names, two_people).without_repeats(labels)


def try_planted_errors(labels: Ints, find: Callable[[Ints], LabelErrors], suspected: LabelErrors) -> Trial:
    """Give some faces another person's label, and count how many of them `find` then points at."""
    sizes, random = np.bincount(labels), np.random.default_rng(0)
    is_free = np.ones(len(labels), bool)
    is_free[list(_pointed_at(suspected))] = False
    is_free[np.unique(labels, return_index=True)[1]] = False  # each name keeps a face
    free = np.flatnonzero(is_free)
    if len(sizes) < 2 or not len(free):
        return Trial(0, 0)
    count = int(np.clip(_PLANTED_SHARE * len(labels), 1, min(len(free), _MOST_PLANTED)))
    rounds = min(ceil(_LEAST_PLANTED / count), len(free), _MOST_ROUNDS)
    found = 0
    for _ in range(rounds):
        rows, changed = random.choice(free, count, replace=False), labels.copy()
        changed[rows] = (labels[rows] + random.integers(1, len(sizes), count)) % len(sizes)
        found += len(_pointed_at(find(changed)) & set(rows.tolist()))
    return Trial(rounds * count, found)


def _pointed_at(errors: LabelErrors) -> set[int]:
    parts = (row for each in errors.two_people for row in each.rows.tolist())
    return {*(each.row for each in errors.wrong_labels), *parts}


def _rivals(vectors: Floats, labels: Ints, means: Floats, scores: _Scores) -> tuple[Ints, Floats]:
    """Who else each face may be, and the log odds of that before its own person is looked at."""
    others, best = _best_other(vectors, labels, means)
    for_other = scores.evidence(best, np.linalg.norm(means, axis=1)[others]) + log(_SWAPPED / len(means))
    for_other[others == labels] = -np.inf  # there is nobody else
    is_named = (for_other > log(_UNKNOWN)) | (best >= scores.between(0.5))
    return np.where(is_named, others, UNKNOWN), np.logaddexp(for_other, log(_UNKNOWN))


def _log_density(offsets: Floats, spread: Floats | float, freedom: int) -> Floats:
    """Of Student's t, less a constant that hardly depends on the degrees of freedom."""
    return np.asarray(-(freedom + 1) / 2 * np.log1p((offsets / spread) ** 2 / freedom) - np.log(spread))


def _own_scores(vectors: Floats, means: Floats, sizes: Ints) -> tuple[Floats, Floats]:
    """Each face's score for its own person, whose mean is taken without it; and that mean's length."""
    others = means + (means - vectors) / (sizes[:, None] - 1).astype(np.float32)
    return np.vecdot(vectors, others), np.linalg.norm(others, axis=1)


def _best_other(vectors: Floats, labels: Ints, means: Floats) -> tuple[Ints, Floats]:
    """The other person for whom each scores highest, and that score."""
    others, best = np.empty(len(vectors), int), np.empty(len(vectors), np.float32)
    for block in blocks(len(vectors), _BLOCK_VALUES // len(means)):
        table = matmul(vectors[block], means.T)
        table[np.arange(len(table)), labels[block]] = -np.inf
        others[block], best[block] = table.argmax(axis=1), table.max(axis=1)
    return others, best


def _measured_impostors(vectors: Floats, labels: Ints) -> NormalDist:
    rows = np.union1d(evenly(np.arange(len(labels)), _SAMPLE), [labels.argmin(), labels.argmax()])
    similarities = (vectors[rows] @ vectors[rows].T)[labels[rows, None] < labels[rows]]
    low, median, high = np.quantile(similarities, [0.25, 0.5, 0.75]).tolist()
    return NormalDist(median, max(_MAD_TO_DEVIATION * (high - low) / 2, 1e-3))


def _two_names(means: Floats, sizes: Ints, scores: _Scores) -> list[TwoNames]:
    """Two people who are as alike as one person's faces are, and too alike for chance among so many."""
    labels, lengths = np.arange(len(means)), np.linalg.norm(means, axis=1)
    others, best = _best_other(means, labels, means)
    rare = -NormalDist().inv_cdf(_FALSE_MERGES / len(means) ** 2)
    by_chance = scores.impostors.mean + rare * scores.impostors.stdev * np.sqrt(lengths * lengths[others])
    is_smaller = (sizes < sizes[others]) | ((sizes == sizes[others]) & (labels > others))
    found = np.flatnonzero(is_smaller & (best >= np.maximum(by_chance, scores.between(_SAME_PERSON))))
    return [TwoNames(int(each), int(others[each])) for each in found[np.argsort(-best[found], kind="stable")]]


def _split_names(vectors: Floats, labels: Ints, scores: _Scores, room: float) -> Iterator[tuple[int, Ints]]:
    if scores.genuine.mean < scores.impostors.mean + _LEAST_SEPARATION * scores.impostors.stdev:
        return
    for label, rows in enumerate(members(labels)):
        if (part := _other_person(vectors, rows, scores, room)) is not None:
            yield label, part


def _other_person(vectors: Floats, rows: Ints, scores: _Scores, room: float) -> Ints | None:
    """Those of one name's `rows` that hold together as a person does, and are strangers to the rest."""
    if len(rows) < 2 * _LEAST_PART:
        return None
    faces = vectors[rows]
    is_apart = _two_means(faces)
    if np.count_nonzero(is_apart) > len(rows) / 2:
        is_apart = ~is_apart
    if np.count_nonzero(is_apart) < _LEAST_PART:
        return None
    parts = faces[is_apart], faces[~is_apart]
    within = [_own_scores(part, part.mean(axis=0), np.full(len(part), len(part)))[0] for part in parts]
    typical = min(float(np.median(each)) for each in within)
    across = float(parts[0].mean(axis=0) @ parts[1].mean(axis=0))
    floor = scores.impostors.mean
    are_strangers = across - floor <= room * (min(typical, scores.genuine.mean) - floor)
    if typical < scores.between(_SAME_PERSON) or not are_strangers:
        return None
    return rows[is_apart][within[0] > (typical + floor) / 2]


def _two_means(faces: Floats) -> Flags:
    """Lloyd's algorithm for two clusters, from the two sides of the first principal axis."""
    centred = faces - faces.mean(axis=0)
    is_first: Flags = centred @ _first_axis(evenly(centred, _SAMPLE)) > 0
    for _ in range(_LLOYD_STEPS):
        if is_first.all() or not is_first.any():
            break
        first, second = faces[is_first].mean(axis=0), faces[~is_first].mean(axis=0)
        is_first = (faces - (first + second) / 2) @ (first - second) > 0
    return is_first


def _first_axis(centred: Floats) -> Floats:
    """From the smaller of the covariance and the Gram matrix."""
    if len(centred) > centred.shape[1]:
        return np.asarray(np.linalg.eigh(centred.T @ centred)[1][:, -1])
    return np.asarray(np.linalg.eigh(centred @ centred.T)[1][:, -1] @ centred)


def _whose(mean: Floats, label: int, means: Floats, scores: _Scores) -> int:
    [other], [best] = _best_other(mean[None], np.array([label]), means)
    return int(other) if best >= scores.between(_SAME_PERSON) else UNKNOWN

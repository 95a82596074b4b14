"""A protocol applied to a set of pictures."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Flags, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.labels import places
from facetui.engine.evaluation.attributes import Attributes
from facetui.engine.evaluation.protocol import Protocol

LEARNING_FOLDS = 5
"""Leave-one-out's splits come fold by fold, so that a method can be learnt once for each fold."""


@dataclass(frozen=True)
class Pool:
    """What splitting needs to know of the pictures. Each array is (pictures,)."""

    labels: Ints
    numbers: Ints  # each picture's place among its person's, from 1
    originals: Ints  # the first picture that each is a copy of, which is usually itself
    in_test_set: Flags  # belongs to a separate test set
    attributes: Attributes = field(default_factory=Attributes)

    def notes(self, protocol: Protocol) -> list[str]:
        if protocol.test:
            return overlap_notes(int(np.sum(self.in_test_set & ~self.in_test_set[self.originals])))
        copies = np.count_nonzero(self.originals != np.arange(len(self.originals)))
        if not copies:
            return []
        return [f"copies of another picture, kept off the other side of each split: {copies:,}"]


def overlap_notes(count: int) -> list[str]:
    """For a test set that the user chose, and that repeats `count` enrolled pictures."""
    if not count:
        return []
    return [f"test pictures that are copies of an enrolled one flatter these figures: {count:,}"]


class Split(NamedTuple):
    tested: Ints
    eligible: Flags  # may be enrolled unless tested; shared by the folds of a draw, which can be many

    @property
    def enrolled(self) -> Ints:
        enrolled = self.eligible.copy()
        enrolled[self.tested] = False
        return np.flatnonzero(enrolled)


def make_splits(pool: Pool, protocol: Protocol, seed: int) -> list[Split]:
    random = np.random.default_rng(seed)
    drawn = (split for _ in range(protocol.repeats) for split in _draw(pool, protocol, random))
    splits = [split for split in drawn if len(split.tested)]
    if not splits and protocol.chooses_by_attribute:
        raise FacetuiError(f"nothing is left to test with {protocol}; loosen the conditions, or enrol fewer")
    if protocol.chooses_by_attribute and not any(
        np.isin(pool.labels[split.tested], pool.labels[split.enrolled]).any() for split in splits
    ):
        raise FacetuiError(
            f"nobody who is tested is also enrolled with {protocol}; "
            "to run on some people alone, give --enroll-where and --test-where the same condition"
        )
    if not splits:
        most = np.bincount(pool.labels[pool.originals == np.arange(len(pool.labels))]).max()
        raise FacetuiError(
            f"nothing is left to test with {protocol}, since no one has more than {most} distinct "
            f"picture{'s' if most > 1 else ''}; add pictures, enrol fewer, or give a test set with --test"
        )
    if not len(splits[0].enrolled):
        raise FacetuiError(f"no picture is enrolled with {protocol}; choose pictures that people have")
    return splits


def _draw(pool: Pool, protocol: Protocol, random: np.random.Generator) -> Iterator[Split]:
    stranger = _strangers(pool, protocol.strangers, random)
    if protocol.test or protocol.chooses_by_attribute:
        yield _between_sides(pool, protocol, stranger, random)
        return
    if protocol.enroll_pictures or protocol.test_pictures:
        yield _chosen(pool, protocol, stranger)
        return

    # Only the first of a picture's copies takes part, so none can sit on both sides.
    distinct = pool.originals == np.arange(len(pool.labels))
    shuffled = random.permutation(np.flatnonzero(distinct))
    shuffled = shuffled[np.argsort(pool.labels[shuffled], kind="stable")]
    labels = pool.labels[shuffled]
    owned = np.bincount(labels)[labels]
    eligible = distinct & ~stranger
    if protocol.folds or protocol.leave_one_out:
        # Dealt like cards, so that each person is spread over the folds. An only picture stays enrolled.
        deck = shuffled[(owned > 1) | stranger[shuffled]]
        count = protocol.folds or LEARNING_FOLDS
        folds = [np.sort(deck[fold::count]) for fold in range(count)]
        yield from (
            Split(tested, eligible)
            for tested in (folds if protocol.folds else np.concatenate(folds)[:, None])
        )
    else:
        quota = protocol.per_person or (owned + 1) // 2
        yield Split(np.sort(shuffled[(places(labels) >= quota) | stranger[shuffled]]), eligible)


def _between_sides(pool: Pool, protocol: Protocol, stranger: Flags, random: np.random.Generator) -> Split:
    """Some pictures may be enrolled and some tested. Of those that may be either, half are enrolled."""
    everything, attributes = np.ones(len(pool.labels), bool), pool.attributes
    is_distinct = pool.originals == np.arange(len(pool.labels))
    may_test = attributes.matching(protocol.test_where) if protocol.test_where else everything
    if protocol.enroll_where:
        may_enrol = attributes.matching(protocol.enroll_where) & ~pool.in_test_set & ~stranger
    else:
        may_enrol = (~pool.in_test_set if protocol.test else ~may_test) & ~stranger
    if protocol.test:
        may_test = may_test & pool.in_test_set

    enrolled = may_enrol.copy()
    if protocol.per_person or (protocol.enroll_where and protocol.test_where and not protocol.test):
        drawn = may_enrol if protocol.per_person else may_enrol & may_test
        enrolled[drawn] = False
        shuffled = random.permutation(np.flatnonzero(drawn & is_distinct))
        labels = pool.labels[shuffled]
        quota = protocol.per_person or (np.bincount(labels)[labels] + 1) // 2
        enrolled[shuffled[places(labels) < quota]] = True
    # A separate test set is taken as it was given, copies and all.
    is_unseen = everything if protocol.test else ~np.isin(pool.originals, pool.originals[enrolled])
    return Split(np.flatnonzero(may_test & is_unseen), enrolled)


def _chosen(pool: Pool, protocol: Protocol, stranger: Flags) -> Split:
    if (last := max((protocol.enroll_pictures or ()) + (protocol.test_pictures or ()))) > pool.numbers.max():
        raise FacetuiError(f"nobody has a picture {last}; choose from 1 to {pool.numbers.max()}")
    enrol = np.isin(pool.numbers, protocol.enroll_pictures or ())
    test = np.isin(pool.numbers, protocol.test_pictures or ())
    eligible = (enrol if protocol.enroll_pictures else ~test) & ~stranger
    tested = test if protocol.test_pictures else ~enrol
    return Split(np.flatnonzero(tested & ~np.isin(pool.originals, pool.originals[eligible])), eligible)


def _strangers(pool: Pool, count: int, random: np.random.Generator) -> Flags:
    """Which pictures belong to `count` people drawn from those who could be enrolled."""
    people = np.flatnonzero(np.bincount(pool.labels[~pool.in_test_set]))
    if count >= len(people):
        raise FacetuiError(f"--strangers must be fewer than the {len(people)} people, not {count}")
    return np.isin(pool.labels, random.permutation(people)[:count])

"""Pair verification by LFW's rule: each fold is decided at the threshold that is best on all the others.

A system that learns nothing compares each pair once and goes straight to `verify_pairs`. One that learns
gets its distances from `held_out_distances` first.
"""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.pair_files import STANDARD_FOLDS, consecutive_folds
from facetui.engine.data.pairs import Pairs
from facetui.engine.evaluation.rates import REVERSED_AUC
from facetui.engine.evaluation.result import PairFolds
from facetui.engine.evaluation.trials import Comparisons, Trials

_FEW_PEOPLE = 5  # outside a fold, too few to learn from if the fold itself has more to offer
_GROUPS = 4  # into which such a fold's people are dealt


class Round(NamedTuple):
    """One model: the pictures that it learns from, and the pairs that it compares."""

    learnt: Ints
    tested: Ints


def verify_pairs(pairs: Pairs, distances: Floats, setting: str) -> tuple[Trials, PairFolds]:
    """`distances` is (pairs,). `setting` says what was learnt, in LFW's terms."""
    fold = pairs.fold if pairs.fold.any() else _parts_of_one_fold(pairs)
    thresholds = [
        most_accurate_threshold(distances[fold != number], pairs.same[fold != number])
        for number in range(fold.max() + 1)
    ]
    right = (distances <= np.array(thresholds)[fold]) == pairs.same
    genuine, impostor = (
        Comparisons(distances[kind], pairs.first[kind], pairs.second[kind])
        for kind in (pairs.same, ~pairs.same)
    )
    return Trials(genuine, impostor), PairFolds(pairs.first, fold, right, thresholds, setting)


def pair_notes(pairs: Pairs, trials: Trials, decided: PairFolds) -> list[str]:
    notes = []
    if not pairs.fold.any():
        notes.append(
            f"the pairs are one fold, so thresholds were cross-validated over {len(decided.thresholds)} parts"
        )
    if trials.rates is not None and trials.rates.auc <= REVERSED_AUC:
        notes.append(
            f"pairs of two people are more alike than pairs of one (AUC {trials.rates.auc:.3f}); "
            "check that the label 1 means one person"
        )
    return notes


def most_accurate_threshold(distances: Floats, same: Flags) -> float:
    """The middle of the lowest gap between distances at which the most pairs are decided rightly."""
    values, place = np.unique(distances.astype(float), return_inverse=True)
    gains = np.cumsum(np.bincount(place, np.where(same, 1, -1)))  # over refusing every pair
    accepted = int(np.argmax(np.append(0, gains)))
    if accepted == 0:
        return float(np.nextafter(values[0], -np.inf))
    if accepted == len(values):
        return float(values[-1])
    low, high = values[accepted - 1 : accepted + 1].tolist()
    middle = (low + high) / 2
    shortened = (float(f"{middle:.{digits}g}") for digits in range(4, 17))
    return next((each for each in shortened if abs(each - middle) < (high - low) / 10), low)


def held_out_distances(
    pairs: Pairs, rounds: list[Round], learn_and_compare: Callable[[int, Ints, Pairs], Floats]
) -> Floats:
    """Each pair's distance by a model that never saw its people, so none is flattered by having been learnt.

    `learn_and_compare` takes the round's number, the pictures to learn from and the pairs to compare.
    """
    distances = np.empty(len(pairs))
    for number, (learnt, tested) in enumerate(rounds):
        distances[tested] = learn_and_compare(number, learnt, pairs[tested])
    return distances


def learning_rounds(pairs: Pairs, labels: Ints, originals: Ints, learnable: Flags) -> list[Round]:
    """A round for each fold, or several for one that holds nearly everyone. The arrays are (pictures,)."""

    def without_their_people(tested: Ints) -> Ints:
        theirs = np.isin(labels, labels[pairs[tested].pictures])
        return np.flatnonzero(learnable & ~np.isin(originals, originals[theirs]))

    rounds = []
    for number in range(pairs.fold.max() + 1):
        tested = np.flatnonzero(pairs.fold == number)
        others = len(np.unique(labels[without_their_people(tested)]))
        own = len(np.unique(labels[pairs[tested].pictures]))
        parts = (
            _by_groups_of_people(pairs, labels, tested) if others < min(_FEW_PEOPLE, own / 2) else [tested]
        )
        rounds += [Round(without_their_people(part), part) for part in parts if len(part)]
        if not all(len(each.learnt) for each in rounds):
            raise FacetuiError(
                f"fold {number + 1} of the pairs leaves no other people to learn from; add some"
            )
    return rounds


def _by_groups_of_people(pairs: Pairs, labels: Ints, tested: Ints) -> Iterator[Ints]:
    """For every two groups, the pairs between them and a share of the pairs within each."""
    group = np.zeros(labels.max() + 1, np.intp)
    people = np.unique(labels[pairs[tested].pictures])
    count = min(_GROUPS, max(len(people), 2))
    group[people] = np.arange(len(people)) % count
    first, second = pairs.first[tested], pairs.second[tested]
    one, other = group[labels[first]], group[labels[second]]
    other = np.where(one == other, (one + 1 + (first + second) % (count - 1)) % count, other)
    for both in combinations(range(count), 2):
        yield tested[np.isin(one, both) & np.isin(other, both)]


def _parts_of_one_fold(pairs: Pairs) -> Ints:
    """Each pair's part. Every part has both kinds, and the order of the pairs changes nothing."""
    low, high = np.minimum(pairs.first, pairs.second), np.maximum(pairs.first, pairs.second)
    order = np.lexsort((high, low))
    kinds = [order[pairs.same[order]], order[~pairs.same[order]]]
    parts = np.empty(len(pairs), np.intp)
    count = max(2, min(STANDARD_FOLDS, *map(len, kinds)))
    parts[kinds[0]] = consecutive_folds(len(kinds[0]), count)
    # Counted from the other end, so that the parts that get one more of one kind get one fewer of the other.
    parts[kinds[1][::-1]] = count - 1 - np.array(consecutive_folds(len(kinds[1]), count))
    return parts

"""Verifying pairs of pictures, fold by fold, with nothing learnt from a fold's own people."""

from collections.abc import Callable

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.rates import Rates
from facetui.engine.evaluation.result import PairFolds
from facetui.engine.evaluation.trials import Comparisons, Trials

Compare = Callable[[Ints, Ints], Floats]
Learn = Callable[[Ints], Compare]
"""The pictures to learn from -> a function from two lists of pictures to their distances."""

_STAND_IN_PAIRS = 1_000


def verify_pairs(
    catalogue: Catalogue, first: Ints, second: Ints, fold: Ints, learn: Learn
) -> tuple[Trials, PairFolds]:
    """`first`, `second` and `fold` are (pairs,), and folds count from 0."""
    labels = catalogue.labels
    genuine = labels[first] == labels[second]
    distances, right, thresholds = np.empty(len(first)), np.empty(len(first), bool), []
    folds = int(fold.max()) + 1
    for number in range(folds):
        tested = fold == number
        allowed = ~_of_their_people(labels, first[tested], second[tested])
        tuning = np.flatnonzero((fold == (number + 1) % folds) & allowed[first] & allowed[second])
        a, b = first[tuning], second[tuning]
        if genuine[tuning].all() or not genuine[tuning].any():
            a, b = _stand_in_pairs(labels, np.flatnonzero(allowed), number)
        # Pairs that were learnt from are too easy to set a threshold by, so spare them if enough is left.
        spared = allowed & ~_of_their_people(labels, a, b)
        compare = learn(np.flatnonzero(spared if 2 * spared.sum() >= allowed.sum() else allowed))
        tuned, same = compare(a, b), labels[a] == labels[b]
        thresholds.append(Rates.of(tuned[same], tuned[~same]).equal_error.threshold)
        distances[tested] = compare(first[tested], second[tested])
        right[tested] = (distances[tested] <= thresholds[-1]) == genuine[tested]
    alike, unlike = (Comparisons(distances[kind], first[kind], second[kind]) for kind in (genuine, ~genuine))
    return Trials(alike, unlike), PairFolds(first, fold, right, thresholds)


def _of_their_people(labels: Ints, first: Ints, second: Ints) -> Flags:
    return np.isin(labels, labels[np.concatenate([first, second])])


def _stand_in_pairs(labels: Ints, pictures: Ints, fold: int) -> tuple[Ints, Ints]:
    """Pairs of both kinds among `pictures`, for when the next fold cannot supply them."""
    pictures = pictures[np.argsort(labels[pictures], kind="stable")]
    same = labels[pictures[:-1]] == labels[pictures[1:]]
    if same.all() or not same.any():
        raise FacetuiError(
            f"fold {fold + 1} of the pairs leaves too few other people to learn and choose a threshold from; "
            "give each fold its own people, or add other people to the data set"
        )
    steps = np.concatenate([np.flatnonzero(kind)[:_STAND_IN_PAIRS] for kind in (same, ~same)])
    return pictures[steps], pictures[steps + 1]

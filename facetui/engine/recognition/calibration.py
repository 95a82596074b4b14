"""Thresholds from the enrolled faces alone: a fifth of the people at a time play strangers to the rest."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from facetui.engine.core.arrays import Floats
from facetui.engine.core.progress import blocks
from facetui.engine.core.sampling import evenly
from facetui.engine.core.threads import math_threads, thread_map
from facetui.engine.data.labels import places
from facetui.engine.recognition.impostors import Impostors, fit_afresh, has_narrow_space, held_out_distances
from facetui.engine.recognition.projections.base import Fit, Matcher, Training

_FOLDS = 5
_STRONG_OUTPUT = 0.5  # a classifier's own rule takes the place of calibration
# Where there are more, enough people and pictures are tried for about this many to be let in.
_PEOPLE_LET_IN = 25
_PICTURES_LET_IN = 50
_MAX_OWN_PICTURES = 100
# With two people no pair of strangers can be tried; the pair threshold is this share of that for claims.
_UNTRIED_PAIR = 0.7


@dataclass(frozen=True)
class Thresholds:
    """The greatest distances that are accepted."""

    identify: float  # to the best match among everyone
    claim: float  # to one claimed name
    pair: float | None  # between two pictures; None if the method cannot compare them
    supported: bool  # whether there was enough data to measure the stranger rate


def calibrate(fit: Fit, training: Training) -> Thresholds:
    """The thresholds that let in `recipe.stranger_rate` of strangers' pictures, or fewer if data is short."""
    if training.recipe.traits.is_classifier:
        return Thresholds(_STRONG_OUTPUT, _STRONG_OUTPUT, None, supported=True)
    people, rate = training.people, training.recipe.stranger_rate_in_force
    if known := fit.matcher.projection.known_thresholds(rate, people):
        identify, claim, pair = map(_rounded, known)
        return Thresholds(identify, claim, pair, supported=True)
    if people == 1:
        identify = claim = pair = _from_own_pictures(fit.matcher, training)
    else:
        identify, claim, pair = _from_impostors(fit, training)
    # One person's pictures fare alike, and the closest match of all is seen from both its ends.
    supported = min(people, len(training.faces) / 2) * rate >= 1
    return Thresholds(_rounded(identify), _rounded(claim), _rounded(pair), supported)


def _rounded(threshold: float) -> float:
    """To four digits, so that what is shown is exactly what is applied."""
    return float(f"{threshold:.4g}")


def _from_impostors(fit: Fit, training: Training) -> tuple[float, float, float]:
    people, rate = training.people, training.recipe.stranger_rate_in_force
    folds, everyone = min(_FOLDS, people), np.arange(people)
    rounds = ceil(folds * min(1, _PEOPLE_LET_IN / rate / people))
    pictures = ceil(min(_PICTURES_LET_IN / rate / rounds, len(training.faces)))

    def hold_out(fold: int) -> Impostors:
        return held_out_distances(fit, training, everyone % folds == fold, pictures)

    found: list[Impostors] = []
    for together in blocks(rounds, math_threads(), "Calibrating", training.progress):
        found += thread_map(hold_out, range(rounds)[together])
    best, claims, pairs = (np.concatenate(each) for each in zip(*found, strict=True))
    if 2 < people < 2 * folds:
        # A pair takes two strangers, and folds this small may hold only one.
        pairs = held_out_distances(fit, training, everyone % 2 == 0, pictures).pairs
    # Real strangers meet the whole gallery, and so have more chances of a close match than these had.
    identify = false_accept_threshold(best, 1 - (1 - rate) ** (1 - 1 / folds), people)
    claim = false_accept_threshold(claims, rate, people)
    if people == 2 and len(own := _unseen_own_distances(training)):
        # A gallery of one is a poor rehearsal for one of two. Give up half of the room that they do not need.
        identify, claim = (min(each, (each + float(own.max())) / 2) for each in (identify, claim))
    return (
        identify,
        claim,
        false_accept_threshold(pairs, rate, people) if len(pairs) else _UNTRIED_PAIR * claim,
    )


def false_accept_threshold(impostors: Floats, rate: float, people: int) -> float:
    """The distance up to which `rate` of new impostors lie, lowered the more the fewer `people` showed it."""
    if not impostors.any():
        return 0.0
    # A new impostor falls below the kth lowest of n with chance k / (n + 1).
    rank = max(int(rate * (len(impostors) + 1)), 1)
    seen = float(np.partition(impostors, rank - 1)[rank - 1])
    # Few people show only the start of the tail, so go further along it, by a power found by trial.
    further = min(seen / float(impostors.mean()), 1) ** (8 / (people + 3))
    # A handful show no tail at all. This is a quarter for two pictures of two people, and soon nothing.
    margin = (people**3 * len(impostors)) ** -0.5
    return float(seen * further * (1 - margin))


def _from_own_pictures(matcher: Matcher, training: Training) -> float:
    """With nobody to play a stranger: accept the enrolled pictures, and what comes about as close as the
    closest of half of them does to the other half."""
    count = len(training.faces)
    threshold = 1.01 * max(
        float(matcher.distances(training.faces[block]).max()) for block in blocks(count, _MAX_OWN_PICTURES)
    )
    # In a space made from one person, strangers come closer than that person's own pictures do.
    if not has_narrow_space(training) and len(own := _unseen_own_distances(training)):
        threshold = max(threshold, 0.9 * float(own.min()))
    return threshold


def _unseen_own_distances(training: Training) -> Floats:
    """From every other picture to its own person, with only the rest enrolled. Empty if they are too few."""
    kept = places(training.labels) % 2 == 0
    unseen = evenly(np.flatnonzero(~kept), _MAX_OWN_PICTURES)
    if not len(unseen) or (half := fit_afresh(training, kept)) is None:
        return np.empty(0)
    distances = half.distances(training.faces[unseen])
    own: Floats = distances[np.arange(len(unseen)), training.labels[unseen]]
    return own

"""Thresholds with no strangers' pictures: a fifth of the people at a time play strangers to the rest.

Where the method has a background model, that says what few people cannot.
"""

from dataclasses import dataclass, replace
from math import ceil, exp

import numpy as np

from facetui.engine.core.arrays import Floats
from facetui.engine.core.progress import blocks
from facetui.engine.core.sampling import evenly
from facetui.engine.core.threads import math_threads, thread_map
from facetui.engine.data.labels import places
from facetui.engine.recognition.background import Background
from facetui.engine.recognition.impostors import Impostors, fit_afresh, has_narrow_space, held_out_distances
from facetui.engine.recognition.projections.base import Fit, Matcher, Training
from facetui.engine.recognition.tails import false_accept_threshold, observed_threshold

_FOLDS = 5
_STRONG_OUTPUT = 0.5  # a classifier's own rule takes the place of calibration
# Where there are more, enough people and pictures are tried for about this many to be let in.
_PEOPLE_LET_IN = 25
_PICTURES_LET_IN = 50
_MAX_OWN_PICTURES = 100
# With two people no pair of strangers can be tried; the pair threshold is this share of that for claims.
_UNTRIED_PAIR = 0.7
# The usual standard deviation of the logarithms of impostors' distances, which varies far more with the kind
# of method than with the faces.
_USUAL_SPREAD, _USUAL_SPREAD_OF_PIXELS = 0.1, 0.5
_ROUNDING_ROOM = 1.01  # so that an enrolled picture passes however it is batched, and at four digits
_MIXED_CAUTION = 0.9  # photos that are framed as crops are show more background, and have closer look-alikes
_LEAST_PHOTO_SCALE = 0.6  # any lower, and photos would come too close to the crops as well
_LEAST_RATE = 1e-15  # a normal distribution has no quantile at 0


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
        cautious, observed = np.full(3, _from_own_pictures(fit.matcher, training)), np.full(3, np.inf)
    else:
        cautious, observed = _from_impostors(fit, training)
    thresholds = cautious
    if fit.background is not None:
        expected = _from_background(fit.background, training)
        if training.faces.cut.all():
            # It takes the place of caution, unless the gallery's own people are seen to be more alike.
            thresholds = np.minimum(np.maximum(cautious, expected), observed)
        else:
            # People in crops, playing strangers, say nothing of how close a stranger's photo comes.
            thresholds = np.minimum(cautious, expected)
    # One person's pictures fare alike, and the closest match of all is seen from both its ends.
    supported = min(people, len(training.faces) / 2) * rate >= 1
    identify, claim, pair = map(_rounded, thresholds.tolist())
    return Thresholds(identify, claim, pair, supported)


def balanced(fit: Fit, training: Training, thresholds: Thresholds) -> tuple[Matcher, Thresholds]:
    """A threshold that keeps out strangers' crops is needlessly strict for photos, which differ more.

    So among crops, the distances between photos shrink until the threshold for naming suits both. The other
    two thresholds fall as far as they then must.
    """
    if fit.background is None or fit.with_photo_scale is None or training.faces.cut.all():
        return fit.matcher, thresholds
    identify, claim, pair = (_MIXED_CAUTION * _from_background(fit.background, training)).tolist()
    if not 0 < thresholds.identify < identify:
        return fit.matcher, thresholds
    scale = max(thresholds.identify / identify, _LEAST_PHOTO_SCALE)
    claim, pair = min(thresholds.claim, scale * claim), min(thresholds.pair or 0, scale * pair)
    return fit.with_photo_scale(scale), replace(thresholds, claim=_rounded(claim), pair=_rounded(pair))


def _rounded(threshold: float) -> float:
    """To four digits, so that what is shown is exactly what is applied."""
    return float(f"{threshold:.4g}")


def _from_impostors(fit: Fit, training: Training) -> tuple[Floats, Floats]:
    """The three thresholds with an allowance for few people, and as they were observed."""
    people, rate = training.people, training.recipe.stranger_rate_in_force
    folds = min(_FOLDS, people)
    best, claims, pairs = _held_out_impostors(fit, training, folds)
    spread = _USUAL_SPREAD_OF_PIXELS if training.recipe.traits.embedder == "pixels" else _USUAL_SPREAD
    # Real strangers meet the whole gallery, and so have more chances of a close match than these had.
    rate_of_best = _rate_of_each(rate, folds / (folds - 1))
    cautious, observed = np.zeros(3), np.full(3, np.inf)
    for kind, (impostors, share) in enumerate([(best, rate_of_best), (claims, rate), (pairs, rate)]):
        if len(impostors):
            cautious[kind] = false_accept_threshold(impostors, share, people, spread)
            observed[kind] = observed_threshold(impostors, share)
    if not len(pairs):
        cautious[2] = _UNTRIED_PAIR * cautious[1]
    return cautious, observed


def _held_out_impostors(fit: Fit, training: Training, folds: int) -> Impostors:
    people, rate = training.people, training.recipe.stranger_rate_in_force
    everyone = np.arange(people)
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
    return Impostors(best, claims, pairs)


def _from_background(background: Background, training: Training) -> Floats:
    """The three thresholds for strangers' photos, against the people who were enrolled from photos."""
    rate = training.recipe.stranger_rate_in_force
    pictures = np.bincount(training.labels)[np.unique(training.labels[training.faces.cut])]
    to_people, to_pictures = background.impostors(pictures), background.impostors(np.ones(1, int))
    identify = to_people.inv_cdf(_rate_of_each(rate, len(pictures)))
    return np.asarray(np.maximum([identify, to_people.inv_cdf(rate), to_pictures.inv_cdf(rate)], 0))


def _rate_of_each(rate: float, chances: float) -> float:
    """The rate for each of so many independent `chances`, if any of them is to succeed at `rate`."""
    return max(float(1 - (1 - rate) ** (1 / chances)), _LEAST_RATE)


def _from_own_pictures(matcher: Matcher, training: Training) -> float:
    """With nobody to play a stranger: accept the enrolled pictures, and what comes one usual spread closer
    than the closest of half of them does to the other half."""
    count = len(training.faces)
    threshold = _ROUNDING_ROOM * max(
        float(matcher.distances(training.faces[block]).max()) for block in blocks(count, _MAX_OWN_PICTURES)
    )
    # In a space made from one person, strangers come closer than that person's own pictures do.
    if not has_narrow_space(training) and len(own := _unseen_own_distances(training)):
        threshold = max(threshold, exp(-_USUAL_SPREAD) * float(own.min()))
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

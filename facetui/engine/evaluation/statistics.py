"""Intervals and tests in which the person, not the picture, is the independent unit."""

import math
from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.data.labels import distinct

_Z = 1.96  # 95%
_FLIPS = 10_000


class Interval(NamedTuple):
    low: float
    high: float


def influence(people: Ints, events: Flags, everyone: int) -> Floats:
    """(everyone,): how far each person's trials pull the rate of `events` from its mean."""
    trials = np.bincount(people, minlength=everyone)
    happened = np.bincount(people[events], minlength=everyone)
    deviations: Floats = (happened - trials * (happened.sum() / len(people))) / len(people)
    return deviations


def clustered_interval(rate: float, influences: Floats, people: int, trials: float) -> Interval:
    """Wilson's 95% interval, on as many independent trials as would vary as much as these people do.

    That number is at most `trials`. Where no error (or no success) was seen, nothing shows how errors
    cluster, so each person counts once.
    """
    variance = float(influences @ influences) * people / max(people - 1, 1)
    if rate in (0, 1) or people < 2:
        effective_trials = float(people)
    else:
        effective_trials = min(trials, rate * (1 - rate) / variance) if variance else trials
    return wilson_interval(rate, effective_trials)


def wilson_interval(rate: float, trials: float) -> Interval:
    """95%, for independent trials."""
    centre = rate + _Z**2 / (2 * trials)
    spread = _Z * math.sqrt(rate * (1 - rate) / trials + _Z**2 / (4 * trials**2))
    scale = 1 + _Z**2 / trials
    return Interval(
        max(0, min(rate, (centre - spread) / scale)), min(1, max(rate, (centre + spread) / scale))
    )


def rate_interval(people: Ints, events: Flags, pictures: int) -> Interval:
    """The interval of the share of `events`, over trials made from `pictures` distinct pictures."""
    influences = influence(people, events, int(people.max()) + 1)
    return clustered_interval(float(events.mean()), influences, distinct(people), pictures)


def paired_p_value(people: Ints, first: Flags, second: Flags) -> float:
    """Two-sided test that two systems are equally often right on the same trials.

    If they were, each person's net gain would be as likely to have the other sign, so signs are flipped:
    in every way if there are few, else at random.
    """
    gains = np.bincount(people, first.astype(float) - second)
    gains = gains[gains != 0]
    observed = abs(gains.sum())
    if 2 ** len(gains) <= _FLIPS:
        signs = (np.arange(2 ** len(gains))[:, None] >> np.arange(len(gains)) & 1) * 2 - 1
        return float((np.abs(signs @ gains) >= observed).mean())
    sizes, counts = np.unique(np.abs(gains), return_counts=True)
    kept = np.random.default_rng(0).binomial(counts, 0.5, (_FLIPS, len(counts)))
    return (1 + int((np.abs((2 * kept - counts) @ sizes) >= observed).sum())) / (1 + _FLIPS)

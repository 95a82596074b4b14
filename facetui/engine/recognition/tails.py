"""From a sample of impostors' distances to the threshold that lets in a given share of new ones."""

import math
from statistics import NormalDist

import numpy as np

from facetui.engine.core.arrays import Floats

_PRIOR_PEOPLE = 2  # the usual spread counts for this many people, since two people alone show none


def observed_threshold(impostors: Floats, rate: float) -> float:
    """The distance up to which `rate` of new impostors lie; the lowest, if there are too few to tell."""
    rank = _rank(len(impostors), rate)
    return float(np.partition(impostors, rank - 1)[rank - 1])


def false_accept_threshold(impostors: Floats, rate: float, people: int, usual_spread: float) -> float:
    """The observed threshold, lowered for what so few `people` cannot show.

    One person's pictures fare alike, so the people are the sample. With log distances taken as normal, a new
    person's lies above Student's prediction bound, which is further from the mean than the sample reaches.
    The threshold is lowered by that gap, which vanishes as people are added. `usual_spread` is a prior for
    the standard deviation of the log distances.
    """
    if not (observed := observed_threshold(impostors, rate)):
        return 0.0
    spread, freedom = float(np.log(impostors[impostors > 0]).std()), people - 1 + _PRIOR_PEOPLE
    pooled = math.sqrt(((people - 1) * spread**2 + _PRIOR_PEOPLE * usual_spread**2) / freedom)
    wanted = -NormalDist().inv_cdf(rate)
    reached = min(-NormalDist().inv_cdf(_rank(len(impostors), rate) / (len(impostors) + 1)), wanted)
    bound = student_quantile(wanted, freedom) * pooled * math.sqrt(1 + 1 / people)
    return observed * math.exp(-max(bound - reached * spread, 0))


def student_quantile(normal_quantile: float, freedom: float) -> float:
    """Student's t at the same probability, by Gaver and Kafadar's approximation. `freedom` is 3 or more."""
    exponent = normal_quantile**2 * (freedom - 1.5) / (freedom - 1) ** 2
    return math.copysign(math.sqrt(freedom * math.expm1(exponent)), normal_quantile)


def _rank(count: int, rate: float) -> int:
    """A new impostor falls below the kth lowest of n with chance k / (n + 1)."""
    return min(max(int(rate * (count + 1)), 1), count)

"""False positives against false negatives. A comparison is accepted when distance <= threshold."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from facetui.engine.core.arrays import Floats, Ints

REVERSED_AUC = 0.25
"""At or below this, the two kinds of trial have most likely been swapped."""


class Point(NamedTuple):
    """The errors at one threshold."""

    threshold: float
    false_positives: int
    false_negatives: int
    fp_rate: float
    fn_rate: float


class Curve(NamedTuple):
    """The errors at many thresholds, ascending. Each array is (thresholds,)."""

    threshold: Floats
    false_positives: Ints
    false_negatives: Ints
    fp_rate: Floats
    fn_rate: Floats


@dataclass(frozen=True)
class Rates:
    """Sorted distances, at least one of each kind. An infinite one is never accepted."""

    genuine: Floats
    impostor: Floats

    @classmethod
    def of(cls, genuine: Floats, impostor: Floats) -> Self:
        return cls(np.sort(genuine), np.sort(impostor))

    def over(self, thresholds: Floats) -> Curve:
        return self._curve(
            thresholds, accepted(self.impostor, thresholds), accepted(self.genuine, thresholds)
        )

    def at(self, threshold: float) -> Point:
        return Point._make(column.item() for column in self.over(np.array([threshold], float)))

    def sweep(self) -> Curve:
        """The errors at every distance that occurs, which is every place where they change."""
        both = np.concatenate([self.genuine, self.impostor])
        order = np.argsort(both, kind="stable")  # two sorted runs, so this is one merge
        merged = both[order]
        last = np.flatnonzero(np.append(merged[1:] != merged[:-1], np.isfinite(merged[-1])))
        genuine = np.cumsum(order < len(self.genuine), dtype=np.intp)[last]
        return self._curve(merged[last], last + 1 - genuine, genuine)

    def outline(self, points: int = 400) -> Curve:
        """Exact points of the sweep, enough to draw it: evenly spread, and closer in the tails."""
        tail = np.geomspace(1e-7, 1, points // 4)
        shares = np.concatenate([[0], np.linspace(0, 1, points // 4), tail])
        picked = [
            self.impostor[(shares * (len(self.impostor) - 1)).astype(int)],
            self.genuine[((1 - shares) * (len(self.genuine) - 1)).astype(int)],
        ]
        thresholds = np.sort(np.concatenate(picked)).astype(float)
        thresholds = thresholds[np.isfinite(thresholds)]
        return self.over(thresholds[np.append(True, np.diff(thresholds) > 0)])

    @cached_property
    def equal_error(self) -> Point:
        """Where the two rates are closest; of two such places, the one with fewer errors."""
        genuine, impostor = len(self.genuine), len(self.impostor)

        def weighed(threshold: np.floating) -> tuple[int, int]:
            """Both rates times both totals: whole numbers, so that ties are exact."""
            return (
                int(self.impostor.searchsorted(threshold, "right")) * genuine,
                (genuine - int(self.genuine.searchsorted(threshold, "right"))) * impostor,
            )

        def gap(threshold: np.floating) -> int:
            false_positives, false_negatives = weighed(threshold)
            return false_positives - false_negatives

        candidates = []
        for distances in (self.genuine, self.impostor):
            crossing = bisect_left(distances, 0, key=gap)
            candidates += list(distances[max(crossing - 1, 0) : crossing + 1])
        best = min(candidates, key=lambda threshold: (abs(gap(threshold)), sum(weighed(threshold))))
        return self.at(self.simplest(float(best)))

    @property
    def eer(self) -> float:
        return (self.equal_error.fp_rate + self.equal_error.fn_rate) / 2

    @cached_property
    def auc(self) -> float:
        """The chance that a genuine distance is below an impostor's, with ties counting half."""
        below = self.impostor.searchsorted(self.genuine, "left").sum()
        not_above = self.impostor.searchsorted(self.genuine, "right").sum()
        return 1 - int(below + not_above) / (2 * len(self.genuine) * len(self.impostor))

    def at_fp_rate(self, rate: float) -> Point | None:
        """The most lenient threshold that stays within `rate`; None if the trials are too few to show it."""
        allowed = math.floor(Fraction(str(rate)) * len(self.impostor))
        if allowed == 0:
            return None
        refused = float(self.impostor[allowed]) if allowed < len(self.impostor) else math.inf
        before, _ = self._neighbours(math.nextafter(refused, -math.inf))
        return self.at(self.simplest(before if math.isfinite(before) else refused - max(abs(refused), 1)))

    def simplest(self, threshold: float) -> float:
        """A short decimal with the same errors as `threshold`, so that what is printed can be typed."""
        _, after = self._neighbours(threshold)
        exact = Decimal(repr(threshold))
        for digits in range(4, 17):
            rounded = float(exact.quantize(Decimal(1).scaleb(exact.adjusted() + 1 - digits), ROUND_CEILING))
            if rounded < after:
                return rounded
        return threshold

    def _neighbours(self, threshold: float) -> tuple[float, float]:
        """The last distance that `threshold` accepts and the first that it refuses."""
        before, after = -math.inf, math.inf
        for distances in (self.genuine, self.impostor):
            count = int(accepted(distances, np.array([threshold]))[0])
            if count > 0:
                before = max(before, float(distances[count - 1]))
            if count < len(distances):
                after = min(after, float(distances[count]))
        return before, after

    def _curve(self, thresholds: Floats, impostors_in: Ints, genuine_in: Ints) -> Curve:
        missed = len(self.genuine) - genuine_in
        return Curve(
            thresholds, impostors_in, missed, impostors_in / len(self.impostor), missed / len(self.genuine)
        )


def accepted(distances: Floats, thresholds: Floats) -> Ints:
    """How many of the sorted `distances` are at or below each threshold.

    The thresholds are rounded down to the distances' precision; widening the distances would copy them all.
    """
    largest = np.finfo(distances.dtype).max
    narrow = np.clip(thresholds, -largest, largest).astype(distances.dtype)
    with np.errstate(over="ignore"):
        narrow = np.where(narrow > thresholds, np.nextafter(narrow, -np.inf), narrow)
    return distances.searchsorted(narrow, "right")

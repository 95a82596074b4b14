"""Trials: the distances of genuine and impostor comparisons, and which pictures were compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.data.labels import distinct
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.rates import Rates
from facetui.engine.evaluation.statistics import Interval, clustered_interval, influence


class Trial(NamedTuple):
    probe: int
    reference: int  # the other picture, or one that stands for the claimed person
    distance: float


@dataclass(frozen=True)
class Comparisons:
    """Each array is (trials,). Scores that came without identities have no probes or references."""

    distance: Floats
    probe: Ints
    reference: Ints

    @classmethod
    def anonymous(cls, distance: Floats) -> Self:
        return cls(distance, np.empty(0, np.int32), np.empty(0, np.int32))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.distance for part in parts]),
            np.concatenate([part.probe for part in parts]),
            np.concatenate([part.reference for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.distance)

    def between(self, low: float, high: float, most: int, descending: bool = False) -> list[Trial]:
        """Up to `most` trials with low <= distance <= high, in order of distance."""
        if not len(self.probe):
            return []
        inside = np.flatnonzero((self.distance >= low) & (self.distance <= high))
        order = np.argsort(-self.distance[inside] if descending else self.distance[inside], kind="stable")
        return [
            Trial(int(self.probe[each]), int(self.reference[each]), float(self.distance[each]))
            for each in inside[order[:most]]
        ]


@dataclass(frozen=True)
class Trials:
    genuine: Comparisons
    impostor: Comparisons
    higher_is_alike: bool = False  # the distances are another system's scores, negated

    @cached_property
    def rates(self) -> Rates | None:
        """None unless there are trials of both kinds."""
        if not len(self.genuine) or not len(self.impostor):
            return None
        return Rates.of(self.genuine.distance, self.impostor.distance)

    @property
    def sign(self) -> int:
        """A distance times this is the number that the user knows it by, and the other way round."""
        return -1 if self.higher_is_alike else 1

    @property
    def unit(self) -> str:
        return "score" if self.higher_is_alike else "distance"

    def closest_impostors(self, most: int) -> list[Trial]:
        """The worst false accepts come first; at any threshold, the first `false_positives` are errors."""
        if self.rates is None:
            return []
        limit = self.rates.impostor[min(most, len(self.impostor)) - 1]
        return self.impostor.between(-np.inf, float(limit), most)

    def farthest_genuine(self, most: int) -> list[Trial]:
        """The worst false rejects come first; at any threshold, the first `false_negatives` are errors."""
        if self.rates is None:
            return []
        limit = self.rates.genuine[-min(most, len(self.genuine))]
        return self.genuine.between(float(limit), np.inf, most, descending=True)

    def eer_interval(self, catalogue: Catalogue) -> Interval | None:
        """None without identities. An impostor trial depends on both of its people, so it counts for both."""
        if self.rates is None or not len(self.genuine.probe):
            return None
        threshold = np.float64(self.rates.equal_error.threshold)
        labels, everyone = catalogue.labels, len(catalogue.people)
        let_in = self.impostor.distance <= threshold
        claimants = labels[self.genuine.probe]
        influences = (
            influence(claimants, self.genuine.distance > threshold, everyone)
            + influence(labels[self.impostor.probe], let_in, everyone)
            + influence(labels[self.impostor.reference], let_in, everyone)
        ) / 2
        people = distinct(claimants)
        # With no false negative, nothing shows how they cluster, so each person counts once.
        has_misses = self.rates.equal_error.false_negatives > 0
        genuine = distinct(self.genuine.probe) if has_misses else people
        # The mean of two rates varies as one rate over this many trials would.
        trials = 4 / (1 / genuine + 1 / len(self.impostor))
        return clustered_interval(self.rates.eer, influences, people, float(trials))

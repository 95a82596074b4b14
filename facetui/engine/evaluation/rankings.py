"""Rankings: each probe's best people, its verdict, and where the right answer came."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.evaluation.rates import Rates, accepted
from facetui.engine.recognition.verdicts import Verdict, verdicts_at

# Rows and columns of the confusion matrix that are not a person's label.
STRANGERS = -3
UNKNOWN = -int(Verdict.UNKNOWN)
NOT_A_FACE = -int(Verdict.NOT_A_FACE)
SPECIAL_NAMES = {STRANGERS: "(strangers)", UNKNOWN: "(unknown)", NOT_A_FACE: "(not a face)"}


class PersonScore(NamedTuple):
    person: int
    probes: int
    named: int  # probes of anyone that were given this name
    right: int

    @property
    def precision(self) -> float | None:
        return self.right / self.named if self.named else None

    @property
    def recall(self) -> float | None:
        return self.right / self.probes if self.probes else None

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.probes + self.named)


class NamingCurve(NamedTuple):
    """Each is (thresholds,). A share of no probes is NaN."""

    threshold: Floats
    named_rightly: Floats  # of the enrolled people's probes
    let_in: Floats  # of the strangers'


def share(events: Flags) -> float | None:
    return float(events.mean()) if len(events) else None


@dataclass(frozen=True)
class Rankings:
    """One row for each probe. Pictures are indices into a catalogue, and people are its labels."""

    probe: Ints
    person: Ints  # who it really is
    rank: Ints  # of the right person, from 1, with ties against the probe; 0 for a stranger
    own_picture: Ints  # an enrolled picture of the right person; -1 for a stranger
    own_distance: Floats
    verdict: Ints
    threshold: Floats  # of the model that gave the verdict
    best_person: Ints
    match_pictures: Ints  # (probes, top): an enrolled picture of each of the best people
    match_distances: Floats  # (probes, top), infinite past the last person
    impostor_trials: Ints  # how many were kept; they are in the order of these rows

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def __len__(self) -> int:
        return len(self.probe)

    def matches(self, row: int) -> list[tuple[int, float]]:
        """A probe's best people, each as (an enrolled picture, the distance)."""
        both = zip(self.match_pictures[row].tolist(), self.match_distances[row].tolist(), strict=True)
        return [(picture, distance) for picture, distance in both if distance < np.inf]

    @property
    def enrolled(self) -> Flags:
        return self.rank > 0

    @cached_property
    def has_verdicts(self) -> bool:
        """Without a threshold every probe is named, which says nothing once there are strangers to refuse."""
        return bool(self.enrolled.all() or np.isfinite(self.threshold).all())

    @property
    def named(self) -> Flags:
        return np.equal(self.verdict, Verdict.KNOWN)

    @property
    def right(self) -> Flags:
        """An enrolled person got their own name, or a stranger got none."""
        return np.where(self.enrolled, self.named & (self.rank == 1), ~self.named)

    @property
    def misnamed(self) -> Flags:
        """An enrolled person got another's name."""
        return self.named & (self.rank > 1)

    @property
    def refused(self) -> Flags:
        """An enrolled person got no name."""
        return self.enrolled & ~self.named

    @property
    def let_in(self) -> Flags:
        """A stranger got a name."""
        return ~self.enrolled & self.named

    def at_threshold(self, threshold: float, is_classifier: bool) -> Self:
        """With the verdicts that the same models would give at another threshold."""
        verdicts = verdicts_at(threshold, self.match_distances, is_classifier)
        verdicts[self.verdict == Verdict.NOT_A_FACE] = Verdict.NOT_A_FACE
        return replace(self, verdict=verdicts, threshold=np.full(len(self), threshold))

    def naming_curve(self, thresholds: Floats, is_classifier: bool) -> NamingCurve:
        """What `at_threshold` gives at each, by counting in sorted distances."""
        best, runner_up = self.match_distances[:, :2].T
        may_be_named = (self.verdict != Verdict.NOT_A_FACE) & (best < runner_up)

        def named(probes: Flags, among: Flags) -> Floats:
            counts = accepted(np.sort(best[probes & may_be_named]), thresholds)
            if is_classifier:  # which names nobody once a second output is strong
                counts = counts - accepted(np.sort(runner_up[probes & may_be_named]), thresholds)
            return counts / (np.count_nonzero(among) or np.nan)

        return NamingCurve(
            thresholds, named(self.rank == 1, self.enrolled), named(~self.enrolled, ~self.enrolled)
        )

    def rank_rate(self, rank: int) -> float | None:
        """The share of enrolled people's probes that have the right answer among the best `rank`."""
        return share(self.rank[self.enrolled] <= rank)

    def cmc(self) -> Floats:
        """`rank_rate` for every rank from 1 to the worst that occurs."""
        counts = np.bincount(self.rank, minlength=1)[1:]
        return np.cumsum(counts) / max(int(counts.sum()), 1)

    def misses(self) -> Ints:
        """Rows whose right answer did not come first, the worst first."""
        rows = np.flatnonzero(self.rank > 1)
        return rows[np.argsort(-self.rank[rows], kind="stable")]

    def mistakes(self) -> Ints:
        """Rows with any wrong outcome: a miss, an enrolled person turned away or a stranger let in."""
        return np.flatnonzero(~self.right)

    @cached_property
    def truth(self) -> Ints:
        """Each probe's row of the confusion matrix."""
        return np.where(self.enrolled, self.person, STRANGERS)

    @cached_property
    def answer(self) -> Ints:
        """Each probe's column of the confusion matrix."""
        return np.where(self.named, self.best_person, -self.verdict)

    @cached_property
    def confusion(self) -> Counter[tuple[int, int]]:
        """The cells that are not empty, by (truth, answer)."""
        return Counter(zip(self.truth.tolist(), self.answer.tolist(), strict=True))

    def confusion_axes(self) -> tuple[list[int], list[int]]:
        """Rows and columns: everyone tested or named, then strangers; and then unknown and not a face."""
        people = sorted({person for cell in self.confusion for person in cell if person >= 0})
        return people + ([] if self.enrolled.all() else [STRANGERS]), [*people, UNKNOWN, NOT_A_FACE]

    def in_cell(self, truth: int, answer: int) -> Ints:
        return np.flatnonzero((self.truth == truth) & (self.answer == answer))

    def most_confused(self) -> list[tuple[tuple[int, int], int]]:
        """((person, who came first instead), how often), whatever the verdict; the commonest first."""
        rows = np.flatnonzero((self.rank > 1) & (self.best_person != self.person))
        pairs = Counter(zip(self.person[rows].tolist(), self.best_person[rows].tolist(), strict=True))
        return sorted(pairs.items(), key=lambda item: (-item[1], item[0]))

    def per_person(self) -> list[PersonScore]:
        probes, named = Counter(self.truth.tolist()), Counter(self.answer.tolist())
        return [
            PersonScore(person, probes[person], named[person], self.confusion[person, person])
            for person in sorted(probes | named)
            if person >= 0
        ]

    @cached_property
    def open_set(self) -> Rates | None:
        """Enrolled people missed (false negatives) against strangers let in (false positives)."""
        if self.enrolled.all() or not self.enrolled.any():
            return None
        best = self.match_distances[:, 0]
        return Rates.of(np.where(self.rank == 1, best, np.inf)[self.enrolled], best[~self.enrolled])

"""An evaluation's errors for each value of an attribute, all at one threshold."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from facetui.engine.core.arrays import Flags, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import blocks
from facetui.engine.evaluation.attributes import Grouping
from facetui.engine.evaluation.result import Evaluation
from facetui.engine.evaluation.statistics import Interval, clustered_interval
from facetui.engine.evaluation.trials import Comparisons

MIXED = "(mixed)"
"""The enrolled condition of a person whose pictures differ in it, or lack it."""

LEAST_TRIALS, LEAST_PEOPLE = 30, 5
_FEW_PEOPLE = 0.1
_BLOCK = 1 << 20

_known: WeakKeyDictionary[Evaluation, dict[str, "Breakdown"]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Share:
    """Errors among trials, counted for each person, since one person's trials fare alike."""

    trials: Ints  # (people,)
    errors: Ints
    sides: int = 1  # an impostor trial is counted for both of its people

    def __add__(self, other: "Share") -> "Share":
        return Share(self.trials + other.trials, self.errors + other.errors, self.sides)

    @property
    def total(self) -> int:
        return int(self.trials.sum()) // self.sides

    @property
    def rate(self) -> float | None:
        return float(self.errors.sum() / self.trials.sum()) if self.total else None

    @property
    def people(self) -> int:
        return int(np.count_nonzero(self.trials))

    def interval(self, repeats: float = 1) -> Interval | None:
        """`repeats` is how often each picture was tested, which adds no evidence."""
        if (rate := self.rate) is None:
            return None
        influences = (self.errors - rate * self.trials) / self.total
        return clustered_interval(rate, influences, self.people, self.total / repeats)


class Group(NamedTuple):
    value: str
    misses: Share  # at rank 1
    rejected: Share  # genuine trials
    within: Share  # impostor trials between two of the group
    across: Share  # those against anyone else
    impostors: Share  # one of those two, or both together; see `Breakdown.is_of_people`
    probes: int  # strangers' too; for pairs, the pairs that have one of its pictures
    repeats: float

    @property
    def is_too_small(self) -> bool:
        return self.rejected.total / self.repeats < LEAST_TRIALS or self.rejected.people < LEAST_PEOPLE

    def to_json(self) -> dict[str, Any]:
        rank1 = self.misses.interval(self.repeats)
        intervals = {
            "rank1": rank1 and Interval(1 - rank1.high, 1 - rank1.low),
            "fn_rate": self.rejected.interval(self.repeats),
            "fp_rate": self.impostors.interval(self.repeats),
        }
        return {
            "value": self.value,
            "probes": self.probes,
            "people": self.rejected.people,
            "rank1": None if self.misses.rate is None else 1 - self.misses.rate,
            "fn_rate": self.rejected.rate,
            "fp_rate": self.impostors.rate,
            "fp_rate_within": self.within.rate,
            "fp_rate_across": self.across.rate,
            "genuine": self.rejected.total,
            "impostor_within": self.within.total,
            "impostor_across": self.across.total,
            "too_small": self.is_too_small,
            "intervals": {key: list(interval) for key, interval in intervals.items() if interval},
        }


class _Counted(NamedTuple):
    """Trials and their errors, by the tested group and the enrolled one, which may be MIXED."""

    cells: Ints  # (2, groups + 1, groups + 1): trials, then errors
    by_person: Ints  # (2, groups, 2, people): the same; within the group, then across
    sides: int  # as in `Share`

    def within_and_across(self, group: int) -> tuple[Share, Share]:
        trials, errors = self.by_person[:, group]
        return Share(trials[0], errors[0], self.sides), Share(trials[1], errors[1], self.sides)

    def overall(self, group: int) -> Share:
        within, across = self.within_and_across(group)
        return within + across


@dataclass(frozen=True)
class Breakdown:
    attribute: str
    threshold: float  # in the result's own unit
    groups: list[Group]
    conditions: list[dict[str, Any]]  # the cells of enrolled against tested that have trials
    is_of_people: bool
    """The attribute belongs to the person. A group's FMR is then taken within it, as NIST does."""
    of_picture: Ints  # (pictures,) each one's place in `groups`, or -1

    @cached_property
    def ratios(self) -> dict[str, float | None]:
        """The worst group's rate over the best's. None if that is 0, or under two are large enough."""
        large = [each for each in self.groups if not each.is_too_small]
        ratios: dict[str, float | None] = {}
        for key, field in (("rank1_error", "misses"), ("fn_rate", "rejected"), ("fp_rate", "impostors")):
            rates = [rate for each in large if (rate := getattr(each, field).rate) is not None]
            ratios[key] = max(rates) / min(rates) if len(rates) > 1 and min(rates) else None
        return ratios

    def pictures_of(self, group: int) -> Flags:
        return np.equal(self.of_picture, group)

    def group_rows(self) -> list[dict[str, Any]]:
        return [
            {"attribute": self.attribute, **each.to_json(), "threshold": self.threshold}
            for each in self.groups
        ]


def common_threshold(result: Evaluation) -> float:
    """The distance at which groups are compared: the system's own, or else that of the overall EER."""
    if result.threshold is not None:
        return result.threshold
    if result.undegraded_threshold is not None:
        return result.undegraded_threshold
    return result.trials.rates.equal_error.threshold if result.trials.rates else np.inf


def break_down(result: Evaluation, request: str) -> Breakdown:
    """`request` is as for `Attributes.grouping`. A result remembers its break-downs."""
    known = _known.setdefault(result, {})
    if request not in known:
        known[request] = _break_down(result, result.catalogue.attributes.grouping(request))
    return known[request]


def _break_down(result: Evaluation, grouping: Grouping) -> Breakdown:
    trials, labels, count = result.trials, result.catalogue.labels, len(grouping.values)
    threshold = np.float64(common_threshold(result))
    groups = np.where(grouping.of_picture < 0, count, grouping.of_picture)
    is_of_people = _belongs_to_people(grouping, labels)
    as_enrolled = _filled_by_person(groups, labels, count) if is_of_people else groups
    of_genuine, of_impostors = _enrolled_groups(result, as_enrolled, count)

    def counted(kind: Comparisons, enrolled: Ints, is_error: Flags, sides: int) -> _Counted:
        return _count(
            kind, groups, enrolled, is_error, labels, count, sides, is_pairs=result.pairs is not None
        )

    rejected = counted(trials.genuine, of_genuine, trials.genuine.distance > threshold, 1)
    accepted = counted(trials.impostor, of_impostors, trials.impostor.distance <= threshold, 2)
    missed = None
    if (found := result.rankings) is not None:
        missed = counted(trials.genuine, of_genuine, found.rank[found.enrolled] > 1, 1)

    def group(number: int) -> Group:
        within, across = accepted.within_and_across(number)
        refusals = rejected.overall(number)
        no_trials = np.zeros_like(refusals.trials)
        misses = missed.overall(number) if missed else Share(no_trials, no_trials)
        probes, repeats = refusals.total + within.total + across.total, 1.0
        if found is not None:
            theirs = found.probe[groups[found.probe] == number]
            probes, repeats = len(theirs), len(theirs) / max(len(np.unique(theirs)), 1)
        impostors = within if is_of_people else within + across
        return Group(grouping.values[number], misses, refusals, within, across, impostors, probes, repeats)

    tested = [(number, each) for number in range(count) if (each := group(number)).probes]
    if not tested:
        raise FacetuiError(f"no test picture has the attribute {grouping.attribute}")
    places = np.full(count + 1, -1)
    places[[number for number, _ in tested]] = np.arange(len(tested))
    return Breakdown(
        grouping.attribute,
        result.trials.sign * float(threshold),
        [each for _, each in tested],
        _conditions(grouping, rejected, accepted, missed),
        is_of_people,
        places[groups],
    )


def _belongs_to_people(grouping: Grouping, labels: Ints) -> bool:
    """Whether people keep one value in all their pictures. A few may not, as after a slip in typing."""
    is_known = grouping.of_picture >= 0
    people, size = labels[is_known].astype(np.int64), len(grouping.values)
    values_of = np.bincount(np.unique(people * size + grouping.of_picture[is_known]) // max(size, 1))
    can_vary = np.bincount(people) > 1
    return bool(np.count_nonzero(values_of > 1) <= _FEW_PEOPLE * np.count_nonzero(can_vary))


def _filled_by_person(groups: Ints, labels: Ints, missing: int) -> Ints:
    """A picture without a value, such as one inside a finished model, takes its person's."""
    of_person, is_known = np.full(labels.max() + 1, missing), groups != missing
    of_person[labels[is_known]] = groups[is_known]
    return np.where(is_known, groups, of_person[labels])


def _enrolled_groups(result: Evaluation, groups: Ints, mixed: int) -> tuple[Ints, Ints]:
    """For each genuine and each impostor trial, the group of the enrolled pictures that the probe met."""
    genuine, impostor, labels = result.trials.genuine, result.trials.impostor, result.catalogue.labels
    if (found := result.rankings) is None or not result.splits:
        return groups[genuine.reference], groups[impostor.reference]
    of_genuine, of_impostors = np.empty(len(genuine), np.int8), np.empty(len(impostor), np.int8)
    ends = np.cumsum([len(split.tested) for split in result.splits]) - 1
    genuine_ends, impostor_ends = (
        np.cumsum(each)[ends].tolist() for each in (found.enrolled, found.impostor_trials)
    )
    for number, split in enumerate(result.splits):
        enrolled = split.enrolled
        of_person = np.full(len(result.catalogue.people), mixed, np.int8)
        of_person[labels[enrolled]] = groups[enrolled]
        of_person[labels[enrolled][of_person[labels[enrolled]] != groups[enrolled]]] = mixed
        of_portrait = of_person[labels]
        for kind, into, stops in (
            (genuine, of_genuine, genuine_ends),
            (impostor, of_impostors, impostor_ends),
        ):
            part = slice(stops[number - 1] if number else 0, stops[number])
            into[part] = of_portrait[kind.reference[part]]
    return of_genuine, of_impostors


def _count(
    trials: Comparisons,
    groups: Ints,
    enrolled: Ints,
    is_error: Flags,
    labels: Ints,
    count: int,
    sides: int,
    is_pairs: bool,
) -> _Counted:
    """`groups` and `labels` are (pictures,); `enrolled` and `is_error` are (trials,).

    Of a pair, neither picture is the probe, so it counts for the groups of both.
    """
    size, people = count + 1, int(labels.max()) + 1
    cells, by_person = np.zeros((2, size * size), int), np.zeros((2, size * 2 * people), int)

    def add(totals: Ints, keys: Ints, errors: Flags) -> None:
        """`keys` are flat indices into the axes that `_Counted` has after its first."""
        totals[0] += np.bincount(keys, minlength=totals.shape[1])
        totals[1] += np.bincount(keys[errors], minlength=totals.shape[1])

    for block in blocks(len(trials), _BLOCK):
        tested, met, errors = groups[trials.probe[block]], enrolled[block].astype(int), is_error[block]
        add(cells, tested * size + met, errors)
        is_across = tested != met
        for pictures in (trials.probe, trials.reference)[:sides]:
            person = labels[pictures[block]]
            add(by_person, (2 * tested + is_across) * people + person, errors)
            if is_pairs:
                add(by_person, ((2 * met + 1) * people + person)[is_across], errors[is_across])
    return _Counted(cells.reshape(2, size, size), by_person.reshape(2, size, 2, people)[:, :count], sides)


def _conditions(
    grouping: Grouping, rejected: _Counted, accepted: _Counted, missed: _Counted | None
) -> list[dict[str, Any]]:
    def rate(counted: _Counted, cell: tuple[int, int]) -> float | None:
        trials, errors = counted.cells[:, cell[0], cell[1]].tolist()
        return errors / trials if trials else None

    values, rows = [*grouping.values, MIXED], []
    for enrolled, tested in np.argwhere((rejected.cells[0] + accepted.cells[0])[:-1].T).tolist():
        cell = tested, enrolled
        misses = rate(missed, cell) if missed else None
        rows.append(
            {
                "attribute": grouping.attribute,
                "enrolled": values[enrolled],
                "tested": values[tested],
                "genuine": int(rejected.cells[0][cell]),
                "impostor": int(accepted.cells[0][cell]),
                "rank1": None if misses is None else 1 - misses,
                "fn_rate": rate(rejected, cell),
                "fp_rate": rate(accepted, cell),
            }
        )
    return rows

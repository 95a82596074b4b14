"""Several results on the same trials, and whether the best is really better."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import comb
from typing import Any, NamedTuple

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.data.folders import Skipped
from facetui.engine.evaluation.result import Evaluation
from facetui.engine.evaluation.statistics import paired_p_value
from facetui.engine.evaluation.tables import TABLES, Detail, Row, table_rows

SIGNIFICANT = 0.05


class Contest(NamedTuple):
    best: str
    other: str
    lead: float  # in the share of trials that went right
    p_value: float

    @property
    def is_significant(self) -> bool:
        return self.p_value < SIGNIFICANT


@dataclass(frozen=True)
class Comparison:
    results: list[Evaluation]
    skipped: tuple[Skipped, ...] = ()
    doubts: tuple[Skipped, ...] = ()
    on_photos: bool = False  # the faces were cut from photos

    @property
    def as_they_are(self) -> list[Evaluation]:
        """The results on pictures that were not degraded."""
        return [each for each in self.results if each.degradation is None]

    @property
    def best(self) -> Evaluation:
        """Most often right; among equals, the one with the lowest EER."""

        def accuracy_then_eer(result: Evaluation) -> tuple[float, float]:
            outcomes, eer = result.outcomes, result.figures["eer"]
            return float(outcomes[1].mean()) if outcomes else 0, -1 if eer is None else -eer

        return max(self.as_they_are, key=accuracy_then_eer)

    @cached_property
    def contests(self) -> list[Contest]:
        """The best against each other result that had the same probes.

        The best was picked after the fact, so p is multiplied by the number of possible pairs (Bonferroni).
        """
        results = self.as_they_are
        if len(results) < 2 or (ours := _by_probe(best := self.best)) is None:
            return []
        probes, people, right = ours
        contests = []
        for other in results:
            if other is not best and (theirs := _by_probe(other)) and theirs[0] == probes:
                p = paired_p_value(people, right, theirs[2]) * comb(len(results), 2)
                contests.append(
                    Contest(best.label, other.label, float(right.mean() - theirs[2].mean()), min(1, p))
                )
        return contests

    @property
    def notes(self) -> list[str]:
        notes = [note for result in self.results for note in result.notes]
        if any(each.rankings is not None and not each.rankings.has_verdicts for each in self.results):
            notes.append("with strangers, verdicts, accuracy, precision and recall need a --threshold")
        if len(self.contests) < len(self.as_they_are) - 1:
            notes.append("only results with the same named probes can be tested against the best")
        return list(dict.fromkeys(notes))

    def rows(self, table: str = "summary") -> list[Row]:
        """One of the tables, for all the results, as `pandas.DataFrame` takes it."""
        rows_of = table_rows(table)
        return [row for result in self.results for row in rows_of(result)]

    def to_json(self, thresholds: Floats | None = None) -> dict[str, Any]:
        detail = Detail(thresholds, complete=False)
        return {
            "results": [
                result.summary()
                | {"notes": list(result.notes)}
                | {name: list(rows(result, detail)) for name, rows in TABLES.items()}
                for result in self.results
            ],
            "comparisons": [
                contest._asdict() | {"significant": contest.is_significant} for contest in self.contests
            ],
            "skipped": [each._asdict() for each in self.skipped],
            "doubts": [each._asdict() for each in self.doubts],
        }


def measured_alike(results: list[Evaluation]) -> list[Evaluation]:
    """For results of separate experiments on the same pictures: the first one measures attributes for all."""
    measure, alike = results[0].catalogue.attributes.measure, results[:1]
    for result in results[1:]:
        attributes = replace(result.catalogue.attributes, measure=measure)
        alike.append(replace(result, catalogue=replace(result.catalogue, attributes=attributes)))
    return alike


def _by_probe(result: Evaluation) -> tuple[list[tuple[str, str]], Ints, Flags] | None:
    """Each trial's person and picture, its person's label, and whether it went right; sorted by the first."""
    if result.outcomes is None:
        return None
    (pictures, right), catalogue = result.outcomes, result.catalogue
    probes = [(catalogue.person(picture), catalogue.images[picture]) for picture in pictures.tolist()]
    order = sorted(range(len(probes)), key=probes.__getitem__)
    return sorted(probes), catalogue.labels[pictures[order]], right[order]

"""An evaluation's details as plain tables, for CSV, JSON and reports."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import MAX_THRESHOLDS
from facetui.engine.core.progress import blocks
from facetui.engine.evaluation.breakdown import break_down
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.quality import error_against_reject
from facetui.engine.evaluation.rankings import SPECIAL_NAMES, Rankings
from facetui.engine.evaluation.rates import Curve
from facetui.engine.evaluation.result import Evaluation
from facetui.engine.evaluation.trials import Trial
from facetui.engine.recognition.verdicts import Verdict

Row = dict[str, Any]
WORST = 10


class Detail(NamedTuple):
    """Where the FP/FN sweep is taken: at the user's thresholds; else at all, or at enough to draw it."""

    thresholds: Floats | None = None
    complete: bool = True


def threshold_range(text: str) -> Floats:
    """LOW:HIGH:STEP, with both ends included. Decimal steps stay decimal: 0.1 three times is 0.3."""
    try:
        low, high, step = map(Decimal, text.split(":"))
        count = int((high - low) / step) + 1
    except (ValueError, ArithmeticError):
        raise FacetuiError(f"--thresholds must be LOW:HIGH:STEP, like 0:1:0.05, not {text!r}") from None
    if not (low <= high and step > 0 and count <= MAX_THRESHOLDS):
        raise FacetuiError(
            f"--thresholds {text} must rise from LOW to HIGH in at most {MAX_THRESHOLDS:,} steps"
        )
    return np.array([float(low + n * step) for n in range(count)])


def axis_name(catalogue: Catalogue, label: int) -> str:
    """The heading of a row or column of the confusion matrix."""
    return catalogue.people[label] if label >= 0 else SPECIAL_NAMES[label]


def sweep_curve(result: Evaluation, detail: Detail) -> Curve | None:
    if (rates := result.trials.rates) is None:
        return None
    if detail.thresholds is not None:
        return rates.over(np.sort(result.trials.sign * detail.thresholds))
    return rates.sweep() if detail.complete else rates.outline()


def _points(curve: Curve | None, sign: int) -> Iterator[Row]:
    if curve is None:
        return
    for block in blocks(len(curve.threshold), 10_000):
        columns = (sign * curve.threshold[block], *(column[block] for column in curve[1:]))
        for values in zip(*(column.tolist() for column in columns), strict=True):
            yield dict(zip(Curve._fields, values, strict=True))


def _probes(result: Evaluation, found: Rankings, rows: Ints) -> Iterator[Row]:
    catalogue, sign, unit = result.catalogue, result.trials.sign, result.trials.unit
    for row in rows:
        yield {
            "image": catalogue.images[found.probe[row]],
            "person": catalogue.people[found.person[row]],
            "rank": int(found.rank[row]) or None,
            "verdict": Verdict(found.verdict[row]).key if found.has_verdicts else None,
            "best_match": catalogue.people[found.best_person[row]],
            f"best_{unit}": sign * float(found.match_distances[row, 0]),
            f"own_{unit}": sign * float(found.own_distance[row]) if found.rank[row] else None,
        }


def _trials(result: Evaluation, trials: list[Trial]) -> Iterator[Row]:
    catalogue = result.catalogue
    for probe, reference, distance in trials:
        yield {
            "image": catalogue.images[probe],
            "person": catalogue.person(probe),
            "claimed": catalogue.person(reference),
            "reference": catalogue.images[reference],
            result.trials.unit: result.trials.sign * distance,
        }


def _people(result: Evaluation, found: Rankings) -> Iterator[Row]:
    for score in found.per_person() if found.has_verdicts else ():
        rates = {"precision": score.precision, "recall": score.recall, "f1": score.f1}
        yield score._asdict() | {"person": result.catalogue.people[score.person]} | rates


def _cells(result: Evaluation, cells: Iterable[tuple[tuple[int, int], int]]) -> Iterator[Row]:
    for cell, count in cells:
        person, answer = (axis_name(result.catalogue, label) for label in cell)
        yield {"person": person, "answer": answer, "count": count}


def _confusion(result: Evaluation, found: Rankings) -> Iterator[Row]:
    return _cells(result, sorted(found.confusion.items()) if found.has_verdicts else ())


def _open_set(result: Evaluation, found: Rankings) -> Iterator[Row]:
    for point in _points(found.open_set.sweep() if found.open_set else None, result.trials.sign):
        yield {
            "threshold": point["threshold"],
            "hits": 1 - point["fn_rate"],
            "strangers_let_in": point["fp_rate"],
        }


def _folds(result: Evaluation) -> Iterator[Row]:
    if result.pairs is not None:
        for fold, values in enumerate(zip(result.pairs.accuracies, result.pairs.thresholds, strict=True), 1):
            yield {"fold": fold, "pair_accuracy": values[0], "threshold": values[1]}


def _ratios(result: Evaluation, request: str) -> Row:
    breakdown = break_down(result, request)
    return {"attribute": breakdown.attribute, **breakdown.ratios}


def _ranked(
    rows: Callable[[Evaluation, Rankings], Iterable[Row]],
) -> Callable[[Evaluation, Detail], Iterable[Row]]:
    return lambda result, _: () if result.rankings is None else rows(result, result.rankings)


TABLES: dict[str, Callable[[Evaluation, Detail], Iterable[Row]]] = {
    "cmc": _ranked(
        lambda _, found: ({"rank": n, "rate": rate} for n, rate in enumerate(found.cmc().tolist(), 1))
    ),
    "people": _ranked(_people),
    "confusion": _ranked(_confusion),
    "confused": _ranked(lambda result, found: _cells(result, found.most_confused())),
    "misses": _ranked(lambda result, found: _probes(result, found, found.misses())),
    "probes": _ranked(lambda result, found: _probes(result, found, np.arange(len(found)))),
    "open_set": _ranked(_open_set),
    "sweep": lambda result, detail: _points(sweep_curve(result, detail), result.trials.sign),
    "closest_impostors": lambda result, _: _trials(result, result.trials.closest_impostors(WORST)),
    "farthest_genuine": lambda result, _: _trials(result, result.trials.farthest_genuine(WORST)),
    "groups": lambda result, _: (row for each in result.by for row in break_down(result, each).group_rows()),
    "group_ratios": lambda result, _: map(partial(_ratios, result), result.by),
    "conditions": lambda result, _: (
        row for each in result.by for row in break_down(result, each).conditions
    ),
    "reject": lambda result, _: (
        each._asdict() for each in (error_against_reject(result, result.quality) if result.quality else ())
    ),
    "folds": lambda result, _: _folds(result),
    "learning": lambda result, _: (epoch._asdict() for epoch in (result.model.curve if result.model else ())),
}


def table_rows(name: str, thresholds: Floats | None = None) -> Callable[[Evaluation], Iterator[Row]]:
    """A function that gives the named table of a result, with what made it recorded in every row."""
    tables = {"summary": _summary, **TABLES}
    if (table := tables.get(name.replace("-", "_"))) is None:
        raise FacetuiError(f"--table must be one of {', '.join(tables)}, not {name!r}")

    def rows(result: Evaluation) -> Iterator[Row]:
        method = {"method": result.recipe.method if result.recipe else result.label, "label": result.label}
        origin = {"recipe": result.recipe and result.recipe.spelt_out(), **result.origin._asdict()}
        origin["degrade"] = result.degradation and str(result.degradation)
        return (method | _flat(row) | origin for row in table(result, Detail(thresholds)))

    return rows


def _flat(row: Row) -> Row:
    """A group's intervals, as columns."""
    if "intervals" not in row:
        return row
    flat = dict(row)
    intervals = flat.pop("intervals")
    for key in ("rank1", "fn_rate", "fp_rate"):
        flat[f"{key}_low"], flat[f"{key}_high"] = intervals.get(key, (None, None))
    return flat


def _summary(result: Evaluation, detail: Detail) -> Iterable[Row]:
    bounds = {
        f"{key}_{end}": getattr(result.intervals.get(key), end, None)
        for key in ("pair_accuracy" if result.pairs else "rank1", "eer")
        for end in ("low", "high")
    }
    return [result.figures | bounds | result.counts]

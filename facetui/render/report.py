"""The report of an evaluation, or of several side by side."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from facetui.engine.core.arrays import Floats
from facetui.engine.evaluation.comparison import Comparison
from facetui.engine.evaluation.rankings import STRANGERS, Rankings
from facetui.engine.evaluation.rates import Point, Rates
from facetui.engine.evaluation.result import FP_RATES, STRANGER_RATES, Evaluation
from facetui.engine.evaluation.sweep import Sweep
from facetui.engine.evaluation.tables import Detail, axis_name, sweep_curve
from facetui.engine.evaluation.trials import Trial
from facetui.engine.recognition.recipe import Recipe
from facetui.engine.recognition.verdicts import Verdict
from facetui.render import curves, figures
from facetui.render.chart import Plot
from facetui.render.document import Document, Facts, Heading, Matrix, Portrait, Portraits, Remark, Table, Tone
from facetui.render.figures import percent, short_path
from facetui.render.groups import groups_report
from facetui.render.robustness import robustness_report
from facetui.render.summary import comparison_summary, origin_facts


class Length(NamedTuple):
    """How much of each list a report shows."""

    rows: int
    faces: int
    matrix: int


BRIEF = Length(rows=8, faces=2, matrix=80)
FULL = Length(rows=500, faces=12, matrix=120)


def terminal_report(
    comparison: Comparison, is_brief: bool = False, thresholds: Floats | None = None
) -> Document:
    """The summary comes last, where a scrolling terminal leaves it in view."""
    if is_brief:
        return [*_without_drawings(studies(comparison)), *comparison_summary(comparison)]
    return [
        *_each_in_detail(comparison, BRIEF, thresholds),
        *shared_curves(comparison),
        *studies(comparison),
        *comparison_summary(comparison),
    ]


def full_report(comparison: Comparison, thresholds: Floats | None = None) -> Document:
    recipes = [each.recipe for each in comparison.as_they_are if each.recipe]
    return [*overview(comparison), *_each_in_detail(comparison, FULL, thresholds), *recipes_in_full(recipes)]


def sweep_page(sweep: Sweep) -> Document:
    return [*sweep_report(sweep), *recipes_in_full([curve.recipe for curve in sweep.curves])]


def overview(comparison: Comparison) -> Document:
    """Everything that puts the results side by side."""
    return [*comparison_summary(comparison), *studies(comparison), *shared_curves(comparison)]


def studies(comparison: Comparison) -> Document:
    """What --by, --quality and --degrade asked for."""
    return [*groups_report(comparison.as_they_are), *robustness_report(comparison.results)]


def details(
    result: Evaluation, length: Length, thresholds: Floats | None = None, prefix: str = ""
) -> Document:
    blocks: Document = []
    if result.rankings is not None:
        blocks += [Heading(prefix + "Identification"), *_identification(result, result.rankings, length)]
    if rates := result.trials.rates:
        blocks += [Heading(prefix + "Verification"), *_verification(result, rates, length, thresholds)]
    if result.model and result.model.curve:
        blocks.append(curves.learning(result.model.curve))
    return blocks


def _without_drawings(document: Document) -> Document:
    """Nor a heading that is left with nothing under it."""
    blocks = [block for block in document if not isinstance(block, Plot | Portraits)]
    following = pairwise([*blocks, Heading("")])
    return [
        block for block, after in following if not (isinstance(block, Heading) and isinstance(after, Heading))
    ]


def _each_in_detail(comparison: Comparison, length: Length, thresholds: Floats | None) -> Document:
    results, blocks = comparison.as_they_are, []
    for result in results:
        blocks += details(result, length, thresholds, f"{result.label}: " if results[1:] else "")
    return blocks


def shared_curves(comparison: Comparison) -> Document:
    results = comparison.as_they_are
    plots = (curves.cmc(results), curves.open_set(results), curves.roc(results), curves.det(results))
    drawn = [plot for plot in plots if plot.series]
    return [Heading("Curves"), *drawn] if drawn else []


def recipes_in_full(recipes: Sequence[Recipe]) -> Document:
    """For a report that outlives today's defaults."""
    return (
        [Heading("Recipes"), Facts([(recipe.label, recipe.spelt_out()) for recipe in recipes])]
        if recipes
        else []
    )


def sweep_report(sweep: Sweep) -> Document:
    rows = []
    for label, curve in zip(curves.sweep_labels(sweep), sweep.curves, strict=True):
        at, best = curve.counts.index(curve.suggested), curve.rank1.index(max(curve.rank1))
        kept = sum(curve.eigenvalues[: curve.suggested]) / curve.total_variance
        rates = map(percent, (curve.rank1[at], curve.eer[at], kept))
        rows.append(
            [label, str(curve.suggested), *rates, f"{percent(curve.rank1[best])} at {curve.counts[best]}"]
        )
    columns = ["faces", ">suggested count", ">rank-1", ">EER", ">variance", ">best rank-1"]
    return [
        Heading("Sweep"),
        *curves.swept(sweep),
        origin_facts(sweep.origin),
        Facts([("recipe", sweep.curves[0].recipe.label)]),
        Table("", columns, rows),
        *(Remark(note, "doubt") for note in sweep.notes),
    ]


def confusion_matrix(result: Evaluation, found: Rankings) -> Matrix:
    rows, columns = found.confusion_axes()
    row_of, column_of = ({label: n for n, label in enumerate(axis)} for axis in (rows, columns))
    cells = {cell: (row_of[cell[0]], column_of[cell[1]]) for cell in found.confusion}
    return Matrix(
        "Confusion (rows: who it is; columns: the answer)",
        [axis_name(result.catalogue, label) for label in rows],
        [axis_name(result.catalogue, label) for label in columns],
        {cells[cell]: count for cell, count in found.confusion.items()},
        frozenset(
            place for (truth, said), place in cells.items() if truth == said or truth == STRANGERS < said < 0
        ),
    )


def _listed(title: str, columns: list[str], rows: list[list[str]], total: int) -> Document:
    return [Table(title, columns, rows, total - len(rows))] if rows else []


def _verdicts(result: Evaluation, found: Rankings, length: Length) -> Document:
    people = result.catalogue.people
    blocks: Document = []
    if len(found.confusion_axes()[0]) <= length.matrix:
        blocks.append(confusion_matrix(result, found))
    else:
        blocks.append(Remark("too many people to draw the confusion matrix; see --table confusion"))

    scores = sorted(found.per_person(), key=lambda score: score.f1)
    rows = [
        [people[each.person], str(each.probes), *map(percent, (each.precision, each.recall, each.f1))]
        for each in scores[: length.rows]
    ]
    return blocks + _listed(
        "People, hardest first", ["person", ">probes", ">precision", ">recall", ">F1"], rows, len(scores)
    )


def _identification(result: Evaluation, found: Rankings, length: Length) -> Document:
    catalogue, people = result.catalogue, result.catalogue.people
    blocks = _verdicts(result, found, length) if found.has_verdicts else []
    confused = found.most_confused()
    rows = [[people[person], people[other], str(count)] for (person, other), count in confused[: length.rows]]
    blocks += _listed("Most confused", ["person", "taken for", ">times"], rows, len(confused))

    misses = found.misses()
    rows = [
        [
            short_path(catalogue.images[found.probe[row]]),
            people[found.person[row]],
            people[found.best_person[row]],
            str(found.rank[row]),
            Verdict(found.verdict[row]).words if found.has_verdicts else "-",
        ]
        for row in misses[: length.rows]
    ]
    blocks += _listed(
        "Misses", ["picture", "person", "came first", ">right rank", "verdict"], rows, len(misses)
    )
    groups = [
        _portrait(result, found.probe[row], "probe")
        + _portrait(result, found.match_pictures[row, 0], "came first", "bad")
        + _portrait(result, found.own_picture[row], f"rank {found.rank[row]}", "good")
        for row in misses[: length.faces]
    ]
    blocks.append(Portraits("The worst misses", groups))

    if found.open_set:
        points = ((rate, found.open_set.at_fp_rate(rate)) for rate in STRANGER_RATES)
        rows = [
            [f"at most {100 * rate:g}%", percent(1 - point.fn_rate), _threshold(result, point)]
            if point
            else [f"at most {100 * rate:g}%", "too few strangers to show", ""]
            for rate, point in points
        ]
        blocks.append(Table("Open set", ["strangers let in", ">hits", ">threshold"], rows))
    return blocks


def _verification(result: Evaluation, rates: Rates, length: Length, thresholds: Floats | None) -> Document:
    trials = result.trials
    points = {"equal error": rates.equal_error} | {
        f"FP at most {100 * rate:g}%": rates.at_fp_rate(rate) for rate in FP_RATES
    }
    if result.threshold is not None:
        points["the model's own" if result.model else "given"] = rates.at(result.threshold)
    if thresholds is not None:
        points |= {f"step {n}": rates.at(trials.sign * each) for n, each in enumerate(thresholds.tolist(), 1)}
    rows = [
        [
            name,
            _threshold(result, point),
            f"{point.false_positives:,} ({percent(point.fp_rate)})",
            f"{point.false_negatives:,} ({percent(point.fn_rate)})",
        ]
        if point
        else [name, "", "too few trials to show", ""]
        for name, point in points.items()
    ]
    title = f"EER {percent(rates.eer)}, AUC {rates.auc:.4f}"
    blocks: Document = [
        curves.error_rates(trials, rates, None, sweep_curve(result, Detail(thresholds, complete=False))),
        curves.histograms(trials, rates),
        Table(
            title,
            ["operating point", ">threshold", ">false positives", ">false negatives"],
            rows,
            name="operating points",
        ),
    ]
    if result.pairs:
        folds = enumerate(zip(result.pairs.accuracies, result.pairs.thresholds, strict=True), 1)
        rows = [[str(fold), percent(rate), figures.threshold(threshold)] for fold, (rate, threshold) in folds]
        blocks.append(Table("Folds", ["fold", ">pair accuracy", ">threshold"], rows))
    errors = rates.equal_error
    for title, worst in (
        ("The worst false accepts", trials.closest_impostors(length.faces)[: errors.false_positives]),
        ("The worst false rejects", trials.farthest_genuine(length.faces)[: errors.false_negatives]),
    ):
        blocks += _worst(result, f"{title} at the equal error threshold", worst)
    return blocks


def _worst(result: Evaluation, title: str, trials: list[Trial]) -> Document:
    catalogue, unit = result.catalogue, result.trials.unit
    values = [figures.distance(result.trials.sign * trial.distance) for trial in trials]
    rows, groups = [], []
    for (probe, reference, _), value in zip(trials, values, strict=True):
        rows.append(
            [short_path(catalogue.images[probe]), catalogue.person(probe), catalogue.person(reference), value]
        )
        groups.append(_portrait(result, probe, "probe") + _portrait(result, reference, value))
    return [
        *_listed(title, ["picture", "person", "claimed", f">{unit}"], rows, len(rows)),
        Portraits("", groups),
    ]


def _threshold(result: Evaluation, point: Point) -> str:
    return figures.threshold(result.trials.sign * point.threshold)


def _portrait(result: Evaluation, picture: int, role: str, tone: Tone = "") -> list[Portrait]:
    """Empty where there is no picture to show."""
    face = result.catalogue.face(int(picture))
    return [] if face is None else [Portrait(face.portrait, [result.catalogue.person(picture), role], tone)]

"""The report of an evaluation, or of several side by side."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from facetui.engine.core.arrays import Floats
from facetui.engine.evaluation.comparison import Comparison
from facetui.engine.evaluation.rankings import STRANGERS, Rankings
from facetui.engine.evaluation.rates import Point, Rates
from facetui.engine.evaluation.result import FP_RATES, STRANGER_RATES, Evaluation, Origin
from facetui.engine.evaluation.sweep import Sweep
from facetui.engine.evaluation.tables import Detail, axis_name, sweep_curve
from facetui.engine.evaluation.trials import Trial
from facetui.engine.recognition.recipe import Recipe
from facetui.engine.recognition.verdicts import Verdict
from facetui.render import curves, figures
from facetui.render.document import Document, Facts, Heading, Matrix, Portrait, Portraits, Remark, Table, Tone
from facetui.render.figures import TITLES, counted, percent, short_path, with_interval


class Length(NamedTuple):
    """How much of each list a report shows."""

    rows: int
    faces: int
    matrix: int


BRIEF = Length(rows=8, faces=2, matrix=80)
FULL = Length(rows=500, faces=12, matrix=120)


def comparison_report(
    comparison: Comparison, length: Length = BRIEF, thresholds: Floats | None = None
) -> Document:
    """The details behind `comparison_summary`."""
    results = comparison.results
    blocks: Document = []
    for result in results:
        prefix = f"{result.label}: " if results[1:] else ""
        if result.rankings is not None:
            blocks += [Heading(prefix + "Identification"), *_identification(result, result.rankings, length)]
        if rates := result.trials.rates:
            blocks += [Heading(prefix + "Verification"), *_verification(result, rates, length, thresholds)]
        if result.model and result.model.curve:
            blocks.append(curves.learning(result.model.curve))
    plots = (curves.cmc(results), curves.open_set(results), curves.roc(results), curves.det(results))
    if drawn := [plot for plot in plots if plot.series]:
        blocks += [Heading("Curves"), *drawn]
    return blocks


def comparison_summary(comparison: Comparison) -> Document:
    results = comparison.results
    summaries = [result.summary() for result in results]
    blocks: Document = [Heading("Summary")]
    for origin in dict.fromkeys(result.origin for result in results):
        blocks.append(origin_facts(origin))
    for setting in dict.fromkeys(result.pairs.setting for result in results if result.pairs):
        blocks.append(Facts([("setting", setting)]))
    blocks.append(_side_by_side(summaries) if results[1:] else _headline(results[0], summaries[0]))
    for contest in comparison.contests:
        verdict = "is really better than" if contest.is_significant else "is not shown to be better than"
        lead = f"{100 * contest.lead:+.1f} points, p = {contest.p_value:.2g}"
        tone: Tone = "good" if contest.is_significant else ""
        blocks.append(Remark(f"{contest.best} {verdict} {contest.other} ({lead})", tone))
    notes = dict.fromkeys(comparison.notes)
    for count, what in ((len(comparison.skipped), "skipped"), (len(comparison.doubts), "in doubt")):
        if count:
            notes[f"{counted(count, 'picture')} {what}; `facetui dataset` lists why"] = None
    return blocks + [Remark(note, "doubt") for note in notes]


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


def origin_facts(origin: Origin) -> Facts:
    seed = "" if origin.seed is None else f", seed {origin.seed}"
    return Facts(
        [
            ("data", f"{origin.data} (fingerprint {origin.fingerprint}, facetui {origin.version})"),
            ("protocol", origin.protocol + seed),
        ]
    )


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


def _headline(result: Evaluation, summary: dict[str, Any]) -> Facts:
    counts = summary["counts"]
    trials = f"{counts['genuine']:,} genuine and {counts['impostor']:,} impostor"
    if "probes" in counts:
        trials += f", from {counted(counts['probes'], 'probe')}"
    rows = [("recipe" if result.recipe else "system", result.label), ("trials", trials)]
    rows += [
        (title, with_interval(summary, key)) for key, title in TITLES.items() if summary.get(key) is not None
    ]
    if result.query_seconds is not None:
        training = (
            "" if result.train_seconds is None else f"{figures.duration(result.train_seconds)} to train, "
        )
        rows.append(("time", f"{training}{figures.duration(result.query_seconds)} a face"))
    if summary["intervals"]:
        rows.append(("", "ranges are 95% intervals over people"))
    return Facts(rows)


def _side_by_side(summaries: Sequence[dict[str, Any]]) -> Table:
    def present(*keys: str) -> list[str]:
        return [key for key in keys if any(each.get(key) is not None for each in summaries)]

    main, rates = (
        present("rank1", "pair_accuracy"),
        present("pair_accuracy_error", "accuracy", "precision", "eer"),
    )
    times = present("train_seconds", "query_seconds")
    columns = [f"{TITLES[key]} (95%)" for key in main] + [TITLES[key] for key in rates]
    columns += [key.removesuffix("_seconds") for key in times]
    rows = [
        [
            each["label"],
            *(with_interval(each, key).replace(" to ", "-") for key in main),
            *(percent(each.get(key)) for key in rates),
            *(figures.duration(each[key]) for key in times),
        ]
        for each in summaries
    ]
    return Table("", ["method", *(f">{column}" for column in columns)], rows)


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
        Table(title, ["operating point", ">threshold", ">false positives", ">false negatives"], rows),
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
    pixels = result.catalogue.face(int(picture))
    return [] if pixels is None else [Portrait(pixels, [result.catalogue.person(picture), role], tone)]

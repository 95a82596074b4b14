"""Errors broken down by an attribute, and against the share of poor pictures that is rejected."""

from collections.abc import Sequence
from typing import Any

from facetui.engine.evaluation.breakdown import LEAST_PEOPLE, LEAST_TRIALS, Breakdown, break_down
from facetui.engine.evaluation.quality import error_against_reject, quality_attribute
from facetui.engine.evaluation.result import Evaluation
from facetui.render import figures
from facetui.render.chart import Axis, Plot, Series
from facetui.render.document import Document, Heading, Remark, Table
from facetui.render.figures import percent, rate_and_interval

RATES = {"rank1": "rank-1", "fn_rate": "FNMR", "fp_rate": "FMR"}
TOO_SMALL = f"* too small to judge: under {LEAST_TRIALS} genuine trials or {LEAST_PEOPLE} people"

_RATIOS = {"rank1_error": "rank-1 errors", "fn_rate": "FNMR", "fp_rate": "FMR"}
_WIDEST_MATRIX = 8


def groups_report(results: Sequence[Evaluation]) -> Document:
    """Of results that were asked for the same break-downs."""
    blocks: Document = []
    for request in results[0].by:
        blocks.append(Heading(f"By {break_down(results[0], request).attribute}"))
        for result in results:
            blocks += _of_result(result, break_down(result, request))
        if any(group.is_too_small for each in results for group in break_down(each, request).groups):
            blocks.append(Remark(TOO_SMALL, "doubt"))
        blocks += group_plots(results, request)
    if quality := results[0].quality:
        blocks += [Heading("Error against reject"), reject_plot(results, quality)]
    return blocks


def group_name(group: dict[str, Any]) -> str:
    return str(group["value"]) + (" *" if group["too_small"] else "")


def group_plots(results: Sequence[Evaluation], request: str) -> list[Plot]:
    """One for each rate that the trials can show."""
    breakdowns = [break_down(result, request) for result in results]
    groups = [{row["value"]: row for row in each.group_rows()} for each in breakdowns]
    names = list(dict.fromkeys(name for each in groups for name in each))
    attribute = breakdowns[0].attribute
    small = {name for each in groups for name, row in each.items() if row["too_small"]}
    shown = [f"{name} *" if name in small else name for name in names]
    across = Axis.of_categories(f"{attribute} (* too small to judge)" if small else attribute, shown)
    plots = []
    for key, title in RATES.items():
        series = []
        for result, of_name in zip(results, groups, strict=True):
            if rows := [row for row in of_name.values() if row[key] is not None]:
                places = [names.index(row["value"]) for row in rows]
                intervals = [row["intervals"][key] for row in rows]
                series.append(Series(result.label, places, [row[key] for row in rows], "points", intervals))
        if series:
            plots.append(Plot(f"{title} by {attribute}", across, Axis(title, percent=True), series))
    return plots


def reject_plot(results: Sequence[Evaluation], quality: str) -> Plot:
    series = []
    for result in results:
        points = error_against_reject(result, quality)
        series.append(
            Series(result.label, [each.rejected for each in points], [each.fn_rate for each in points])
        )
    rejected_axis = Axis(f"rejected by {quality_attribute(quality)[0]}", percent=True, limits=(0, 0.5))
    return Plot("Error against reject", rejected_axis, Axis("FNMR", percent=True), series)


def threshold_words(result: Evaluation, breakdown: Breakdown) -> str:
    whose = "the equal error" if result.threshold is None else "its own"
    return f"{whose} threshold, {figures.threshold(breakdown.threshold)}"


def ratio_words(breakdown: Breakdown) -> str:
    """Empty where no ratio can be taken."""
    ratios = [f"{title} {ratio:.1f}x" for key, title in _RATIOS.items() if (ratio := breakdown.ratios[key])]
    return f"worst group over best: {', '.join(ratios)}" if ratios else ""


def _of_result(result: Evaluation, breakdown: Breakdown) -> Document:
    groups, attribute = breakdown.group_rows(), breakdown.attribute
    keys = [key for key in RATES if any(group[key] is not None for group in groups)]
    titles = RATES | ({"fp_rate": "FMR within"} if breakdown.is_of_people else {})
    footnote = TOO_SMALL if any(group["too_small"] for group in groups) else ""
    rates = Table(
        f"{result.label}, with 95% intervals, at {threshold_words(result, breakdown)}",
        [
            attribute.lstrip(">"),
            ">pairs" if result.pairs else ">probes",
            *(f">{titles[key]}" for key in keys),
        ],
        [
            [
                group_name(group),
                f"{group['probes']:,}",
                *(rate_and_interval(group[key], group["intervals"].get(key)) for key in keys),
            ]
            for group in groups
        ],
        name=f"by {attribute} {result.label}",
        footnote=footnote,
    )
    impostors = Table(
        "Impostors within a group, and across groups",
        [attribute.lstrip(">"), ">people", ">genuine", ">within", ">FMR within", ">across", ">FMR across"],
        [
            [
                group_name(group),
                *(f"{group[key]:,}" for key in ("people", "genuine", "impostor_within")),
                percent(group["fp_rate_within"]),
                f"{group['impostor_across']:,}",
                percent(group["fp_rate_across"]),
            ]
            for group in groups
        ],
        name=f"impostors by {attribute} {result.label}",
        footnote=footnote,
    )
    remarks = [Remark(words)] if (words := ratio_words(breakdown)) else []
    if result.rankings is not None and (
        lacking := len(result.rankings) - sum(each["probes"] for each in groups)
    ):
        remarks.append(Remark(f"probes with no {attribute}, which are in no group: {lacking:,}", "doubt"))
    return [rates, *remarks, impostors, *_matrices(result, breakdown)]


def _matrices(result: Evaluation, breakdown: Breakdown) -> Document:
    """Enrolled against tested. With one enrolled condition, that would only repeat the groups."""
    cells = {(each["enrolled"], each["tested"]): each for each in breakdown.conditions}
    enrolled = list(dict.fromkeys(row for row, _ in cells))
    tested = [group.value for group in breakdown.groups]
    if len(enrolled) < 2:
        return []
    if len(tested) > _WIDEST_MATRIX:
        return [Remark("too many groups to draw enrolled against tested; see --table conditions")]
    # Where groups are of people, every genuine trial is on the diagonal.
    keys = (
        ["fp_rate"]
        if breakdown.is_of_people
        else ["fn_rate" if result.rankings is None else "rank1", "fp_rate"]
    )
    return [
        Table(
            f"{RATES[key]}, enrolled (rows) against tested (columns)",
            ["", *(f">{column}" for column in tested)],
            [
                [row, *(percent(cells.get((row, column), {}).get(key)) for column in tested)]
                for row in enrolled
            ],
            name=f"{RATES[key]} matrix by {breakdown.attribute} {result.label}",
        )
        for key in keys
    ]

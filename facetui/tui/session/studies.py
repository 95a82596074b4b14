"""The jobs behind a break-down and a robustness test of the runs in Compare."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from facetui.api.results import break_down, measured_alike
from facetui.engine.core.arrays import Flags
from facetui.engine.core.progress import prefixed
from facetui.render import groups, robustness
from facetui.render.chart import Plot
from facetui.render.figures import percent, rate_and_interval
from facetui.tui.labels import short_label
from facetui.tui.session.runner import Job
from facetui.tui.session.state import Run, State

if TYPE_CHECKING:
    from facetui.engine.evaluation.result import Evaluation


class Line(NamedTuple):
    """A group, or a level, of one run."""

    cells: Sequence[str]
    title: str
    detail: tuple[str, str]
    run: Run
    result: "Evaluation"
    pictures: Flags | None = None  # of its catalogue; None for all


class Study(NamedTuple):
    title: str
    columns: Sequence[str]  # as in a report's table
    lines: list[Line]
    plots: list[Plot]


def of_groups(state: State, request: str, job: Job) -> Study:
    runs = state.comparable_runs
    results, lines = measured_alike(state.comparable), []
    main = "fn_rate" if results[0].rankings is None else "rank1"
    others = [key for key in groups.RATES if key not in ("rank1", main)]
    for done, (run, result) in enumerate(zip(runs, results, strict=True)):
        job.progress(run.label, done, len(runs))
        breakdown = break_down(result, request)
        for number, group in enumerate(breakdown.group_rows()):
            cells = [
                short_label(run.label, run.setup.recipe),
                groups.group_name(group),
                f"{group['probes']:,}",
                rate_and_interval(group[main], group["intervals"].get(main)),
                *(percent(group[key]) for key in others),
            ]
            impostors = (
                f"FMR within {percent(group['fp_rate_within'])}, across {percent(group['fp_rate_across'])}"
            )
            detail = (
                f"{impostors}, at {groups.threshold_words(result, breakdown)}",
                groups.TOO_SMALL if group["too_small"] else groups.ratio_words(breakdown),
            )
            title = f"{run.label}, {breakdown.attribute} {group['value']}"
            lines.append(Line(cells, title, detail, run, result, breakdown.pictures_of(number)))
    rates = [f">{groups.RATES[main]} (95%)", *(f">{groups.RATES[key]}" for key in others)]
    columns = ["method", "group", ">pairs" if results[0].pairs else ">probes", *rates]
    return Study(f"By {breakdown.attribute}", columns, lines, groups.group_plots(results, request))


def of_robustness(state: State, request: str, job: Job) -> Study:
    """`request` has one kind of degradation. Of finished models, only the active one can be tested again."""
    assert state.data and state.run
    runs = [state.run] if state.run.model_file else state.comparable_runs
    results: list[Evaluation] = []
    for run in runs:
        progress = prefixed(job.progress, run.label)
        data = state.data.with_settings(run.setup.protocol, run.setup.recipe, progress)
        results += data.degraded(request, state.model if run.model_file else None, progress)
    assert results[1].degradation
    of_runs = robustness.by_method(results, kind := results[1].degradation.kind)
    table = robustness.robustness_table(of_runs)
    tested = [(run, result) for run, levels in zip(runs, of_runs, strict=True) for result in levels]
    lines = [
        Line(cells, result.title, (result.title, result.origin.protocol), run, result)
        for cells, (run, result) in zip(table.rows, tested, strict=True)
    ]
    return Study(f"Robustness: {kind}", table.columns, lines, robustness.robustness_plots(of_runs))

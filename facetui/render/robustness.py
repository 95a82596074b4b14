"""How the figures fall as the test pictures are degraded."""

from collections.abc import Sequence

import numpy as np

from facetui.engine.core.arrays import Ints
from facetui.engine.evaluation.degradations import KINDS
from facetui.engine.evaluation.result import Evaluation
from facetui.render.chart import Axis, Plot, Series
from facetui.render.document import Document, Heading, Portrait, Portraits, Remark, Table
from facetui.render.figures import TITLES, percent, rate_and_interval

_SAMPLES = 2
_UNDETECTED = "failures_to_detect"


def robustness_report(results: Sequence[Evaluation]) -> Document:
    """Empty unless some of the results are degraded."""
    blocks: Document = []
    for kind in dict.fromkeys(each.degradation.kind for each in results if each.degradation):
        runs = by_method(results, kind)
        blocks += [
            Heading(f"Robustness: {kind}"),
            _samples(runs[0]),
            robustness_table(runs),
            *robustness_plots(runs),
        ]
        if kind == "hide-face":
            blocks.append(
                Remark("what is recognised with the face hidden is hair, clothes or the background")
            )
    if blocks and (others := [each.label for each in results if each.undetected is None]):
        blocks.append(Remark(f"ready-made embeddings cannot be degraded: {', '.join(others)}", "doubt"))
    return blocks


def by_method(results: Sequence[Evaluation], kind: str) -> list[list[Evaluation]]:
    """For each method, its result on the pictures as they are and then at each level, the mildest first."""
    runs: list[list[Evaluation]] = []
    for result in results:
        if result.degradation is None:
            runs.append([result])
        elif result.degradation.kind == kind:
            runs[-1].append(result)
    return [
        sorted(run, key=lambda each: each.degradation.severity if each.degradation else -np.inf)
        for run in runs
        if run[1:]
    ]


def robustness_table(runs: Sequence[Sequence[Evaluation]]) -> Table:
    """A row for each result of `by_method`, in order."""
    results, main = [result for run in runs for result in run], _main_figure(runs)
    further = {"EER": "eer"}
    if _any_undetected(runs):
        further["no face"] = _UNDETECTED
        if main == "rank1":
            further["rank-1 of found"] = "rank1_of_detected"
    rows = [
        [
            each.label,
            _level(each),
            rate_and_interval(each.figures[main], each.intervals.get(main)),
            *(percent(each.figures[key]) for key in further.values()),
        ]
        for each in results
    ]
    columns = ["method", f">{_kind(runs)}", f">{TITLES[main]} (95%)", *(f">{title}" for title in further)]
    return Table("", columns, rows, name=f"robustness {_kind(runs)}")


def robustness_plots(runs: Sequence[Sequence[Evaluation]]) -> list[Plot]:
    kind, plots = _kind(runs), []
    levels = Axis.of_categories(f"{kind} ({KINDS[kind].unit})", list(map(_level, runs[0])))
    for key in (_main_figure(runs), _UNDETECTED) if _any_undetected(runs) else (_main_figure(runs),):
        series = [
            Series(
                run[0].label,
                range(len(run)),
                np.array([each.figures[key] for each in run], float),
                intervals=[each.intervals.get(key, (np.nan, np.nan)) for each in run],
            )
            for run in runs
        ]
        plots.append(Plot(f"{TITLES[key]} against {kind}", levels, Axis(TITLES[key], percent=True), series))
    return plots


def _kind(runs: Sequence[Sequence[Evaluation]]) -> str:
    assert runs[0][1].degradation
    return runs[0][1].degradation.kind


def _level(result: Evaluation) -> str:
    return f"{result.degradation.level:g}" if result.degradation else "none"


def _main_figure(runs: Sequence[Sequence[Evaluation]]) -> str:
    return "pair_accuracy" if runs[0][0].pairs else "rank1"


def _any_undetected(runs: Sequence[Sequence[Evaluation]]) -> bool:
    return any(each.figures[_UNDETECTED] for run in runs for each in run)


def _tested(result: Evaluation) -> Ints:
    """The pictures that a degradation changes, in an order that is the same at every level."""
    return result.trials.genuine.reference if result.rankings is None else result.rankings.probe


def _samples(run: Sequence[Evaluation]) -> Portraits:
    groups = []
    for place in np.unique(np.linspace(0, len(_tested(run[0])) - 1, _SAMPLES).astype(int)):
        faces = ((each.catalogue.face(int(_tested(each)[place])), _level(each)) for each in run)
        groups.append([Portrait(face.as_seen, [level]) for face, level in faces if face])
    return Portraits(f"As {run[0].label} sees them", groups, rows=6)

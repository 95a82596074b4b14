"""Results as plots. They are specifications: a terminal, a pane or a web page draws them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from facetui.engine.evaluation.rankings import NamingCurve
from facetui.engine.evaluation.rates import Curve, Point, Rates, accepted
from facetui.engine.evaluation.result import Evaluation
from facetui.engine.evaluation.sweep import Sweep
from facetui.engine.evaluation.trials import Trials
from facetui.engine.recognition.projections.base import Epoch
from facetui.render import figures
from facetui.render.chart import Axis, Mark, Plot, Series

_BINS = 48
_SHARE = (0.0, 1.0)


def _threshold_marks(trials: Trials, point: Point | None) -> list[Mark]:
    if point is None:
        return []
    value = trials.sign * point.threshold
    return [Mark(f"threshold {figures.threshold(value)}", value)]


def error_rates(trials: Trials, rates: Rates, point: Point | None = None, curve: Curve | None = None) -> Plot:
    """FP and FN against the threshold, with a line at `point`."""
    curve = curve or rates.outline()
    x, equal = trials.sign * curve.threshold, trials.sign * rates.equal_error.threshold
    return Plot(
        "Errors against threshold",
        Axis(f"threshold ({trials.unit})"),
        Axis("rate", percent=True, limits=_SHARE),
        [Series("false positives", x, curve.fp_rate), Series("false negatives", x, curve.fn_rate)],
        [*_threshold_marks(trials, point), Mark(f"EER {figures.percent(rates.eer)}", equal, rates.eer)],
    )


def histograms(trials: Trials, rates: Rates, point: Point | None = None) -> Plot:
    """Each kind as shares of itself, since impostors far outnumber genuine trials."""
    outline = rates.outline().threshold
    edges = np.linspace(outline[0], max(outline[-1], outline[0] + 1e-9), _BINS + 1)
    centres = trials.sign * (edges[:-1] + edges[1:]) / 2
    series = [
        Series(label, centres, np.diff(accepted(each, edges[1:]), prepend=0) / len(each), "bars")
        for label, each in (("impostor", rates.impostor), ("genuine", rates.genuine))
    ]
    title = f"{trials.unit.capitalize()}s"
    return Plot(
        title, Axis(trials.unit), Axis("share", percent=True), series, _threshold_marks(trials, point)
    )


def _outlines(results: Sequence[Evaluation]) -> list[tuple[str, Curve]]:
    return [(each.label, each.trials.rates.outline()) for each in results if each.trials.rates]


def det(results: Sequence[Evaluation], point: Point | None = None) -> Plot:
    return Plot(
        "DET",
        Axis("false positives", "probit", percent=True),
        Axis("false negatives", "probit", percent=True),
        [Series(label, curve.fp_rate, curve.fn_rate) for label, curve in _outlines(results)],
        [Mark("threshold", point.fp_rate, point.fn_rate)] if point else [],
    )


def roc(results: Sequence[Evaluation], point: Point | None = None) -> Plot:
    return Plot(
        "ROC",
        Axis("false positives", "log", percent=True),
        Axis("true positives", percent=True),
        [Series(label, curve.fp_rate, 1 - curve.fn_rate) for label, curve in _outlines(results)],
        [Mark("threshold", point.fp_rate, 1 - point.fn_rate)] if point else [],
    )


def cmc(results: Sequence[Evaluation]) -> Plot:
    curves = [(each.label, each.rankings.cmc()) for each in results if each.rankings is not None]
    length = max([10, *(len(rates) for _, rates in curves)])
    series = [
        Series(label, np.arange(1, length + 1), np.pad(rates, (0, length - len(rates)), "edge"))
        for label, rates in curves
        if len(rates)
    ]
    ranks = Axis("rank", "log" if length > 100 else "linear", limits=(1, length))
    return Plot("CMC", ranks, Axis("right answer within rank", percent=True), series)


def open_set(results: Sequence[Evaluation]) -> Plot:
    curves = [
        (each.label, each.rankings.open_set.outline())
        for each in results
        if each.rankings is not None and each.rankings.open_set
    ]
    return Plot(
        "Open set",
        Axis("strangers let in", percent=True, limits=_SHARE),
        Axis("hits", percent=True),
        [Series(label, curve.fp_rate, 1 - curve.fn_rate) for label, curve in curves],
    )


def naming(trials: Trials, curve: NamingCurve, threshold: float) -> Plot:
    x, at = trials.sign * curve.threshold, trials.sign * threshold
    rates = {"strangers let in": curve.let_in, "named rightly": curve.named_rightly}
    return Plot(
        "Naming against threshold",
        Axis(f"threshold ({trials.unit})"),
        Axis("rate", percent=True, limits=_SHARE),
        [Series(label, x, rate) for label, rate in rates.items() if np.isfinite(rate).any()],
        [Mark(f"threshold {figures.threshold(at)}", at)],
    )


def named_against_let_in(curve: NamingCurve, here: NamingCurve) -> Plot:
    """`here` has one threshold, which is marked."""
    return Plot(
        "Open set",
        Axis("strangers let in", percent=True, limits=_SHARE),
        Axis("named rightly", percent=True, limits=_SHARE),
        [Series("", curve.let_in, curve.named_rightly)],
        [Mark("threshold", float(here.let_in[0]), float(here.named_rightly[0]))],
    )


def learning(epochs: Sequence[Epoch]) -> Plot:
    tested = [epoch for epoch in epochs if epoch.test_error is not None]
    series = [Series("training", [each.number for each in epochs], [each.training_error for each in epochs])]
    if tested:
        series.append(
            Series(
                "held out", [each.number for each in tested], np.array([each.test_error for each in tested])
            )
        )
    return Plot("Learning", Axis("epoch"), Axis("mean squared error", "log"), series)


def eigenvalues(spectra: Sequence[tuple[str, ArrayLike]]) -> Plot:
    """Each spectrum is a label and its falling eigenvalues."""
    series = [Series(label, np.arange(np.size(values)) + 1, values) for label, values in spectra]
    return Plot("Eigenvalues", Axis("eigenface"), Axis("variance", "log"), series)


def swept(sweep: Sweep) -> tuple[Plot, Plot, Plot]:
    """Rank-1, EER and the eigenvalues, with a curve for each recipe."""
    labels = sweep_labels(sweep)
    named = list(zip(labels, sweep.curves, strict=True))
    best = max(sweep.curves, key=lambda curve: max(curve.rank1))
    mark = Mark(f"suggested {best.suggested}", best.suggested, best.rank1[best.counts.index(best.suggested)])
    return (
        Plot(
            "Accuracy against components",
            Axis("components"),
            Axis("rank-1", percent=True),
            [Series(label, curve.counts, curve.rank1) for label, curve in named],
            [mark],
        ),
        Plot(
            "EER against components",
            Axis("components"),
            Axis("EER", percent=True),
            [Series(label, curve.counts, np.array(curve.eer, float)) for label, curve in named],
        ),
        eigenvalues([(label, curve.eigenvalues) for label, curve in named]),
    )


def sweep_labels(sweep: Sweep) -> list[str]:
    """The sizes, where they are enough to tell the curves apart."""
    sizes = [str(curve.recipe.size) for curve in sweep.curves]
    return sizes if len(set(sizes)) == len(sizes) else [curve.recipe.label for curve in sweep.curves]

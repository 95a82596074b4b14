"""The two thresholds that Verify moves: up to which a claim is accepted, and up to which a face is named."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from facetui.render import curves, figures
from facetui.render.chart import Plot
from facetui.render.figures import distance, percent, with_interval
from facetui.tui.panes.base import faces_of
from facetui.tui.panes.closeup import probe_item
from facetui.tui.session.commands import evaluate_command
from facetui.tui.session.state import Run, State
from facetui.tui.widgets.faces import Item

if TYPE_CHECKING:
    from facetui.engine.core.arrays import Flags
    from facetui.engine.evaluation.result import Evaluation
    from facetui.engine.evaluation.trials import Trial

_CURVE_POINTS = 200


class Outcome(NamedTuple):
    """One row of counts, and the faces behind it, the worst first."""

    name: str
    happened: int
    among: int
    is_error: bool
    listed: int  # how many `item` can give
    item: Callable[[int], Item]
    probe: Callable[[int], int] | None = None  # an item's row of the rankings


class Task(Protocol):
    """Thresholds are distances here, even where the results are shown as similarities."""

    title: str
    option: str  # of the recipe
    span: tuple[float, float]  # of the distances that occur
    start: float
    equal_error: float | None
    facts: list[str]

    def outcomes(self, threshold: float) -> list[Outcome]: ...

    def plots(self, threshold: float) -> list[Callable[[], Plot]]:
        """The main one first. Only those in view are made."""

    def command(self, state: State, threshold: float) -> list[str]: ...


def shown(result: Evaluation, threshold: float) -> str:
    return figures.threshold(result.trials.sign * threshold)


class Claims:
    title, option = "Threshold", "verify_threshold"

    def __init__(self, run: Run) -> None:
        assert run.result and run.result.trials.rates
        self._run, self._result, self._rates = run, run.result, run.result.trials.rates
        self._outline, model = self._rates.outline(), run.result.model
        self.span = float(self._outline.threshold[0]), float(self._outline.threshold[-1])
        self.equal_error: float | None = (equal := self._rates.equal_error.threshold)
        self.start = model.thresholds.claim if model else equal
        self.facts = [
            f"EER {with_interval(run.result.summary(), 'eer')}",
            f"EER threshold {shown(run.result, equal)}",
            *([f"model's threshold {shown(run.result, self.start)}"] if model else []),
            f"AUC {self._rates.auc:.4f}",
        ]

    def outcomes(self, threshold: float) -> list[Outcome]:
        point, (accepts, rejects) = self._rates.at(threshold), self._run.worst
        rows = [
            ("false accepts", point.false_positives, self._rates.impostor, accepts),
            ("false rejects", point.false_negatives, self._rates.genuine, rejects),
        ]
        return [
            Outcome(name, count, len(among), True, min(count, len(worst)), partial(self._pair, worst))
            for name, count, among, worst in rows
        ]

    def plots(self, threshold: float) -> list[Callable[[], Plot]]:
        trials, point = self._result.trials, self._rates.at(threshold)
        return [
            partial(curves.error_rates, trials, self._rates, point, self._outline),
            partial(curves.histograms, trials, self._rates, point),
            partial(curves.det, [self._result], point),
            partial(curves.roc, [self._result], point),
        ]

    def command(self, state: State, threshold: float) -> list[str]:
        at = shown(self._result, threshold)
        return evaluate_command(state, self._run, f"--thresholds={at}:{at}:1", "--table", "sweep")

    def _pair(self, trials: list[Trial], n: int) -> Item:
        (probe, reference, value), catalogue = trials[n], self._result.catalogue
        people = dict.fromkeys([catalogue.person(probe), catalogue.person(reference)])
        return faces_of(
            catalogue, [probe, reference], " as ".join(people), distance(self._result.trials.sign * value)
        )


class Naming:
    title, option = "Naming threshold", "threshold"

    def __init__(self, run: Run) -> None:
        assert run.result and run.result.rankings
        self._run, self._result, self._found = run, run.result, run.result.rankings
        self._is_classifier = bool(run.result.recipe and run.result.recipe.traits.is_classifier)
        best = self._found.match_distances[:, 0]
        self._closest_first = np.argsort(best, kind="stable")
        self.span = float(best.min()), float(best[np.isfinite(best)].max())
        open_set, own = self._found.open_set, float(self._found.threshold[0])
        self.equal_error = open_set.equal_error.threshold if open_set else None
        self.start = self.span[1] if self.equal_error is None else self.equal_error
        self.facts = [f"rank-1 {percent(self._found.rank_rate(1))}"]
        if np.isfinite(own):
            self.start = own
            self.facts.append(f"model's threshold {shown(run.result, own)}")
        if self._found.enrolled.all():
            self.facts += ["no stranger was tested", "to test some: p in Dataset"]
        self._curve = self._found.naming_curve(np.linspace(*self.span, _CURVE_POINTS), self._is_classifier)

    def outcomes(self, threshold: float) -> list[Outcome]:
        found = self._found.at_threshold(threshold, self._is_classifier)
        known, strangers = int(found.enrolled.sum()), int((~found.enrolled).sum())

        def outcome(name: str, flags: Flags, among: int, is_error: bool, step: int) -> Outcome:
            rows = self._closest_first[flags[self._closest_first]][::step]

            def item(n: int) -> Item:
                return probe_item(self._result, found, int(rows[n]))

            return Outcome(name, len(rows), among, is_error, len(rows), item, lambda n: int(rows[n]))

        return [
            outcome("strangers let in", found.let_in, strangers, True, 1),
            outcome("named rightly", found.named & (found.rank == 1), known, False, -1),
            outcome("misnamed", found.misnamed, known, True, 1),
            outcome("refused", found.refused, known, True, -1),
        ]

    def plots(self, threshold: float) -> list[Callable[[], Plot]]:
        here = self._found.naming_curve(np.array([threshold]), self._is_classifier)
        plots = [partial(curves.naming, self._result.trials, self._curve, threshold)]
        if self._found.open_set:
            plots.append(partial(curves.named_against_let_in, self._curve, here))
        return list(plots)

    def command(self, state: State, threshold: float) -> list[str]:
        if self._run.model_file:  # which is tested only at its own threshold
            return evaluate_command(state, self._run, "--table", "probes")
        setup = self._run.setup.with_option("threshold", self._result.trials.sign * threshold)
        run = replace(self._run, setup=setup)
        return evaluate_command(replace(state, setup=setup), run, "--brief")

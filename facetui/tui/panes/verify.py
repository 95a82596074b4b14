"""Verify: false accepts against false rejects, at a threshold that moves."""

import math
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Static

from facetui.engine.core.settings import Option, number
from facetui.render import curves, figures
from facetui.render.figures import distance, percent, with_interval
from facetui.tui.panes.base import Pane, boxed, faces_of, toned
from facetui.tui.session import jobs
from facetui.tui.session.commands import evaluate_command
from facetui.tui.session.runner import Activity, Lane
from facetui.tui.session.state import State
from facetui.tui.widgets.cells import Words
from facetui.tui.widgets.faces import FaceGrid, Item
from facetui.tui.widgets.plot import PlotView
from facetui.tui.widgets.prompts import TextPrompt
from facetui.tui.widgets.table import Column, RowTable

_KINDS = ("false accepts", "false rejects")
_FALSE_ACCEPTS = 0  # its row, and its place in _KINDS
_STEPS = 100  # about this many presses cross all the distances
_PREVIEWED = 4
_THRESHOLD = Option("threshold", None, number("a number"), "", ())


class VerifyPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,l", "move(1)", "threshold", key_display="←→", tooltip="Raise the threshold"),
        Binding("left,h", "move(-1)", "Lower the threshold", show=False),
        Binding("shift+right,L", "move(0.1)", "Raise it a little", show=False),
        Binding("shift+left,H", "move(-0.1)", "Lower it a little", show=False),
        Binding("enter", "faces", "faces", tooltip="Open the worst errors of the highlighted kind"),
        Binding("a", "adopt", "adopt", tooltip="Make this the model's threshold for verifying"),
        Binding("d", "next_plot", "plot", tooltip="Show the histograms, DET or ROC"),
        Binding("equals_sign", "type", "set", tooltip="Type a threshold"),
        Binding("E", "equal_error", "EER", tooltip="Go to the equal error threshold"),
    ]

    _plot_number = 0

    def contents(self) -> ComposeResult:
        columns = [Column(""), *(Column(title, "right") for title in ("errors", "of trials", "rate"))]
        self.counts, self.facts = boxed(RowTable(columns, id="counts")), Static(id="operating")
        self.errors, self.second, self.third = PlotView(), PlotView(), PlotView(id="third")
        self.worst = boxed(FaceGrid(min_rows=5, max_rows=9, id="worst", classes="roomy"))
        self.worst.can_focus = False
        yield Horizontal(self.counts, self.facts, id="figures")
        yield Horizontal(self.errors, self.second, self.third)
        yield self.worst

    def empty_message(self, state: State) -> str:
        if state.result and not state.result.trials.rates:
            return "Verification needs both genuine and impostor trials, and this run lacks one kind."
        return super().empty_message(state)

    def disabled_reason(self, action: str) -> str:
        state = self.state
        if action == "adopt" and not self.empty_message(state):
            if state.external or not state.active:
                return "No model goes with these trials"
            if state.is_stale:
                return self.no_model_reason() or "The results are out of date: press t to train"
            return self.no_model_reason()
        return super().disabled_reason(action)

    def commands(self) -> list[list[str]]:
        if self.empty_message(self.state):
            return []
        at = self._shown(self._threshold)
        return [evaluate_command(self.state, self._run, f"--thresholds={at}:{at}:1", "--table", "sweep")]

    def show(self, state: State) -> None:
        assert state.run and state.result and state.result.trials.rates
        self._run, self._result, self._rates = state.run, state.result, state.result.trials.rates
        self._outline = self._rates.outline()
        self._low, self._high = (float(self._outline.threshold[end]) for end in (0, -1))
        self._step = _round_step((self._high - self._low) / _STEPS)
        self._previewed: tuple[int, int] | None = None
        model, summary = self._result.model, self._result.summary()
        own = [f"model's threshold {self._shown(model.thresholds.claim)}"] if model else []
        facts = [
            f"EER {with_interval(summary, 'eer')}",
            f"EER threshold {self._shown(self._rates.equal_error.threshold)}",
        ]
        self.facts.update(Text("\n".join([*facts, *own, f"AUC {self._rates.auc:.4f}"])))
        self._move_to(model.thresholds.claim if model else self._rates.equal_error.threshold)

    def on_resize(self) -> None:
        if not self.empty_message(self.state):
            self._move_to(self._threshold)

    def on_row_table_highlighted(self) -> None:
        kind = self.counts.cursor or 0
        count = min(self._errors(kind), _PREVIEWED)
        if self._previewed != (kind, count):
            self._previewed = kind, count
            self.worst.border_title = f"The worst {_KINDS[kind]}"
            self.worst.show(count, partial(self._pair, kind), empty="None to show at this threshold")

    async def on_row_table_selected(self) -> None:
        await self.action_faces()

    async def action_faces(self) -> None:
        kind = self.counts.cursor or 0
        if not self._run.worst[kind]:
            self.host.say("These scores do not say who was compared")
            return
        count, all_of_them = self._errors(kind), self._point[1 + kind]
        title = f"The worst {count:,} of {all_of_them:,}" if count < all_of_them else f"The {count:,}"
        await self.open_closeup(
            f"{title} {_KINDS[kind]} at {self._shown(self._threshold)}", count, partial(self._pair, kind)
        )

    def action_move(self, steps: float) -> None:
        """To the next round number, but not far past the distances that occur."""
        step, direction = self._step * abs(steps), math.copysign(1, steps) * self._result.trials.sign
        here = min(max(self._threshold, self._low), self._high)
        self._move_to(float(f"{(round(here / step) + direction) * step:.12g}"))

    def action_equal_error(self) -> None:
        self._move_to(self._rates.equal_error.threshold)

    def action_next_plot(self) -> None:
        self._plot_number += 1
        self._move_to(self._threshold)

    def action_adopt(self) -> None:
        self.session.start(
            Lane.MODEL, Activity.ADOPTING, partial(jobs.adopt_threshold, self.state, self._threshold)
        )

    async def action_type(self) -> None:
        async def ask() -> None:
            if text := await self.host.ask(TextPrompt("Threshold", self._shown(self._threshold))):
                self._move_to(self._result.trials.sign * _THRESHOLD.read(text))

        await self.host.run_dialogs(ask)

    def _move_to(self, threshold: float) -> None:
        rates, trials = self._rates, self._result.trials
        self._threshold, self._point = threshold, (point := rates.at(threshold))
        rows: list[tuple[Words, ...]] = [
            (kind, toned(f"{count:,}", "bad" if count else "good"), f"{len(among):,}", percent(rate))
            for kind, count, among, rate in zip(
                _KINDS, point[1:3], (rates.impostor, rates.genuine), point[3:], strict=True
            )
        ]
        self.counts.border_title = f"Threshold {self._shown(threshold)}"
        self.counts.show(2, rows.__getitem__, cursor=self.counts.cursor or 0)
        self.errors.show(curves.error_rates(trials, rates, point, self._outline))
        histograms = partial(curves.histograms, trials, rates, point)
        traded = [partial(plot, [self._result], point) for plot in (curves.det, curves.roc)]
        if self.screen.has_class("-wide"):
            self.second.show(histograms())
            self.third.show(traded[self._plot_number % 2]())
        else:
            self.second.show([histograms, *traded][self._plot_number % 3]())

    def _errors(self, kind: int) -> int:
        return min(int(self._point[1 + kind]), len(self._run.worst[kind]))

    def _pair(self, kind: int, n: int) -> Item:
        (probe, reference, value), catalogue = self._run.worst[kind][n], self._result.catalogue
        claim = catalogue.person(probe)
        if kind == _FALSE_ACCEPTS:
            claim += f" as {catalogue.person(reference)}"
        return faces_of(catalogue, [probe, reference], claim, distance(self._result.trials.sign * value))

    def _shown(self, threshold: float) -> str:
        return figures.threshold(self._result.trials.sign * threshold)


def _round_step(rough: float) -> float:
    """The 1, 2 or 5 times a power of ten that is next below."""
    if not rough > 0:
        return 1
    power = 10.0 ** math.floor(math.log10(rough))
    return max((each * power for each in (2, 5) if each * power <= rough), default=power)

"""Verify: the two kinds of error, at a threshold that moves."""

import math
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Static

from facetui.engine.core.settings import Option, number
from facetui.render.figures import percent
from facetui.tui.panes.base import OUT_OF_DATE, Pane, boxed, titled, toned
from facetui.tui.panes.thresholds import Claims, Naming, Task, shown
from facetui.tui.session import jobs
from facetui.tui.session.runner import Activity, Lane
from facetui.tui.session.state import State
from facetui.tui.widgets.cells import Words
from facetui.tui.widgets.faces import FaceGrid
from facetui.tui.widgets.plot import PlotView
from facetui.tui.widgets.prompts import TextPrompt
from facetui.tui.widgets.table import Column, RowTable

_STEPS = 100  # about this many presses cross all the distances
_PREVIEWED = 4
_FRAME = 3  # lines of the table's border and header
_THRESHOLD = Option("threshold", None, number("a number"), "", ())


class VerifyPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,l", "move(1)", "threshold", key_display="←→", tooltip="Raise the threshold"),
        Binding("left,h", "move(-1)", "Lower the threshold", show=False),
        Binding("shift+right,L", "move(0.1)", "Raise it a little", show=False),
        Binding("shift+left,H", "move(-0.1)", "Lower it a little", show=False),
        Binding("enter", "faces", "faces", tooltip="Open the faces of the highlighted row, the worst first"),
        Binding("a", "adopt", "adopt", tooltip="Make this the model's threshold"),
        Binding(
            "n", "other_task", "naming", tooltip="Switch between the thresholds for claims and for naming"
        ),
        Binding("d", "next_plot", "plot", tooltip="Show the histograms, DET or ROC"),
        Binding("equals_sign", "type", "set", tooltip="Type a threshold"),
        Binding("E", "equal_error", "EER", tooltip="Go to the equal error threshold"),
    ]

    _plot_number = 0
    _is_naming = False
    _moved: Task

    def contents(self) -> ComposeResult:
        columns = [Column(""), *(Column(title, "right") for title in ("count", "of trials", "rate"))]
        self.counts, self.facts = boxed(RowTable(columns, id="counts")), Static(id="operating")
        self.errors, self.second, self.third = PlotView(), PlotView(), PlotView(id="third")
        self.worst = boxed(FaceGrid(min_rows=5, max_rows=9, id="worst", classes="roomy"))
        self.worst.can_focus = False
        self.figures = Horizontal(self.counts, self.facts, id="figures")
        yield from (self.figures, Horizontal(self.errors, self.second, self.third), self.worst)

    def empty_message(self, state: State) -> str:
        if state.result and not state.result.trials.rates:
            return "Verification needs both genuine and impostor trials, and this run lacks one kind."
        return super().empty_message(state)

    def disabled_reason(self, action: str) -> str:
        state = self.state
        if reason := super().disabled_reason(action):
            return reason
        match action:
            case "adopt" if state.external or not state.active:
                return "No model goes with these trials"
            case "adopt" if state.is_stale:
                return self.no_model_reason() or OUT_OF_DATE
            case "adopt":
                return self.no_model_reason()
            case "other_task":
                return _no_naming_reason(state)
            case "equal_error" if self._moved.equal_error is None:
                return "That needs strangers among the probes"
        return ""

    def commands(self) -> list[list[str]]:
        return [] if self.empty_message(self.state) else [self._moved.command(self.state, self._threshold)]

    def show(self, state: State) -> None:
        assert state.run and state.result
        self._is_naming &= not _no_naming_reason(state)
        self._result, self._moved = state.result, Naming(state.run) if self._is_naming else Claims(state.run)
        low, high = self._moved.span
        self._step = _round_step((high - low) / _STEPS)
        self._previewed: object = None
        self.facts.update(Text("\n".join(self._moved.facts)))
        self._move_to(self._moved.start)
        self.figures.styles.height = len(self._outcomes) + _FRAME

    def on_resize(self) -> None:
        if not self.empty_message(self.state):
            self._move_to(self._threshold)

    def on_row_table_highlighted(self) -> None:
        outcome = self._outcomes[self.counts.cursor or 0]
        count = min(outcome.listed, _PREVIEWED)
        wanted = outcome.name, list(map(outcome.probe, range(count))) if outcome.probe else count
        if self._previewed != wanted:
            self._previewed = wanted
            title = f"The worst {outcome.name}" if outcome.is_error else f"Only just {outcome.name}"
            titled(self.worst, title).show(count, outcome.item, empty="None to show at this threshold")

    async def on_row_table_selected(self) -> None:
        await self.action_faces()

    async def action_faces(self) -> None:
        name, happened, _, _, listed, item, probe = self._outcomes[self.counts.cursor or 0]
        if happened and not listed:
            self.host.say("These scores do not say who was compared")
            return
        title = f"The worst {listed:,} of {happened:,}" if listed < happened else f"The {listed:,}"
        await self.open_closeup(
            f"{title} {name} at {shown(self._result, self._threshold)}", listed, item, probe
        )

    def action_move(self, steps: float) -> None:
        """To the next round number, but not far past the distances that occur."""
        step, direction = self._step * abs(steps), math.copysign(1, steps) * self._result.trials.sign
        low, high = self._moved.span
        here = min(max(self._threshold, low), high)
        self._move_to(float(f"{(round(here / step) + direction) * step:.12g}"))

    def action_equal_error(self) -> None:
        assert self._moved.equal_error is not None
        self._move_to(self._moved.equal_error)

    def action_next_plot(self) -> None:
        self._plot_number += 1
        self._move_to(self._threshold)

    def action_other_task(self) -> None:
        self._is_naming = not self._is_naming
        self.show(self.state)
        self.host.redraw()

    def action_adopt(self) -> None:
        work = partial(jobs.adopt_threshold, self.state, self._moved.option, self._threshold)
        self.session.start(Lane.MODEL, Activity.ADOPTING, work)

    async def action_type(self) -> None:
        async def ask() -> None:
            now = shown(self._result, self._threshold)
            if text := await self.host.ask(TextPrompt(self._moved.title, now, check=_THRESHOLD.read)):
                self._move_to(self._result.trials.sign * _THRESHOLD.read(text))

        await self.host.run_dialogs(ask)

    def _move_to(self, threshold: float) -> None:
        self._threshold, self._outcomes = threshold, self._moved.outcomes(threshold)
        rows: list[tuple[Words, ...]] = [
            (
                each.name,
                toned(f"{each.happened:,}", "bad" if each.happened and each.is_error else "good"),
                f"{each.among:,}",
                percent(each.happened / each.among if each.among else None),
            )
            for each in self._outcomes
        ]
        self.counts.border_title = f"{self._moved.title} {shown(self._result, threshold)}"
        self.counts.show(len(rows), rows.__getitem__, cursor=self.counts.cursor or 0)
        main, *others = self._moved.plots(threshold)
        self.errors.show(main())
        if self.screen.has_class("-wide") and others[1:]:  # the first keeps its place
            self.second.show(others[0]())
            self.third.show(others[1 + self._plot_number % len(others[1:])]())
        else:
            self.second.show(others[self._plot_number % len(others)]() if others else None)
            self.third.show(None)
        for view in self.second, self.third:
            view.set_class(view.plot is None, "unused")


def _no_naming_reason(state: State) -> str:
    if not (state.result and state.result.rankings):
        return "These trials rank nobody, so nobody is named"
    if state.run and state.run.setup.protocol.closed_set:
        return "A closed set has no threshold for naming"
    return ""


def _round_step(rough: float) -> float:
    """The 1, 2 or 5 times a power of ten that is next below."""
    if not rough > 0:
        return 1
    power = 10.0 ** math.floor(math.log10(rough))
    return max((each * power for each in (2, 5) if each * power <= rough), default=power)

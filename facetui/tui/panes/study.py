"""Where the runs of Compare fail: by an attribute, or as the test pictures are degraded."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Static

from facetui.api.results import DEGRADATIONS, parse_degradations
from facetui.tui.host import Host, StudyRequest
from facetui.tui.panes.base import Pane, boxed, lines, titled
from facetui.tui.panes.closeup import open_tested
from facetui.tui.session import studies
from facetui.tui.session.commands import evaluate_command
from facetui.tui.session.runner import Activity, Lane
from facetui.tui.session.state import State
from facetui.tui.widgets.choice import Choice
from facetui.tui.widgets.plot import PlotView
from facetui.tui.widgets.prompts import TextPrompt
from facetui.tui.widgets.table import Column, RowTable


async def ask_break_down(host: Host) -> None:
    assert host.session.state.result
    attributes = host.session.state.result.catalogue.attributes
    if not (names := attributes.names):
        host.say("These results have no attributes; further arrays of an .npz would be")
        return
    rows = [(name, "from the data" if name in attributes.given else "measured") for name in names]
    if (row := await host.ask(Choice("Break down by", rows))) is not None:
        await host.show_study(StudyRequest("--by", names[row]))


async def ask_robustness(host: Host) -> None:
    kinds = list(DEGRADATIONS.items())
    if (
        row := await host.ask(
            Choice("Degrade the test pictures by", [(name, each.unit) for name, each in kinds])
        )
    ) is None:
        return
    name, kind = kinds[row]
    usual = ",".join(f"{level:g}" for level in kind.usual)
    prompt = TextPrompt(
        f"Levels of {name}: {kind.unit}", usual, check=lambda text: parse_degradations(f"{name}:{text}")
    )
    if levels := await host.ask(prompt):
        await host.show_study(StudyRequest("--degrade", f"{name}:{levels}"))


class StudyPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "faces", "faces", tooltip="Open the highlighted row's faces, the worst first"),
        Binding("d", "next_plot", "plot", tooltip="Show the next plot"),
    ]

    _study: studies.Study | None = None
    _first_plot = 0

    def contents(self) -> ComposeResult:
        self.table, self.detail = boxed(RowTable(id="levels")), Static(id="detail")
        self.plots = [PlotView(), PlotView(id="third")]
        yield from (self.table, self.detail, Horizontal(*self.plots))

    def open(self, request: StudyRequest) -> None:
        def take(study: studies.Study) -> None:
            self._study = study

        self._request, self._run, self._study, self._first_plot = request, self.state.run, None, 0
        work = studies.of_groups if request.option == "--by" else studies.of_robustness
        self.session.fetch(Lane.STUDY, Activity.MEASURING, partial(work, self.state, request.value), take)

    def dependencies(self, state: State) -> Sequence[object]:
        return [self._study]

    def empty_message(self, state: State) -> str:
        return "" if self._study else "Nothing was measured. Press esc to go back."

    def waiting_message(self) -> str:
        return "Measuring…\n\nPress x to cancel." if self.session.job(Lane.STUDY) else ""

    def is_obsolete(self, state: State) -> bool:
        return state.run is not self._run

    def commands(self) -> list[list[str]]:
        return (
            [evaluate_command(self.state, line.run, *self._request, "--brief")]
            if (line := self._line)
            else []
        )

    def show(self, state: State) -> None:
        assert self._study
        title, headings, rows, _ = self._study
        columns = [
            Column(each.removeprefix(">"), "right" if each.startswith(">") else "left") for each in headings
        ]
        titled(self.table, title).show(len(rows), lambda row: rows[row].cells, columns=columns)
        self.table.styles.height = len(rows) + 3
        self._show_plots()

    def on_row_table_highlighted(self) -> None:
        if line := self._line:
            self.detail.update(lines(*line.detail), layout=False)

    async def on_row_table_selected(self) -> None:
        await self.action_faces()

    async def action_faces(self) -> None:
        if line := self._line:
            await open_tested(self, line.title, line.result, line.pictures)

    def action_next_plot(self) -> None:
        self._first_plot += 1
        self._show_plots()

    @property
    def _line(self) -> studies.Line | None:
        return self._study.lines[self.table.cursor] if self._study and self.table.cursor is not None else None

    def _show_plots(self) -> None:
        plots = self._study.plots if self._study else []
        for n, view in enumerate(self.plots):
            view.styles.width = "1fr" if n < len(plots) else 0
            view.show(plots[(self._first_plot + n) % len(plots)] if n < len(plots) else None)

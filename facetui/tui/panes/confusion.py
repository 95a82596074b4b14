"""Confusion: who was taken for whom."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from facetui.engine.core.arrays import Ints
from facetui.render.figures import counted, percent
from facetui.render.report import confusion_matrix
from facetui.tui.panes.base import NO_RANKINGS, REFUSALS_KEY, Pane, boxed, titled, toned
from facetui.tui.panes.closeup import open_probes, probe_item
from facetui.tui.session.commands import answers_command
from facetui.tui.session.counts import FEW
from facetui.tui.session.state import State
from facetui.tui.widgets.faces import FaceGrid
from facetui.tui.widgets.matrix import MatrixView
from facetui.tui.widgets.table import Column, RowTable


class ConfusionPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "select", "faces", tooltip="Open the faces behind the highlighted number"),
        Binding("n", "next_error(1)", "next error", tooltip="Go to the next cell of mistakes"),
        REFUSALS_KEY,
        Binding("N", "next_error(-1)", "Go to the previous cell of mistakes", show=False),
        Binding("tab", "screen.focus_next", "lists", tooltip="Move between the matrix and the lists"),
    ]

    def contents(self) -> ComposeResult:
        self.matrix, self.cell = boxed(MatrixView()), Static(id="cell")
        self.people = boxed(
            RowTable([Column("person"), Column("prec.", "right"), Column("recall", "right")]),
            "Hardest people",
        )
        self.pairs = boxed(RowTable([Column("person"), Column("as"), Column("n", "right")]), "Most confused")
        self.behind = boxed(FaceGrid(max_rows=9, id="behind", classes="roomy"), "The cell's first probe")
        self.behind.can_focus = False
        yield Horizontal(self.matrix, Vertical(self.people, self.pairs, self.behind, classes="side"))
        yield self.cell

    def empty_message(self, state: State) -> str:
        if state.result and not state.result.rankings:
            return NO_RANKINGS
        if state.result and state.result.rankings and not state.result.rankings.has_verdicts:
            return "With strangers, verdicts need a threshold. The rates are in Verify (5)."
        return super().empty_message(state)

    def commands(self) -> list[list[str]]:
        return answers_command(self.state, "confusion")

    def dependencies(self, state: State) -> Sequence[object]:
        return [state.run, state.answers]

    def show(self, state: State) -> None:
        assert state.answers and state.answers.rankings
        self._result, self._found = result, found = state.answers, state.answers.rankings
        titled(
            self.matrix,
            f"Who it is (rows) and the {'answer' if result is state.result else 'closest person'}",
        )
        self._rows, self._columns = found.confusion_axes()
        self._scores = scores = sorted(found.per_person(), key=lambda score: score.f1)
        self._confused = confused = found.most_confused()
        names = result.catalogue.people
        self.people.show(
            len(scores),
            lambda n: (
                names[scores[n].person],
                _share(scores[n].right, scores[n].named),
                _share(scores[n].right, scores[n].probes),
            ),
        )
        self.pairs.show(
            len(confused),
            lambda n: (*(names[person] for person in confused[n][0]), str(confused[n][1])),
            empty="Nobody",
        )
        self.matrix.cursor = (0, 0)
        self.matrix.show(confusion_matrix(result, found))
        if (0, 0) in self.matrix.matrix.right or (0, 0) not in self.matrix.matrix.counts:
            self.matrix.next_error(1)

    def on_matrix_view_highlighted(self) -> None:
        matrix, cell = self.matrix.matrix, self.matrix.cursor
        count = matrix.counts.get(cell, 0)
        words = toned(f"{self._cell_name()}: ")
        words += toned(
            counted(count, "probe"), "" if not count else "good" if cell in matrix.right else "bad"
        )
        place = f"   row {cell[0] + 1:,} of {len(matrix.rows):,}"
        self.cell.update(words.append(place, "dim"), layout=False)
        rows, result, found = self._in_cell(), self._result, self._found
        self.behind.show(min(count, 1), lambda n: probe_item(result, found, int(rows[n])))

    def on_row_table_highlighted(self, event: RowTable.Highlighted) -> None:
        if event.table is self.people and not self.matrix.has_focus and self.people.cursor is not None:
            person = self._scores[self.people.cursor].person
            self._go_to(person, person)
        elif self.pairs.has_focus and self.pairs.cursor is not None:
            self._go_to(*self._confused[self.pairs.cursor][0])

    async def on_matrix_view_selected(self) -> None:
        await self.action_select()

    async def on_row_table_selected(self, event: RowTable.Selected) -> None:
        found, names = self._found, self._result.catalogue.people
        if event.table is self.people:
            person = self._scores[event.index].person
            rows = np.flatnonzero((found.truth == person) | (found.answer == person))
            rows = rows[np.argsort(found.right[rows], kind="stable")]
            title = f"Of {names[person]}, or named so"
        else:
            person, other = self._confused[event.index][0]
            rows = np.flatnonzero((found.rank > 1) & (found.person == person) & (found.best_person == other))
            title = f"{names[person]} taken for {names[other]}"
        await open_probes(self, title, self._result, rows)

    async def action_select(self) -> None:
        await open_probes(self, self._cell_name(), self._result, self._in_cell())

    def action_next_error(self, direction: int) -> None:
        self.screen.set_focus(self.matrix)
        if not self.matrix.next_error(direction):
            self.host.say("Every answer is right")

    def _go_to(self, person: int, answer: int) -> None:
        row = self._rows.index(person)
        self.matrix.move_cursor(row, self._columns.index(answer) if answer in self._columns else row)

    def _in_cell(self) -> Ints:
        row, column = self.matrix.cursor
        return self._found.in_cell(self._rows[row], self._columns[column])

    def _cell_name(self) -> str:
        matrix, (row, column) = self.matrix.matrix, self.matrix.cursor
        return f"{matrix.rows[row]} answered as {matrix.columns[column]}"


def _share(part: int, whole: int) -> str:
    """As a fraction where a percentage would hide how few probes there are."""
    if not whole:
        return "-"
    return f"{part}/{whole}" if whole < FEW else percent(part / whole).replace(".0%", "%")

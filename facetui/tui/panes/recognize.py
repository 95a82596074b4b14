"""Recognize: one probe at a time, beside the people it is most like."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

import facetui
from facetui.api.datasets import TOP
from facetui.api.facespace import rebuilt
from facetui.api.inspection import explain_answer
from facetui.api.previews import LocatedFace
from facetui.engine.core.arrays import Ints
from facetui.render.document import Document, Portrait, Portraits, Tone
from facetui.render.figures import counted, file_name, short_path
from facetui.render.inspection import findings
from facetui.tui.panes.base import (
    NO_RANKINGS,
    OUT_OF_DATE,
    REFUSALS_KEY,
    ZOOM_KEY,
    Pane,
    boxed,
    faces_of,
    lines,
    titled,
    toned,
)
from facetui.tui.panes.cases import Candidate, Case, OpenedPictures, TestProbes
from facetui.tui.session.commands import answers_command, model_arguments, path_argument
from facetui.tui.session.runner import Activity, Job, Lane
from facetui.tui.session.state import State
from facetui.tui.widgets.cells import Words, path_text, without_start
from facetui.tui.widgets.faces import FaceGrid, Item
from facetui.tui.widgets.previews import Shown
from facetui.tui.widgets.prompts import PathPrompt
from facetui.tui.widgets.table import Column, RowTable

if TYPE_CHECKING:
    from facetui.engine.inspection.explanation import Explanation

_COLUMNS_A_MATCH = 16
_FEWEST_MATCHES = 4
_MOST_REPORTED = 200
_TITLE_PATH = 30  # characters


class Listed(Enum):
    """Which test probes are listed, in the order that `m` goes through."""

    ALL = auto()
    NOT_RIGHT = auto()
    RANK1_MISSES = auto()


class RecognizePane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "next_mistake(1)", "next miss", tooltip="Go to the next mistake"),
        Binding("N", "next_mistake(-1)", "Go to the previous mistake", show=False),
        Binding("m", "mistakes", "misses", tooltip="List the mistakes, the rank-1 misses or all"),
        ZOOM_KEY,
        REFUSALS_KEY,
        Binding("w", "explain", "why", tooltip="Explain: show which regions decided the match"),
        Binding("i", "image", "image", tooltip="Recognise any picture or folder"),
        Binding("right,l", "step(1)", "Next probe", show=False),
        Binding("left,h", "step(-1)", "Previous probe", show=False),
    ]

    _probes: TestProbes | OpenedPictures | None = None
    _opened: OpenedPictures | None = None
    _origin: object = None  # of the test probes
    _listed = Listed.ALL
    _rows: Ints = np.empty(0, int)
    _case: Case | None = None
    _explained: str | None = None  # the person, while an explanation is in view
    _case_of: tuple[int, int] | None = None  # its row, and how many people it ranks

    def contents(self) -> ComposeResult:
        self.table = boxed(RowTable([Column("picture"), Column("outcome")]))
        self.tally = Static(id="tally")
        self.verdict, self.probe = Static(id="verdict"), FaceGrid(min_rows=3, max_rows=24, id="probe")
        self.matches = boxed(FaceGrid(min_rows=3, max_rows=10, id="matches"), "Closest people")
        self.probe.can_focus = False
        yield Horizontal(
            Vertical(self.table, self.tally, classes="side"), Vertical(self.verdict, self.probe, self.matches)
        )

    def dependencies(self, state: State) -> Sequence[object]:
        if self._opened and self._opened.model is not state.model:
            self._opened = None
        return [state.run, self._opened, state.answers]

    def empty_message(self, state: State) -> str:
        if self.dependencies(state)[1] or (state.result and state.result.rankings):
            return ""
        note = super().empty_message(state) or NO_RANKINGS
        return f"{note}\n\nPress i to recognise a picture with the model." if state.active else note

    def disabled_reason(self, action: str) -> str:
        if action == "image":
            return self.cannot_answer_reason()
        if action in ("next_mistake", "mistakes", "toggle_refusals") and self._opened:
            return "Who is in these pictures is not known; esc returns to the test probes"
        if action == "explain" and self.state.is_stale and not self._opened:
            return OUT_OF_DATE
        if action == "explain" and self.state.external and not self._opened:
            return "Another system's answers cannot be explained"
        return super().disabled_reason(action) or (self.no_model_reason() if action == "explain" else "")

    def commands(self) -> list[list[str]]:
        state = self.state
        if self._explained and self._case and state.active and self._is_explained_alike:
            paths = map(path_argument, (state.active.file, self._case.image))
            return [
                ["explain", *paths, f"--as={self._explained}", *model_arguments(state.active.model.recipe)]
            ]
        if self._opened and state.active:
            paths = map(path_argument, (state.active.file, self._opened.source))
            return [["recognize", *paths, *model_arguments(state.active.model.recipe)]]
        return answers_command(state, "probes")

    def report(self, as_seen: bool) -> Document:
        """With every picture that the user opened, and not just the one in view."""
        if not (opened := self._opened):
            return super().report(as_seen)

        def portrait(face: LocatedFace | None, caption: list[str], tone: Tone) -> list[Portrait]:
            return [Portrait(face.as_seen if as_seen else face.portrait, caption, tone)] if face else []

        groups = []
        for row in self.table.rows[:_MOST_REPORTED]:
            case = opened.case(row, _FEWEST_MATCHES)
            groups.append(portrait(case.face, [case.verdict, file_name(case.image)], case.tone))
            for each in case.candidates:
                groups[-1] += portrait(each.face, [f"{each.rank}. {each.person}", each.distance], each.tone)
        return [*super().report(as_seen), Portraits(f"The faces in {opened.source}", groups)]

    def show(self, state: State) -> None:
        before, row = self._probes, self._row
        if self._opened:
            self._probes, row = self._opened, 0
        else:
            assert state.run and state.answers and state.answers.rankings
            self._probes = TestProbes(state.answers, found := state.answers.rankings)
            origin, self._origin = self._origin, state.run.origin
            if not isinstance(before, TestProbes) or origin != self._origin:
                row = next((int(each[0]) for each in (found.misses(), found.mistakes()) if len(each)), 0)
        self._list(row)

    def go_to(self, row: int) -> None:
        """Show the test probe with this row of the rankings."""
        self._opened, self._listed = None, Listed.ALL
        self.follow(self.state)
        self.table.filter("")
        self._list(row)

    def on_resize(self) -> None:
        if self._probes:
            self.call_after_refresh(self._show_case)

    def on_row_table_highlighted(self) -> None:
        self._show_case()

    def on_row_table_filtered(self) -> None:
        self._count_listed()

    async def on_row_table_selected(self) -> None:
        if self._probes and self._row is not None:
            case = self._probes.case(self._row, TOP)
            beyond = [case.truth] if case.truth and case.truth.rank > TOP else []
            items = [_item(case.face, "probe"), *map(_candidate, case.candidates + beyond)]
            await self.open_closeup(
                f"{without_start(short_path(case.image), _TITLE_PATH)}: {case.verdict}",
                len(items),
                items.__getitem__,
            )

    async def on_face_grid_selected(self, event: FaceGrid.Selected) -> None:
        assert self._case
        person = self._case.candidates[event.index].person
        if isinstance(self._probes, TestProbes):
            catalogue = self._probes.result.catalogue
            theirs = np.flatnonzero(catalogue.labels == catalogue.people.index(person))
            await self.open_closeup(person, len(theirs), lambda n: faces_of(catalogue, [theirs[n]], person))
        elif self._probes:
            theirs = np.flatnonzero(np.equal(self._probes.model.gallery.names, person))
            face = self._probes.enrolled_face
            await self.open_closeup(person, len(theirs), lambda n: (face(theirs[n]), lines(person)))

    def action_step(self, rows: int) -> None:
        self.table.action_step(rows)

    def action_next_mistake(self, direction: int) -> None:
        assert isinstance(self._probes, TestProbes)
        wrong = np.intersect1d(np.flatnonzero(~self._probes.found.right[self._rows]), self.table.rows)
        if not len(wrong):
            self.host.say("There is no mistake among these probes")
            return
        if direction > 0:
            place = np.searchsorted(wrong, self.table.cursor or 0, "right")
        else:
            place = np.searchsorted(wrong, self.table.cursor or 0, "left") - 1
        self.table.move_cursor(int(wrong[place % len(wrong)]))

    def action_mistakes(self) -> None:
        order = list(Listed)
        self._listed = order[(order.index(self._listed) + 1) % len(order)]
        self._list(self._row)

    def action_back(self) -> None:
        if self._opened and not self.is_filtering:
            self._opened = None
            self.host.redraw()
        else:
            super().action_back()

    async def action_image(self) -> None:
        await self.host.run_dialogs(self._open_image)

    def action_explain(self) -> None:
        probes, row, case, state = self._probes, self._row, self._case, self.state
        if not (probes and case and row is not None):
            return
        name = case.candidates[self.matches.cursor or 0].person

        def work(job: Job) -> Explanation:
            if isinstance(probes, OpenedPictures):
                return explain_answer(probes.model, probes.answers[row], name, job.progress)
            assert state.data and state.model
            model = state.model
            if (split := state.split_that_tested(row)) > 0:
                model = state.data.train_split(split, model.recipe, job.progress)
            return facetui.explain(model, case.image, name, progress=job.progress)

        self.session.fetch(Lane.EXPLAIN, Activity.EXPLAINING, work, self._show_explanation)

    async def _open_image(self) -> None:
        model, hint = self.state.model, "such as @sample/group.png"
        if not (model and (path := await self.host.ask(PathPrompt("Recognise", placeholder=hint)))):
            return

        def work(job: Job) -> OpenedPictures:
            answers = facetui.recognize(model, path, top=TOP, progress=job.progress, notice=job.warn)
            return OpenedPictures(path, model, answers, partial(self.state.enrolled_face, model.gallery))

        def take(opened: OpenedPictures) -> None:
            self._opened = opened

        self.session.fetch(Lane.RECOGNIZE, Activity.RECOGNISING, work, take)

    @property
    def _row(self) -> int | None:
        return None if self.table.cursor is None else int(self._rows[self.table.cursor])

    @property
    def _is_explained_alike(self) -> bool:
        """The command takes a picture's main face, and only the first split's model can be saved."""
        if self._opened:
            return sum(each.image == (self._case and self._case.image) for each in self._opened.answers) == 1
        return self._row is not None and self.state.split_that_tested(self._row) == 0

    def _list(self, row: int | None) -> None:
        probes = self._probes
        assert probes
        self._case_of = None
        rows: Ints = np.arange(len(probes))
        if isinstance(probes, TestProbes) and self._listed is not Listed.ALL:
            rows = (
                probes.found.mistakes()
                if self._listed is Listed.NOT_RIGHT
                else np.sort(probes.found.misses())
            )

        def cells(n: int) -> tuple[Words, Words]:
            image, outcome, tone = probes.row(int(rows[n]))
            return path_text(image), toned(outcome, tone)

        self._rows, cursor = rows, int(np.searchsorted(rows, row or 0))
        self.table.show(len(rows), cells, cursor=cursor, empty="None; press m")
        self._count_listed()
        self._show_case()

    def _count_listed(self) -> None:
        """The counts are of the rows that pass the filter."""
        rows = self._rows if not self.table.filter_text else self._rows[np.asarray(self.table.rows, int)]
        self.tally.display = isinstance(self._probes, TestProbes)
        if not isinstance(self._probes, TestProbes):
            titled(self.table, f"{counted(len(rows), 'face')}; esc returns")
            return
        titles = {
            Listed.ALL: counted(len(rows), "probe"),
            Listed.NOT_RIGHT: f"Only {counted(len(rows), 'mistake')}",
            Listed.RANK1_MISSES: f"Only {counted(len(rows), 'rank-1 miss', 'rank-1 misses')}",
        }
        titled(self.table, titles[self._listed])
        counts = [toned(*each) for each in self._probes.counts(rows)]
        self.tally.update(
            lines(*counts, *([] if self.state.answers is self.state.result else ["closed set"]))
        )

    def _show_case(self) -> None:
        if self._probes is None or (row := self._row) is None:
            self._case = self._case_of = None
            self.verdict.update("", layout=False)
            for grid in self.probe, self.matches:
                grid.show(0, lambda _: _item(None))
            return
        top = max((self.size.width * 3 // 4) // _COLUMNS_A_MATCH, _FEWEST_MATCHES)
        if self._case_of == (row, top):
            return
        self._case_of = row, top
        self._case = case = self._probes.case(row, top)
        if job := self.session.job(Lane.EXPLAIN):
            self.session.cancel(job)
            self.host.redraw()
        self.verdict.update(lines(_bold(case), case.evidence), layout=False)
        self._show_probe(case, self._rebuilt(case))
        self.matches.show(len(case.candidates), lambda n: _candidate(case.candidates[n]))
        if (following := (self.table.cursor or 0) + 1) < len(self._rows):
            upcoming = self._probes.case(int(self._rows[following]), top)
            self.matches.expect(len(upcoming.candidates), lambda n: _candidate(upcoming.candidates[n]))
            faces = [upcoming.face, upcoming.truth and upcoming.truth.face]
            self.probe.expect(len(faces), lambda n: _item(faces[n]))

    def _show_probe(self, case: Case, beside: Item | None, explained: str | None = None) -> None:
        self._explained = explained
        truth = case.truth and _item(case.truth.face, toned(f"really {case.truth.person}", "good"))
        items = [each for each in (_item(case.face, "probe"), beside, truth) if each]
        self.probe.show(len(items), items.__getitem__)

    def _rebuilt(self, case: Case) -> Item | None:
        model = self.state.model
        if model is None or case.face is None or (self.state.external and not self._opened):
            return None
        face, components = rebuilt(model, case.face.kept)
        return _item(face, f"rebuilt, k={components}")

    def _show_explanation(self, found: Explanation) -> None:
        if self._case:
            self._show_probe(self._case, _item(found.overlay, f"why {found.person}"), found.person)
            self.verdict.update(Text(": ").join(toned(*each) for each in findings(found)), layout=False)


def _bold(case: Case) -> Words:
    words = toned(case.verdict, case.tone)
    words.stylize("bold")
    return words


def _item(face: Shown | None, *caption: Words) -> Item:
    return [] if face is None else face, lines(*caption)


def _candidate(each: Candidate) -> Item:
    return _item(each.face, toned(f"{each.rank}. {each.person}", each.tone), each.distance)

"""People: a collection's faces in groups, to be named and mended."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from facetui.api.labelling import checked_name
from facetui.api.sources import is_collection
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.text import plain
from facetui.render.collections import edit_words, forgotten_words
from facetui.render.figures import counted, people, short_path
from facetui.tui import collection_actions
from facetui.tui.panes.base import Pane, boxed, titled
from facetui.tui.panes.people_rows import (
    Kind,
    PeopleRow,
    found_row,
    next_to_do,
    place_after_edit,
    row_of_change,
    rows_of,
)
from facetui.tui.session import collections
from facetui.tui.session.commands import path_argument
from facetui.tui.session.runner import Activity, Lane
from facetui.tui.session.state import OpenCollection, State
from facetui.tui.widgets.choice import Choice
from facetui.tui.widgets.face_rows import FaceRows
from facetui.tui.widgets.prompts import Question, TextPrompt

if TYPE_CHECKING:
    from facetui.api.labelling import Edit, Labeller, Review, Suggestion
    from facetui.api.previews import LocatedFace
    from facetui.tui.widgets.cells import Words

_POLL = 2  # seconds between looks for other programs' changes
_MOST_FOUND = 100
_MOST_ENLARGED = 20
_READING_LABELS = {
    Activity.GROUPING,
    Activity.OPENING,
    Activity.SPLITTING,
    Activity.TESTING,
    Activity.TRAINING,
}
_HOW_TO_START = (
    "Press i to find every face in {photos}, and sort them into people.\n\n"
    "No photo is changed. The faces are kept in one file, which you name."
)


class PeoplePane(Pane):
    """An edit is saved and read back before the next key is looked at, so keys can be typed ahead."""

    SHOWS_RESULT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "name", "name", tooltip="Name the marked faces, or else the row"),
        Binding("space", "mark", "mark", tooltip="Mark the face, or unmark it"),
        Binding("m", "move", "move", tooltip="Move the marked faces, or else this one, to a person or group"),
        Binding(
            "d", "exclude", "exclude", tooltip="Exclude the marked faces, or else this one; or restore them"
        ),
        Binding("u", "undo", "undo", tooltip="Take back the last edit"),
        Binding("f", "find", "find", tooltip="Find more faces like the marked ones, or else this one"),
        Binding("M", "merge", "merge", tooltip="Merge the row with a person or group"),
        Binding(
            "p", "split", "split", tooltip="Split the marked faces, or else this one, off as another person"
        ),
        Binding("i", "scan", "scan", tooltip="Scan photos into a collection"),
        Binding("y", "accept", "Accept the suggestion, or only for the marked faces", show=False),
        Binding("r", "reject", "Reject the suggestion, or only for the marked faces", show=False),
        Binding("a", "mark_row", "Mark the whole row, or unmark it", show=False),
        Binding(
            "backspace,delete", "unname", "Take the name from the marked faces, or else this one", show=False
        ),
        Binding("slash", "go_to", "Go to a person or group", show=False),
        Binding("R", "regroup", "Group the unnamed faces afresh", show=False),
        Binding("F", "forget", "Forget this person for good", show=False),
        Binding("e", "export", "export", tooltip="Export the named faces as a list or as crops"),
    ]

    _review: Review | None = None
    _rows: Sequence[PeopleRow] = ()
    _found_from = 0  # the row to go back to

    def contents(self) -> ComposeResult:
        self.view = boxed(FaceRows())
        yield self.view

    def on_mount(self) -> None:
        self.set_interval(_POLL, self._follow_other_programs)

    def dependencies(self, state: State) -> Sequence[object]:
        return [state.collection]

    def empty_message(self, state: State) -> str:
        if state.collection is None:
            is_open = state.setup.sources and not state.external
            return _HOW_TO_START.format(
                photos=short_path(state.setup.sources[0]) if is_open else "some photos"
            )
        return (
            ""
            if len(state.collection.review.table)
            else "The collection has no faces. Press i to scan photos."
        )

    def waiting_message(self) -> str:
        """Photos can be scanned while they are still being read as a data set."""
        sources = self.state.setup.sources
        is_reading_photos = self.session.is_busy(Activity.OPENING) and not any(map(is_collection, sources))
        is_learning = self.session.is_busy(Activity.TRAINING, Activity.TESTING, Activity.TRYING)
        return "" if is_reading_photos or is_learning else super().waiting_message()

    def disabled_reason_when_empty(self, action: str) -> str:
        return "" if action == "scan" else "There are no faces yet: press i to scan photos"

    def disabled_reason(self, action: str) -> str:
        if action == "scan" and self.session.is_editing:
            return self.no_model_reason()
        if reason := super().disabled_reason(action):
            return reason
        row = self._rows[self.view.row] if self._rows else None
        match action:
            case "accept" | "reject" if not (row and row.suggestion):
                return "This row is no suggestion"
            case "merge" | "split" if not (row and row.is_one_person):
                return "This row is not one person: mark faces, and name or move them"
            case "forget" if not (row and row.name):
                return "Go to a named person's row first"
        return ""

    def commands(self) -> list[list[str]]:
        if self.state.collection is None:
            return []
        path = path_argument(self.state.collection.path)
        return [["cluster", path], ["label", path, "suggest"]]

    def show(self, state: State) -> None:
        """The cursor and the marks stay with their faces, as long as the table has the same ones."""
        assert state.collection
        before, review = self._rows, state.collection.review
        is_same = self._review is not None and self._review.table.has_same_faces(review.table)
        self._review, self._rows = review, rows_of(review)
        row, place = (self.view.row, 0)
        if is_same and before:
            kept = place_after_edit(before, row, self._rows)
            row, place = (next_to_do(before, row, self._rows), 0) if kept is None else (kept, self.view.place)
        else:
            self.view.marked = set()
        self.view.show(self._rows, review.table.thumbnail, row, place)
        self._show_titles()

    def faces_in_view(self) -> list[tuple[LocatedFace, Words]]:
        if self.empty_message(self.state):
            return []
        table, place = self._collection.review.table, self.view.place
        faces = self._row.faces[place : place + _MOST_ENLARGED]
        return [
            (table.face(n), f"face {table.numbers[n]}: {table.labels.name_of(n) or 'no name'}") for n in faces
        ]

    def on_face_rows_highlighted(self) -> None:
        self._show_titles()

    async def on_face_rows_selected(self) -> None:
        await self.host.action_enlarge()

    def action_back(self) -> None:
        if self.view.marked:
            self._mark(set())
        elif self._rows and self._rows[0].kind is Kind.FOUND:
            self._show_rows(self._rows[1:], self._found_from)
        else:
            super().action_back()

    def action_mark(self) -> None:
        self._mark(self.view.marked ^ {self._face})
        self.view.action_step(0, 1)

    def action_mark_row(self) -> None:
        marked, faces = self.view.marked, set(self._row.own)
        self._mark(marked - faces if faces <= marked else marked | faces)

    async def action_name(self) -> None:
        row = self._row
        faces = self._numbers(row.own if row.is_one_person else [self._face])
        names = list(self._collection.review.named)
        prompt = TextPrompt(
            f"Name {counted(len(faces), 'face')}", row.name or "", completions=names, check=checked_name
        )

        async def name() -> None:
            if answer := await self.host.ask(prompt):
                self._edit(lambda labeller: labeller.name(faces, answer))

        await self.host.run_dialogs(name)

    async def action_move(self) -> None:
        faces = self._numbers()

        async def move() -> None:
            if target := await self._choose_group(
                f"Move {counted(len(faces), 'face')} to", None if self.view.marked else self._row
            ):
                self._edit(lambda labeller: labeller.move(faces, target))

        await self.host.run_dialogs(move)

    async def action_merge(self) -> None:
        faces, is_suggestion = [self._number(each) for each in self._row.own], bool(self._row.suggestion)

        async def merge() -> None:
            if not (target := await self._choose_group("Merge this row with", self._row)):
                return
            if is_suggestion:  # it may show only some of a person's faces
                self._edit(lambda labeller: labeller.move(faces, target))
            else:
                self._edit(lambda labeller: labeller.merge([target, faces[0]]))

        await self.host.run_dialogs(merge)

    def action_split(self) -> None:
        self._edit(lambda labeller: labeller.split(self._numbers()))

    def action_unname(self) -> None:
        self._edit(lambda labeller: labeller.unname(self._numbers()))

    def action_exclude(self) -> None:
        faces, is_restoring = self._numbers(), self._row.kind is Kind.EXCLUDED
        self._edit(lambda labeller: labeller.restore(faces) if is_restoring else labeller.exclude(faces))

    def action_accept(self) -> None:
        self._edit(lambda labeller: labeller.accept(self._suggestion()))

    def action_reject(self) -> None:
        self._edit(lambda labeller: labeller.reject(self._suggestion()))

    def action_undo(self) -> None:
        """The cursor goes to the faces whose labels came back, so that the edit can be made again."""
        before = self._collection.review.table
        self._edit(lambda labeller: labeller.undo(), "Undone: ")
        if (row := row_of_change(before, self._collection.review.table, self._rows)) is not None:
            self.view.move_cursor(row)

    def action_find(self) -> None:
        known = self.view.marked | set(self._row.own if self._row.is_one_person else [self._face])
        search = self._collection.labeller.like(self._numbers(), len(known) + _MOST_FOUND)
        if not search.table.has_same_faces(self._collection.review.table):
            self.action_regroup()
        elif (found := found_row(search, known)) is None:
            self.host.say("There are no other faces")
        else:
            others = [each for each in self._rows if each.kind is not Kind.FOUND]
            self._found_from = (
                0 if self._row.kind is Kind.FOUND else self.view.row - len(self._rows) + len(others)
            )
            self.view.marked = set()
            self._show_rows([found, *others], 0)

    async def action_go_to(self) -> None:
        async def go_to() -> None:
            titles = [[each.title] for each in self._rows]
            if (row := await self.host.ask(Choice("Go to", titles, search=True))) is not None:
                self.view.move_cursor(row)

        await self.host.run_dialogs(go_to)

    async def action_forget(self) -> None:
        name = self._row.name
        assert name

        async def forget() -> None:
            question = f"Delete the faces of {name}, their sure matches and the name, for good?"
            if await self.host.ask(Question(question, title="Forget")):
                self._change(lambda labeller: forgotten_words(name, labeller.forget(name)))

        await self.host.run_dialogs(forget)

    def action_regroup(self) -> None:
        self.session.start(
            Lane.PEOPLE, Activity.GROUPING, partial(collections.regroup, self._collection.path)
        )

    async def action_scan(self) -> None:
        flow = collection_actions.add_photos if self.state.collection else collection_actions.start_collection
        await self.host.run_dialogs(partial(flow, self.host))

    async def action_export(self) -> None:
        await self.host.run_dialogs(partial(collection_actions.export_faces, self.host))

    @property
    def _collection(self) -> OpenCollection:
        assert self.state.collection
        return self.state.collection

    @property
    def _row(self) -> PeopleRow:
        return self._rows[self.view.row]

    @property
    def _face(self) -> int:
        return self._row.faces[self.view.place]

    def _number(self, face: int) -> int:
        return int(self._collection.review.table.numbers[face])

    def _numbers(self, unless_marked: Sequence[int] = ()) -> list[int]:
        """Of the marked faces; if there are none, of the given ones, or of the one under the cursor."""
        return [self._number(face) for face in self.view.marked or unless_marked or [self._face]]

    def _suggestion(self) -> Suggestion:
        assert self._row.suggestion
        marked = [self._number(face) for face in self._row.own if face in self.view.marked]
        return self._row.suggestion._replace(faces=marked or self._row.suggestion.faces)

    def _edit(self, edit: Callable[[Labeller], Edit | None], before: str = "") -> None:
        self._change(lambda labeller: before + edit_words(edit(labeller)))

    def _change(self, change: Callable[[Labeller], str]) -> None:
        """`change` says what it has done."""
        labeller = self._collection.labeller
        try:
            message, edited = change(labeller), OpenCollection(labeller, labeller.review())
        except FacetuiError as error:
            self.host.say(str(error), "error")
            return
        stale = {Activity.GROUPING} if self._collection.has_same_names(edited) else _READING_LABELS
        self.session.cancel(*(job for job in self.session.jobs if job.activity in stale))
        self.view.marked = set()
        self.session.change(lambda state: collections.with_labels(state, edited))
        self.host.say(message[0].upper() + message[1:])

    def _follow_other_programs(self) -> None:
        is_idle = (
            not self.session.is_busy(Activity.GROUPING, Activity.SCANNING) and not self.app.screen.is_modal
        )
        if self.state.collection and is_idle and not self.state.collection.labeller.is_current:
            self.action_regroup()

    async def _choose_group(self, title: str, without: PeopleRow | None) -> int | None:
        """The number of one of its faces."""
        rows = [
            each for each in self._rows if each.kind in (Kind.PERSON, Kind.UNNAMED) and each is not without
        ]
        rows.sort(key=lambda each: each.kind is Kind.UNNAMED)
        if not rows:
            self.host.say("There is no other person or group yet: press n to name one", "warning")
            return None
        faces = [self._number(each.own[-1]) for each in rows]
        chosen = await self.host.ask(Choice(title, [[each.title] for each in rows], search=True))
        return None if chosen is None else faces[chosen]

    def _mark(self, faces: set[int]) -> None:
        self.view.set_marked(faces)
        self._show_titles()

    def _show_rows(self, rows: Sequence[PeopleRow], row: int) -> None:
        self._rows = rows
        self.view.show(rows, self._collection.review.table.thumbnail, row, 0)

    def _show_titles(self) -> None:
        if self.state.collection is None or not self._rows:
            return
        review = self._collection.review
        unnamed = sum(each.kind is Kind.UNNAMED for each in self._rows)
        counts = [f"{people(len(review.named))} named", f"{counted(unnamed, 'group')} to name"]
        titled(self.view, ", ".join([*counts, counted(len(review.suggestions), "suggestion")]))
        marked = f"{len(self.view.marked):,} marked, esc unmarks; " if self.view.marked else ""
        place = f"row {self.view.row + 1:,} of {len(self._rows):,}"
        if self.view.border_subtitle != (words := Content(plain(marked + place))).markup:
            self.view.border_subtitle = words

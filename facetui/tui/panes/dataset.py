"""Dataset: who is in it, how it is split, and what may be wrong with it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from facetui.engine.core.settings import FLAG, as_text
from facetui.engine.evaluation.protocol import Protocol
from facetui.render.document import Tone
from facetui.render.figures import counted, file_name, people, short_path
from facetui.tui.actions import ask_if_model_may_go, ask_option
from facetui.tui.panes.base import NO_DATA, ZOOM_KEY, Pane, boxed, faces_of, no_data_message, titled, toned
from facetui.tui.panes.person_prompt import PersonPrompt
from facetui.tui.session import jobs, opening
from facetui.tui.session.commands import data_arguments
from facetui.tui.session.runner import Activity, Lane
from facetui.tui.session.state import State
from facetui.tui.widgets.cells import Words, path_text, without_start
from facetui.tui.widgets.choice import Choice
from facetui.tui.widgets.faces import FaceGrid, Item
from facetui.tui.widgets.facts import FactsView
from facetui.tui.widgets.table import Column, RowTable

if TYPE_CHECKING:
    from facetui.api.datasets import OpenDataset
    from facetui.engine.evaluation.catalogue import Catalogue

_ABOUT_DEEP = "on photos the method deep is far more accurate: press U"
_WRONG_LABEL = "The picture, its person, and whom it looks like"
_CAPTION = 10  # characters of a file's name
_CHECKED_UNASKED = 2000  # pictures; checking more takes long enough to be the user's choice
_ROLES: list[tuple[str, Tone]] = [("unused", ""), ("enrolled", "good"), ("tested", ""), ("stranger", "doubt")]
_ENROLLED, _TESTED, _STRANGER = 1, 2, 3


class Problem(NamedTuple):
    kind: str
    path: str
    reason: str
    faces: Sequence[Callable[[], Item]] = ()


class DatasetPane(Pane):
    SHOWS_RESULT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "protocol", "protocol", tooltip="Choose which pictures are enrolled and tested"),
        Binding("n", "person", "names", tooltip="Set the rule that finds a person in a file's name"),
        Binding("a", "audit", "audit", tooltip="Look for duplicates and wrong labels"),
        ZOOM_KEY,
    ]

    _audited = ""

    def contents(self) -> ComposeResult:
        columns = [Column("person"), Column("enrolled", "right"), Column("tested", "right")]
        self.facts = FactsView()
        self.people = boxed(RowTable(columns), "People")
        self.problems = boxed(RowTable([Column("problem"), Column("picture")], id="problems"), "Problems")
        self.grid = boxed(FaceGrid(min_rows=5, max_rows=14))
        yield self.facts
        yield Horizontal(Vertical(self.people, self.problems, classes="side"), self.grid)

    def dependencies(self, state: State) -> Sequence[object]:
        return [state.data, state.audit, state.active, state.run]

    def empty_message(self, state: State) -> str:
        if state.external:
            return "Another system's results are open: see Verify (5). Press o to open a data set."
        return "" if state.data else "\n\n".join(filter(None, [state.problem, no_data_message(state)]))

    def disabled_reason(self, action: str) -> str:
        state = self.state
        if action != "person":
            return super().disabled_reason(action)
        if state.external or not state.setup.sources:
            return NO_DATA
        if state.collection or (state.data and state.data.has_own_pairs):
            return "These pictures do not take their people from file names"
        return super().disabled_reason("open_data")

    def disabled_reason_when_empty(self, action: str) -> str:
        return "" if action == "protocol" and self.state.has_embeddings else NO_DATA

    def commands(self) -> list[list[str]]:
        options = self.state.audit_recipe.arguments()
        return [["dataset", *data_arguments(self.state.setup), *options]] if self.state.data else []

    def follow(self, state: State) -> None:
        super().follow(state)
        is_due = state.fingerprint != self._audited and not self.session.job(Lane.MODEL)
        if state.data and is_due and len(state.data.faces) <= _CHECKED_UNASKED:
            self.action_audit()

    def show(self, state: State) -> None:
        assert state.data
        self._catalogue = catalogue = state.data.catalogue
        self._roles = roles = _roles(state, state.data)
        enrolled, tested, strange = (
            np.bincount(catalogue.labels[roles == role], minlength=len(catalogue.people)).tolist()
            for role in (_ENROLLED, _TESTED, _STRANGER)
        )
        self.people.show(
            len(catalogue.people),
            lambda n: (
                catalogue.people[n],
                toned("stranger", "doubt") if strange[n] else str(enrolled[n]),
                str(tested[n] + strange[n]),
            ),
            cursor=self.people.cursor or 0,
        )
        self._found = found = _problems(state, state.data)
        self.problems.display = bool(found)
        self.problems.show(
            len(found), lambda n: (toned(found[n].kind, "doubt"), path_text(short_path(found[n].path)))
        )
        self.facts.show(self._facts(state, state.data))

    def on_row_table_highlighted(self) -> None:
        self._show_faces()

    def focus_moved(self) -> None:
        if not self.grid.has_focus:
            self._show_faces()

    async def on_row_table_selected(self) -> None:
        await self.open_closeup(*self._faces())

    async def on_face_grid_selected(self) -> None:
        await self.host.action_enlarge()

    def action_audit(self) -> None:
        self._audited = self.state.fingerprint
        self.session.start(Lane.AUDIT, Activity.AUDITING, partial(jobs.audit_data, self.state))

    async def action_protocol(self) -> None:
        await self.host.run_dialogs(self._change_protocol)

    async def action_person(self) -> None:
        await self.host.run_dialogs(self._change_person)

    async def _change_person(self) -> None:
        setup = self.state.setup
        ask = partial(self.host.ask, PersonPrompt(setup.sources[0], setup.person or ""))
        if (pattern := await ask_if_model_may_go(self.host, ask, keeps_given=True)) is not None:
            self.session.start(
                Lane.MODEL, Activity.OPENING, partial(opening.change_person, self.state, pattern or None)
            )

    async def _change_protocol(self) -> None:
        if protocol := await ask_if_model_may_go(self.host, self._choose_protocol, keeps_given=True):
            work = partial(opening.change_protocol, self.state, protocol)
            self.session.start(Lane.MODEL, Activity.SPLITTING, work)

    async def _choose_protocol(self) -> Protocol | None:
        protocol, options = self.state.setup.protocol, Protocol.options()
        values = {each.name: text for each, text in protocol.changes()}
        rows: list[tuple[Words, ...]] = [
            ("halves", "", "Enrol half of each person's pictures; test the rest.")
        ]
        rows += [
            (each.flag[2:], path_text(short_path(values.get(each.name, ""))), each.help) for each in options
        ]
        if (row := await self.host.ask(Choice(f"Protocol: {protocol}", rows))) is None:
            return None
        if row == 0:
            return Protocol(strangers=protocol.strangers)
        option = options[row - 1]
        flipped = as_text(option.name not in values)
        change = partial(self.state.setup.with_option, option.name)
        text = flipped if option.kind is FLAG else await ask_option(self.host, option, protocol, change)
        return None if text is None else change(text or None).protocol

    def _show_faces(self) -> None:
        if self.state.data:
            title, count, item = self._faces()
            titled(self.grid, title).show(count, item, empty=title if self.problems.has_focus else "")
            if not self.problems.has_focus and self.people.cursor is not None:
                self.grid.expect(*self._faces_of(self.people.cursor + 1)[1:])

    def _faces(self) -> tuple[str, int, Callable[[int], Item]]:
        if self.problems.has_focus and self.problems.cursor is not None:
            problem = self._found[self.problems.cursor]
            return problem.reason, len(problem.faces), lambda n: problem.faces[n]()
        return self._faces_of(self.people.cursor)

    def _faces_of(self, person: int | None) -> tuple[str, int, Callable[[int], Item]]:
        catalogue, roles = self._catalogue, self._roles
        pictures = np.flatnonzero(catalogue.labels == person)

        def item(n: int) -> Item:
            name = path_text(without_start(file_name(catalogue.images[pictures[n]]), _CAPTION))
            return faces_of(catalogue, [pictures[n]], toned(*_ROLES[roles[pictures[n]]]), name)

        title = (
            f"{catalogue.person(pictures[0])}: {counted(len(pictures), 'picture')}" if len(pictures) else ""
        )
        return title, len(pictures), item

    def _facts(self, state: State, data: OpenDataset) -> list[tuple[str, str]]:
        protocol = data.protocol
        kind = "photos, cut to their main face" if data.cropped else "face crops"
        _, enrolled, tested, strange = np.bincount(self._roles, minlength=4).tolist()
        first = f"the first of {len(data.splits):,} splits has " if len(data.splits) > 1 else ""
        sizes = f"{enrolled:,} enrolled, {tested + strange:,} tested"
        notes = data.notes[:2]
        if state.given:
            split, notes = f"the active model, on pictures that it has not enrolled: {sizes}", []
        elif data.splits:
            split = f"{protocol}: {first}{sizes}"
        else:
            split = f"{protocol}: {tested:,} pictures tested" if protocol.pairs else state.problem
        if state.should_offer_deep:
            notes = [_ABOUT_DEEP, *notes]
        counts = Counter(problem.kind for problem in self._found)
        found = [f"{count:,} {kind}" for kind, count in counts.items()]
        if state.audit is None:
            found.append("duplicates and wrong labels not looked for yet (a)")
        return [
            ("holds", f"{people(len(data.catalogue.people))}, {counted(len(data.faces), 'picture')}, {kind}"),
            ("split", split),
            ("problems", "; ".join(found) or "none found"),
            *(("note", note) for note in notes),
        ]


def _roles(state: State, data: OpenDataset) -> np.ndarray:
    """(pictures,): each one's part in the first split, or in the test of a loaded or edited model."""
    labels, images = data.catalogue.labels, data.catalogue.images
    roles = np.zeros(len(labels), int)
    if state.given:
        roles[data.enrolled_in(state.given.model)] = _ENROLLED
        if state.result and (found := state.result.rankings):
            tested = np.take(state.result.catalogue.images, found.probe).tolist()
            role = dict(zip(tested, np.where(found.rank, _TESTED, _STRANGER), strict=True))
            untested = roles if state.setup.protocol.test else np.full_like(roles, _ENROLLED)
            roles[:] = list(map(role.get, images, untested))
    elif data.splits:
        enrolled, probes = data.splits[0].enrolled, data.splits[0].tested
        roles[enrolled] = _ENROLLED
        roles[probes] = np.where(np.isin(labels[probes], labels[enrolled]), _TESTED, _STRANGER)
    else:
        roles[list(data.paired)] = _TESTED
    return roles


def _problems(state: State, data: OpenDataset) -> list[Problem]:
    def faces(catalogue: Catalogue, pictures: Sequence[int]) -> list[Callable[[], Item]]:
        return [
            partial(faces_of, catalogue, [n], catalogue.person(n), path_text(short_path(catalogue.images[n])))
            for n in pictures
        ]

    catalogue = data.catalogue
    place = {image: n for n, image in enumerate(catalogue.images)} if data.doubts else {}
    found = [Problem("skipped", *each) for each in data.skipped]
    found += [Problem("in doubt", *each, faces(catalogue, [place[each.path]])) for each in data.doubts]
    if audit := state.audit:
        catalogue = audit.picture_set.catalogue
        groups = [
            *(("wrong label?", _WRONG_LABEL, each.shown) for each in audit.suspects),
            *(
                ("two names?", "One person, it seems, under two names", each.shown)
                for each in audit.two_names
            ),
            *(
                ("two people?", "Two people, it seems, under one name", each.shown)
                for each in audit.two_people
            ),
            *(("duplicate", "Identical pictures", each) for each in audit.duplicates),
            *(("near-copy", "Nearly the same picture", each[:2]) for each in audit.near_duplicates),
        ]
        found += [
            Problem(kind, catalogue.images[group[0]], why, faces(catalogue, group))
            for kind, why, group in groups
        ]
    return found

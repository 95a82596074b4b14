"""The rows of the People pane: what needs an answer first, then what is settled."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import PurePath
from typing import TYPE_CHECKING

import numpy as np
from rich.text import Text

from facetui.render.collections import question
from facetui.render.figures import counted, distance
from facetui.tui.panes.base import toned
from facetui.tui.widgets.cells import Words, without_start

if TYPE_CHECKING:
    from facetui.api.labelling import Review, Search, Suggestion
    from facetui.engine.collection.table import FaceTable

_CAPTION = 11  # characters of a file's name
_ASKED_FIRST = 2  # faces in question that come before those to compare them with


class Kind(Enum):
    FOUND = auto()
    SUGGESTION = auto()
    UNNAMED = auto()
    PERSON = auto()
    ALONE = auto()
    EXCLUDED = auto()


@dataclass(frozen=True)
class PeopleRow:
    """Faces go by their rows in the review's table."""

    kind: Kind
    title: Words
    faces: Sequence[int]  # as they are shown
    caption: Callable[[int], Words]  # of a place in the row
    own: Sequence[int]  # without those that are only there to compare with
    name: str | None = None
    suggestion: Suggestion | None = None

    @property
    def is_one_person(self) -> bool:
        return self.kind in (Kind.SUGGESTION, Kind.UNNAMED, Kind.PERSON)


def rows_of(review: Review) -> list[PeopleRow]:
    def row(kind: Kind, title: Words, faces: list[int], name: str | None = None) -> PeopleRow:
        return PeopleRow(kind, title, faces, lambda place: _file_name(review, faces[place]), faces, name)

    rows = [_suggestion_row(review, each) for each in review.suggestions]
    asked = {face for each in rows for face in each.own}
    alone = []
    for group in review.groups:
        faces = group.rows.tolist()
        if group.name is not None or faces[0] in asked:
            continue
        if len(faces) > 1 or group.person:
            rows.append(
                row(Kind.UNNAMED, f"Who is this? Group {group.number}, {counted(len(faces), 'face')}", faces)
            )
        else:
            alone += faces
    for name, group in sorted(review.named.items(), key=lambda item: item[0].casefold()):
        title = toned(name, "good") + Text(f", {counted(len(group.rows), 'face')}", "not bold default")
        rows.append(row(Kind.PERSON, title, group.rows.tolist(), name))
    if alone:
        rows.append(row(Kind.ALONE, f"Seen only once: {counted(len(alone), 'face')}", alone))
    if excluded := np.flatnonzero(review.table.labels.excluded).tolist():
        rows.append(row(Kind.EXCLUDED, f"Excluded: {counted(len(excluded), 'face')}", excluded))
    return rows


def found_row(search: Search, known: set[int]) -> PeopleRow | None:
    """The closest faces, without those that are `known` to be the person's."""
    found = zip(search.rows.tolist(), search.distances.tolist(), search.is_match.tolist(), strict=True)
    listed = [each for each in found if each[0] not in known]
    if not listed:
        return None

    def caption(place: int) -> Words:
        face, far, is_match = listed[place]
        return toned(
            f"{distance(far)} {search.table.labels.name_of(face) or ''}".strip(), "good" if is_match else ""
        )

    matches = counted(sum(is_match for _, _, is_match in listed), "match", "matches")
    faces = [face for face, _, _ in listed]
    return PeopleRow(
        Kind.FOUND, f"Other faces like that, the closest first: {matches}", faces, caption, faces
    )


def place_after_edit(before: Sequence[PeopleRow], row: int, after: Sequence[PeopleRow]) -> int | None:
    """The same row if it is still there, and None if it is not."""
    faces = set(before[row].own)
    same = (
        n for n, each in enumerate(after) if each.kind is before[row].kind and not faces.isdisjoint(each.own)
    )
    return next(same, None)


def row_of_change(before: FaceTable, after: FaceTable, rows: Sequence[PeopleRow]) -> int | None:
    """The first with a face whose label differs between the two tables."""
    if not before.has_same_faces(after):
        return None
    old, new = before.labels, after.labels
    changed = set(np.flatnonzero((old.people != new.people) | (old.excluded != new.excluded)).tolist())
    return next((n for n, row in enumerate(rows) if not changed.isdisjoint(row.own)), None)


def next_to_do(before: Sequence[PeopleRow], row: int, after: Sequence[PeopleRow]) -> int:
    """Where to go from a row that is gone: the next, or else the first that needs an answer."""
    if row + 1 < len(before) and (following := place_after_edit(before, row + 1, after)) is not None:
        needs_answer = after[following].kind in (Kind.SUGGESTION, Kind.UNNAMED)
        if needs_answer or before[row].kind is Kind.PERSON:
            return following
    return 0


def _suggestion_row(review: Review, suggestion: Suggestion) -> PeopleRow:
    """The faces in question, and among them the most typical face of each person concerned."""
    own = suggestion.rows.tolist()
    references = {}
    for name in filter(None, [suggestion.new_name, suggestion.name]):
        if typical := np.setdiff1d(review.named[name].rows, own, assume_unique=True).tolist()[-1:]:
            references[typical[0]] = name
    faces = [*own[:_ASKED_FIRST], *references, *own[_ASKED_FIRST:]]

    def caption(place: int) -> Words:
        name = references.get(faces[place])
        return toned(name, "good") if name else toned(f"? {_file_name(review, faces[place])}", "doubt")

    words = question(suggestion)
    title = toned(f"{words[0].upper()}{words[1:]}  y yes, r no", "doubt")
    return PeopleRow(Kind.SUGGESTION, title, faces, caption, own, suggestion=suggestion)


def _file_name(review: Review, face: int) -> str:
    return without_start(PurePath(review.table.image(face)).stem, _CAPTION)

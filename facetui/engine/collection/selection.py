"""The ways in which users name faces: by number, by group, by person or by photo."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from facetui.engine.collection.review import Review
from facetui.engine.collection.table import NOBODY, FaceTable
from facetui.engine.core.arrays import Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import StrPath, absolute, resolve
from facetui.engine.data.names import person_name

Selector = int | StrPath
"""A face's number, `group:NUMBER`, a person's name or `person:NAME`, or a photo, for its main face."""
Selection = Selector | Iterable[Selector]

_NUMBER = "[0-9]{1,18}"


@dataclass(frozen=True)
class Selecting:
    """It answers with face numbers, which stay true whatever another program does meanwhile."""

    table: FaceTable
    review: Callable[[], Review]  # of that table; most selectors need none

    def faces(self, selection: Selection) -> list[int]:
        return self._numbers(self.rows(selection))

    def rows(self, selection: Selection) -> Ints:
        selectors = (
            list(selection)
            if isinstance(selection, Iterable) and not isinstance(selection, str)
            else [selection]
        )
        if not selectors:
            raise FacetuiError("no face was given; give at least one")
        numbers = [int(each) for each in selectors if isinstance(each, int | np.integer)]
        others = [
            self._rows_called(str(each)) for each in selectors if not isinstance(each, int | np.integer)
        ]
        return np.unique(np.concatenate([self._rows_numbered(numbers), *others]))

    def group_around(self, selection: Selection) -> list[int]:
        """These faces, and the others of the person or the unnamed group that the first belongs to."""
        rows = self.rows(selection)
        group = next((each.rows for each in self.review().groups if rows[0] in each.rows), rows)
        return self._numbers(np.union1d(rows, group))

    def person_among(self, faces: list[int]) -> int | None:
        """The number of their person, if they have one. One with a name comes first."""
        labels = self.table.labels
        people = set(labels.people[self._rows_numbered(faces)].tolist()) - {NOBODY}
        return min(people & labels.names.keys() or people, default=None)

    def _numbers(self, rows: Ints) -> list[int]:
        return list(self.table.numbers[rows].tolist())

    def _rows_numbered(self, numbers: list[int]) -> Ints:
        wanted = np.array(numbers, int)
        if len(unknown := wanted[~np.isin(wanted, self.table.numbers)]):
            raise FacetuiError(
                f"there is no face {unknown[0]} in the collection; `facetui cluster` lists them"
            )
        return np.searchsorted(self.table.numbers, wanted)

    def _rows_called(self, text: str) -> Ints:
        if match := re.fullmatch(f"group:({_NUMBER})", text):
            return self._cluster_of(int(match[1]))
        table, name = self.table, person_name(text)
        is_name = name in table.labels.names.values()
        if re.fullmatch(f"(face:)?{_NUMBER}", text):
            if is_name and text.isdigit():
                raise FacetuiError(
                    f"{text} is a name and a face's number; write person:{text} or face:{text}"
                )
            return self._rows_numbered([int(text.removeprefix("face:"))])
        if is_name or text.startswith("person:"):
            return table.labels.require_rows_of(name)
        if (photo := absolute(resolve(text))) not in table.images:
            if os.path.isfile(photo):  # noqa: PTH113 (Path raises for too long a name)
                raise FacetuiError(f"{text} is not a photo of the collection; add it with `facetui scan`")
            return table.labels.require_rows_of(name)
        if not len(rows := np.flatnonzero(table.photos == table.images.index(photo))):
            raise FacetuiError(f"no face was found in {text}")
        return rows[:1]

    def _cluster_of(self, face: int) -> Ints:
        """As `facetui cluster` shows it, less the faces that have been given to someone else since."""
        [row] = self._rows_numbered([face])
        assigned, labels = self.review().clustering.assigned, self.table.labels
        person = labels.people[row] or labels.people[assigned == assigned[row]].max()
        is_beside = (assigned == assigned[row]) & (labels.people == NOBODY) & ~labels.excluded
        is_theirs = (labels.people == person) & (person != NOBODY)
        return np.union1d([row], np.flatnonzero(is_beside | is_theirs))

"""A collection as someone who is labelling it sees it: people, unnamed groups, and suggested mends."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from facetui.engine.collection.clustering import Clustering, Group
from facetui.engine.collection.label_errors import (
    UNKNOWN,
    LabelErrors,
    Trial,
    find_label_errors,
    try_planted_errors,
)
from facetui.engine.collection.space import WORTH_ASKING
from facetui.engine.collection.table import NOBODY, FaceTable
from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.progress import blocks
from facetui.engine.data.labels import means_by_label


class Mend(StrEnum):
    SPLIT = "split"  # two people have one name
    MERGE = "merge"  # one person has two names
    MOVE = "move"  # a face has the wrong name
    ADD = "add"  # faces without a name look like someone


class Suggestion(NamedTuple):
    mend: Mend
    number: int  # that of its first face
    faces: list[int]  # the numbers of those that would change
    rows: Ints  # and their places in the table that was reviewed
    name: str | None  # that they have
    new_name: str | None  # None for someone who has no name here


@dataclass(frozen=True)
class Review:
    """The clustering may be older than the labels: groups then stay as they were, less what has left them."""

    clustering: Clustering
    table: FaceTable  # the same faces

    @cached_property
    def groups(self) -> list[Group]:
        """Each person's faces, and the unlabelled faces of each cluster. The largest first."""
        labels, clusters, guesses = self.table.labels, self.clustering.assigned, self._guesses
        # Where the person has no name, there is nothing to confirm.
        people = np.where((labels.people == NOBODY) & ~self._is_name(guesses), guesses, labels.people)
        keys = np.where(people == NOBODY, 2 * clusters + (guesses != NOBODY), -people)
        keys[labels.excluded] = 2 * len(keys) + np.arange(np.count_nonzero(labels.excluded))
        return replace(
            self.clustering, table=self.table, assigned=np.unique(keys, return_inverse=True)[1]
        ).groups

    @cached_property
    def named(self) -> dict[str, Group]:
        return {group.name: group for group in self.groups if group.name is not None}

    @cached_property
    def suggestions(self) -> list[Suggestion]:
        """Without those that have been rejected. Of two for the same first face, one waits for the other."""
        distinct: dict[int, Suggestion] = {}
        for mend, rows, name, new_name in (*self._mends(), *self._additions()):
            if len(rows) and not self._was_rejected(mend, rows, name, new_name):
                faces = self.table.numbers[rows].tolist()
                distinct.setdefault(min(faces), Suggestion(mend, min(faces), faces, rows, name, new_name))
        return list(distinct.values())

    @cached_property
    def trial(self) -> Trial:
        """How many wrong labels are likely to be found."""
        return try_planted_errors(self._labels, self._find_errors, self._errors)

    def to_json(self) -> dict[str, Any]:
        suggestions = [
            {
                "suggestion": each.number,
                "mend": each.mend.value,
                "person": each.name,
                "looks_like": each.new_name,
                "faces": self.table.to_json(each.rows),
            }
            for each in self.suggestions
        ]
        return {"suggestions": suggestions, **self.trial._asdict()}

    @cached_property
    def _guesses(self) -> Ints:
        """(faces,) the person who has most of the labels in each one's cluster, unless that was rejected."""
        labels, clusters = self.table.labels, self.clustering.assigned
        is_labelled = labels.people != NOBODY
        pairs, counts = np.unique(
            [clusters[is_labelled], labels.people[is_labelled]], axis=1, return_counts=True
        )
        of_cluster = np.full(len(clusters), NOBODY)
        for cluster, person in pairs.T[np.argsort(counts, kind="stable")].tolist():
            of_cluster[cluster] = person
        guesses = of_cluster[clusters]
        rows, people = labels.rejected.T
        guesses[rows[guesses[rows] == people]] = NOBODY
        return guesses

    def _is_name(self, people: Ints) -> Flags:
        return np.isin(people, list(self.table.labels.names))

    @cached_property
    def _rows(self) -> Ints:
        """Of the faces that have a name, person by person."""
        return _rows_of(self.named.values())

    @cached_property
    def _labels(self) -> Ints:
        return _places_of(self.named.values())

    @cached_property
    def _vectors(self) -> Floats:
        return self.clustering.vectors[self._rows]

    def _find_errors(self, labels: Ints) -> LabelErrors:
        return find_label_errors(self._vectors, labels, self.clustering.space.impostors)

    @cached_property
    def _errors(self) -> LabelErrors:
        return self._find_errors(self._labels)

    def _mends(self) -> Iterator[tuple[Mend, Ints, str | None, str | None]]:
        names: dict[int, str | None] = {**dict(enumerate(self.named)), UNKNOWN: None}
        for label, part, other in self._errors.two_people:
            yield Mend.SPLIT, self._rows[part], names[label], names[other]
        for label, into in self._errors.two_names:
            rows = self._rows[self._labels == label]
            if not self._share_a_photo(rows, self._rows[self._labels == into]):
                yield Mend.MERGE, rows, names[label], names[into]
        for row, label, _ in self._errors.wrong_labels:
            yield Mend.MOVE, self._rows[[row]], names[int(self._labels[row])], names[label]

    def _additions(self) -> Iterator[tuple[Mend, Ints, None, str]]:
        """Unnamed groups that were clustered with someone, and then those that fell a little short."""
        unnamed = [group for group in self.groups if group.name is None]
        if not (self.named and unnamed):
            return
        for group in unnamed:
            if group.person == NOBODY and (name := self.table.labels.names.get(self._guesses[group.rows[0]])):
                yield Mend.ADD, group.rows, None, name
        people, means = list(self.named.values()), means_by_label(self._vectors, self._labels)
        needed = self.clustering.space.similarity(WORTH_ASKING)
        for block in blocks(len(unnamed), 1024):
            vectors = self.clustering.vectors[_rows_of(unnamed[block])]
            table = means_by_label(vectors, _places_of(unnamed[block])) @ means.T
            for row in np.flatnonzero(table.max(axis=1) >= needed).tolist():
                group, person = unnamed[block.start + row], people[table[row].argmax()]
                if person.name and not self._share_a_photo(group.rows, person.rows):
                    yield Mend.ADD, group.rows, None, person.name

    def _share_a_photo(self, rows: Ints, others: Ints) -> bool:
        return bool(np.isin(self.table.photos[rows], self.table.photos[others]).any())

    def _was_rejected(self, mend: Mend, rows: Ints, name: str | None, new_name: str | None) -> bool:
        labels = self.table.labels

        def is_not(faces: Ints, who: str | None) -> bool:
            return bool(who and np.isin(faces, labels.rows_rejected_for(self.named[who].person)).any())

        if mend is Mend.MERGE and new_name:
            return is_not(rows, new_name) or is_not(self.named[new_name].rows, name)
        return is_not(rows, new_name) or bool(labels.confirmed[rows].all())


def _rows_of(groups: Collection[Group]) -> Ints:
    """Their faces, group by group."""
    return np.concatenate([np.empty(0, int), *(group.rows for group in groups)])


def _places_of(groups: Collection[Group]) -> Ints:
    """For each of those faces, its group's place among them."""
    return np.repeat(np.arange(len(groups)), [len(group.rows) for group in groups])

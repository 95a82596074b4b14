"""The enrolled faces: everything that a model is learnt from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from facetui.engine.alignment.aligners import Aligner
from facetui.engine.core.arrays import Flags, Ints, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.duplicates import under_two_names
from facetui.engine.data.labels import label
from facetui.engine.embedders.faces import ChainedFaces, Faces, face_ids


@dataclass(frozen=True)
class Gallery:
    """In order of name and then of id, so that how the faces arrived changes nothing."""

    people: list[str]
    labels: Ints  # (faces,) ascending
    enrolled: Faces

    @classmethod
    def of(cls, faces: Faces | ChainedFaces, names: Sequence[str], chosen: Ints | None = None) -> Self:
        """Of the `chosen` faces (all by default), those that are usable; a person's identical ones once."""
        people, labels, rows = arranged(faces, names, chosen)
        return cls(people, labels, faces[rows])

    @property
    def faces(self) -> Pixels:
        """(faces, height, width)"""
        return self.enrolled.pixels

    @cached_property
    def names(self) -> list[str]:
        """Each face's person."""
        return [self.people[each] for each in self.labels.tolist()]

    @cached_property
    def counts(self) -> dict[str, int]:
        return dict(zip(self.people, np.bincount(self.labels).tolist(), strict=True))

    @cached_property
    def aspect(self) -> float:
        """Width over height of a typical face before it was resized."""
        widths, heights = self.enrolled.shapes.T
        return float(np.sort(widths / heights)[len(widths) // 2])

    @cached_property
    def contested(self) -> list[tuple[int, int]]:
        """Pairs of faces that are one picture under two names."""
        return under_two_names(self.faces, self.enrolled.ids, self.labels)

    def rows_of(self, person: int) -> slice:
        return slice(*np.searchsorted(self.labels, [person, person + 1]).tolist())

    def portrait(self, person: int) -> Pixels:
        """One of a person's faces, as it should be shown."""
        return self.enrolled.shown(self.rows_of(person).start)

    def labels_of(self, names: Sequence[str]) -> Ints:
        """This gallery's label for each name; -1 for a stranger."""
        place = {person: index for index, person in enumerate(self.people)}
        return np.array([place.get(name, -1) for name in names], np.intp)

    def holds(self, faces: Faces) -> Flags:
        """Whether each of `faces` is identical to an enrolled one."""
        return self._holds_ids(faces.ids)

    def holds_pixels(self, faces: Pixels) -> Flags:
        return self._holds_ids(face_ids(faces))

    def fitted(self, aligner: Aligner) -> Aligner:
        """`aligner`, set to make further pictures match these faces."""
        return aligner.for_gallery(self.faces, self.enrolled.shapes, self.enrolled.cut, self.holds_pixels)

    def _holds_ids(self, ids: Ints) -> Flags:
        known = self._sorted_ids
        held: Flags = known[np.searchsorted(known, ids).clip(max=len(known) - 1)] == ids
        return held

    @cached_property
    def _sorted_ids(self) -> Ints:
        return np.sort(self.enrolled.ids)


def arranged(
    faces: Faces | ChainedFaces, names: Sequence[str], chosen: Ints | None
) -> tuple[list[str], Ints, Ints]:
    """The people and labels of `Gallery.of`, and the rows of its faces."""
    chosen = np.arange(len(faces)) if chosen is None else chosen
    chosen = chosen[faces.usable[chosen]]
    if not len(chosen):
        raise FacetuiError("no picture shows a face to learn from; see what `facetui dataset` says of them")
    people, labels = label([names[each] for each in chosen.tolist()])
    ids = faces.ids[chosen]
    order = np.lexsort((ids, labels))
    is_repeat = (np.diff(labels[order]) == 0) & (np.diff(ids[order]) == 0)
    kept = order[np.append(True, ~is_repeat)]
    return people, labels[kept], chosen[kept]

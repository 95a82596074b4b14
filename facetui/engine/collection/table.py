"""Many faces in memory, with their embeddings and with what is known of whose they are."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import accumulate
from typing import Any, Self

import numpy as np

from facetui.engine.alignment.located import LocatedFace
from facetui.engine.collection.finding_faces import ScannedPhoto, decode_thumbnail
from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.embeddings import Embeddings
from facetui.engine.detection.boxes import Box
from facetui.engine.embedders.interface import require_one_length
from facetui.engine.evaluation.catalogue import faces_at
from facetui.engine.recognition.recipe import Recipe

NOBODY = 0
"""In place of a person's number."""


@dataclass(frozen=True)
class Labels:
    people: Ints  # (faces,) each one's person, or NOBODY
    names: Mapping[int, str]  # a person who is not here has been told from the others, but not named
    excluded: Flags  # (faces,)
    confirmed: Flags  # (faces,) someone has said that its label is right
    rejected: Ints = field(default_factory=lambda: np.empty((0, 2), int))  # a face's row, and who it is not

    @classmethod
    def none(cls, count: int) -> Self:
        return cls(np.full(count, NOBODY), {}, np.zeros(count, bool), np.zeros(count, bool))

    def with_names(self, by_row: Mapping[int, str]) -> Self:
        numbers = {name: number for number, name in self.names.items()}
        unused = max([*self.names, int(self.people.max(initial=NOBODY))]) + 1
        people = self.people.copy()
        for row, name in by_row.items():
            people[row] = numbers.setdefault(name, unused + len(numbers))
        return replace(self, people=people, names={number: name for name, number in numbers.items()})

    def name_of(self, row: int) -> str | None:
        return self.names.get(int(self.people[row]))

    def rows_of(self, name: str) -> Ints:
        numbers = [number for number, each in self.names.items() if each == name]
        return np.flatnonzero(np.isin(self.people, numbers))

    def rows_rejected_for(self, person: int) -> Ints:
        return np.asarray(self.rejected[self.rejected[:, 1] == person, 0])

    def require_rows_of(self, name: str) -> Ints:
        """`person:NAME` will do too."""
        if len(rows := self.rows_of(name)) or len(rows := self.rows_of(name := name.removeprefix("person:"))):
            return rows
        raise self.unknown_name(name)

    def unknown_name(self, name: str) -> FacetuiError:
        close = get_close_matches(name, self.names.values(), 1)
        mend = (
            f"did you mean {close[0]!r}?" if close else "`facetui cluster` lists the people and their faces"
        )
        return FacetuiError(f"nobody here is called {name!r}; {mend}")


@dataclass(frozen=True)
class FaceTable:
    """A row for each face. Those of one photo are together, its main face first."""

    recipe: Recipe | None  # that made the embeddings; None if that is unknown
    images: Sequence[str]  # each photo's path, whether or not it shows a face
    photos: Ints  # (faces,) index into images
    numbers: Ints  # (faces,) by which users name a face; in a collection they never change
    boxes: Ints  # (faces, 4); zeros where they are unknown
    embeddings: Floats  # (faces, length)
    labels: Labels
    thumbnail: Callable[[int], Pixels | None]  # of a row

    @classmethod
    def of_photos(cls, recipe: Recipe, images: Sequence[str], photos: Sequence[ScannedPhoto]) -> Self:
        faces = [face for photo in photos for face in photo.faces]
        require_one_length([face.embedding[None] for face in faces])
        thumbnails = [face.thumbnail for face in faces]
        return cls(
            recipe,
            images,
            np.repeat(np.arange(len(photos)), [len(photo.faces) for photo in photos]),
            np.arange(1, len(faces) + 1),
            np.array([face.box for face in faces], int).reshape(-1, 4),
            np.array([face.embedding for face in faces], np.float32)
            if faces
            else np.empty((0, 0), np.float32),
            Labels.none(len(faces)),
            lambda row: decode_thumbnail(thumbnails[row]),
        )

    @classmethod
    def of_embeddings(cls, recipe: Recipe | None, given: Embeddings) -> Self:
        """Each is of a picture of its own."""
        rows = np.flatnonzero(given.has_face)
        images = given.paths or [f"{given.name}[{row}]" for row in range(len(given.vectors))]
        face_at = faces_at(given.paths or [])
        vectors = given.vectors if given.has_face.all() else given.vectors[rows]
        boxes = np.zeros((len(rows), 4), int)
        return cls(
            recipe,
            images,
            rows,
            rows + 1,
            boxes,
            vectors,
            Labels.none(len(rows)),
            lambda row: face.portrait() if (face := face_at(rows[row])) else None,
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Faces are numbered afresh, and of their labels only names and exclusions are kept."""
        if len(parts) == 1:
            return parts[0]
        stacks = [part.embeddings for part in parts if len(part)] or [parts[0].embeddings]
        require_one_length(stacks)
        places = [(part, row) for part in parts for row in range(len(part))]
        names = {at: name for at, (part, row) in enumerate(places) if (name := part.labels.name_of(row))}
        labels = Labels.none(len(places)).with_names(names)
        first_photos = accumulate((len(part.images) for part in parts), initial=0)
        return cls(
            parts[0].recipe,
            [image for part in parts for image in part.images],
            np.concatenate([part.photos + first for part, first in zip(parts, first_photos, strict=False)]),
            np.arange(1, len(places) + 1),
            np.concatenate([part.boxes for part in parts]),
            np.concatenate(stacks),
            replace(labels, excluded=np.concatenate([part.labels.excluded for part in parts])),
            lambda at: places[at][0].thumbnail(places[at][1]),
        )

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def is_main(self) -> Flags:
        """(faces,) whether each is the most prominent of its photo."""
        return np.diff(self.photos, prepend=-1).astype(bool)

    @property
    def heights(self) -> Ints:
        return self.boxes[:, 3]

    @property
    def faceless_images(self) -> list[str]:
        counts = np.bincount(self.photos, minlength=len(self.images))
        return [self.images[photo] for photo in np.flatnonzero(counts == 0).tolist()]

    @property
    def named_faces(self) -> dict[int, str]:
        """By their numbers."""
        names, faces = self.labels.names, zip(self.numbers.tolist(), self.labels.people.tolist(), strict=True)
        return {number: names[person] for number, person in faces if person in names}

    def has_same_faces(self, other: Self) -> bool:
        return np.array_equal(self.numbers, other.numbers)

    def image(self, row: int) -> str:
        return self.images[int(self.photos[row])]

    def box(self, row: int) -> Box | None:
        return Box(*self.boxes[row].tolist()) if self.boxes[row].any() else None

    def face(self, row: int) -> LocatedFace:
        thumbnail = self.thumbnail(row)
        face = LocatedFace(source=self.image(row), box=self.box(row))
        return face if thumbnail is None else replace(face, kept=thumbnail)

    def to_json(self, rows: Ints) -> list[dict[str, Any]]:
        columns = (
            each[rows].tolist() for each in (self.photos, self.boxes, self.numbers, self.labels.people)
        )
        images, names = self.images, self.labels.names
        return [
            {
                "image": images[photo],
                "box": box if any(box) else None,
                "face": number,
                "person": names.get(person),
            }
            for photo, box, number, person in zip(*columns, strict=True)
        ]

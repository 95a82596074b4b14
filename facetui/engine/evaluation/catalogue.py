"""The pictures behind an evaluation's numbers. Rankings and trials refer to them by index."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from facetui.engine.alignment.located import LocatedFace
from facetui.engine.core.arrays import Ints
from facetui.engine.core.paths import resolve
from facetui.engine.data.labels import label
from facetui.engine.data.sources import is_file
from facetui.engine.evaluation.attributes import Attributes


@dataclass(frozen=True)
class Catalogue:
    people: list[str]
    labels: Ints  # (pictures,) index into people
    images: Sequence[str]  # each picture's path, or what else it is known by
    face: Callable[[int], LocatedFace | None]  # None if there is no picture to show
    attributes: Attributes = field(default_factory=Attributes)

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        images: Sequence[str],
        face: Callable[[int], LocatedFace | None] = lambda picture: None,
        attributes: Attributes | None = None,
    ) -> Self:
        return cls(*label(names), images, face, attributes or Attributes())

    def with_versions(self, pictures: Ints, face: Callable[[int], LocatedFace]) -> Self:
        """After its own pictures come other versions of these, which `face` gives by their places here."""
        count = len(self.labels)
        rows = np.concatenate([np.arange(count), pictures])
        return type(self)(
            self.people,
            self.labels[rows],
            [self.images[row] for row in rows.tolist()],
            lambda picture: self.face(picture) if picture < count else face(picture - count),
            self.attributes.taken(rows),
        )

    def person(self, picture: int) -> str:
        return self.people[int(self.labels[picture])]


def faces_at(paths: Sequence[str]) -> Callable[[int], LocatedFace | None]:
    """Another system's pictures. A name that is no file has none."""

    def face(picture: int) -> LocatedFace | None:
        is_there = picture < len(paths) and is_file(resolve(paths[picture]))
        return LocatedFace(source=paths[picture]) if is_there else None

    return face

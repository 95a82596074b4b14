"""The pictures behind an evaluation's numbers. Rankings and trials refer to them by index."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from facetui.engine.arrays import Ints, Pixels
from facetui.engine.labels import label


@dataclass(frozen=True)
class Catalogue:
    people: list[str]
    labels: Ints  # (pictures,) index into people
    images: Sequence[str]  # each picture's path, or what else it is known by
    face: Callable[[int], Pixels | None]  # a picture as it should be shown, if there is one

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        images: Sequence[str],
        face: Callable[[int], Pixels | None] = lambda picture: None,
    ) -> Self:
        return cls(*label(names), images, face)

    def person(self, picture: int) -> str:
        return self.people[int(self.labels[picture])]

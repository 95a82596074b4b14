"""The pictures behind an evaluation's numbers. Rankings and trials refer to them by index."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import numpy as np

from facetui.engine.core.arrays import Ints, Pixels
from facetui.engine.data.images import ImageError, read_image
from facetui.engine.data.labels import label
from facetui.engine.evaluation.attributes import Attributes

_THUMBNAIL = (160, 160)


@dataclass(frozen=True)
class Catalogue:
    people: list[str]
    labels: Ints  # (pictures,) index into people
    images: Sequence[str]  # each picture's path, or what else it is known by
    face: Callable[[int], Pixels | None]  # a picture as it should be shown, if there is one
    attributes: Attributes = field(default_factory=Attributes)

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        images: Sequence[str],
        face: Callable[[int], Pixels | None] = lambda picture: None,
        attributes: Attributes | None = None,
    ) -> Self:
        return cls(*label(names), images, face, attributes or Attributes())

    def with_versions(self, pictures: Ints, face: Callable[[int], Pixels]) -> Self:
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


def thumbnails(paths: Sequence[str]) -> Callable[[int], Pixels | None]:
    """Another system's pictures, read when they are looked at. A name that is no picture has none."""

    @lru_cache(maxsize=256)
    def thumbnail(picture: int) -> Pixels | None:
        try:
            image = read_image(paths[picture], at_least=_THUMBNAIL).image
        except (ImageError, IndexError):
            return None
        image.thumbnail(_THUMBNAIL)
        return np.asarray(image)

    return thumbnail

"""The enrolled faces: everything that a model is learnt from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from facetui.engine.alignment.faces import Faces, checksums, unsquash
from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.labels import label


@dataclass(frozen=True)
class Gallery:
    """In the order of `Faces.in_order`."""

    people: list[str]
    labels: Ints  # (faces,) ascending
    faces: Pixels  # (faces, height, width)
    shapes: Ints  # (faces, 2): width and height before resizing
    colours: Floats  # (faces, 3): mean red, green and blue
    cut: Flags  # (faces,): out of a photo

    @classmethod
    def of(cls, faces: Faces, chosen: Ints | None = None) -> Self:
        """Of the `chosen` faces (all by default), those that can be learnt from, each once."""
        chosen = np.arange(len(faces)) if chosen is None else chosen
        chosen = chosen[faces.usable[chosen]]
        if not len(chosen):
            raise FacetuiError(
                "no picture shows a face to learn from; see what `facetui dataset` says of them"
            )
        chosen = faces.in_order(chosen)
        people, labels = label([faces.names[each] for each in chosen])
        return cls(
            people,
            labels,
            faces.pixels[chosen],
            faces.shapes[chosen],
            faces.colours[chosen],
            faces.cut[chosen],
        )

    def as_faces(self) -> Faces:
        names = [self.people[each] for each in self.labels]
        return Faces(names, names, self.faces, self.shapes, self.colours, self.cut, np.ones(len(names), bool))

    @cached_property
    def counts(self) -> dict[str, int]:
        return dict(zip(self.people, np.bincount(self.labels).tolist(), strict=True))

    @cached_property
    def aspect(self) -> float:
        """Width over height of a typical face before it was resized."""
        return float(np.sort(self.shapes[:, 0] / self.shapes[:, 1])[len(self.shapes) // 2])

    @cached_property
    def contested(self) -> list[tuple[int, int]]:
        """Pairs of faces that are one picture under two names."""
        from facetui.engine.data.duplicates import under_two_names

        return under_two_names(self.faces, self.labels)

    def portrait(self, person: int) -> Pixels:
        """One of a person's faces, as it should be shown."""
        first = int(np.searchsorted(self.labels, person))
        return unsquash(self.faces[first], self.shapes[first, 0] / self.shapes[first, 1])

    def labels_of(self, faces: Faces, chosen: Ints) -> Ints:
        """This gallery's label for each of the `chosen` faces' people; -1 for a stranger."""
        place = {person: index for index, person in enumerate(self.people)}
        return np.array([place.get(faces.names[each], -1) for each in chosen], np.intp)

    def holds(self, faces: Faces) -> Flags:
        """Whether each of `faces` is identical to an enrolled one."""
        return np.isin(faces.checksums, checksums(self.faces))

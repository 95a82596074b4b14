"""A face space as pictures, whether it is a model's or a `.face` file's."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from facetui.engine.alignment.aligners import unsquash
from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.data.images import open_picture
from facetui.engine.data.samples import Source
from facetui.engine.embedders.pixels import gaussian_mask
from facetui.engine.inspection.course_faces import course_face
from facetui.engine.recognition.facespace import FaceSpace
from facetui.engine.recognition.model import Model

Framed = Pixels | Floats
"""A grey face of the face space's size, (height, width)."""

_FLAT = 1e-5  # of the largest value: a smaller range is only rounding


def grey_levels(values: Floats) -> Pixels:
    return np.rint(values).clip(0, 255).astype(np.uint8)


def stretched(values: Floats) -> Pixels:
    """The least value black and the greatest white. With no range, all are mid-grey."""
    low, high = float(values.min()), float(values.max())
    if high - low <= _FLAT * max(high, -low):
        return np.full(values.shape, 128, np.uint8)
    return grey_levels((values.astype(float) - low) / (high - low) * 255)


@dataclass(frozen=True)
class Viewer:
    """Every picture that it gives is unsquashed to `aspect`, and costs a small product at most."""

    space: FaceSpace
    aspect: float  # width over height
    model: Model | None = None  # None for a .face file

    @classmethod
    def of(cls, source: Model | FaceSpace) -> Self:
        if isinstance(source, Model):
            return cls(source.space, source.gallery.aspect, source)
        return cls(source, source.recipe.size.width / source.recipe.size.height)

    @property
    def components(self) -> int:
        return len(self.space.eigenfaces)

    def framed(self, picture: Source) -> tuple[Framed, float]:
        """A picture's main face, prepared as the face space's own were, and the aspect that it had."""
        if self.model is None:
            image = open_picture(picture, None).image
            return course_face(image, self.space.recipe.size), image.width / image.height
        face = self.model.aligner.faces(picture, 1)[0]
        return face.pixels, face.shape[0] / face.shape[1]

    def at_aspect(self, aspect: float) -> Self:
        return replace(self, aspect=aspect)

    def shown(self, levels: Floats | Pixels) -> Pixels:
        """Grey levels, as a face or as a vector."""
        return unsquash(
            grey_levels(levels.astype(np.float32)).reshape(self.space.recipe.size[::-1]), self.aspect
        )

    def picture(self, vector: Floats) -> Pixels:
        """Any (pixels,) vector, stretched to 0-255."""
        return self.shown(stretched(vector))

    def average(self) -> Pixels:
        return self.picture(self.space.mean)

    def eigenface(self, index: int) -> Pixels:
        return self.picture(self.space.eigenfaces[index])

    def mask(self) -> Pixels | None:
        recipe = self.space.recipe
        return self.shown(255 * gaussian_mask(recipe.size, recipe.mask_width)) if recipe.mask else None

    def coefficients(self, face: Framed) -> Floats:
        """(components,); the square roots of the eigenvalues are their usual sizes."""
        coefficients: Floats = self.space.project(face[None])[0]
        return coefficients

    def face(self, coefficients: Floats) -> Pixels:
        """The mean plus the first eigenfaces, weighted by (k,) coefficients. k may be 0."""
        return self.picture(self.space.reconstruct(coefficients))

"""The projections that learn nothing about people. Each matches a probe with the nearest enrolled face."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from facetui.engine.core.arrays import Floats
from facetui.engine.embedders.faces import Faces
from facetui.engine.embedders.lbp import root_shares
from facetui.engine.embedders.pixels import face_vectors
from facetui.engine.recognition.index import for_cosine
from facetui.engine.recognition.pca import CentredFaces
from facetui.engine.recognition.projections.base import Fit, Projection, Training
from facetui.engine.recognition.recipe import Recipe


@dataclass(frozen=True)
class Cosine(Projection):
    """One less the cosine between two embeddings."""

    stores_index = False

    @classmethod
    def fit(cls, training: Training) -> Fit:
        return Fit(cls(training.recipe).enrol(training.faces, training.labels))

    def project(self, faces: Faces) -> Floats:
        return for_cosine(faces.embeddings.astype(np.float32, copy=False))


@dataclass(frozen=True)
class Hellinger(Cosine):
    """The squared Hellinger distance between histograms of local binary patterns, averaged over the cells."""

    def project(self, faces: Faces) -> Floats:
        return root_shares(faces.embeddings, self.recipe.size, self.recipe)


@dataclass(frozen=True)
class Centred(Projection):
    """The sum of squared differences between pixels.

    Taking away the mean face changes no difference, but shorter vectors lose less to rounding.
    """

    mean: Floats  # (pixels,)

    stores_index = False

    @classmethod
    def unfitted(cls, recipe: Recipe) -> Self:
        return cls(recipe, np.zeros(math.prod(recipe.size), np.float32))

    @classmethod
    def fit(cls, training: Training) -> Fit:
        mean = CentredFaces(training.faces.pixels, training.recipe, training.progress).mean
        return Fit(cls(training.recipe, mean).enrol(training.faces, training.labels))

    def project(self, faces: Faces) -> Floats:
        vectors = face_vectors(faces.pixels, self.recipe)
        vectors -= self.mean
        return vectors

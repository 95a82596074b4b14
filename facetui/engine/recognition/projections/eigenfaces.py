"""Eigenfaces (Turk and Pentland): the nearest enrolled face, by coefficients in the face space."""

from dataclasses import dataclass

import numpy as np

from facetui.engine.core.arrays import Floats
from facetui.engine.embedders.faces import Faces
from facetui.engine.recognition.facespace import FaceSpace
from facetui.engine.recognition.index import Index, for_cosine
from facetui.engine.recognition.projections.base import Fit, Matcher, Projection, Training
from facetui.engine.recognition.recipe import Recipe


def compared_vectors(coefficients: Floats, eigenvalues: Floats, recipe: Recipe) -> Floats:
    """(faces, j) leading coefficients -> (faces, j - drop), whose squared distances are the recipe's."""
    components = coefficients.shape[1]
    vectors = coefficients[:, recipe.drop :]
    if recipe.whiten:
        vectors = vectors / np.sqrt(eigenvalues[recipe.drop : components])
    if recipe.distance == "cosine":
        return for_cosine(vectors)
    return vectors * float(vectors.shape[1] ** -0.5)


@dataclass(frozen=True)
class Eigenfaces(Projection):
    space: FaceSpace

    @classmethod
    def obstacle(cls, training: Training) -> str | None:
        drop, components = training.recipe.drop, len(training.space.eigenfaces)
        if drop >= components > 0:
            return f"--drop {drop} leaves none of the {components} eigenfaces; drop fewer, or keep more"
        return training.space.obstacle

    @classmethod
    def fit(cls, training: Training) -> Fit:
        recipe, space = training.recipe, training.space
        coefficients = space.project(training.faces.pixels, training.progress)
        index = Index(compared_vectors(coefficients, space.eigenvalues, recipe), training.labels)
        return Fit(Matcher(cls(recipe, space), index))

    def project(self, faces: Faces) -> Floats:
        return compared_vectors(self.space.project(faces.pixels), self.space.eigenvalues, self.recipe)

"""Eigenfaces (Turk and Pentland): the nearest enrolled face, by coefficients in the face space."""

from dataclasses import dataclass

import numpy as np

from facetui.engine.core.arrays import Floats, Ints, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.recognition.methods.base import Fit, Method, Training
from facetui.engine.recognition.nearest import for_cosine, nearest_distances, paired_distances
from facetui.engine.recognition.recipe import Recipe


def compared_vectors(coefficients: Floats, eigenvalues: Floats, recipe: Recipe) -> Floats:
    """(faces, j) leading coefficients -> (faces, j - drop), whose squared distances are the recipe's."""
    components = coefficients.shape[1]
    if recipe.drop >= components:
        raise FacetuiError(
            f"--drop {recipe.drop} leaves none of the {components} eigenfaces; drop fewer, or keep more"
        )
    vectors = coefficients[:, recipe.drop :]
    if recipe.whiten:
        vectors = vectors / np.sqrt(eigenvalues[recipe.drop : components])
    if recipe.distance == "cosine":
        return for_cosine(vectors)
    return vectors * float(vectors.shape[1] ** -0.5)


@dataclass(frozen=True)
class Eigenfaces(Method):
    gallery: Floats  # (faces, length)
    labels: Ints  # (faces,)

    @classmethod
    def fit(cls, training: Training) -> Fit:
        recipe, space = training.recipe, training.space
        space.require_components()
        gallery = compared_vectors(
            space.project(training.faces, training.progress), space.eigenvalues, recipe
        )
        return Fit(cls(recipe, space, gallery, training.labels))

    def embed(self, faces: Pixels) -> Floats:
        return compared_vectors(self.space.project(faces), self.space.eigenvalues, self.recipe)

    def distances(self, vectors: Floats) -> Floats:
        return nearest_distances(vectors, lambda block: self.gallery[block], self.labels)

    def compare(self, first: Floats, second: Floats) -> Floats:
        return paired_distances(first, second)

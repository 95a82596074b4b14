"""The face space: the mean face, and the directions in which faces differ most from it."""

from dataclasses import dataclass

import numpy as np

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.products import matmul
from facetui.engine.core.progress import Progress, silent
from facetui.engine.embedders.pixels import face_blocks, face_vectors
from facetui.engine.recognition.pca import CentredFaces
from facetui.engine.recognition.projections.settings import DEFAULT_COMPONENTS
from facetui.engine.recognition.recipe import Recipe


@dataclass(frozen=True)
class FaceSpace:
    recipe: Recipe
    mean: Floats  # (pixels,)
    eigenfaces: Floats  # (components, pixels), orthonormal rows
    eigenvalues: Floats  # (components,), the variance along each eigenface, falling
    total_variance: Floats  # (), along all directions, kept or not

    def project(self, faces: Pixels | Floats, progress: Progress = silent) -> Floats:
        """(faces, height, width) -> (faces, components) coefficients."""
        return coefficients_along(self.eigenfaces, self.mean, faces, self.recipe, progress)

    def centre(self, faces: Pixels | Floats) -> Floats:
        """(faces, height, width) -> (faces, pixels): their vectors, less the mean face."""
        vectors = face_vectors(faces, self.recipe)
        vectors -= self.mean
        return vectors

    def reconstruct(self, coefficients: Floats) -> Floats:
        """(faces, j) coefficients of the first j eigenfaces -> (faces, pixels)."""
        return coefficients @ self.eigenfaces[: coefficients.shape[-1]] + self.mean

    def residual(self, faces: Pixels | Floats) -> Floats:
        """(faces, height, width) -> (faces,): the mean squared difference from each one's reconstruction."""
        errors = np.empty(len(faces), np.float32)
        for block in face_blocks(faces):
            rest = self.centre(faces[block])
            rest -= rest @ self.eigenfaces.T @ self.eigenfaces
            errors[block] = np.vecdot(rest, rest) / self.mean.size
        return errors

    @property
    def obstacle(self) -> str | None:
        """Why a method cannot work on its coefficients; None if it can."""
        if len(self.eigenfaces):
            return None
        return (
            f"{self.recipe.method} learns from how faces differ, and these do not; "
            "add a different picture, or use --method ssd"
        )


def coefficients_along(
    axes: Floats, mean: Floats, faces: Pixels | Floats, recipe: Recipe, progress: Progress = silent
) -> Floats:
    """(faces, height, width) -> (faces, axes): their coordinates along (axes, pixels) through a mean face."""
    coefficients = np.empty((len(faces), len(axes)), np.float32)
    for block in face_blocks(faces, "Projecting faces", progress):
        vectors = face_vectors(faces[block], recipe)
        vectors -= mean
        coefficients[block] = matmul(vectors, axes.T)
    return coefficients


def fit_face_space(
    faces: Pixels | Floats, recipe: Recipe, progress: Progress = silent, usual: int | None = None
) -> FaceSpace:
    """The principal components of (faces, height, width): as many as the recipe asks, or as there are.

    `usual` is how many to keep if the recipe does not say.
    """
    centred = CentredFaces(faces, recipe, progress)
    if recipe.variance is None:
        values, vectors = centred.components(recipe.components or usual or DEFAULT_COMPONENTS)
    else:
        values, vectors = centred.components_holding(recipe.variance)
    # An eigenvector's sign is arbitrary; make each one's largest pixel positive.
    vectors *= np.sign(np.take_along_axis(vectors, np.abs(vectors).argmax(axis=1)[:, None], axis=1))
    degrees = max(len(faces) - 1, 1)
    return FaceSpace(
        recipe, centred.mean, vectors, values / degrees, np.array(centred.total / degrees, np.float32)
    )

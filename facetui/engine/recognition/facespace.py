"""The face space: the mean face, and the directions in which faces differ most from it."""

from dataclasses import dataclass

import numpy as np

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, silent
from facetui.engine.embedders.normalize import face_blocks, face_vectors
from facetui.engine.recognition.pca import CentredFaces
from facetui.engine.recognition.recipe import DEFAULT_COMPONENTS, Recipe


@dataclass(frozen=True)
class FaceSpace:
    recipe: Recipe
    mean: Floats  # (pixels,)
    eigenfaces: Floats  # (components, pixels), orthonormal rows
    eigenvalues: Floats  # (components,), the variance along each eigenface, falling
    total_variance: Floats  # (), along all directions, kept or not

    def project(self, faces: Pixels | Floats, progress: Progress = silent) -> Floats:
        """(faces, height, width) -> (faces, components) coefficients."""
        return self.project_onto(self.eigenfaces, faces, progress)

    def project_onto(self, axes: Floats, faces: Pixels | Floats, progress: Progress = silent) -> Floats:
        """As `project`, along any (axes, pixels) through the mean face."""
        coefficients = np.empty((len(faces), len(axes)), np.float32)
        for block in face_blocks(faces, "Projecting faces", progress):
            coefficients[block] = self.centre(faces[block]) @ axes.T
        return coefficients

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

    def require_components(self) -> None:
        """For methods that work on coefficients."""
        if not len(self.eigenfaces):
            raise FacetuiError(
                f"{self.recipe.method} learns from how faces differ, and these do not; "
                "add a different picture, or use --method ssd"
            )


def fit_face_space(faces: Pixels | Floats, recipe: Recipe, progress: Progress = silent) -> FaceSpace:
    """The principal components of (faces, height, width): as many as the recipe asks, or as there are."""
    centred = CentredFaces(faces, recipe, progress)
    if recipe.variance is None:
        values, vectors = centred.components(recipe.components or DEFAULT_COMPONENTS)
    else:
        values, vectors = centred.components_holding(recipe.variance)
    # An eigenvector's sign is arbitrary; make each one's largest pixel positive.
    vectors *= np.sign(np.take_along_axis(vectors, np.abs(vectors).argmax(axis=1)[:, None], axis=1))
    degrees = max(len(faces) - 1, 1)
    return FaceSpace(
        recipe, centred.mean, vectors, values / degrees, np.array(centred.total / degrees, np.float32)
    )

"""The face space: the mean face, and the directions in which faces differ most from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from facetui.engine.arrays import Floats, Pixels
from facetui.engine.errors import FacetuiError
from facetui.engine.limits import require_memory
from facetui.engine.normalize import face_vectors
from facetui.engine.progress import Progress, blocks, silent
from facetui.engine.recipe import DEFAULT_COMPONENTS, Recipe

_STAGE = "Finding eigenfaces"
_BLOCK_VALUES = 1 << 20
_EPSILON = float(np.finfo(np.float32).eps)


@dataclass(frozen=True)
class FaceSpace:
    recipe: Recipe
    mean: Floats  # (pixels,)
    eigenfaces: Floats  # (components, pixels), orthonormal rows
    eigenvalues: Floats  # (components,), the variance along each eigenface, falling
    total_variance: Floats  # (), along all directions, kept or not

    def project(self, faces: Pixels | Floats) -> Floats:
        """(faces, height, width) -> (faces, components) coefficients."""
        coefficients = np.empty((len(faces), len(self.eigenfaces)), np.float32)
        for block, centred in _centred(faces, self.recipe, self.mean):
            coefficients[block] = centred @ self.eigenfaces.T
        return coefficients

    def reconstruct(self, coefficients: Floats) -> Floats:
        """(faces, j) coefficients of the first j eigenfaces -> (faces, pixels)."""
        return coefficients @ self.eigenfaces[: coefficients.shape[-1]] + self.mean

    def residual(self, faces: Pixels | Floats) -> Floats:
        """(faces, height, width) -> (faces,): the mean squared difference from each one's reconstruction."""
        errors = np.empty(len(faces), np.float32)
        for block, centred in _centred(faces, self.recipe, self.mean):
            centred -= centred @ self.eigenfaces.T @ self.eigenfaces
            errors[block] = np.vecdot(centred, centred) / self.mean.size
        return errors

    def require_components(self) -> None:
        """For methods that work on coefficients."""
        if not len(self.eigenfaces):
            raise FacetuiError(
                f"{self.recipe.method} learns from how faces differ, and these do not; "
                "add a different picture, or use --method ssd"
            )


def _centred(faces: Pixels | Floats, recipe: Recipe, mean: Floats) -> Iterator[tuple[slice, Floats]]:
    for block in blocks(len(faces), _BLOCK_VALUES // mean.size):
        vectors = face_vectors(faces[block], recipe)
        vectors -= mean
        yield block, vectors


def fit_face_space(faces: Pixels, recipe: Recipe, progress: Progress = silent) -> FaceSpace:
    """The principal components of (faces, height, width): as many as the recipe asks, or as the faces have."""
    count, pixels = len(faces), faces[0].size
    require_memory(
        4 * count * pixels + 40 * min(count, pixels) ** 2, "the face space", "use a smaller --size"
    )
    progress(_STAGE, 0, 1)
    centred = face_vectors(faces, recipe)
    mean = centred.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred -= mean
    scatter = centred @ centred.T if count < pixels else centred.T @ centred
    values, vectors = np.linalg.eigh(scatter)
    values, vectors = values[::-1], vectors.T[::-1]
    total = float(np.trace(scatter))
    noise = max(8 * _EPSILON * values[0], count * (8 * _EPSILON) ** 2 * float(mean @ mean))
    wanted = recipe.components or DEFAULT_COMPONENTS
    if recipe.variance is not None:
        wanted = int(np.searchsorted(values.cumsum(), recipe.variance * total)) + 1
    kept = min(wanted, count - 1, int((values > noise).sum()))
    values, vectors = values[:kept], np.ascontiguousarray(vectors[:kept])
    if count < pixels:
        vectors = vectors @ centred / np.sqrt(values)[:, None]
    vectors *= np.sign(vectors[np.arange(kept), np.abs(vectors).argmax(axis=1)])[:, None]
    degrees = max(count - 1, 1)
    return FaceSpace(recipe, mean, vectors, values / degrees, np.array(total / degrees, np.float32))

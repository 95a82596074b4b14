"""Fisherfaces (Belhumeur, Hespanha and Kriegman): the nearest face, along what tells people apart."""

from dataclasses import dataclass, replace

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.recognition.facespace import fit_face_space
from facetui.engine.recognition.methods.base import Fit, Method, Training
from facetui.engine.recognition.nearest import for_cosine, nearest_distances, paired_distances, person_starts

# The usual face space ends before the fine detail that tells people apart.
_COMPONENTS = 200
# Added to the within-person scatter in every direction, as a share of its mean.
_RIDGE = 0.1
# The textbook keeps one direction fewer than there are people, but an angle means little in so few.
_MIN_DIRECTIONS = 16
_NEGLIGIBLE = 1e-5


def scatters(coefficients: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """(faces, k) grouped by person -> the (k, k) sums of outer products: plain, and within people."""
    rows = coefficients.astype(np.float64)
    starts = person_starts(labels)
    weighted_means = np.add.reduceat(rows, starts) / np.sqrt(np.diff(starts, append=len(rows)))[:, None]
    plain = rows.T @ rows
    return plain, plain - weighted_means.T @ weighted_means


def discriminants(total: Floats, within: Floats, people: int, least_ridge: float) -> Floats:
    """(directions, k) rows with the most total scatter for their regularised within-person scatter."""
    ridge = max(_RIDGE * within.diagonal().mean(), least_ridge)
    whitener = np.linalg.inv(np.linalg.cholesky(within + ridge * np.eye(len(within))))
    ratios, directions = np.linalg.eigh(whitener @ total @ whitener.T)
    kept = min(max(people - 1, _MIN_DIRECTIONS), int((ratios > _NEGLIGIBLE).sum()))
    rows: Floats = directions.T[::-1][:kept] @ whitener * np.sqrt(ridge)
    return rows.astype(np.float32)


@dataclass(frozen=True)
class Fisherfaces(Method):
    fisherfaces: Floats  # (directions, pixels)
    gallery: Floats  # (faces, directions)
    labels: Ints  # (faces,)

    @classmethod
    def fit(cls, training: Training) -> Fit:
        recipe, labels, space = training.recipe, training.labels, training.space
        space.require_components()
        if recipe.components is None and recipe.variance is None:
            space = fit_face_space(training.faces, replace(recipe, components=_COMPONENTS), training.progress)
        if len(space.eigenfaces) < 2:
            raise FacetuiError(
                "fisherfaces needs two eigenfaces or more, from at least three different pictures; "
                "add pictures or components, or use --method eigenfaces"
            )
        coefficients = space.project(training.faces, training.progress)
        plain, within = scatters(coefficients, labels)
        # With one picture each there is no scatter within people; a ridge alone leaves principal components.
        least_ridge = _NEGLIGIBLE * plain.diagonal().mean()

        def without(absent: Flags) -> "Fisherfaces":
            gone = absent[labels]
            their_plain, their_within = scatters(coefficients[gone], labels[gone])
            centre = coefficients[~gone].mean(axis=0, dtype=np.float64)
            total = plain - their_plain - (~gone).sum() * np.outer(centre, centre)
            directions = discriminants(total, within - their_within, int((~absent).sum()), least_ridge)
            centre = centre.astype(np.float32)
            return cls(
                recipe,
                replace(training.space, mean=space.reconstruct(centre)),
                directions @ space.eigenfaces,
                for_cosine((coefficients - centre) @ directions.T),
                labels,
            )

        def refit(absent: Flags, faces: Ints) -> tuple[Method, Floats]:
            method = without(absent)
            return method, method.gallery[faces]

        whole = without(np.zeros(training.people, bool))
        return Fit(replace(whole, space=training.space), refit)

    def embed(self, faces: Pixels) -> Floats:
        return for_cosine(self.space.project_onto(self.fisherfaces, faces))

    def distances(self, vectors: Floats) -> Floats:
        return nearest_distances(vectors, lambda block: self.gallery[block], self.labels)

    def compare(self, first: Floats, second: Floats) -> Floats:
        return paired_distances(first, second)

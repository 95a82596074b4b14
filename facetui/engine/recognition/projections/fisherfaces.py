"""Fisherfaces (Belhumeur, Hespanha and Kriegman): the nearest face, along what tells people apart."""

from dataclasses import dataclass

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.products import matmul
from facetui.engine.embedders.faces import Faces
from facetui.engine.recognition.facespace import coefficients_along
from facetui.engine.recognition.index import Index, for_cosine, person_starts
from facetui.engine.recognition.projections.base import Fit, Matcher, Projection, Training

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
class Fisherfaces(Projection):
    mean: Floats  # (pixels,)
    fisherfaces: Floats  # (directions, pixels)

    @classmethod
    def obstacle(cls, training: Training) -> str | None:
        if len(training.space.eigenfaces) == 1:
            return (
                "fisherfaces needs two eigenfaces or more, from at least three different pictures; "
                "add pictures or components, or use --method eigenfaces"
            )
        return training.space.obstacle

    @classmethod
    def fit(cls, training: Training) -> Fit:
        labels, space = training.labels, training.space
        coefficients = space.project(training.faces.pixels, training.progress)
        plain, within = scatters(coefficients, labels)
        # With one picture each there is no scatter within people; a ridge alone leaves principal components.
        least_ridge = _NEGLIGIBLE * plain.diagonal().mean()

        def without(absent: Flags) -> Matcher:
            gone = absent[labels]
            their_plain, their_within = scatters(coefficients[gone], labels[gone])
            centre = coefficients[~gone].mean(axis=0, dtype=np.float64)
            total = plain - their_plain - (~gone).sum() * np.outer(centre, centre)
            directions = discriminants(total, within - their_within, int((~absent).sum()), least_ridge)
            centre = centre.astype(np.float32)
            projection = cls(training.recipe, space.reconstruct(centre), matmul(directions, space.eigenfaces))
            return Matcher(projection, Index(for_cosine((coefficients - centre) @ directions.T), labels))

        return Fit(without(np.zeros(training.people, bool)), without)

    def project(self, faces: Faces) -> Floats:
        return for_cosine(coefficients_along(self.fisherfaces, self.mean, faces.pixels, self.recipe))

"""The projection of `deep`: SFace's embeddings, centred; on ready-made crops, fused with `gradient`."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Self

import numpy as np

from facetui.engine.core.arrays import Floats, Ints, unit_length
from facetui.engine.core.progress import Progress, silent
from facetui.engine.data.labels import means_by_label
from facetui.engine.embedders.extraction import embedded_again
from facetui.engine.embedders.faces import Faces
from facetui.engine.embedders.gradients import GradientEmbedder
from facetui.engine.recognition.index import Index, for_cosine
from facetui.engine.recognition.projections.base import Fit, Matcher, Projection, Training
from facetui.engine.recognition.projections.gradient import Gradient
from facetui.engine.recognition.recipe import Recipe

# The constants from CFP come from the 1,980 frontal faces of the 200 people in its folds 1 to 4.
# Their mean unit embedding, in thousandths:
# fmt: off
AVERAGE_FACE = np.array([
    -33, -17, 19, 11, 16, 36, -1, 16, -30, 14, 10, 18, 10, 13, -3, -22, -39, -14, -25, 14, 7, 13, -18, -23,
    -6, -8, 5, 21, 3, -15, -18, 55, -13, -12, 15, -5, -24, 18, 2, -13, 11, -23, -16, -3, 2, -12, -22, 14,
    -9, -14, -27, 34, -1, 3, -4, -6, 11, 7, -3, -3, 6, 24, -50, 31, -2, -18, 5, -2, 7, -11, 20, 8, -14, -23,
    35, -13, -17, 17, -23, 5, -6, 3, -21, 13, -23, 10, 24, 4, -9, 0, 13, 31, 28, -22, 30, 1, 15, 25, -6, -3,
    20, -20, -22, -33, -14, -32, -4, -1, 27, 1, 34, -3, -30, 8, 25, 37, 6, -6, 29, -9, -19, -6, 21, -30, 18,
    -5, -19, -11
], np.float32) / 1000
# fmt: on
_PRIOR_PEOPLE = 20  # in the centre, that average counts for this many enrolled people
# A normal distribution, fitted to the tail of their impostor cosines from 1e-2 to 1e-5.
_IMPOSTORS = NormalDist(-0.018, 0.1034)
_RATE_MARGIN = 10  # other photos give more close impostors than CFP's do, and galleries vary

_GRADIENT_SHARE = 0.375  # of a fused distance
_FUSED_SPREAD = 0.87  # fusing narrows the impostors' similarities to this share
_LEAST_PEOPLE = 10  # to fuse: with fewer, gradient's distances have no stable scale
_MOST_FACES = 5000  # to fuse: among so many it no longer helps, and it would slow every enrolment
_NOTHING = np.empty(0, np.float32)


@dataclass(frozen=True)
class Deep(Projection):
    """Each person is enrolled as one template, the mean of their embeddings.

    Crops that are framed alike hold detail that the network ignores, above all under hard lighting, and
    `gradient` uses it. On photos it adds nothing.
    """

    centre: Floats  # (128,)
    # The arrays of a `Gradient`, or empty if it is not fused.
    gradient_centre: Floats
    gradient_axes: Floats
    gradient_constant: Floats

    @classmethod
    def fit_for_pairs(cls, training: Training) -> Self:
        return cls._centred_on(_person_means(training.faces, training.labels), training.recipe)

    @classmethod
    def _centred_on(cls, means: Floats, recipe: Recipe) -> Self:
        return cls(recipe, average_person(means, AVERAGE_FACE), _NOTHING, _NOTHING, _NOTHING)

    @classmethod
    def fit(cls, training: Training) -> Fit:
        means = _person_means(training.faces, training.labels)
        projection = cls._centred_on(means, training.recipe)
        templates = for_cosine(means - projection.centre)
        if training.faces.cut.any() or training.people < _LEAST_PEOPLE or len(training.faces) > _MOST_FACES:
            return Fit(Matcher(projection, Index.of_rows(templates)))
        described = replace(training, recipe=Recipe(), faces=_described(training.faces, training.progress))
        matcher = Gradient.fit(described).matcher
        gradient = matcher.projection
        assert isinstance(gradient, Gradient) and matcher.index is not None
        projection = cls(
            training.recipe, projection.centre, gradient.centre, gradient.axes, gradient.constant
        )
        return Fit(Matcher(projection, Index.of_rows(_fused(templates, matcher.index.vectors[:]))))

    def enrol(self, faces: Faces, labels: Ints) -> Matcher:
        templates = for_cosine(_person_means(faces, labels) - self.centre)
        if self._gradient is not None:
            index = self._gradient.enrol(_described(faces), labels).index
            assert index is not None
            templates = _fused(templates, index.vectors[:])
        return Matcher(self, Index.of_rows(templates))

    def project(self, faces: Faces) -> Floats:
        vectors = self.project_for_pairs(faces)
        return (
            vectors if self._gradient is None else _fused(vectors, self._gradient.project(_described(faces)))
        )

    def project_for_pairs(self, faces: Faces) -> Floats:
        """Two pictures need not be framed as the gallery's are, so they are compared by the network alone."""
        return for_cosine(unit_length(faces.embeddings) - self.centre)

    def known_thresholds(self, rate: float, people: int) -> tuple[float, float, float]:
        def similarity(candidates: int) -> float:
            """What an impostor exceeds with one of so many `candidates`, at the rate."""
            return _IMPOSTORS.inv_cdf(min((1 - rate / _RATE_MARGIN) ** (1 / candidates), 1 - 1e-15))

        spread = 1 if self._gradient is None else _FUSED_SPREAD
        return 1 - spread * similarity(people), 1 - spread * similarity(1), 1 - similarity(1)

    @cached_property
    def _gradient(self) -> Gradient | None:
        if not self.gradient_axes.size:
            return None
        return Gradient(Recipe(), self.gradient_centre, self.gradient_axes, self.gradient_constant)


def average_person(means: Floats, prior: Floats) -> Floats:
    """The mean of these (people, length) `means`, drawn towards the `prior` where people are few."""
    return np.asarray((means.sum(axis=0) + _PRIOR_PEOPLE * prior) / (len(means) + _PRIOR_PEOPLE))


def _person_means(faces: Faces, labels: Ints) -> Floats:
    return means_by_label(unit_length(faces.embeddings), labels)


def _described(faces: Faces, progress: Progress = silent) -> Faces:
    """With `gradient`'s descriptors for embeddings. They take a fiftieth of the network's time."""
    return embedded_again(faces, GradientEmbedder(Recipe()), progress)[0]


def _fused(network: Floats, gradient: Floats) -> Floats:
    """Side by side, scaled so that their squared distance is the weighted mean of the two distances."""
    return np.hstack([network * (1 - _GRADIENT_SHARE) ** 0.5, gradient * _GRADIENT_SHARE**0.5])

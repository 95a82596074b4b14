"""The default recogniser's projection: it whitens descriptors by how one person's pictures vary."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from facetui.engine.alignment.cutting import PHOTO_FRAME
from facetui.engine.core.arrays import Flags, Floats, Ints, inverse_lengths
from facetui.engine.core.products import gram, matmul
from facetui.engine.core.sampling import evenly
from facetui.engine.data.labels import means_by_label
from facetui.engine.embedders.faces import Faces
from facetui.engine.embedders.gradients import LENGTH, mask_weights
from facetui.engine.recognition.background import ANY_FRAMING, PHOTO_FRAMING, Background, shipped_background
from facetui.engine.recognition.index import Index, for_cosine
from facetui.engine.recognition.projections.base import Fit, Matcher, Projection, Training
from facetui.engine.recognition.projections.variation import (
    MAX_SIMULATED,
    means_and_residuals,
    simulated_residuals,
)
from facetui.engine.recognition.recipe import Recipe
from facetui.engine.recognition.whitening import whitener

# This share of a person's difference from the average person counts as variation, being pose and light.
_PERSON_WEIGHT = 0.1
# Each variance grows by this share of itself and of the mean variance, since covariances are rough.
_RIDGE = 0.3
_MIN_VARIANCE = 1e-5
# An axis keeps half its weight where people differ this many times as much as along the average axis.
_DISCRIMINATIVE = 4
_CONSTANT_COORDINATE = 7  # for one person; about three times the length of a whitened descriptor

# With a background model:
_BACKGROUND_PICTURES = 500  # its within-person scatter counts for this many of the gallery's pictures,
_BACKGROUND_PEOPLE = 200  # and its between-person scatter for this many of the gallery's people
_LEAST_TRUST = 0.5  # in the directions that tell its people apart
# Likeness is the mean cosine between different people, which comes of their being pictured in one way.
_USUAL_LIKENESS = 0.04  # the least that is assumed
_LONE_LIKENESS = 0.12  # one person shows none, and strangers may well face the same camera and lamp
_CROP_LIKENESS = 0.5  # crops are of one kind, and mostly not the background's
_MOST_LIKENESS = 0.9
_LOOKALIKE = 2.0  # standard deviations of a face's cosines with the background's faces
_MAX_LOOKALIKE_COSINE = 0.9
_TINY_CONSTANT = 0.01


@dataclass(frozen=True)
class Gradient(Projection):
    """Each person is enrolled as one template, the mean of their descriptors.

    If any enrolled face came from a photo, a background model joins the gallery, and scores are normalised:
    1 - cosine is divided by the geometric mean of the two faces' distances to their likely look-alikes. A
    face that resembles everybody must then come closer to count. A vector's length carries that factor.
    """

    centre: Floats  # (length,) the average person's descriptor
    axes: Floats  # (length, length) rows, in float16 to halve the model file
    constant: Floats  # () an extra coordinate, which keeps cosines stable when the centre is near a template
    # These two are None without a background model.
    photo_centre: Floats | None = None  # (length,) in place of `centre` for faces that came from photos
    cohort: Floats | None = None  # (rank, length), float16: a factor of its whitened covariance, of trace 1
    photo_scale: Floats | None = None  # () multiplies the distance between two faces that came from photos

    @classmethod
    def fit(cls, training: Training) -> Fit:
        return cls.fit_with(training, _background_for(training))

    @classmethod
    def fit_with(cls, training: Training, background: Background | None) -> Fit:
        means, observed = means_and_residuals(training)
        variations = [observed, simulated_residuals(training)]
        within = np.add(*(gram(each.rows) for each in variations))
        if background is not None:
            within += _BACKGROUND_PICTURES * gram(background.within)
        # This outweighs the rounding that is left when most of the scatter is taken away again.
        np.fill_diagonal(within, within.diagonal() + 1e-3 * within.diagonal().mean() + _MIN_VARIANCE)
        photo_shares = np.bincount(training.labels, training.faces.cut) / np.bincount(training.labels)

        def without(absent: Flags) -> Matcher:
            centre = means[~absent].mean(axis=0)
            added = evenly(means[~absent] - centre, MAX_SIMULATED) * _PERSON_WEIGHT**0.5
            removed = np.concatenate([each.rows[absent[each.owners]] for each in variations])
            scatter = matmul(np.concatenate([added, -removed]).T, np.concatenate([added, removed]))
            scatter += within
            axes = _whitening_axes(scatter)
            if background is not None:
                projection = cls._adapted(
                    training.recipe, background, axes, means[~absent], photo_shares[~absent]
                )
            else:
                if trust := _trust(training.people):
                    axes = _favour_discriminative(axes, means[~absent] - centre, trust)
                constant = constant_for(training.people)
                projection = cls(training.recipe, centre, axes.astype(np.float16), constant)
            return Matcher(projection, Index.of_rows(projection._vectors(means, photo_shares)))

        matcher = without(np.zeros(training.people, bool))
        if background is None:
            return Fit(matcher, without)
        assert isinstance(matcher.projection, Gradient)
        unscaled = matcher.projection

        def with_photo_scale(scale: float) -> Matcher:
            projection = replace(unscaled, photo_scale=np.array(scale, np.float32))
            return Matcher(projection, Index.of_rows(projection._vectors(means, photo_shares)))

        background = _with_closer_tails(background, means[photo_shares > 0], unscaled._wide_axes)
        return Fit(matcher, without, background, with_photo_scale)

    @classmethod
    def _adapted(
        cls, recipe: Recipe, background: Background, axes: Floats, means: Floats, photo_shares: Floats
    ) -> Self:
        """From whitening `axes`, each person's mean descriptor, and the share of their faces from photos."""
        from_photos = photo_shares >= 0.5
        centre = photo_centre = _adapted_centre(background.mean, means[from_photos], axes, _USUAL_LIKENESS)
        if photo_shares.min() < 1:
            centre = _adapted_centre(background.mean, means[photo_shares < 1], axes, _CROP_LIKENESS)
        centred = means - np.where(from_photos[:, None], photo_centre, centre)
        people = np.concatenate([background.between * _BACKGROUND_PEOPLE**0.5, centred])
        axes = _favour_discriminative(axes, people, max(_trust(len(means)), _LEAST_TRUST))
        cohort = matmul(np.concatenate([background.between, background.within]), axes.T)
        cohort /= np.linalg.norm(cohort)
        constant = np.array(_TINY_CONSTANT, np.float32)
        return cls(recipe, centre, axes.astype(np.float16), constant, photo_centre, cohort.astype(np.float16))

    def project(self, faces: Faces) -> Floats:
        return self._vectors(faces.embeddings.astype(np.float32), faces.cut.astype(np.float32))

    def enrol(self, faces: Faces, labels: Ints) -> Matcher:
        means = means_by_label(faces.embeddings.astype(np.float32), labels)
        photo_shares = np.bincount(labels, faces.cut) / np.bincount(labels)
        return Matcher(self, Index.of_rows(self._vectors(means, photo_shares)))

    def search(self, probes: Floats, index: Index) -> Floats:
        distances = index.distances(probes)
        if self.cohort is None:
            return distances
        return _by_angle(distances, _lengths(probes)[:, None], _lengths(index.vectors[:]))

    def compare(self, first: Floats, second: Floats) -> Floats:
        distances = super().compare(first, second)
        return distances if self.cohort is None else _by_angle(distances, _lengths(first), _lengths(second))

    def _vectors(self, descriptors: Floats, photo_shares: Floats) -> Floats:
        """(faces, length) -> (faces, length + 1). Without a cohort, squared distances are 1 - cosine."""
        centred = descriptors - self.centre
        if self.photo_centre is not None:
            centred -= np.outer(photo_shares.astype(np.float32), self.photo_centre - self.centre)
        whitened = matmul(centred, self._wide_axes.T)
        vectors = for_cosine(np.column_stack([whitened, np.full(len(centred), self.constant)]))
        if self._wide_cohort is not None:
            spreads = _lengths(matmul(whitened * inverse_lengths(whitened), self._wide_cohort.T))
            vectors /= np.sqrt(1 - np.minimum(_LOOKALIKE * spreads, _MAX_LOOKALIKE_COSINE))[:, None]
        if self.photo_scale is not None:
            vectors *= self.photo_scale ** (photo_shares[:, None] / 2)
        return vectors

    @cached_property
    def _wide_axes(self) -> Floats:
        return self.axes.astype(np.float32)

    @cached_property
    def _wide_cohort(self) -> Floats | None:
        return None if self.cohort is None else self.cohort.astype(np.float32)


def constant_for(people: int) -> Floats:
    """The centre of a few people is close to their templates, and that of one person is the template."""
    return np.array(_CONSTANT_COORDINATE / people, np.float32)


@lru_cache(1)
def background_whitening(recipe: Recipe) -> tuple[Floats, Floats]:
    """For photos where there is no gallery: the average descriptor (length,), and axes (length, length)."""
    background = _masked(shipped_background(PHOTO_FRAMING), recipe)
    axes = _whitening_axes(gram(background.within))
    return background.mean, _favour_discriminative(axes, background.between, _LEAST_TRUST)


def _masked(background: Background, recipe: Recipe) -> Background:
    return background.weighted(mask_weights(recipe.mask_width)) if recipe.mask else background


def _background_for(training: Training) -> Background | None:
    cut = training.faces.cut
    if not cut.any():
        return None
    framing = PHOTO_FRAMING if cut.all() and training.frame == PHOTO_FRAME else ANY_FRAMING
    return _masked(shipped_background(framing), training.recipe)


def _adapted_centre(prior: Floats, means: Floats, axes: Floats, least_likeness: float) -> Floats:
    """The expected stranger's descriptor: between `prior` and the mean of these (people, length) `means`.

    People who were pictured in one way share an offset from the prior, and their likeness is its share of
    their variance. This is the posterior mean under that random-effects model.
    """
    if not (count := len(means)):
        return prior
    likeness = max(_likeness(means - prior, axes) if count > 1 else _LONE_LIKENESS, least_likeness)
    weight = count * likeness / (1 + (count - 1) * likeness)
    return np.asarray(prior + weight * (means.mean(axis=0) - prior))


def _likeness(centred: Floats, axes: Floats) -> float:
    """The mean cosine between two or more people's (people, length) descriptors."""
    count, whitened = len(centred), matmul(centred, axes.T)
    total = (whitened * inverse_lengths(whitened)).sum(axis=0)
    return min((float(total @ total) - count) / (count * (count - 1)), _MOST_LIKENESS)


def _with_closer_tails(background: Background, means: Floats, axes: Floats) -> Background:
    """People who are more alike than usual have closer look-alikes than the background's, even once centred.

    The distances shrink by the excess, which counts for less the fewer people showed it.
    """
    if (count := len(means)) < 2:
        return background
    excess = max(_likeness(means - background.mean, axes) - _USUAL_LIKENESS, 0)
    return background._replace(tails=background.tails * (1 - excess * (count - 1) / (count + 1)))


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.vecdot(vectors, vectors)))


def _by_angle(squared_distances: Floats, lengths: Floats, other_lengths: Floats) -> Floats:
    """|a - b|^2 - (|a| - |b|)^2, which is 2 |a| |b| (1 - cosine)."""
    return np.asarray(np.maximum(squared_distances - (lengths - other_lengths) ** 2, 0))


def _trust(people: int) -> float:
    """With fewer people than axes, most axes would only seem not to tell people apart."""
    return max(1 - (LENGTH / people) ** 2, 0)


def _whitening_axes(scatter: Floats) -> Floats:
    """Axes along which `scatter`, which is overwritten, is even. Their scale does not depend on its scale."""
    variances = scatter.diagonal()
    np.fill_diagonal(scatter, variances + _RIDGE * (variances + variances.mean()))
    scatter /= scatter.diagonal().mean()
    return whitener(scatter)


def _favour_discriminative(axes: Floats, people: Floats, trust: float) -> Floats:
    """Shrink each direction by up to `trust`, the more the less the centred (people, length) differ along it.

    A direction of variance v, in units of `_DISCRIMINATIVE` times the mean, is scaled by 1 - trust / (1 + v).
    """
    whitened = matmul(people, axes.T)
    whitened /= (_DISCRIMINATIVE * np.vdot(whitened, whitened) / len(axes) + _MIN_VARIANCE) ** 0.5
    if 2 * len(people) < len(axes):
        # The same by Woodbury's identity, from the smaller (people, people) matrix.
        kept = whitener(gram(whitened.T) + np.eye(len(people), dtype=axes.dtype)) @ whitened
        return (1 - trust) * axes + matmul(trust * kept.T, matmul(kept, axes))
    between = gram(whitened)
    np.fill_diagonal(between, 1 + between.diagonal())
    return axes - trust * matmul(gram(whitener(between)), axes)

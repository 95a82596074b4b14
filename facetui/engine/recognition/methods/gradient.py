"""The default recogniser: patterns of gradients, with how one person's pictures vary played down."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels
from facetui.engine.core.progress import blocks
from facetui.engine.core.sampling import evenly
from facetui.engine.embedders.gradients import AS_IT_IS, LENGTH, Pose, describe
from facetui.engine.recognition.methods.base import Fit, Method, Training
from facetui.engine.recognition.nearest import for_cosine, paired_distances, person_starts
from facetui.engine.recognition.recipe import Recipe
from facetui.engine.recognition.whitening import whitener

_MOVES = {"across": 2, "down": 2, "zoom": 0.08, "roll": 0.12, "yaw": 5, "pitch": 4}
_POSES = [Pose(**{name: sign * amount}) for name, amount in _MOVES.items() for sign in (1, -1)]
# What is only a guess at how a face varies comes from this many at most, so that real pictures outweigh it.
_MAX_GUESSES = 60
# The pictures' worth of variation that a person's imitated poses count for,
_POSE_WEIGHT = 2.5
# and their difference from the average person, part of which is the pose and light of their pictures.
_PERSON_WEIGHT = 0.1
_MAX_RESIDUALS = 12_000
# Each variance grows by this share of itself and of the mean variance, since covariances are rough.
_RIDGE = 0.3
_MIN_VARIANCE = 1e-5
# An axis keeps half its weight where people differ this many times as much as along the average axis.
_TELLING = 4
_LIFT = 7  # about three times the length of a whitened descriptor
_ROUNDING = 2e-6
_BLOCK = 512


@dataclass(frozen=True)
class Gradient(Method):
    centre: Floats  # (length,) the average person's descriptor
    axes: Floats  # (length, length) rows, in float16 to halve the model file
    templates: Floats  # (people, length + 1) each person's mean descriptor, embedded

    @classmethod
    def fit(cls, training: Training) -> Fit:
        means, residuals = _means_and_residuals(training)
        variations = [residuals, _imitated_residuals(training)]
        within = np.add(*(each.rows.T @ each.rows for each in variations))
        # This outweighs the rounding that is left when most of the scatter is taken away again.
        np.fill_diagonal(within, within.diagonal() + 1e-3 * within.diagonal().mean() + _MIN_VARIANCE)

        def learn(absent: Flags) -> "Gradient":
            centre = means[~absent].mean(axis=0)
            centred = means - centre
            guesses = evenly(centred[~absent], _MAX_GUESSES) * _PERSON_WEIGHT**0.5
            gone = np.concatenate([each.rows[absent[each.owners]] for each in variations])
            scatter = np.concatenate([guesses, -gone]).T @ np.concatenate([guesses, gone])
            scatter += within
            axes = _whitening_axes(scatter)
            # With fewer people than axes, most axes would only seem not to tell people apart.
            if training.people > LENGTH:
                axes = _favour_telling(axes, centred[~absent], 1 - (LENGTH / training.people) ** 2)
            axes = axes.astype(np.float16)
            templates = _embed(centred, axes.astype(np.float32), training.people)
            return cls(training.recipe, training.space, centre, axes, templates)

        def without(absent: Flags, faces: Ints) -> tuple[Method, Floats]:
            method = learn(absent)
            return method, method.embed(training.faces[faces])

        return Fit(learn(np.zeros(training.people, bool)), without)

    @cached_property
    def _wide_axes(self) -> Floats:
        return self.axes.astype(np.float32)

    def embed(self, faces: Pixels) -> Floats:
        [descriptors] = _describe(faces, self.recipe)
        descriptors -= self.centre
        return _embed(descriptors, self._wide_axes, len(self.templates))

    def distances(self, vectors: Floats) -> Floats:
        distances: Floats = (-2 * vectors) @ self.templates.T
        distances += 1
        distances[distances < _ROUNDING] = 0
        return distances

    def compare(self, first: Floats, second: Floats) -> Floats:
        return paired_distances(first, second)


class _Residuals(NamedTuple):
    """Ways in which a descriptor changed while the person stayed the same."""

    rows: Floats  # (count, length)
    owners: Ints  # (count,) the person of each


def _describe(faces: Pixels, recipe: Recipe, poses: Sequence[Pose] = (AS_IT_IS,)) -> Floats:
    return describe(faces, recipe.mask_width if recipe.mask else None, poses)


def _means_and_residuals(training: Training) -> tuple[Floats, _Residuals]:
    """Each person's mean descriptor, (people, length), and how a sample of pictures differ from it."""
    labels, counts = training.labels, np.bincount(training.labels)
    sample = evenly(np.flatnonzero(counts[labels] > 1), _MAX_RESIDUALS)
    means = np.zeros((training.people, LENGTH), np.float32)
    rows = np.empty((len(sample), LENGTH), np.float32)
    for block in blocks(len(labels), _BLOCK, "Describing faces", training.progress):
        [descriptors] = _describe(training.faces[block], training.recipe)
        starts = person_starts(labels[block])
        means[labels[block][starts]] += np.add.reduceat(descriptors, starts)
        sampled = slice(*np.searchsorted(sample, (block.start, block.stop)))
        rows[sampled] = descriptors[sample[sampled] - block.start]
    means /= counts[:, None]
    rows -= means[labels[sample]]
    return means, _Residuals(rows, labels[sample])


def _imitated_residuals(training: Training) -> _Residuals:
    """How small movements would change a sample of the faces: all there is to go by with one picture each."""
    sample = evenly(np.arange(len(training.labels)), _MAX_GUESSES)
    posed = _describe(training.faces[sample], training.recipe, _POSES)
    rows = (posed - posed.mean(axis=0)).reshape(-1, LENGTH)
    rows *= (_POSE_WEIGHT * min(training.people, _MAX_GUESSES) / len(rows)) ** 0.5
    return _Residuals(rows, np.tile(training.labels[sample], len(_POSES)))


def _whitening_axes(scatter: Floats) -> Floats:
    """Axes along which `scatter`, which is overwritten, is even. Their scale does not depend on its scale."""
    variances = scatter.diagonal()
    np.fill_diagonal(scatter, variances + _RIDGE * (variances + variances.mean()))
    scatter /= scatter.diagonal().mean()
    return whitener(scatter)


def _favour_telling(axes: Floats, people: Floats, trust: float) -> Floats:
    """Shrink each direction by up to `trust`, the more the less the centred (people, length) differ along it.

    A direction of variance v, in units of `_TELLING` times the mean, is scaled by 1 - trust / (1 + v).
    """
    whitened = people @ axes.T
    between = whitened.T @ whitened
    between /= _TELLING * between.diagonal().mean() + _MIN_VARIANCE
    np.fill_diagonal(between, 1 + between.diagonal())
    root = whitener(between)
    return axes - trust * (root.T @ root) @ axes


def _embed(centred: Floats, axes: Floats, people: int) -> Floats:
    """(faces, length) -> (faces, length + 1), whose squared distances are 1 - their cosine.

    The centre of a few people is a poor place to measure angles from, and that of one is their own template.
    The last coordinate lifts the viewpoint off it.
    """
    vectors = np.empty((len(centred), LENGTH + 1), np.float32)
    np.matmul(centred, axes.T, out=vectors[:, :-1])
    vectors[:, -1] = _LIFT / people
    return for_cosine(vectors)

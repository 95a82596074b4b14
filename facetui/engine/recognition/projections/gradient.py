"""The default recogniser's projection: it whitens descriptors by how one person's pictures vary."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.products import gram, matmul
from facetui.engine.core.progress import blocks
from facetui.engine.core.sampling import evenly
from facetui.engine.embedders.faces import Faces
from facetui.engine.embedders.gradients import LENGTH, Movement, describe
from facetui.engine.recognition.index import Index, for_cosine, person_starts
from facetui.engine.recognition.projections.base import Fit, Matcher, Projection, Training
from facetui.engine.recognition.whitening import whitener

_MOVES = {"across": 2, "down": 2, "zoom": 0.08, "roll": 0.12, "yaw": 5, "pitch": 4}
_MOVEMENTS = [Movement(**{name: sign * amount}) for name, amount in _MOVES.items() for sign in (1, -1)]
# Two terms stand in for within-person scatter that was not observed. They come from this many faces at
# most, so that real pictures outweigh them in a large gallery.
_MAX_SIMULATED = 60
# A person's simulated movements count for this many pictures.
_MOVEMENT_WEIGHT = 2.5
# So does this share of their difference from the average person, since part of that is pose and light.
_PERSON_WEIGHT = 0.1
_MAX_RESIDUALS = 12_000
# Each variance grows by this share of itself and of the mean variance, since covariances are rough.
_RIDGE = 0.3
_MIN_VARIANCE = 1e-5
# An axis keeps half its weight where people differ this many times as much as along the average axis.
_DISCRIMINATIVE = 4
_CONSTANT_COORDINATE = 7  # for one person; about three times the length of a whitened descriptor
_BLOCK = 2048


@dataclass(frozen=True)
class Gradient(Projection):
    """Each person is enrolled as one template, the mean of their descriptors."""

    centre: Floats  # (length,) the average person's descriptor
    axes: Floats  # (length, length) rows, in float16 to halve the model file
    constant: Floats  # () an extra coordinate, which keeps cosines stable when the centre is near a template

    @classmethod
    def fit(cls, training: Training) -> Fit:
        means, observed = _means_and_residuals(training)
        variations = [observed, _simulated_residuals(training)]
        within = np.add(*(gram(each.rows) for each in variations))
        # This outweighs the rounding that is left when most of the scatter is taken away again.
        np.fill_diagonal(within, within.diagonal() + 1e-3 * within.diagonal().mean() + _MIN_VARIANCE)

        def without(absent: Flags) -> Matcher:
            centre = means[~absent].mean(axis=0)
            centred = means - centre
            added = evenly(centred[~absent], _MAX_SIMULATED) * _PERSON_WEIGHT**0.5
            removed = np.concatenate([each.rows[absent[each.owners]] for each in variations])
            scatter = matmul(np.concatenate([added, -removed]).T, np.concatenate([added, removed]))
            scatter += within
            axes = _whitening_axes(scatter)
            # With fewer people than axes, most axes would only seem not to tell people apart.
            if training.people > LENGTH:
                axes = _favour_discriminative(axes, centred[~absent], 1 - (LENGTH / training.people) ** 2)
            projection = cls(training.recipe, centre, axes.astype(np.float16), constant_for(training.people))
            return Matcher(projection, Index.of_rows(projection._whitened(centred)))

        return Fit(without(np.zeros(training.people, bool)), without)

    def project(self, faces: Faces) -> Floats:
        return self._whitened(faces.embeddings.astype(np.float32) - self.centre)

    def _whitened(self, centred: Floats) -> Floats:
        """(faces, length) -> (faces, length + 1), whose squared distances are 1 - their cosine."""
        whitened = matmul(centred, self._wide_axes.T)
        return for_cosine(np.column_stack([whitened, np.full(len(centred), self.constant)]))

    @cached_property
    def _wide_axes(self) -> Floats:
        return self.axes.astype(np.float32)


def constant_for(people: int) -> Floats:
    """The centre of a few people is close to their templates, and that of one person is the template."""
    return np.array(_CONSTANT_COORDINATE / people, np.float32)


class _Residuals(NamedTuple):
    """Ways in which a descriptor changed while the person stayed the same."""

    rows: Floats  # (count, length)
    owners: Ints  # (count,) the person of each


def _means_and_residuals(training: Training) -> tuple[Floats, _Residuals]:
    """Each person's mean descriptor, (people, length), and how a sample of pictures differ from it."""
    labels, counts, descriptors = training.labels, np.bincount(training.labels), training.faces.embeddings
    means = np.zeros((training.people, LENGTH), np.float32)
    for block in blocks(len(labels), _BLOCK, "Averaging faces", training.progress):
        starts = person_starts(labels[block])
        means[labels[block][starts]] += np.add.reduceat(descriptors[block].astype(np.float32), starts)
    means /= counts[:, None]
    sample = evenly(np.flatnonzero(counts[labels] > 1), _MAX_RESIDUALS)
    return means, _Residuals(descriptors[sample].astype(np.float32) - means[labels[sample]], labels[sample])


def _simulated_residuals(training: Training) -> _Residuals:
    """How small movements would change a sample of the faces. With one picture each, there is no other."""
    recipe, sample = training.recipe, evenly(np.arange(len(training.labels)), _MAX_SIMULATED)
    moved = describe(training.faces.pixels[sample], recipe.mask_width if recipe.mask else None, _MOVEMENTS)
    rows = (moved - moved.mean(axis=0)).reshape(-1, LENGTH)
    rows *= (_MOVEMENT_WEIGHT * min(training.people, _MAX_SIMULATED) / len(rows)) ** 0.5
    return _Residuals(rows, np.tile(training.labels[sample], len(_MOVEMENTS)))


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
    between = gram(matmul(people, axes.T))
    between /= _DISCRIMINATIVE * between.diagonal().mean() + _MIN_VARIANCE
    np.fill_diagonal(between, 1 + between.diagonal())
    return axes - trust * matmul(gram(whitener(between)), axes)

"""Distances that ought to be refused, found by letting enrolled people play strangers to the rest."""

from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.progress import blocks
from facetui.engine.core.sampling import evenly
from facetui.engine.recognition.projections.base import Fit, Matcher, Projection, Training
from facetui.engine.recognition.projections.registry import projection_class

_CLAIMS = 500  # for each picture, at most
_PARTNERS = 8  # likewise
_FEW_PER_EIGENFACE = 8
_BLOCK = 256
_NONE = np.empty(0, np.float32)


class Impostors(NamedTuple):
    best: Floats = _NONE  # from each picture to its best match
    claims: Floats = _NONE  # from each picture to many people
    pairs: Floats = _NONE  # between pictures of different strangers


def held_out_distances(fit: Fit, training: Training, absent: Flags, pictures: int) -> Impostors:
    """Try up to so many `pictures` of the `absent` people on a matcher that never saw them."""
    theirs = absent[training.labels]
    theirs[list(training.contested)] = False  # such a picture is no stranger to its other name
    if not len(probes := evenly(np.flatnonzero(theirs), pictures)):
        return Impostors()
    matcher, columns = fit.matcher, np.flatnonzero(~absent)
    if fit.without is not None:
        matcher = fit.without(absent)
    elif has_narrow_space(training):
        if (refitted := fit_afresh(training, ~absent[training.labels])) is None:
            return Impostors()
        matcher, columns = refitted, np.arange(len(columns))
    vectors = matcher.project(training.faces[probes])
    best, claims = [], []
    for block in blocks(len(probes), _BLOCK):
        distances = matcher.search(vectors[block])
        best.append(distances[:, columns].min(axis=1))
        claims.append(distances[:, evenly(columns, _CLAIMS)].ravel())
    pairs = _pair_distances(matcher.projection, vectors, training.labels[probes])
    return Impostors(np.concatenate(best), np.concatenate(claims), pairs)


def has_narrow_space(training: Training) -> bool:
    """Whether the method works in a face space made from few faces.

    Such a space holds more of those faces than of a stranger's, who lands nearer its middle and so nearer
    to everyone.
    """
    if training.recipe.traits.components is None:
        return False
    return len(training.faces) <= _FEW_PER_EIGENFACE * len(training.space.eigenfaces)


def fit_afresh(training: Training, kept: Flags) -> Matcher | None:
    """The method fitted to the `kept` faces alone, face space and all; None if they are too few for it."""
    labels = np.unique(training.labels[kept], return_inverse=True)[1]
    fewer, projection = (
        Training(training.recipe, training.faces[kept], labels, frame=training.frame),
        projection_class(training.recipe),
    )
    return None if projection.obstacle(fewer) else projection.fit(fewer).matcher


def _pair_distances(projection: Projection, vectors: Floats, owners: Ints) -> Floats:
    """The distances from each of the (count, length) vectors to a few that have another owner."""
    steps = evenly(np.arange(len(owners) // 2, 0, -1), _PARTNERS)
    first = np.tile(np.arange(len(owners)), len(steps))
    second = (first + np.repeat(steps, len(owners))) % len(owners)
    differ = owners[first] != owners[second]
    first, second = first[differ], second[differ]
    distances = np.empty(len(first), np.float32)
    for block in blocks(len(first), _BLOCK):
        distances[block] = projection.compare(vectors[first[block]], vectors[second[block]])
    return distances

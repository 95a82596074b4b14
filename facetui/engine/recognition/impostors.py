"""Distances that ought to be refused, found by letting enrolled people play strangers to the rest."""

from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import blocks
from facetui.engine.core.sampling import evenly
from facetui.engine.recognition.facespace import fit_face_space
from facetui.engine.recognition.methods.base import Fit, Method, Training

_CLAIMS = 500  # for each picture, at most
_PARTNERS = 8  # likewise
_FEW_PER_EIGENFACE = 8
_BLOCK = 256
_NONE = np.empty(0, np.float32)


class Impostors(NamedTuple):
    best: Floats = _NONE  # from each picture to its best match
    claims: Floats = _NONE  # from each picture to many people
    pairs: Floats = _NONE  # between pictures of different strangers


def play_strangers(fit: Fit, training: Training, absent: Flags, pictures: int) -> Impostors:
    """Try up to so many `pictures` of the `absent` people on a method that never saw them."""
    theirs = absent[training.labels]
    theirs[list(training.contested)] = False  # such a picture is no stranger to its other name
    if not len(probes := evenly(np.flatnonzero(theirs), pictures)):
        return Impostors()
    judge, columns = fit.method, np.flatnonzero(~absent)
    if fit.without is not None:
        judge, vectors = fit.without(absent, probes)
    elif has_narrow_space(training):
        refitted = fit_afresh(judge, training, ~absent[training.labels])
        if refitted is None:
            return Impostors()
        judge, vectors, columns = refitted, refitted.embed(training.faces[probes]), np.arange(len(columns))
    else:
        vectors = judge.embed(training.faces[probes])
    best, claims = [], []
    for block in blocks(len(probes), _BLOCK):
        distances = judge.distances(vectors[block])
        best.append(distances[:, columns].min(axis=1))
        claims.append(distances[:, evenly(columns, _CLAIMS)].ravel())
    pairs = (
        _pair_distances(judge, vectors, training.labels[probes]) if can_compare(judge, training) else _NONE
    )
    return Impostors(np.concatenate(best), np.concatenate(claims), pairs)


def has_narrow_space(training: Training) -> bool:
    """Whether the method works in a face space made from few faces.

    Such a space holds more of those faces than of a stranger's, who lands nearer its middle and so nearer
    to everyone.
    """
    recipe = training.recipe
    uses_space = any(each.name == "components" and recipe.method in each.methods for each in recipe.options())
    return uses_space and len(training.faces) <= _FEW_PER_EIGENFACE * len(training.space.eigenfaces)


def fit_afresh(method: Method, training: Training, kept: Flags) -> Method | None:
    """The method fitted to the `kept` faces alone, face space and all; None if they are too few for it."""
    recipe, faces = training.recipe, training.faces[kept]
    labels = np.unique(training.labels[kept], return_inverse=True)[1]
    try:
        return method.fit(Training(recipe, faces, labels, fit_face_space(faces, recipe))).method
    except FacetuiError:
        return None


def can_compare(method: Method, training: Training) -> bool:
    vectors = method.embed(training.faces[:1])
    try:
        method.compare(vectors, vectors)
    except FacetuiError:
        return False
    return True


def _pair_distances(method: Method, vectors: Floats, owners: Ints) -> Floats:
    """The distances from each of the (count, length) vectors to a few that have another owner."""
    steps = evenly(np.arange(len(owners) // 2, 0, -1), _PARTNERS)
    first = np.tile(np.arange(len(owners)), len(steps))
    second = (first + np.repeat(steps, len(owners))) % len(owners)
    differ = owners[first] != owners[second]
    first, second = first[differ], second[differ]
    distances = np.empty(len(first), np.float32)
    for block in blocks(len(first), _BLOCK):
        distances[block] = method.compare(vectors[first[block]], vectors[second[block]])
    return distances

"""Squared distances between vectors, and from a probe to each person's nearest enrolled face."""

from collections.abc import Callable

import numpy as np

from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.progress import blocks
from facetui.engine.embedders.normalize import inverse_lengths

_BLOCK_VALUES = 1 << 20
# |p|^2 - 2 p.g + |g|^2 is off by up to about this share of |p|^2 in float32.
_ROUNDING = 4e-6


def for_cosine(vectors: Floats) -> Floats:
    """(count, length), rescaled so that the squared distance between two is 1 - their cosine."""
    scaled: Floats = vectors * (inverse_lengths(vectors) * 0.5**0.5)
    return scaled


def person_starts(labels: Ints) -> Ints:
    """Where each person's run of labels begins."""
    return np.flatnonzero(np.diff(labels, prepend=-1))


def paired_distances(first: Floats, second: Floats) -> Floats:
    """Two (pairs, length) -> (pairs,) sums of squared differences."""
    differences = first - second
    distances: Floats = np.vecdot(differences, differences)
    return distances


def nearest_distances(probes: Floats, gallery: Callable[[slice], Floats], labels: Ints) -> Floats:
    """(probes, length) -> (probes, people): the sum of squared differences to each person's nearest face.

    `gallery` gives the vectors of a run of enrolled faces, so that they can be stored in a smaller form.
    `labels` ascend from 0 with no gaps. A distance within rounding of zero is zero.
    """
    nearest = np.full((len(probes), int(labels[-1]) + 1), np.inf, np.float32)
    doubled = -2 * probes
    for block in blocks(len(labels), _BLOCK_VALUES // max(*probes.shape, 1)):
        enrolled, people = gallery(block), labels[block]
        table = doubled @ enrolled.T
        table += np.vecdot(enrolled, enrolled)
        columns = nearest[:, people[0] : people[-1] + 1]
        np.minimum(columns, np.minimum.reduceat(table, person_starts(people), axis=1), out=columns)
    energies = np.vecdot(probes, probes)[:, None]
    nearest += energies
    nearest[nearest <= _ROUNDING * energies] = 0
    return nearest

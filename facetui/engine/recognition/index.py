"""Nearest-neighbour search, by squared Euclidean distance."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from facetui.engine.core.arrays import Floats, Ints, inverse_lengths
from facetui.engine.core.products import matmul
from facetui.engine.core.progress import blocks

_BLOCK_VALUES = 1 << 21
# |p|^2 - 2 p.g + |g|^2 is off by up to about this share of |p|^2 in float32.
_ROUNDING = 4e-6


@dataclass(frozen=True)
class ComputedRows:
    """Vectors that are made a block at a time, when they are searched, from something smaller."""

    compute: Callable[[slice], Floats]

    def __getitem__(self, rows: slice) -> Floats:
        return self.compute(rows)


@dataclass(frozen=True)
class Index:
    """Vectors grouped by person."""

    vectors: Floats | ComputedRows  # (count, length)
    labels: Ints  # (count,) ascending from 0, with no gaps

    @classmethod
    def of_rows(cls, vectors: Floats) -> "Index":
        """Each vector is a person of its own."""
        return cls(vectors, np.arange(len(vectors), dtype=np.int32))

    def distances(self, probes: Floats) -> Floats:
        """(probes, length) -> (probes, people): to each person's nearest vector.

        A distance within rounding of zero is zero.
        """
        nearest = np.full((len(probes), int(self.labels[-1]) + 1), np.inf, np.float32)
        for labels, table in self._tables(probes):
            columns = nearest[:, labels[0] : labels[-1] + 1]
            if columns.shape != table.shape:
                table = np.minimum.reduceat(table, person_starts(labels), axis=1)
            np.minimum(columns, table, out=columns)
        energies = np.vecdot(probes, probes)[:, None]
        nearest += energies
        nearest[nearest <= _ROUNDING * energies] = 0
        return nearest

    def nearest_labels(self, probes: Floats) -> Ints:
        """(probes, length) -> (probes,): whose vector is the nearest. Quicker than all the distances."""
        best, owners = np.full(len(probes), np.inf), np.zeros(len(probes), np.intp)
        for labels, table in self._tables(probes):
            columns = table.argmin(axis=1)
            least = table[np.arange(len(probes)), columns]
            owners = np.where(least < best, labels[columns], owners)
            best = np.minimum(least, best)
        return owners

    def _tables(self, probes: Floats) -> Iterator[tuple[Ints, Floats]]:
        """Block by block: the vectors' labels, and (probes, vectors) distances less each probe's |p|^2."""
        doubled = -2 * probes
        for block in blocks(len(self.labels), _BLOCK_VALUES // max(*probes.shape, 1)):
            vectors = self.vectors[block]
            table = matmul(doubled, vectors.T)
            table += np.vecdot(vectors, vectors)
            yield self.labels[block], table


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

"""Pairs of vectors that score above zero, found without a table of all the pairs.

Among many vectors the search is approximate, by an inverted file: they are sorted into cells by spherical
k-means, and each meets only the cells that are nearest to it.
"""

import math
from collections.abc import Iterator

import numpy as np

from facetui.engine.core.arrays import Floats, Ints, unit_length
from facetui.engine.core.progress import Progress, blocks
from facetui.engine.core.sampling import evenly
from facetui.engine.core.threads import math_threads, thread_map
from facetui.engine.data.labels import members

_ALWAYS_EXACT = 3e8  # comparisons, about a third of a second
_STRATA = 12  # in an exact search, each is offered its best partner from each of so many parts of the others
_CELLS = 0.7  # times the square root of the number of vectors
_SAMPLE_A_CELL, _LLOYD_STEPS = 40, 3
_BLOCK_VALUES = 1 << 19
_STAGE = "Grouping faces"


def close_pairs(queries: Floats, targets: Floats, own: Ints, candidates: int, progress: Progress) -> Ints:
    """(pairs, 2) rows of `targets`: for each query, its `own` row and a few others that score above zero.

    A score is a dot product. The last two coordinates only offset it; the others give a direction. A query
    meets about so many `candidates`, or all the targets if that is quick.
    """
    cells: list[Ints]
    visitors: list[Ints]
    if len(targets) <= candidates or len(queries) * len(targets) <= _ALWAYS_EXACT:
        cells = [np.arange(first, len(targets), _STRATA) for first in range(min(_STRATA, len(targets)))]
        visitors = [np.arange(len(queries))] * len(cells)
    else:
        cells, visitors = _inverted_file(targets[:, :-2], own, candidates)

    def search(visit: tuple[Ints, Ints]) -> Ints:
        """The best in one cell, for each of its visitors."""
        (cell, visiting), found = visit, []
        theirs = np.ascontiguousarray(targets[cell].T)
        for block in blocks(len(visiting), max(_BLOCK_VALUES // len(cell), 256)):
            rows, scores = own[visiting[block]], queries[visiting[block]] @ theirs
            places = np.searchsorted(cell, rows).clip(max=len(cell) - 1)
            itself = np.flatnonzero(cell[places] == rows)
            scores[itself, places[itself]] = -1
            best = scores.argmax(axis=1)
            found.append(np.column_stack([rows, cell[best]])[scores[np.arange(len(rows)), best] > 0])
        return np.concatenate(found)

    visits = [each for each in zip(cells, visitors, strict=True) if len(each[0]) and len(each[1])]
    pairs = [np.empty((0, 2), int)]
    for together in blocks(len(visits), 6 * math_threads(), _STAGE, progress):
        pairs += thread_map(search, visits[together])
    return np.concatenate(pairs)


def _inverted_file(vectors: Floats, sought: Ints, candidates: int) -> tuple[list[Ints], list[Ints]]:
    """For each cell: the rows of its vectors, ascending, and the places in `sought` of its visitors."""
    count = max(round(_CELLS * math.sqrt(len(vectors))), 1)
    centroids = _centroids(unit_length(evenly(vectors, _SAMPLE_A_CELL * count)), count)
    probes = math.ceil(candidates * count / len(vectors))
    homes = _nearest_cells(vectors, np.arange(len(vectors)), centroids, 1)
    visited = _nearest_cells(vectors, sought, centroids, probes)
    return list(_by_cell(homes, count)), list(_by_cell(visited, count))


def _centroids(sample: Floats, count: int) -> Floats:
    centroids = evenly(sample, count)
    for _ in range(_LLOYD_STEPS):
        homes = _nearest_cells(sample, np.arange(len(sample)), centroids, 1)
        centroids = unit_length(np.array([sample[rows].sum(axis=0) for rows in _by_cell(homes, count)]))
    return centroids


def _nearest_cells(vectors: Floats, rows: Ints, centroids: Floats, count: int) -> Ints:
    """(rows, count), in no order."""

    def nearest(block: slice) -> Ints:
        scores = vectors[rows[block]] @ centroids.T
        cells = scores.argmax(axis=1)[:, None] if count == 1 else scores.argpartition(-count)[:, -count:]
        return np.asarray(cells, np.int16)

    return np.concatenate(thread_map(nearest, list(blocks(len(rows), _BLOCK_VALUES // len(centroids)))))


def _by_cell(cells: Ints, count: int) -> Iterator[Ints]:
    """From (rows, cells of each): for each of `count` cells, the rows that have it."""
    for places in members(cells.ravel(), count):
        yield places // cells.shape[1]

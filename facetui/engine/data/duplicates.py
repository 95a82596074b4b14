"""Pictures that are copies of each other, or nearly."""

from typing import NamedTuple

import numpy as np

from facetui.engine.alignment.faces import checksums
from facetui.engine.core.arrays import Floats, Ints, Pixels
from facetui.engine.core.progress import Progress, blocks, silent
from facetui.engine.data.labels import originals
from facetui.engine.embedders.normalize import inverse_lengths

_COARSE, _FINE = 8, 32  # cells a side, to find candidates and to confirm them
_COARSE_ALIKE, _FINE_ALIKE = 0.98, 0.97
_FEW = 500  # faces, among which a near-duplicate is worth looking for in training


class NearDuplicate(NamedTuple):
    first: int
    second: int
    correlation: float


def under_two_names(faces: Pixels, labels: Ints) -> list[tuple[int, int]]:
    """Pairs of faces that are one picture with different labels. Among a few, near-duplicates count too."""
    if len(faces) <= _FEW and min(faces.shape[1:]) >= _FINE:
        pairs = [(first, second) for first, second, _ in near_duplicates(faces, np.arange(len(faces)))]
    else:
        pairs = list(zip(originals(checksums(faces).tolist()).tolist(), range(len(faces)), strict=True))
    return [(first, second) for first, second in pairs if labels[first] != labels[second]]


def near_duplicates(faces: Pixels, among: Ints, progress: Progress = silent) -> list[NearDuplicate]:
    """Each picture that is an earlier one saved again, resized or brightened: even their edges correlate."""
    coarse = np.concatenate(
        [_unit(_pooled(faces[among[block]], _COARSE)) for block in blocks(len(among), 1024)]
    )
    found = []
    for block in blocks(len(among), 256, "Looking for near-duplicates", progress):
        table = coarse[block] @ coarse[: block.stop].T
        table[:, block][np.triu_indices(len(table))] = -1
        nearest = table.argmax(axis=1)
        alike = np.flatnonzero(table[np.arange(len(table)), nearest] >= _COARSE_ALIKE)
        first, second = among[nearest[alike]], among[block][alike]
        correlations = np.vecdot(_edges(faces[first]), _edges(faces[second])).tolist()
        pairs = map(NearDuplicate, first.tolist(), second.tolist(), correlations)
        found += [pair for pair in pairs if pair.correlation >= _FINE_ALIKE]
    return sorted(found, key=lambda pair: -pair.correlation)


def _pooled(faces: Pixels, cells: int) -> Floats:
    """(faces, height, width) -> (faces, cells, cells) means."""
    down, across = (
        np.eye(cells, dtype=np.float32)[np.arange(side) * cells // side].T for side in faces.shape[1:]
    )
    down, across = (each / np.maximum(each.sum(axis=1, keepdims=True), 1) for each in (down, across))
    pooled: Floats = down @ faces @ across.T
    return pooled


def _edges(faces: Pixels) -> Floats:
    pooled = _pooled(faces, _FINE)
    return _unit(np.stack([np.diff(pooled, axis=1), np.diff(pooled, axis=2).swapaxes(1, 2)], axis=1))


def _unit(pictures: Floats) -> Floats:
    """Rows of zero mean and unit length, whose dot products are correlations."""
    flat = pictures.reshape(len(pictures), np.prod(pictures.shape[1:]))
    rows: Floats = flat - flat.mean(axis=1, keepdims=True)
    rows *= inverse_lengths(rows)
    return rows

"""Names and other keys as whole numbers."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.data.names import natural_key


def label(names: Sequence[str]) -> tuple[list[str], Ints]:
    """The distinct names in natural order, and each name's place among them."""
    people = sorted(set(names), key=natural_key)
    place = {person: index for index, person in enumerate(people)}
    return people, np.array([place[name] for name in names], np.int32)


def distinct(labels: Ints) -> int:
    """How many different labels there are."""
    return int(np.count_nonzero(np.bincount(labels)))


def originals(keys: Iterable[Hashable]) -> Ints:
    """For each key, the index of the first that equals it."""
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(key, index) for index, key in enumerate(keys)], np.intp)


def connected(count: int, links: Iterable[tuple[int, int]]) -> Ints:
    """For each of `count` items, the first item that a chain of `links` joins it to (union-find)."""
    parent = list(range(count))

    def root(item: int) -> int:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    for link in links:
        first, second = sorted(map(root, link))
        parent[second] = first
    return np.array([root(item) for item in range(count)], np.intp)


def members(labels: Ints, count: int = 0) -> list[Ints]:
    """The indices of the items that have each label, from 0 to the highest; `count` labels at least."""
    order, ends = np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels, minlength=count)).tolist()
    return [order[start:end] for start, end in pairwise([0, *ends])]


def means_by_label(rows: Floats, labels: Ints) -> Floats:
    """(count, length) -> (labels, length), for labels from 0 with no gaps."""
    sizes, order = np.bincount(labels), np.argsort(labels, kind="stable")
    starts = np.cumsum(sizes) - sizes
    means: Floats = rows[order[starts]]
    # Labels of one size are summed together, which is several times as quick as `np.add.reduceat`.
    for size in (2 + np.flatnonzero(np.bincount(sizes)[2:])).tolist():
        alike = np.flatnonzero(sizes == size)
        means[alike] = rows[order[starts[alike, None] + np.arange(size)]].mean(axis=1)
    return means


def places(labels: Ints) -> Ints:
    """How many earlier items have each item's label."""
    order = np.argsort(labels, kind="stable")
    result = np.empty(len(labels), np.intp)
    result[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return result

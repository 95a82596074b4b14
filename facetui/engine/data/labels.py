"""Names and other keys as whole numbers."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from facetui.engine.core.arrays import Ints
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


def places(labels: Ints) -> Ints:
    """How many earlier items have each item's label."""
    order = np.argsort(labels, kind="stable")
    result = np.empty(len(labels), np.intp)
    result[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return result

"""Average-linkage clustering, with a cut that depends on the groups' sizes, and pairs that must stay apart.

The mean similarity between two groups' faces is the dot product of their mean vectors. So groups are searched
as faces are, and no table of all the pairs is ever held. Two groups that are each other's best partner would
be merged by the textbook algorithm too, whatever it did first, so all such pairs are merged in one step.
"""

from typing import Any, NamedTuple

import numpy as np

from facetui.engine.collection.neighbours import close_pairs
from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.progress import Progress, blocks, silent
from facetui.engine.core.threads import thread_map
from facetui.engine.data.labels import means_by_label

QUICK, THOROUGH = 4000, 20_000
"""Candidates that each group meets in a search. What a quick one misses, a thorough one can still find."""

_GROWTH = 0.25  # of its size, that a group may take in at one step: too little to move its mean far
_BLOCK = 2048


class Cut(NamedTuple):
    """The least mean similarity at which two groups merge.

    Between these three, it is linear in each group's 1 / sqrt(size), as the noise of its mean is.
    """

    two_faces: float
    face_and_group: float  # a large one
    two_groups: float

    def line(self, noise: Any) -> tuple[Any, Any]:
        """For a group of this noise, the cut is intercept + slope * its partner's noise."""
        intercept = self.two_groups + (self.face_and_group - self.two_groups) * noise
        return intercept, self.face_and_group + (self.two_faces - self.face_and_group) * noise - intercept


class Linkage:
    """Groups of faces, which only ever merge."""

    def __init__(self, vectors: Floats, groups: Ints, is_person: Flags, apart: Ints) -> None:
        """`groups` (faces,) count from 0 with no gaps. Of those that are a known person, no two merge; nor do
        groups that hold the two faces of a pair in `apart` (pairs, 2)."""
        self._first_groups = groups
        self._sizes, self._means = np.bincount(groups), means_by_label(vectors, groups)
        self._roots = np.arange(len(self._sizes))  # for each first group, the one that it is part of now
        self._is_person, self._apart = is_person.copy(), groups[apart]

    @property
    def groups(self) -> Ints:
        """(faces,) from 0, with no gaps."""
        return np.unique(self._roots, return_inverse=True)[1][self._first_groups]

    def merge(self, cut: Cut, progress: Progress = silent, candidates: int = THOROUGH) -> None:
        """The most alike first, until no two groups reach the cut."""
        changed = np.ones(len(self._roots), bool)
        while changed.any():
            before = self._sizes.copy()
            self._merge_along(self._close_pairs(changed, cut, candidates, progress), cut)
            changed = self._sizes > before

    def _close_pairs(self, sought: Flags, cut: Cut, candidates: int, progress: Progress) -> Ints:
        """(pairs, 2): for each of the `sought` groups, a few others with which it reaches the cut."""
        alive = np.flatnonzero(self._roots == np.arange(len(self._roots)))
        own, noise = np.flatnonzero(sought[alive]), (self._sizes[alive] ** -0.5).astype(np.float32)
        # With two more coordinates, the dot product is the similarity less the cut.
        targets = np.column_stack([self._means[alive], -np.ones_like(noise), -noise])
        queries = targets[own]
        queries[:, -2], queries[:, -1] = cut.line(noise[own])
        return np.asarray(alive[close_pairs(queries, targets, own, candidates, progress)])

    def _merge_along(self, pairs: Ints, cut: Cut) -> None:
        """A pair whose groups have changed is scored again after each step."""
        kept, similarities = np.empty((0, 2), int), np.empty(0, np.float32)
        while len(pairs):
            fresh, fresh_similarities = self._reaching(self._allowed(pairs), cut)
            kept, similarities = (
                np.concatenate([kept, fresh]),
                np.concatenate([similarities, fresh_similarities]),
            )
            joining, hosts = self._next_step(kept, similarities)
            self._join(joining, hosts)
            has_changed = np.zeros(len(self._roots), bool)
            has_changed[joining] = has_changed[hosts] = True
            is_stale = has_changed[kept[:, 0]] | has_changed[kept[:, 1]]
            pairs, kept, similarities = kept[is_stale], kept[~is_stale], similarities[~is_stale]

    def _allowed(self, pairs: Ints) -> Ints:
        """As the groups now are, each pair once, and without those that are one or must stay two."""
        keys = np.sort(self._keys(pairs))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        first, second = np.divmod(
            keys[~np.isin(keys, self._keys(self._apart), kind="sort")], len(self._roots)
        )
        may_merge = (first != second) & ~(self._is_person[first] & self._is_person[second])
        return np.column_stack([first[may_merge], second[may_merge]])

    def _keys(self, pairs: Ints) -> Ints:
        first, second = self._roots[pairs].T
        return np.asarray(np.minimum(first, second) * len(self._roots) + np.maximum(first, second))

    def _reaching(self, pairs: Ints, cut: Cut) -> tuple[Ints, Floats]:
        """The pairs that reach the cut, and their similarities."""
        parts = thread_map(
            lambda block: np.vecdot(*self._means[pairs[block].T]), list(blocks(len(pairs), _BLOCK))
        )
        similarities, noise = np.concatenate([np.empty(0, np.float32), *parts]), self._sizes[pairs] ** -0.5
        intercept, slope = cut.line(noise[:, 0])
        reaches = similarities >= intercept + slope * noise[:, 1]
        return pairs[reaches], similarities[reaches]

    def _next_step(self, pairs: Ints, similarities: Floats) -> tuple[Ints, Ints]:
        """The groups that are to join others now, and each one's host.

        Of two that are each other's best partner, the larger is the host. It also takes in the closest of the
        small groups whose best partner it is, or a person with a thousand faces would take a thousand steps.
        """
        partners, closeness = _best_partners(pairs, similarities, len(self._roots))
        groups = np.flatnonzero(partners >= 0)
        hosts, sizes = partners[groups], self._sizes
        is_host = (partners[partners[hosts]] == hosts) & (
            (sizes[hosts] > sizes[partners[hosts]])
            | ((sizes[hosts] == sizes[partners[hosts]]) & (hosts < partners[hosts]))
        )
        groups, hosts = groups[is_host], hosts[is_host]
        is_mutual = partners[hosts] == groups
        order = np.lexsort((-closeness[groups], ~is_mutual, hosts))
        groups, hosts, is_mutual = groups[order], hosts[order], is_mutual[order]
        totals, firsts = np.cumsum(sizes[groups]), np.searchsorted(hosts, hosts)
        taken_in = totals - totals[firsts] + sizes[groups[firsts]]
        joins = is_mutual | ((taken_in <= _GROWTH * sizes[hosts]) & ~self._is_person[groups])
        joins &= is_mutual | ~self._meets_rival(groups[joins], hosts[joins])[groups]
        return groups[joins], hosts[joins]

    def _meets_rival(self, joining: Ints, hosts: Ints) -> Flags:
        """For each group, whether these joins would unite it with one that it must stay apart from."""
        rivals, destinations = self._roots[self._apart], np.arange(len(self._roots))
        destinations[joining] = hosts
        meets = np.zeros(len(self._roots), bool)
        meets[rivals[np.equal(*destinations[rivals].T)]] = True
        return meets

    def _join(self, joining: Ints, hosts: Ints) -> None:
        """`hosts` ascend."""
        if not len(joining):
            return
        grown, labels = np.unique(hosts, return_inverse=True)
        weights, counts = self._sizes[joining].astype(np.float32), np.bincount(labels)
        added = np.bincount(labels, weights).astype(int)
        shifts = means_by_label(weights[:, None] * (self._means[joining] - self._means[hosts]), labels)
        self._sizes[grown] += added
        self._means[grown] += shifts * (counts / self._sizes[grown]).astype(np.float32)[:, None]
        self._is_person[hosts[self._is_person[joining]]] = True
        self._roots[joining] = hosts
        self._roots = self._roots[self._roots]


def _best_partners(pairs: Ints, similarities: Floats, count: int) -> tuple[Ints, Floats]:
    """For each of `count` groups: its best partner, or -1, and their similarity. A tie goes to the lowest."""
    groups, others, both_ways = pairs.T.ravel(), pairs.T[::-1].ravel(), np.tile(similarities, 2)
    closeness, partners = np.full(count, -np.inf, np.float32), np.full(count, count)
    np.maximum.at(closeness, groups, both_ways)
    is_best = both_ways == closeness[groups]
    np.minimum.at(partners, groups[is_best], others[is_best])
    return np.where(partners < count, partners, -1), closeness

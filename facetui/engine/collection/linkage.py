"""Average-linkage clustering, with a cut that depends on the groups' sizes, and pairs that must stay apart.

The mean similarity between two groups' faces is the dot product of their mean vectors. So groups are searched
as faces are, a block at a time, and no table of all the pairs is ever held.
"""

import heapq
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.progress import Progress, blocks, silent
from facetui.engine.core.threads import math_threads, thread_map
from facetui.engine.data.labels import means_by_label

_STRATA = 12  # each group is offered its best partner from each of so many parts of the others
_BLOCK_VALUES = 1 << 19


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
        self._sizes: list[int] = np.bincount(groups).tolist()
        self._means = means_by_label(vectors, groups)
        self._parents = list(range(len(self._sizes)))
        self._is_person: list[bool] = is_person.tolist()
        self._rivals: defaultdict[int, set[int]] = defaultdict(set)
        for first, second in groups[apart].tolist():
            self._rivals[first].add(second)
            self._rivals[second].add(first)

    @property
    def groups(self) -> Ints:
        """(faces,) from 0, with no gaps."""
        roots = np.array([self._root(group) for group in range(len(self._parents))])
        return np.unique(roots, return_inverse=True)[1][self._first_groups]

    def merge(self, cut: Cut, progress: Progress = silent) -> None:
        """The most alike first, until no two groups reach the cut."""
        changed = set(range(len(self._parents)))
        while changed:
            alive = np.flatnonzero(np.equal(self._parents, np.arange(len(self._parents))))
            sought = np.flatnonzero(np.isin(alive, list(changed)))
            pairs = _close_pairs(self._means[alive], np.take(self._sizes, alive), sought, cut, progress)
            changed = self._merge_along(alive[pairs], cut)

    def _merge_along(self, pairs: Ints, cut: Cut) -> set[int]:
        """Gives the groups that have grown. A pair whose groups have changed is scored again in its turn."""
        grown = set()
        similarities = np.concatenate(
            [np.vecdot(*self._means[pairs[some].T]) for some in blocks(len(pairs) + 1, 4096)]
        )
        queue = sorted(zip((-similarities).tolist(), *pairs.T.tolist(), strict=True))
        while queue:
            _, first, second = heapq.heappop(queue)
            first, second = self._root(first), self._root(second)
            if first == second or self._must_stay_apart(first, second):
                continue
            similarity = float(self._means[first] @ self._means[second])
            intercept, slope = cut.line(self._sizes[first] ** -0.5)
            if similarity < intercept + slope * self._sizes[second] ** -0.5:
                continue
            if queue and similarity < -queue[0][0]:
                heapq.heappush(queue, (-similarity, first, second))
            else:
                grown.add(self._join(first, second))
        return grown

    def _must_stay_apart(self, first: int, second: int) -> bool:
        return (self._is_person[first] and self._is_person[second]) or second in self._rivals.get(first, ())

    def _join(self, first: int, second: int) -> int:
        kept, gone = (first, second) if self._sizes[first] >= self._sizes[second] else (second, first)
        self._parents[gone] = kept
        self._sizes[kept] += self._sizes[gone]
        self._means[kept] += (self._means[gone] - self._means[kept]) * (self._sizes[gone] / self._sizes[kept])
        self._is_person[kept] |= self._is_person[gone]
        for rival in self._rivals.pop(gone, ()):
            self._rivals[rival].add(kept)
            self._rivals[kept].add(rival)
        return kept

    def _root(self, group: int) -> int:
        while self._parents[group] != group:
            group = self._parents[group]
        return group


def _close_pairs(means: Floats, sizes: Ints, sought: Ints, cut: Cut, progress: Progress) -> Ints:
    """(pairs, 2): for each of the `sought` groups, a few others with which it reaches the cut."""
    noise = (sizes**-0.5).astype(np.float32)
    # With two more coordinates, the dot product is the similarity less the cut.
    queries = np.column_stack([means[sought], *cut.line(noise[sought])])
    targets = np.column_stack([means, -np.ones_like(noise), -noise])
    strata = [np.ascontiguousarray(targets[first::_STRATA].T) for first in range(min(_STRATA, len(targets)))]

    def search(block: slice) -> Ints:
        own, found = sought[block], []
        for first, stratum in enumerate(strata):
            margins = queries[block] @ stratum
            itself = np.flatnonzero(own % _STRATA == first)
            margins[itself, own[itself] // _STRATA] = -1
            best = margins.argmax(axis=1)
            is_close = margins[np.arange(len(own)), best] > 0
            found.append(np.column_stack([own, best * _STRATA + first])[is_close])
        return np.concatenate(found)

    parts = list(blocks(len(sought), max(_BLOCK_VALUES // strata[0].shape[1], 256)))
    pairs = [np.empty((0, 2), int)]
    for together in blocks(len(parts), 4 * math_threads(), "Grouping faces", progress):
        pairs += thread_map(search, parts[together])
    low, high = np.sort(np.concatenate(pairs), axis=1).T
    return np.column_stack(np.divmod(np.unique(low * len(means) + high), len(means)))

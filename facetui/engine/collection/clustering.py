"""Who is the same person, with no number of people given. docs/collections.md explains the cut."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist, fmean
from typing import Any, NamedTuple

import numpy as np

from facetui.engine.collection.linkage import QUICK, Cut, Linkage
from facetui.engine.collection.space import SURELY_SAME, Space, are_copies
from facetui.engine.collection.table import NOBODY, FaceTable
from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.products import matmul
from facetui.engine.core.progress import Progress, blocks, silent
from facetui.engine.core.sampling import evenly
from facetui.engine.data.labels import means_by_label, members

# Cuts are in standard deviations of impostors' similarities. docs/benchmarks.md says how they were chosen.
_TWO_FACES = 4.7  # among _USUAL_GROUPS
_TWO_GROUPS = 3.9  # two large groups each show their person fully, so a weak likeness is only a likeness
_FACE_AND_GROUP = np.linspace(1.9, 3.5, 17).tolist()  # the choices
_USUAL_GROUPS, _FEWEST_GROUPS = 1000, 100
_FALSE_DISCOVERIES = 0.05
_SAMPLE = 1000


class Group(NamedTuple):
    number: int  # that of its first face
    person: int  # or NOBODY
    name: str | None
    rows: Ints  # the least typical face first


@dataclass(frozen=True)
class Clustering:
    table: FaceTable
    space: Space
    vectors: Floats  # (faces, length), in that space
    assigned: Ints  # (faces,) each one's group, from 0. An excluded face has one to itself.

    @cached_property
    def groups(self) -> list[Group]:
        """The largest first, and without the excluded faces."""
        labels, assigned = self.table.labels, self.assigned
        if not len(assigned):
            return []
        sizes, first_rows = np.bincount(assigned), np.unique(assigned, return_index=True)[1]
        people = np.full(len(sizes), NOBODY)
        np.maximum.at(people, assigned, labels.people)
        # Neither of two faces is the more typical, so they keep their order.
        order = np.lexsort((np.where(sizes[assigned] > 2, self._typicality, 0), assigned))
        listed = np.lexsort((first_rows, -sizes))
        listed = listed[~labels.excluded[first_rows[listed]]]
        columns = self.table.numbers[first_rows], people, np.cumsum(sizes), sizes
        return [
            Group(number, person, labels.names.get(person), order[end - size : end])
            for number, person, end, size in zip(*(each[listed].tolist() for each in columns), strict=True)
        ]

    @property
    def _typicality(self) -> Floats:
        """(faces,) each one's similarity to the mean of its group."""
        means = means_by_label(self.vectors, self.assigned)
        parts = blocks(len(self.assigned), 4096)
        return np.concatenate(
            [np.vecdot(self.vectors[block], means[self.assigned[block]]) for block in parts]
        )

    @property
    def faces(self) -> list[dict[str, Any]]:
        """For each face that is not excluded: its image, box, number, name and cluster."""
        first_rows = np.unique(self.assigned, return_index=True)[1]
        rows = np.flatnonzero(~self.table.labels.excluded)
        faces = self.table.to_json(rows)
        for face, number in zip(
            faces, self.table.numbers[first_rows[self.assigned[rows]]].tolist(), strict=True
        ):
            face["cluster"] = number
        return faces

    def to_json(self) -> dict[str, Any]:
        return {
            "faces": self.faces,
            "clusters": [
                {"cluster": group.number, "person": group.name, "faces": len(group.rows)}
                for group in self.groups
            ],
            "without_a_face": self.table.faceless_images,
        }


def cluster(table: FaceTable, strictness: float = 1, progress: Progress = silent) -> Clustering:
    """Each known person's faces start as one group. `strictness` multiplies the cuts."""
    assigned, rows = np.arange(len(table)), np.flatnonzero(~table.labels.excluded)
    space = Space.fit(table.embeddings[Space.sample_of(rows)], table.recipe)
    vectors = space.vectors(table.embeddings, table.heights)
    if len(rows):
        people = table.labels.people[rows]
        keys, start = np.unique(np.where(people == NOBODY, rows, -people), return_inverse=True)
        included = vectors if len(rows) == len(table) else vectors[rows]
        linkage = Linkage(included, start, keys < 0, np.searchsorted(rows, _apart(table, vectors)))
        # What is sure is merged first. What is left over then shows how far it is safe to go.
        sure = space.similarity(SURELY_SAME * strictness)
        linkage.merge(Cut(sure, sure, sure), progress, QUICK)
        cut = _choose_cut(included, linkage.groups, space)
        linkage.merge(Cut(*(space.similarity(each * strictness) for each in cut)), progress)
        assigned[rows] = len(table) + linkage.groups
    return Clustering(table, space, vectors, np.unique(assigned, return_inverse=True)[1])


def _choose_cut(vectors: Floats, groups: Ints, space: Space) -> Cut:
    """In deviations. Among more groups, a face has more chances of a look-alike.

    A face that is left over may be a poor picture of someone seen, or a stranger. The cut for those is the
    loosest at which chance explains only a small share of the faces that join a group.
    """
    sizes = np.bincount(groups)
    scale = _rare_among(max(len(sizes), _FEWEST_GROUPS)) / _rare_among(_USUAL_GROUPS)
    cuts = [Cut(_TWO_FACES * scale, each, _TWO_GROUPS * max(scale, 1)) for each in _FACE_AND_GROUP]
    larger = np.flatnonzero(sizes > 1)
    left_over = evenly(np.flatnonzero(sizes[groups] == 1), _SAMPLE)
    if not len(left_over) or not len(larger):
        return cuts[-1]
    means = means_by_label(vectors, groups)[larger]
    # For each left-over face, its best deviation among the groups of each size, which share one cut.
    group_sizes, size_of = np.unique(sizes[larger], return_inverse=True)
    best = [matmul(vectors[left_over], means[alike].T).max(axis=1) for alike in members(size_of)]
    deviations = (np.column_stack(best) - space.impostors.mean) / space.impostors.stdev
    # A stranger's similarity to a mean varies less than that to one face, as the mean is shorter.
    spreads = np.maximum(np.linalg.norm(means, axis=1), 1e-6)
    for cut in cuts:
        intercept, slope = cut.line(1)
        needed = intercept + slope / np.sqrt(group_sizes)
        chances = evenly(-needed[size_of] / spreads, _SAMPLE * 5).tolist()
        by_chance = len(left_over) * len(larger) * fmean(map(NormalDist().cdf, chances))
        if by_chance <= _FALSE_DISCOVERIES * np.count_nonzero((deviations >= needed).any(axis=1)):
            return cut
    return cuts[-1]


def _rare_among(groups: int) -> float:
    """The deviation that one face in a hundred exceeds by chance, with any of so many groups."""
    return -NormalDist().inv_cdf(0.01 / groups)


def _apart(table: FaceTable, vectors: Floats) -> Ints:
    """(pairs, 2) rows: two faces of one photo, and a face with one of a person whom it was said not to be."""
    labels = table.labels
    apart = [np.empty((0, 2), int)]
    for gap in range(1, np.bincount(table.photos).max()):  # the faces of a photo are in consecutive rows
        first = np.flatnonzero(table.photos[gap:] == table.photos[:-gap])
        apart.append(np.column_stack([first, first + gap])[~are_copies(vectors, first, first + gap)])
    people, first_rows = np.unique(labels.people, return_index=True)
    a_face_of = dict(zip(people.tolist(), first_rows.tolist(), strict=True))
    rejected = [(row, a_face_of[person]) for row, person in labels.rejected.tolist() if person in a_face_of]
    pairs = np.concatenate([*apart, np.array(rejected, int).reshape(-1, 2)])
    return np.asarray(pairs[~labels.excluded[pairs].any(axis=1)])

"""Who is the same person, with no number of people given. docs/collections.md explains the cut."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from facetui.engine.collection.linkage import Cut, Linkage
from facetui.engine.collection.space import SURELY_SAME, Space, are_copies
from facetui.engine.collection.table import NOBODY, FaceTable
from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.products import matmul
from facetui.engine.core.progress import Progress, silent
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
        labels, groups = self.table.labels, []
        for rows in members(self.assigned):
            if labels.excluded[rows[0]]:
                continue
            number, person = int(self.table.numbers[rows[0]]), int(labels.people[rows].max())
            if len(rows) > 2:
                rows = rows[np.argsort(self.vectors[rows] @ self.vectors[rows].sum(axis=0), kind="stable")]
            groups.append(Group(number, person, labels.names.get(person), rows))
        return sorted(groups, key=lambda group: (-len(group.rows), group.number))

    @property
    def faces(self) -> list[dict[str, Any]]:
        """For each face that is not excluded: its image, box, number, name and cluster."""
        first_rows = np.unique(self.assigned, return_index=True)[1]
        clusters = self.table.numbers[first_rows[self.assigned]].tolist()
        rows = np.flatnonzero(~self.table.labels.excluded).tolist()
        return [self.table.to_json(row) | {"cluster": clusters[row]} for row in rows]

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
    space = Space.fit(table.embeddings[~table.labels.excluded], table.recipe)
    vectors = space.vectors(table.embeddings, table.heights)
    assigned, rows = np.arange(len(table)), np.flatnonzero(~table.labels.excluded)
    if len(rows):
        people = table.labels.people[rows]
        keys, start = np.unique(np.where(people == NOBODY, rows, -people), return_inverse=True)
        linkage = Linkage(vectors[rows], start, keys < 0, np.searchsorted(rows, _apart(table, vectors)))
        # What is sure is merged first. What is left over then shows how far it is safe to go.
        sure = space.similarity(SURELY_SAME * strictness)
        linkage.merge(Cut(sure, sure, sure), progress)
        cut = _choose_cut(vectors[rows], linkage.groups, space)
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
    left_over, larger = evenly(np.flatnonzero(sizes[groups] == 1), _SAMPLE), np.flatnonzero(sizes > 1)
    if not len(left_over) or not len(larger):
        return cuts[-1]
    means = means_by_label(vectors, groups)[larger]
    deviations = (matmul(vectors[left_over], means.T) - space.impostors.mean) / space.impostors.stdev
    # A stranger's similarity to a mean varies less than that to one face, as the mean is shorter.
    spreads = np.maximum(np.linalg.norm(means, axis=1), 1e-6)
    for cut in cuts:
        intercept, slope = cut.line(1)
        needed = intercept + slope / np.sqrt(sizes[larger])
        by_chance = len(left_over) * sum(map(NormalDist().cdf, (-needed / spreads).tolist()))
        if by_chance <= _FALSE_DISCOVERIES * np.count_nonzero((deviations >= needed).any(axis=1)):
            return cut
    return cuts[-1]


def _rare_among(groups: int) -> float:
    """The deviation that one face in a hundred exceeds by chance, with any of so many groups."""
    return -NormalDist().inv_cdf(0.01 / groups)


def _apart(table: FaceTable, vectors: Floats) -> Ints:
    """(pairs, 2) rows: two faces of one photo, and a face with one of a person whom it was said not to be."""
    labels = table.labels
    pairs = [
        (first, second)
        for rows in members(table.photos)
        if len(rows) > 1
        for first, second in combinations(rows.tolist(), 2)
        if not are_copies(vectors[first], vectors[second])
    ]
    people, first_rows = np.unique(labels.people, return_index=True)
    a_face_of = dict(zip(people.tolist(), first_rows.tolist(), strict=True))
    pairs += [(row, a_face_of[person]) for row, person in labels.rejected.tolist() if person in a_face_of]
    apart = np.array(pairs, int).reshape(-1, 2)
    return np.asarray(apart[~labels.excluded[apart].any(axis=1)])

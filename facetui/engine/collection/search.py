"""Every face, ranked by its likeness to some examples."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from facetui.engine.collection.space import SURELY_SAME, Space
from facetui.engine.collection.table import FaceTable
from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels, unit_length
from facetui.engine.core.sampling import evenly

FALSE_MATCHES = 0.1
"""Faces of other people that one search is to mark, on average."""

_TAIL_MARGIN = 5  # look-alikes are commoner than a normal distribution has them
_FEWEST_FACES = 100
_MOST_EXAMPLES = 4  # that are compared one by one, beside their mean


@dataclass(frozen=True)
class Search:
    """The faces that are listed, the closest first."""

    table: FaceTable
    rows: Ints
    distances: Floats  # 1 - similarity
    is_match: Flags
    threshold: float
    searched: int  # faces
    matches: int  # among all of those
    examples: list[Pixels]

    def to_json(self) -> list[dict[str, Any]]:
        columns = self.rows.tolist(), self.distances.tolist(), self.is_match.tolist()
        return [
            self.table.to_json(row) | {"distance": distance, "match": is_match}
            for row, distance, is_match in zip(*columns, strict=True)
        ]


def similarities_to(examples: Floats, vectors: Floats, space: Space) -> Floats:
    """(faces,): to the closest example, or to the person's mean if that is closer.

    The faces that are surely of that person join the mean, and show them in other poses and lights.
    """
    references = np.vstack(
        [unit_length(examples.sum(axis=0, keepdims=True)), evenly(examples, _MOST_EXAMPLES)]
    )
    first = (vectors @ references.T).max(axis=1)
    sure = first >= max(
        space.similarity(SURELY_SAME), match_similarity(space, len(vectors), FALSE_MATCHES / 10)
    )
    [mean] = unit_length((examples.sum(axis=0) + vectors[sure].sum(axis=0))[None])
    return np.asarray(np.maximum(first, vectors @ mean))


def match_similarity(space: Space, faces: int, false_matches: float) -> float:
    """What so many of the impostors among these `faces` are expected to exceed."""
    rate = false_matches / _TAIL_MARGIN / max(faces, _FEWEST_FACES)
    return space.similarity(-NormalDist().inv_cdf(min(max(rate, 1e-15), 0.5)))


def search(
    table: FaceTable,
    examples: Floats,
    shown: list[Pixels],
    *,
    name: str | None = None,
    top: int | None = None,
    false_matches: float = FALSE_MATCHES,
) -> Search:
    """All the matches for these embeddings, or the `top` faces.

    Where they are those of the person with a `name`, labels and rejections overrule the distance.
    """
    labels, space = table.labels, Space.fit(table.embeddings, table.recipe)
    rows = np.flatnonzero(~labels.excluded)
    similarities = similarities_to(space.vectors(examples), space.vectors(table.embeddings[rows]), space)
    least = match_similarity(space, len(rows), false_matches)
    is_match = similarities >= least
    if name is not None:
        theirs = labels.rows_of(name)
        refused = labels.rejected[labels.rejected[:, 1] == labels.people[theirs[0]], 0]
        is_match = np.isin(rows, theirs) | (is_match & ~np.isin(rows, refused))
    listed = np.flatnonzero(is_match) if top is None else np.arange(len(rows))
    listed = listed[np.argsort(-similarities[listed], kind="stable")][:top]
    distances = np.maximum(1 - similarities[listed], 0)
    return Search(
        table, rows[listed], distances, is_match[listed], 1 - least, len(rows), int(is_match.sum()), shown
    )

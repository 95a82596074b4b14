"""Every face, ranked by its likeness to some examples."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from facetui.engine.collection.space import SURELY_SAME, Space, are_copies
from facetui.engine.collection.table import FaceTable
from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels, unit_length
from facetui.engine.core.sampling import evenly

FALSE_MATCHES = 0.1
"""Faces of other people that one search is to mark, on average."""

_TAIL_MARGIN = 20  # look-alikes are commoner than a normal distribution has them
_DECIMALS = 5  # of a distance; the rest is rounding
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
    trust = np.linalg.norm(examples, axis=1).max()  # a mean of small or blurred faces is no better than they
    mean = trust * unit_length(examples.sum(axis=0, keepdims=True))
    references = np.vstack([mean, evenly(examples, _MOST_EXAMPLES)])
    first = (vectors @ references.T).max(axis=1)
    sure = first >= max(
        space.similarity(SURELY_SAME), match_similarity(space, len(vectors), FALSE_MATCHES / 10)
    )
    mean = trust * unit_length((examples.sum(axis=0) + vectors[sure].sum(axis=0))[None])
    return np.asarray(np.maximum(first, vectors @ mean[0]))


def match_similarity(space: Space, faces: int, false_matches: float) -> float:
    """What so many of the impostors among these `faces` are expected to exceed."""
    rate = false_matches / _TAIL_MARGIN / max(faces, _FEWEST_FACES)
    return space.similarity(-NormalDist().inv_cdf(min(max(rate, 1e-15), 0.5)))


def search(
    table: FaceTable,
    examples: FaceTable,
    example_rows: Ints,
    *,
    is_person: bool = False,
    top: int | None = None,
    false_matches: float = FALSE_MATCHES,
) -> Search:
    """All the matches for these rows of `examples`, which may be the table itself; or the `top` faces.

    If they are all the faces of a person of the table, labels and rejections overrule the distance.
    """
    labels, rows = table.labels, np.flatnonzero(~table.labels.excluded)
    space = Space.fit((table if len(table) else examples).embeddings, table.recipe)
    sought = space.vectors(examples.embeddings[example_rows], examples.heights[example_rows])
    vectors = space.vectors(table.embeddings, table.heights) if len(table) else sought[:0]
    vectors[labels.excluded] = 0
    similarities, least = (
        similarities_to(sought, vectors, space),
        match_similarity(space, len(rows), false_matches),
    )
    is_match, is_known = (similarities >= least) & ~labels.excluded, np.zeros(len(table), bool)
    if is_person:
        is_known[example_rows] = True
        is_match[labels.rows_rejected_for(labels.people[example_rows[0]])] = False
    is_match = _once_in_each_photo(
        table.photos, vectors, np.where(is_known, np.inf, similarities), is_match | is_known
    )
    is_match |= is_known
    listed = np.flatnonzero(is_match) if top is None else rows
    listed = listed[np.argsort(-similarities[listed], kind="stable")][:top]
    distances = np.maximum(1 - similarities[listed], 0).astype(float).round(_DECIMALS)
    shown = [
        each for row in evenly(example_rows, _MOST_EXAMPLES) if (each := examples.thumbnail(row)) is not None
    ]
    return Search(
        table, listed, distances, is_match[listed], 1 - least, len(rows), int(is_match.sum()), shown
    )


def _once_in_each_photo(photos: Ints, vectors: Floats, similarities: Floats, is_match: Flags) -> Flags:
    """Faces in one photo share its light and its flaws, and so look alike. Only the best is the person."""
    best: dict[int, int] = {}
    matches, kept = np.flatnonzero(is_match), np.zeros_like(is_match)
    for row in matches[np.argsort(-similarities[matches], kind="stable")].tolist():
        kept[row] = are_copies(vectors[row], vectors[best.setdefault(int(photos[row]), row)])
    return kept

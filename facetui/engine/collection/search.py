"""Every face, ranked by its likeness to some examples."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple, Self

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
        columns = self.table.to_json(self.rows), self.distances.tolist(), self.is_match.tolist()
        return [
            face | {"distance": far, "match": is_match} for face, far, is_match in zip(*columns, strict=True)
        ]


class Scope(NamedTuple):
    """Of all the faces that are searched, where a table holds only those that can matter."""

    space: Space
    faces: int


class Query(NamedTuple):
    """A face is scored by the closest example, or by the person's mean if that is closer."""

    examples: Floats  # (examples, length)
    sure: float  # the similarity from which a face joins the mean, and shows the person in another light
    least: float  # that of a match

    @classmethod
    def of(cls, table: FaceTable, rows: Ints, scope: Scope, false_matches: float) -> Self:
        space, faces = scope
        sure = max(space.similarity(SURELY_SAME), match_similarity(space, faces, FALSE_MATCHES / 10))
        examples = space.vectors(table.embeddings[rows], table.heights[rows])
        return cls(examples, sure, match_similarity(space, faces, false_matches))

    @property
    def references(self) -> Floats:
        """The examples' mean, and a few of them."""
        return np.vstack([self._mean_with(self.examples[:0]), evenly(self.examples, _MOST_EXAMPLES)])

    def refined_mean(self, vectors: Floats) -> Floats:
        """(length,): of the examples, and of those of the `vectors` that are surely of the person."""
        return self._mean_with(vectors[(vectors @ self.references.T).max(axis=1) >= self.sure])

    def similarities(self, vectors: Floats, mean: Floats) -> Floats:
        return np.asarray((vectors @ np.vstack([self.references, mean]).T).max(axis=1))

    def _mean_with(self, vectors: Floats) -> Floats:
        # A mean of small or blurred faces is no longer than the longest of them.
        trust = np.linalg.norm(self.examples, axis=1).max()
        return np.asarray(trust * unit_length((self.examples.sum(axis=0) + vectors.sum(axis=0))[None])[0])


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
    scope: Scope | None = None,
) -> Search:
    """All the matches for these rows of `examples`, which may be the table itself; or the `top` faces.

    If they are all the faces of a person of the table, labels and rejections overrule the distance.
    """
    labels, rows = table.labels, np.flatnonzero(~table.labels.excluded)
    scope = scope or Scope(Space.fit((table if len(table) else examples).embeddings, table.recipe), len(rows))
    query = Query.of(examples, example_rows, scope, false_matches)
    vectors = scope.space.vectors(table.embeddings, table.heights) if len(table) else query.examples[:0]
    vectors[labels.excluded] = 0
    similarities, least = query.similarities(vectors, query.refined_mean(vectors)), query.least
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
        table, listed, distances, is_match[listed], 1 - least, scope.faces, int(is_match.sum()), shown
    )


def _once_in_each_photo(photos: Ints, vectors: Floats, similarities: Floats, is_match: Flags) -> Flags:
    """Faces in one photo share its light and its flaws, and so look alike. Only the best is the person."""
    matches, kept = np.flatnonzero(is_match), np.zeros_like(is_match)
    matches = matches[np.argsort(-similarities[matches], kind="stable")]
    _, best, photo_of = np.unique(photos[matches], return_index=True, return_inverse=True)
    kept[matches] = are_copies(vectors, matches, matches[best[photo_of]])
    return kept

"""Comparing faces where there is no gallery: embeddings as vectors whose dot product is their similarity."""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np

from facetui.engine.collection.linkage import Cut, Linkage
from facetui.engine.core.arrays import Flags, Floats, Ints, inverse_lengths, unit_length
from facetui.engine.core.products import matmul
from facetui.engine.core.progress import blocks
from facetui.engine.core.sampling import evenly
from facetui.engine.core.threads import thread_map
from facetui.engine.data.labels import means_by_label
from facetui.engine.recognition.projections.deep import AVERAGE_FACE, average_person
from facetui.engine.recognition.recipe import Recipe

SURELY_SAME, WORTH_ASKING = 4.9, 3.3
"""In standard deviations of impostors' similarities."""

_DEEP_IMPOSTORS = NormalDist(0, 0.092)
_GRADIENT_IMPOSTORS = NormalDist(0, 0.07)
_CLEAR_LENGTH = 7  # SFace's shorter embeddings, of blurred and covered faces, resemble each other
# Smaller faces give closer impostors, and their similarities are scaled down by a power of their height.
_CLEAR_HEIGHT, _HEIGHT_POWER = 64, 0.3
_SAME_PICTURE = 0.9  # a cosine
_SAMPLE = 1500
_LEAST_PAIRS = 20
_LOW_SHARES = (0.1, 0.35)  # of the pairs, which are impostors' unless one person has most of the faces
_ROOM = 6  # deviations, at least, between the impostors' mean and a similarity of 1


@dataclass(frozen=True)
class Space:
    centre: Floats  # (length,) the average person
    impostors: NormalDist  # of the similarity of two different people's faces
    axes: Floats | None = None  # (length, length), which whiten the embeddings
    clear_length: float = 0  # the similarities of a shorter embedding are scaled down

    @classmethod
    def fit(cls, embeddings: Floats, recipe: Recipe | None) -> Self:
        """Centred on the people who are seen here, since like cameras and lamps make people look alike.

        Each counts once, however many faces they have. With few people, what the method knows prevails.
        """
        sample, prior = evenly(embeddings, _SAMPLE), cls._known(recipe)
        space = prior or cls(np.zeros(embeddings.shape[1], np.float32), _DEEP_IMPOSTORS)
        if not len(sample):
            return space
        if not prior:
            space = replace(space, impostors=_estimated(space.vectors(sample), np.arange(len(sample))))
        people = _rough_groups(space.vectors(sample), space.similarity(SURELY_SAME))
        means = means_by_label(space._uncentred(sample), people)
        space = replace(space, centre=average_person(means, space.centre).astype(np.float32))
        return space if prior else replace(space, impostors=_estimated(space.vectors(sample), people))

    @staticmethod
    def sample_of(rows: Ints) -> Ints:
        """Those that `fit` would look at, for a caller who need not read or copy the rest."""
        return evenly(rows, _SAMPLE)

    @classmethod
    def _known(cls, recipe: Recipe | None) -> Self | None:
        if recipe and recipe.method == "deep":
            return cls(AVERAGE_FACE, _DEEP_IMPOSTORS, clear_length=_CLEAR_LENGTH)
        if recipe and recipe.method == "gradient" and recipe.crop != "never":
            from facetui.engine.recognition.projections.gradient import background_whitening

            mean, axes = background_whitening(recipe)
            return cls(axes @ mean, _GRADIENT_IMPOSTORS, axes)
        return None

    def vectors(self, embeddings: Floats, heights: Ints | None = None) -> Floats:
        """(faces, length) -> the same, of length 1 at most. `heights` are in pixels, or 0 if unknown."""
        vectors = np.empty(embeddings.shape, np.float32)

        def fill(block: slice) -> None:
            vectors[block] = unit_length(self._uncentred(embeddings[block]) - self.centre)
            vectors[block] /= np.maximum(self.clear_length * inverse_lengths(embeddings[block]), 1)

        thread_map(fill, list(blocks(len(embeddings), 2048)))
        if heights is not None:
            small = np.flatnonzero((heights > 0) & (heights < _CLEAR_HEIGHT))
            vectors[small] *= (heights[small, None] / _CLEAR_HEIGHT) ** _HEIGHT_POWER
        return vectors

    def similarity(self, deviations: float) -> float:
        """The similarity that is so far above the impostors' mean."""
        return self.impostors.mean + deviations * self.impostors.stdev

    def _uncentred(self, embeddings: Floats) -> Floats:
        return unit_length(embeddings) if self.axes is None else matmul(embeddings, self.axes.T)


def are_copies(vectors: Floats, first: Ints, second: Ints) -> Flags:
    """For pairs of rows: whether they are as alike as a face and its copy or mirror image in a collage."""
    cosines = [
        np.vecdot(unit_length(vectors[first[block]]), unit_length(vectors[second[block]]))
        for block in blocks(len(first), 8192)
    ]
    return np.concatenate([np.empty(0), *cosines]) >= _SAME_PICTURE


def _rough_groups(vectors: Floats, similarity: float) -> Ints:
    linkage = Linkage(vectors, np.arange(len(vectors)), np.zeros(len(vectors), bool), np.empty((0, 2), int))
    linkage.merge(Cut(similarity, similarity, similarity))
    return linkage.groups


def _estimated(vectors: Floats, people: Ints) -> NormalDist:
    """For an unknown embedder: the normal distribution through two low quantiles of the similarities."""
    similarities = (vectors @ vectors.T)[people[:, None] < people]
    if len(similarities) < _LEAST_PAIRS:
        return _DEEP_IMPOSTORS
    low, high = np.quantile(similarities, _LOW_SHARES).tolist()
    first, second = map(NormalDist().inv_cdf, _LOW_SHARES)
    spread = (high - low) / (second - first)
    mean = min(high - second * spread, 0.999)
    # Vectors that point every way would still differ by this much.
    spread = max(spread, (1 - mean) / vectors.shape[1] ** 0.5)
    return NormalDist(mean, min(spread, (1 - mean) / _ROOM))

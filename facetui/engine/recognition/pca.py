"""Principal components of faces, by whichever route is cheapest for their number and size."""

from collections.abc import Iterator
from itertools import islice
from math import ceil, sqrt

import numpy as np

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.limits import require_memory
from facetui.engine.core.products import gram, matmul
from facetui.engine.core.progress import Progress
from facetui.engine.embedders.pixels import face_blocks, face_vectors
from facetui.engine.recognition.eigen import (
    Eigenpairs,
    from_row_products,
    lanczos,
    leading_eigenpairs,
    pseudo_random,
)
from facetui.engine.recognition.projections.settings import DEFAULT_COMPONENTS
from facetui.engine.recognition.recipe import Recipe

_STAGE = "Finding eigenfaces"
# With no more faces or pixels than this, the whole eigenproblem is cheap to write down.
_SMALL = 1500
_BLOCKS_PER_PRODUCT = 12
# For larger ones: the start of the iteration, and when it ends.
_WAVES_PER_COMPONENT = 6
_SPARE_COMPONENTS = 4
_MIXTURES = 12
_TOLERANCE = 0.07
# Differences below this share of a face's length are rounding.
_ROUNDING = 1e-6


class CentredFaces:
    """Faces less their mean, as the rows of a matrix X that is made a block at a time if it is large.

    The eigenfaces are the eigenvectors of the scatter matrix X'X, whose trace is `total`.
    """

    def __init__(self, faces: Pixels | Floats, recipe: Recipe, progress: Progress) -> None:
        self.faces, self.recipe, self.progress = faces, recipe, progress
        self.pixels = faces[0].size
        self.max_rank = min(len(faces) - 1, self.pixels)
        # Sums of differences from one face lose far less to rounding than plain sums do.
        self.mean = face_vectors(faces[:1], recipe)[0]
        sums, squares = np.zeros(self.pixels), 0.0
        for rows in self._row_blocks():
            sums += np.ones(len(rows), np.float32) @ rows
            squares += float(np.vecdot(rows, rows).sum())
        self.mean = (self.mean + sums / len(faces)).astype(np.float32)
        self.total = max(squares - float(sums @ sums) / len(faces), 0)
        self._noise = len(faces) * _ROUNDING**2 * float(self.mean @ self.mean)

    def components(self, count: int) -> Eigenpairs:
        """The first `count` eigenpairs of the scatter matrix, or as many as its numerical rank."""
        if self.total <= self._noise:
            return Eigenpairs(np.empty(0, np.float32), np.empty((0, self.pixels), np.float32))
        count = min(count, self.max_rank)
        waves = _WAVES_PER_COMPONENT * (count + _SPARE_COMPONENTS + _MIXTURES)
        if self.max_rank > max(_SMALL, 2 * waves):
            pairs = self._by_iteration(count, waves)
        elif len(self.faces) < self.pixels:
            pairs = self._by_face_products(count)
        else:
            pairs = self._by_pixel_products(count)
        return pairs.first(int((pairs.values > self._noise).sum()))

    def components_holding(self, share: float) -> Eigenpairs:
        """The fewest components that hold this share of the variance."""
        count = DEFAULT_COMPONENTS
        while True:
            pairs = self.components(count)
            missing = share * self.total - pairs.values.cumsum(dtype=np.float64)
            if len(pairs.values) < count or count >= self.max_rank or missing[-1] <= 0:
                return pairs.first(int((missing > 0).sum()) + 1)
            # No later component holds more than the last one found, and most hold much less.
            count += max(count, ceil(4 * missing[-1] / pairs.values[-1]))

    def _row_blocks(self) -> Iterator[Floats]:
        for block in face_blocks(self.faces, _STAGE, self.progress):
            rows = face_vectors(self.faces[block], self.recipe)
            rows -= self.mean
            yield rows

    def _by_face_products(self, count: int) -> Eigenpairs:
        """Turk and Pentland's way, through the faces x faces matrix XX'."""
        self._require_memory(len(self.faces), len(self.faces) + 3 * count)
        rows = face_vectors(self.faces, self.recipe)
        rows -= self.mean
        return from_row_products(leading_eigenpairs(gram(rows.T), count), rows)

    def _by_pixel_products(self, count: int) -> Eigenpairs:
        self._require_memory(self.pixels, 3 * count)
        return leading_eigenpairs(_scatter(self._row_blocks(), self.pixels), count)

    def _by_iteration(self, count: int, waves: int) -> Eigenpairs:
        self._require_memory(waves, 3 * waves)

        def times_scatter(vectors: Floats) -> Floats:
            products = np.zeros(vectors.shape, np.float32)
            for rows in self._row_blocks():
                products += matmul(matmul(vectors, rows.T), rows)
            return products

        return lanczos(times_scatter, self._first_guess(count, waves), count, _TOLERANCE)

    def _first_guess(self, count: int, waves: int) -> Floats:
        """(a few more than count, pixels) rows, often so near the eigenfaces that one step is enough.

        Faces are smooth, so most rows are the eigenfaces of their slowest cosine waves alone, a small
        problem. The rest are mixtures of whole faces, which bring in any fine pattern that matters.
        """
        _, height, width = self.faces.shape
        down, across = (_cosine_waves(side, sqrt(waves / self.pixels)) for side in (height, width))
        mixtures = np.zeros((_MIXTURES, self.pixels), np.float32)

        def spectra() -> Iterator[Floats]:
            for rows in self._row_blocks():
                mixtures[:] += pseudo_random(_MIXTURES, len(rows)) @ rows
                yield down @ (rows.reshape(-1, width) @ across.T).reshape(len(rows), height, -1)

        scatter = _scatter(spectra(), len(down) * len(across))
        # A ridge changes no eigenvector, and gives enough of them however low the faces' rank is.
        scatter[np.diag_indices_from(scatter)] += 1e-5 * self.total
        smooth = leading_eigenpairs(scatter, count + _SPARE_COMPONENTS).vectors
        images = down.T @ smooth.reshape(-1, len(down), len(across)) @ across
        return np.vstack([images.reshape(-1, self.pixels), mixtures])

    def _require_memory(self, side: int, vectors: int) -> None:
        """For an eigenproblem of this side, which LAPACK solves in float64, and this many face vectors."""
        amount = "--components" if self.recipe.variance is None else "--variance"
        needed = self.faces.nbytes + 40 * side**2 + 4 * self.pixels * vectors
        require_memory(needed, "the face space", f"use a smaller --size or {amount}")


def _scatter(row_blocks: Iterator[Floats], length: int) -> Floats:
    """(length, length): the sum of the rows' outer products. One tall product beats many flat ones."""
    scatter = np.zeros((length, length), np.float32)
    while group := list(islice(row_blocks, _BLOCKS_PER_PRODUCT)):
        rows = np.concatenate(group).reshape(-1, length)
        scatter += gram(rows)
    return scatter


def _cosine_waves(side: int, share: float) -> Floats:
    """(waves, side): the slowest `share` of the discrete cosine transform's orthonormal rows."""
    waves = np.cos(np.outer(np.arange(ceil(share * side)), np.arange(side) + 0.5) * np.pi / side)
    unit: Floats = waves / np.linalg.norm(waves, axis=1, keepdims=True)
    return unit.astype(np.float32)

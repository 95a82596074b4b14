"""The leading eigenvectors of a positive semi-definite matrix, without the cost of the rest."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Floats
from facetui.engine.core.products import matmul

# In float32, an eigenvalue below this share of the largest cannot be told from zero.
_RESOLUTION = 1e-6
# Iteration pays only if the matrix is this many times wider than the part that is wanted.
_WORTH_ITERATING = 4
_MIN_BLOCK = 8
_TOLERANCE = 1e-3

Product = Callable[[Floats], Floats]
"""(rows, size) -> those rows times the matrix."""


class Eigenpairs(NamedTuple):
    values: Floats  # (count,), falling
    vectors: Floats  # (count, size), orthonormal rows

    def first(self, count: int) -> "Eigenpairs":
        return Eigenpairs(self.values[:count], self.vectors[:count])


def all_eigenpairs(matrix: Floats) -> Eigenpairs:
    values, columns = np.linalg.eigh(matrix)
    return Eigenpairs(values[::-1], np.ascontiguousarray(columns.T[::-1]))


def numerical_rank(values: Floats) -> int:
    """How many of these falling eigenvalues are more than rounding."""
    return int((values > _RESOLUTION * values.max(initial=0)).sum())


def leading_eigenpairs(matrix: Floats, count: int) -> Eigenpairs:
    """The first `count` eigenpairs of a (size, size) matrix, or as many as its numerical rank."""
    size = len(matrix)
    if size < _WORTH_ITERATING * (count + 2 * _MIN_BLOCK):
        pairs = all_eigenpairs(matrix)
        return pairs.first(min(count, numerical_rank(pairs.values)))
    start = pseudo_random(max(_MIN_BLOCK, count // 12), size)
    return lanczos(lambda rows: matmul(rows, matrix), start, count, _TOLERANCE)


def pseudo_random(rows: int, columns: int) -> Floats:
    """Numbers with no pattern that matters here. They need no seed, and no import of numpy.random."""
    return np.cos(np.arange(rows * columns, dtype=np.float64) ** 2).astype(np.float32).reshape(rows, columns)


def lanczos(product: Product, start: Floats, count: int, tolerance: float) -> Eigenpairs:
    """Block Lanczos: search the span of the `start` rows, their products, those rows' products, and so on.

    It stops when the first `count` pairs have |Av - av| <= tolerance * a. Any past the rank are left out.
    """
    size = start.shape[1]
    basis = images = np.empty((0, size), np.float32)
    block = start
    # A narrow start seldom converges sooner, and a check costs more than a step.
    first_check = count if len(start) >= count else min(9 * count // 4 + 3 * len(start), size)
    while True:
        block = _orthonormal(block[: size - len(basis)], basis)
        basis = np.vstack([basis, block])
        block = product(block)
        images = np.vstack([images, block])
        if len(basis) < first_check:
            continue
        values, mixes = all_eigenpairs(matmul(basis, images.T)).first(max(count, len(start)))
        mixed_images = matmul(mixes, images)
        residuals = np.linalg.norm(mixed_images - values[:, None] * matmul(mixes, basis), axis=1)
        settled = residuals <= tolerance * values + _RESOLUTION * values[0]
        if settled[:count].all() or len(basis) == size:
            return _nystrom(values, mixed_images).first(count)


def _orthonormal(block: Floats, basis: Floats) -> Floats:
    """Orthonormal rows for what `block` adds to `basis`. The second round mends the rounding of the first."""
    for _ in range(2 if len(basis) else 1):
        block = np.linalg.qr((block - block @ basis.T @ basis).T).Q.T
    return block


def _nystrom(values: Floats, images: Floats) -> Eigenpairs:
    """Nystrom's approximation: the products Av, already paid for, are nearer the truth than the v."""
    rank = numerical_rank(values)
    factor = images[:rank] / np.sqrt(values[:rank, None])
    return from_row_products(all_eigenpairs(factor @ factor.T), factor)


def from_row_products(pairs: Eigenpairs, rows: Floats) -> Eigenpairs:
    """Eigenpairs of the small `rows @ rows.T` -> those of the large `rows.T @ rows`."""
    values, mixes = pairs.first(numerical_rank(pairs.values))
    return Eigenpairs(values, matmul(mixes / np.sqrt(values[:, None]), rows))

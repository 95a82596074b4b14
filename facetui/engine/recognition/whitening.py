"""Whitening: a change of axes after which the directions that vary most no longer outweigh the rest."""

import numpy as np

from facetui.engine.core.arrays import Floats
from facetui.engine.core.products import matmul

_SMALL = 48


def whitener(scatter: Floats) -> Floats:
    """Positive definite (size, size) -> lower triangular W with W @ scatter @ W.T = I.

    W is the inverse of the Cholesky factor. Finding it by halves leaves nearly all the work to float32
    matrix products, several times faster than numpy's factorisation and general inverse.
    """
    result = np.zeros_like(scatter)
    _fill(result, scatter)
    return result


def _fill(result: Floats, scatter: Floats) -> None:
    if len(scatter) <= _SMALL:
        result[:] = np.tril(np.linalg.inv(np.linalg.cholesky(scatter)))
        return
    half = len(scatter) // 2
    first, second = result[:half, :half], result[half:, half:]
    _fill(first, scatter[:half, :half])
    shared = matmul(scatter[half:, :half], first.T)
    _fill(second, scatter[half:, half:] - shared @ shared.T)
    result[half:, :half] = matmul(second, matmul(-shared, first))

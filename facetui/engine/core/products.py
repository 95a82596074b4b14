"""Large matrix products, shared among facetui's threads. See threads.py for why BLAS does not share them."""

from functools import reduce

import numpy as np

from facetui.engine.core.arrays import Floats
from facetui.engine.core.progress import blocks
from facetui.engine.core.threads import math_threads, thread_map

_LEAST_SHARE = 30_000_000  # multiplications, about a millisecond: fewer do not repay starting a thread


def matmul(left: Floats, right: Floats) -> Floats:
    """(m, k) @ (k, n) -> (m, n)."""
    rows, columns = len(left), right.shape[1]
    product = np.empty((rows, columns), np.result_type(left, right))
    work = left.size * columns
    if rows >= columns:
        thread_map(lambda part: np.matmul(left[part], right, out=product[part]), _shares(rows, work))
    else:
        thread_map(lambda part: np.matmul(left, right[:, part], out=product[:, part]), _shares(columns, work))
    return product


def gram(rows: Floats) -> Floats:
    """(count, length) -> (length, length): rows.T @ rows, of which numpy computes only one triangle."""
    shares = _shares(len(rows), rows.size * rows.shape[1] // 2)
    # Each share gives a whole result to be added, which is not worth it for a few long rows.
    if len(rows) < 100 * len(shares):
        return rows.T @ rows
    parts = thread_map(lambda part: rows[part].T @ rows[part], shares)
    return reduce(lambda total, part: np.add(total, part, out=total), parts)


def _shares(length: int, work: int) -> list[slice]:
    """An axis in equal parts, one for each thread that so many multiplications can keep busy."""
    parts = max(min(math_threads(), work // _LEAST_SHARE), 1)
    return list(blocks(length, -(-length // parts))) or [slice(0, 0)]

"""PyEER's histogram form of an impostor file, in which line k, from 0, counts the scores equal to k."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import require_memory
from facetui.engine.data.score_columns import Columns

_LONGEST = 10  # times the highest genuine score: a histogram has a line for each score, so is no longer
_ENOUGH_LINES = 20  # to tell by how much each line resembles the next
_SMOOTH, _ROUGH = 0.8, 0.5  # correlations of neighbouring lines
_BYTES_A_SCORE = 48


def impostor_scores(
    impostor: Columns, genuine: Columns, histogram: bool | None, lower_is_alike: bool
) -> Columns:
    """The file's scores, spelt out if it is a histogram. With `histogram` None, the numbers must tell."""
    counts = impostor.score
    are_counts = impostor.width == 1 and _are_whole(counts)
    if histogram is None:
        histogram = are_counts and _is_histogram(impostor, genuine.score, lower_is_alike)
    if not histogram:
        return impostor
    if not are_counts:
        raise FacetuiError(f"{impostor.path} is not one whole count a line; leave out --histogram")
    total = float(counts.sum())
    require_memory(_BYTES_A_SCORE * total, f"holding {total:,.0f} impostor scores", "divide the counts")
    note = f"{impostor.path} was read as a histogram of {total:,.0f} scores; if it is not, add --no-histogram"
    scores = np.repeat(np.arange(len(counts), dtype=np.float64), counts.astype(np.intp))
    return replace(impostor, score=scores, notes=[*impostor.notes, note])


def _are_whole(values: NDArray[np.float64]) -> bool:
    return bool(np.all((values >= 0) & (values == np.floor(values))))


def _is_histogram(impostor: Columns, genuine: NDArray[np.float64], lower_is_alike: bool) -> bool:
    """Neighbouring counts are alike, and neighbouring scores are not, unless they were sorted."""
    values, highest = np.trim_zeros(impostor.score, "b"), np.nan_to_num(genuine).max()
    if not 1 < len(values) <= _LONGEST * highest:
        return False
    steps = np.diff(values)
    is_sorted = bool((steps >= 0).all() or (steps <= 0).all())
    smoothness = 0.0
    if len(values) >= _ENOUGH_LINES and steps.any():
        smoothness = 1 - np.mean(np.diff(np.sqrt(values)) ** 2) / (2 * np.sqrt(values).var())
    # As scores, some impostors would be far more alike than any genuine pair.
    are_odd_scores = values.min() == 0 < genuine.min() if lower_is_alike else values.max() > 2 * highest
    if smoothness >= _SMOOTH and not is_sorted and are_odd_scores:
        return True
    rises = bool((steps >= 0).all())  # as sorted scores do, and no histogram
    if not rises and (smoothness >= _ROUGH or are_odd_scores):
        raise FacetuiError(
            f"{impostor.path} could hold scores, or PyEER's histogram, whose line k counts the scores "
            "equal to k; add --no-histogram or --histogram"
        )
    return False

"""The error-against-reject curve (Grother and Tabassi): what is gained by refusing the poorest pictures."""

from typing import NamedTuple

import numpy as np

from facetui.engine.core.errors import FacetuiError
from facetui.engine.evaluation.breakdown import common_threshold
from facetui.engine.evaluation.result import Evaluation

_REJECTED = np.arange(0, 51) / 100


class RejectPoint(NamedTuple):
    rejected: float  # the share of the genuine trials
    fn_rate: float  # of the rest
    quality: float | None  # the poorest that is kept, if it is known


def quality_attribute(request: str) -> tuple[str, int]:
    """The attribute, and 1 if higher is better or -1 if lower is."""
    name = request.removesuffix(":low")
    return name, -1 if name != request or name == "yaw" else 1


def error_against_reject(result: Evaluation, request: str) -> list[RejectPoint]:
    """A pair is as good as its poorer picture. Equal qualities go together, and unknown ones first."""
    name, sign = quality_attribute(request)
    genuine = result.trials.genuine
    of_picture = np.fmax(sign * result.catalogue.attributes.numbers(name), -np.inf)
    quality = of_picture[genuine.probe]
    if result.pairs is not None:
        quality = np.minimum(quality, of_picture[genuine.reference])
    if not len(quality):
        raise FacetuiError("--quality needs genuine trials, and there are none")
    order = np.argsort(quality)
    quality, is_error = quality[order], (genuine.distance > np.float64(common_threshold(result)))[order]
    errors_from = np.cumsum(is_error[::-1])[::-1]
    starts = np.unique(np.searchsorted(quality, quality[(_REJECTED * len(quality)).astype(int)]))
    return [
        RejectPoint(
            start / len(quality),
            int(errors_from[start]) / (len(quality) - start),
            sign * float(quality[start]) if np.isfinite(quality[start]) else None,
        )
        for start in starts.tolist()
    ]

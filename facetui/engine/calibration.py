"""Thresholds from the enrolled faces alone: each person in turn plays a stranger to the rest."""

from dataclasses import dataclass

import numpy as np

from facetui.engine.errors import FacetuiError
from facetui.engine.methods.base import Fit, Training

FOLDS = 5
MAX_PROBES = 2_000


@dataclass(frozen=True)
class Thresholds:
    """The greatest distances that are accepted."""

    identify: float  # the best match among everyone
    claim: float  # the match with one claimed name
    pair: float | None  # two pictures; None if the method cannot compare them
    supported: bool  # whether there was enough data to measure the stranger rate


def calibrate(fit: Fit, training: Training) -> Thresholds:
    """Thresholds that let in `recipe.stranger_rate` of strangers' pictures."""
    method, labels, rate = fit.method, training.labels, training.recipe.stranger_rate
    if method.fixed_threshold is not None:
        return Thresholds(method.fixed_threshold, method.fixed_threshold, None, True)
    sample = np.arange(0, len(labels), -(-len(labels) // MAX_PROBES))
    if training.people == 1:
        spread = float(method.distances(method.embed(training.faces[sample])).max()) + 1e-5
        return Thresholds(spread, spread, spread, False)
    best, claims, pairs = [], [], []
    for fold in range(min(FOLDS, training.people)):
        absent = np.arange(training.people) % FOLDS == fold
        probes = sample[absent[labels[sample]]]
        judge, vectors = (
            fit.without(absent, probes) if fit.without else (method, method.embed(training.faces[probes]))
        )
        wrong = judge.distances(vectors)[:, ~absent]
        best.append(wrong.min(axis=1))
        claims.append(wrong.ravel())
        try:
            others = judge.embed(training.faces[np.resize(sample[~absent[labels[sample]]], len(probes))])
            pairs.append(judge.compare(vectors, others))
        except FacetuiError:
            pass
    identify, claim = (float(np.quantile(np.concatenate(each), rate)) for each in (best, claims))
    pair = float(np.quantile(np.concatenate(pairs), rate)) if pairs else None
    return Thresholds(identify, claim, pair, len(sample) * rate >= 1 and training.people >= FOLDS)

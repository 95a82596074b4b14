"""From distances to ranked people and a verdict."""

from enum import IntEnum

import numpy as np

from facetui.engine.core.arrays import Floats, Ints


class Verdict(IntEnum):
    KNOWN = 0
    UNKNOWN = 1
    NOT_A_FACE = 2

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def words(self) -> str:
        return self.key.replace("_", " ")


def closest(distances: Floats, count: int) -> tuple[Ints, Floats]:
    """(probes, people) -> the columns and distances of each probe's best, both (probes, count).

    Where there are fewer people than `count`, the rest have infinite distance.
    """
    probes, people = distances.shape
    kept = min(count, people)
    columns = np.zeros((probes, count), np.intp)
    values = np.full((probes, count), np.inf, distances.dtype)
    best = np.sort(np.argpartition(distances, kept - 1, axis=1)[:, :kept], axis=1)
    order = np.argsort(np.take_along_axis(distances, best, 1), axis=1, kind="stable")
    columns[:, :kept] = np.take_along_axis(best, order, 1)
    values[:, :kept] = np.take_along_axis(distances, columns[:, :kept], 1)
    return columns, values


def verdicts_at(threshold: float, closest_distances: Floats, is_classifier: bool) -> Ints:
    """Known or unknown, from each probe's best distances, (probes, at least 2)."""
    best, runner_up = closest_distances[:, :2].astype(float).T
    # A classifier must have exactly one strong output. For any method, a tie is no answer.
    is_alone = runner_up > (threshold if is_classifier else best)
    return np.where((best <= threshold) & is_alone, Verdict.KNOWN, Verdict.UNKNOWN)

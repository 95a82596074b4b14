"""Blocks of distances reduced to rankings and trials, so that the whole table is never held."""

import math
from itertools import count

import numpy as np

from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.limits import MAX_IMPOSTOR_TRIALS
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.rankings import Rankings
from facetui.engine.evaluation.trials import Comparisons, Trials
from facetui.engine.recognition.verdicts import Verdict, closest

TOP = 10


class Tally:
    def __init__(self, catalogue: Catalogue, comparisons: int) -> None:
        """`comparisons` is how many distances are to come. Past the limit, impostors are thinned evenly."""
        self._labels = catalogue.labels
        self._stride = max(1, math.ceil(comparisons / MAX_IMPOSTOR_TRIALS))
        self._rankings: list[Rankings] = []
        self._impostors: list[Comparisons] = []

    def add(self, probes: Ints, portraits: Ints, distances: Floats, verdicts: Ints, threshold: float) -> None:
        """`distances` is (probes, people), and `portraits` has an enrolled picture for each column.

        An infinite distance stands for a comparison that was not made.
        """
        person = self._labels[probes]
        is_own = person[:, None] == self._labels[portraits]
        own_column = is_own.argmax(axis=1)
        own = np.where(is_own.any(axis=1), distances[np.arange(len(probes)), own_column], np.inf)
        enrolled = np.isfinite(own)
        columns, best = closest(distances, TOP)
        # A stride that shares no factor with the row's length visits every column equally.
        stride = next(step for step in count(self._stride) if math.gcd(step, len(portraits)) == 1)
        kept = slice(len(self._impostors) % stride, None, stride)
        rival = ~is_own.ravel()[kept]
        rows = np.repeat(np.arange(len(probes), dtype=np.int32), len(portraits))[kept][rival]
        self._rankings.append(
            Rankings(
                probe=probes,
                person=person,
                rank=np.where(enrolled, np.count_nonzero(distances <= own[:, None], axis=1), 0),
                own_picture=np.where(enrolled, portraits[own_column], -1),
                own_distance=own,
                verdict=verdicts,
                threshold=np.full(len(probes), threshold),
                best_person=self._labels[portraits[columns[:, 0]]],
                match_pictures=portraits[columns],
                match_distances=best,
                impostor_trials=np.bincount(rows, minlength=len(probes)),
            )
        )
        self._impostors.append(
            Comparisons(
                distances.ravel()[kept][rival],
                probes.astype(np.int32)[rows],
                np.tile(portraits.astype(np.int32), len(probes))[kept][rival],
            )
        )

    def add_unjudged(self, probes: Ints, portraits: Ints, distances: Floats, threshold: float | None) -> None:
        """For distances that come without verdicts. With no threshold, every probe is named."""
        limit = np.float64(np.inf if threshold is None else threshold)
        verdicts = np.where(distances.min(axis=1) <= limit, Verdict.KNOWN, Verdict.UNKNOWN)
        self.add(probes, portraits, distances, verdicts, float(limit))

    def rankings(self) -> Rankings:
        return Rankings.joined(self._rankings)

    def trials(self) -> Trials:
        all_rows = self.rankings()
        rows = all_rows.enrolled
        genuine = Comparisons(all_rows.own_distance[rows], all_rows.probe[rows], all_rows.own_picture[rows])
        return Trials(genuine, Comparisons.joined(self._impostors))

    def notes(self) -> list[str]:
        if self._stride == 1:
            return []
        return [f"false positive rates are from an even sample of about 1 in {self._stride} impostor trials"]

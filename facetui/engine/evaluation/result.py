"""The outcome of one experiment, and its headline figures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facetui import __version__
from facetui.engine.core.arrays import Flags, Ints
from facetui.engine.data.labels import distinct
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.degradations import Degradation
from facetui.engine.evaluation.rankings import Rankings, share
from facetui.engine.evaluation.splits import Split
from facetui.engine.evaluation.statistics import Interval, rate_interval
from facetui.engine.evaluation.trials import Trials
from facetui.engine.recognition.model import Model
from facetui.engine.recognition.recipe import Recipe
from facetui.engine.recognition.verdicts import Verdict

FP_RATES = (0.1, 0.01, 0.001, 0.0001)
STRANGER_RATES = (0.1, 0.05, 0.01)


class Origin(NamedTuple):
    """What it takes to get the same figures again."""

    data: str
    protocol: str
    seed: int | None
    fingerprint: str
    version: str = __version__


class PairFolds(NamedTuple):
    """Each pair, decided at a threshold that was chosen on the other folds."""

    first: Ints  # (pairs,) a picture of the catalogue
    fold: Ints
    right: Flags
    thresholds: list[float]  # of each fold
    setting: str  # what was learnt from, in the terms of LFW's protocols

    @property
    def accuracies(self) -> list[float]:
        return [float(self.right[self.fold == fold].mean()) for fold in range(len(self.thresholds))]

    @property
    def figures(self) -> dict[str, float]:
        """The folds' mean accuracy and its standard error."""
        accuracies = np.array(self.accuracies)
        error = accuracies.std(ddof=1) / np.sqrt(len(accuracies))
        return {"pair_accuracy": float(accuracies.mean()), "pair_accuracy_error": float(error)}


@dataclass(frozen=True, eq=False)
class Evaluation:
    label: str
    origin: Origin
    catalogue: Catalogue
    trials: Trials
    rankings: Rankings | None = None  # not for pairs, or for scores without identities
    pairs: PairFolds | None = None
    recipe: Recipe | None = None  # not for another system's results
    model: Model | None = None  # of the first split
    threshold: float | None = None  # the distance up to which the system itself accepts a claim
    train_seconds: float | None = None  # for one model
    query_seconds: float | None = None  # for one face
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()  # another system's, which were read and so are never written over
    splits: Sequence[Split] = ()  # whose probes the rankings hold, in order
    degradation: Degradation | None = None  # of the test pictures
    undegraded_threshold: float | None = None  # that of the EER on the pictures as they were
    undetected: Flags | None = None  # (pictures,) no face was found; kept where robustness is measured
    by: tuple[str, ...] = ()  # the attributes that it is to be broken down by
    quality: str | None = None  # the attribute of its error-against-reject curve

    @property
    def title(self) -> str:
        return f"{self.label}, {self.degradation}" if self.degradation else self.label

    def as_closed_set(self) -> "Evaluation":
        """Every probe gets the name of its best match."""
        if (found := self.rankings) is None:
            return self
        verdicts, farthest = np.full(len(found), Verdict.KNOWN), float(found.match_distances[:, 0].max())
        thresholds = np.full(len(found), np.inf if found.enrolled.all() else farthest)
        return replace(self, rankings=replace(found, verdict=verdicts, threshold=thresholds))

    @cached_property
    def without_refusals(self) -> "Evaluation":
        """As a closed set if no stranger was tested, since a threshold can then only do harm; else itself."""
        found = self.rankings
        if found is None or not found.enrolled.all() or not np.isfinite(found.threshold).any():
            return self
        origin = self.origin._replace(protocol=f"{self.origin.protocol}, closed set")
        return replace(self.as_closed_set(), origin=origin)

    @property
    def outcomes(self) -> tuple[Ints, Flags] | None:
        """The pictures of the main task, and whether each went right: rank 1, or a pair's decision."""
        if self.pairs is not None:
            return self.pairs.first, self.pairs.right
        if self.rankings is None or not self.rankings.enrolled.any():
            return None
        enrolled = self.rankings.enrolled
        return self.rankings.probe[enrolled], self.rankings.rank[enrolled] == 1

    @cached_property
    def _shares_of_trials(self) -> dict[str, tuple[Ints, Flags]]:
        """Each figure that is a share of trials: the trials' pictures, and which of them count."""
        if self.pairs is not None:
            shares = {"pair_accuracy": (self.pairs.first, self.pairs.right)}
            if self.undetected is not None:
                tested = np.union1d(self.trials.genuine.reference, self.trials.impostor.reference)
                shares["failures_to_detect"] = tested, self.undetected[tested]
            return shares
        if (found := self.rankings) is None:
            return {}
        everyone = np.ones(len(found), bool)
        own_name = found.named & (found.rank == 1)
        counted = {f"rank{rank}": (found.enrolled, found.rank <= rank) for rank in (1, 5, 10)}
        if self.undetected is not None:
            counted["failures_to_detect"] = everyone, self.undetected[found.probe]
            counted["rank1_of_detected"] = found.enrolled & ~self.undetected[found.probe], found.rank == 1
        by_verdict = {
            "accuracy": (everyone, found.right),
            "precision": (found.named, own_name),
            "recall": (found.enrolled, own_name),
            "strangers_let_in": (~found.enrolled, found.named),
        }
        for key, (among, events) in by_verdict.items():
            counted[key] = among & found.has_verdicts, events
        return {key: (found.probe[among], events[among]) for key, (among, events) in counted.items()}

    @cached_property
    def figures(self) -> dict[str, float | None]:
        """Rates are fractions. None stands for a figure that these trials cannot show."""
        figures: dict[str, float | None] = {"rank1": None}
        figures |= {key: share(events) for key, (_, events) in self._shares_of_trials.items()}
        if self.pairs is not None:
            figures |= self.pairs.figures
        rates = self.trials.rates
        figures |= {"eer": rates.eer, "auc": rates.auc} if rates else {"eer": None, "auc": None}
        for rate in FP_RATES:
            point = rates and rates.at_fp_rate(rate)
            figures[f"fn_at_fp_{rate}"] = point.fn_rate if point else None
        if self.rankings is not None and (open_set := self.rankings.open_set):
            for rate in STRANGER_RATES:
                point = open_set.at_fp_rate(rate)
                figures[f"hits_at_strangers_{rate}"] = 1 - point.fn_rate if point else None
        return figures | {"train_seconds": self.train_seconds, "query_seconds": self.query_seconds}

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """95% intervals of those figures that have one."""
        intervals = {
            key: rate_interval(
                self.catalogue.labels[pictures],
                events,
                len(pictures) if self.pairs else distinct(pictures),
            )
            for key, (pictures, events) in self._shares_of_trials.items()
            if len(pictures)
        }
        genuine, rates = self.trials.genuine, self.trials.rates
        for rate in FP_RATES:
            if rates and len(genuine.probe) and (point := rates.at_fp_rate(rate)):
                pictures = len(genuine) if self.pairs else distinct(genuine.probe)
                is_refused = genuine.distance > np.float64(point.threshold)
                intervals[f"fn_at_fp_{rate}"] = rate_interval(
                    self.catalogue.labels[genuine.probe], is_refused, pictures
                )
        eer = self.trials.eer_interval(self.catalogue)
        return intervals | ({"eer": eer} if eer else {})

    @property
    def counts(self) -> dict[str, int]:
        counts = {"genuine": len(self.trials.genuine), "impostor": len(self.trials.impostor)}
        if self.rankings is None:
            return counts
        strangers = int(np.count_nonzero(~self.rankings.enrolled))
        return {"probes": len(self.rankings), "stranger_probes": strangers, **counts}

    def summary(self) -> dict[str, Any]:
        """The recipe and the figures as JSON, with no name or face in them."""
        rates = self.trials.rates
        point = rates.at(self.threshold) if rates and self.threshold is not None else None
        return {
            "method": self.recipe.method if self.recipe else self.label,
            "label": self.label,
            "degrade": self.degradation and str(self.degradation),
            **self.figures,
            **({"pair_setting": self.pairs.setting} if self.pairs else {}),
            "eer_threshold": rates and self.trials.sign * rates.equal_error.threshold,
            "at_threshold": point and point._asdict() | {"threshold": self.trials.sign * point.threshold},
            "intervals": {key: list(interval) for key, interval in self.intervals.items()},
            "counts": self.counts,
            "recipe": self.recipe and self.recipe.to_json(),
            **self.origin._asdict(),
        }

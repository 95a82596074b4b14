"""Errors of facetui's methods and of the peers, in percent, on the same splits."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import facetui
from benchmarks.peers import opencv, scikit
from benchmarks.peers.protocol import Answers, read_list
from benchmarks.splits import RUNS, SPLITS, scratch, write_split
from benchmarks.timing import Row
from facetui.engine.evaluation.rates import Rates
from facetui.engine.evaluation.result import Evaluation

_OURS = ("gradient", "eigenfaces", "fisherfaces", "lbph")
_OPENCV = ("eigen", "fisher", "lbph")
_SCIKIT = (("linear", 50), ("linear", 150), ("rbf", 50), ("rbf", 150))
COLUMNS = (
    "Split",
    "gradient, each run",
    *_OURS,
    *(f"OpenCV {name}" for name in _OPENCV),
    "scikit-learn, best",
)


def measure(data: Path) -> Iterator[Row]:
    with scratch() as folder:
        for name in SPLITS:
            errors = np.array(
                [_errors(*write_split(data, name, run, folder), "photos" in name) for run in RUNS]
            )
            means = errors.mean(axis=0)
            columns = [*means[: -len(_SCIKIT)], means[-len(_SCIKIT) :].min()]
            yield (
                name,
                ", ".join(f"{each:.1f}" for each in errors[:, 0]),
                *(f"{each:.1f}" for each in columns),
            )


def _errors(train: Path, test: Path, photos: bool) -> list[float]:
    ours = facetui.evaluate(train, test=test, method=list(_OURS), notice=lambda message: None).results
    theirs = [opencv.recognize(method, train, test, haar=photos) for method in _OPENCV]
    theirs += [scikit.recognize(kernel, components, train, test) for kernel, components in _SCIKIT]
    enrolled, truth = read_list(train).people, read_list(test).people
    return [100 * our_error(each) for each in ours] + [
        100 * error_of(each, enrolled, truth) for each in theirs
    ]


def our_error(result: Evaluation) -> float:
    """As `error_of`."""
    return 1 - (result.figures.get("hits_at_strangers_0.05", result.figures["rank1"]) or 0)


def error_of(answers: Answers, enrolled: Sequence[str], truth: Sequence[str]) -> float:
    """At rank 1; or, with strangers, the share missed at the threshold that lets in 5% of their pictures."""
    known, right = np.isin(truth, enrolled), np.array(answers.people) == np.array(truth)
    if known.all():
        return 1 - float(right.mean())
    distances = np.array(answers.distances)
    point = Rates.of(np.where(right, distances, np.inf)[known], distances[~known]).at_fp_rate(0.05)
    return point.fn_rate if point else 1

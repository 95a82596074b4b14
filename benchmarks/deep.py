"""`deep` against OpenCV's pipeline on the same two networks. It needs their files; see `facetui weights`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import facetui
from benchmarks.accuracy import error_of, our_error
from benchmarks.peers.protocol import Answers, read_list
from benchmarks.photos import small_galleries
from benchmarks.splits import RUNS, SPLITS, scratch, write_split
from benchmarks.timing import FACETUI, Row, medians, python, shown
from facetui.engine.core import weights
from facetui.engine.evaluation.comparison import Comparison

COLUMNS = ("What", "deep", "OpenCV")
_PEER = ("-m", "benchmarks.peers.opencv_deep")
_CFP = "cfp/Data/Images"
_PAIRS = (
    ("lfw_half pairs", "lfw_half", "lfw_half_pairs.txt"),
    ("cfp frontal-frontal pairs", _CFP, "cfp/Protocol/Split/FF"),
    ("cfp frontal-profile pairs", _CFP, "cfp/Protocol/Split/FP"),
)
_SPLITS = ("yaleb-5", "yaleb-open", "lfw-crops-10", "lfw-photos-10", "orl-1")


class OpenCv:
    """The peer's embeddings, made once for each set of pictures."""

    def __init__(self, folder: Path) -> None:
        self._folder, repaired = folder, folder / "sface.onnx"
        python(*_PEER, "--repair", weights.require(weights.SFACE), repaired)
        self.networks = weights.require(weights.YUNET), repaired
        self.command = (*_PEER, *self.networks)

    def embedded(self, name: str, source: Path) -> Path:
        if not (file := self._folder / f"{name.replace('/', '-')}.npz").exists():
            python(*self.command, source, file)
        return file


def measure(data: Path) -> Iterator[Row]:
    with scratch() as folder:
        peer = OpenCv(folder)
        yield _speed(data / "lfw_photos", peer, folder)
        for title, pictures, pairs in _PAIRS:
            ours = facetui.evaluate(data / pictures, method="deep", pairs=data / pairs, notice=_ignore)
            theirs = facetui.scores(peer.embedded(pictures, data / pictures), pairs=data / pairs)
            yield f"{title}, accuracy", _accuracy(ours), _accuracy(theirs)
        for name in _SPLITS:
            lists = [write_split(data, name, run, folder) for run in RUNS]
            (everything := folder / "all.csv").write_text("".join(each.read_text() for each in lists[0]))
            embedded = peer.embedded(SPLITS[name].folder, everything)
            errors = [
                our_error(facetui.evaluate(train, test=test, method="deep", notice=_ignore).results[0])
                for train, test in lists
            ]
            # The better of its two ways to match, over all the runs.
            peers = np.mean([_peer_errors(embedded, *each) for each in lists], axis=0).min()
            yield f"{name}, error", f"{100 * np.mean(errors):.2f}%", f"{100 * peers:.2f}%"
    for row in small_galleries(data, facetui.Recipe(method="deep"), [(1, 1), (5, 1), (20, 1)]):
        yield *row, ""


def _speed(photos: Path, peer: OpenCv, folder: Path) -> Row:
    ours, theirs = medians(
        partial(python, *FACETUI, "embed", photos, "-o", folder / "ours.npz"),
        partial(python, *peer.command, photos, folder / "theirs.npz"),
        rounds=3,
    )
    return (
        "`embed` on lfw_photos, whole process",
        f"{shown(ours)}: {theirs / ours:.2f}x as fast",
        shown(theirs),
    )


def _accuracy(comparison: Comparison) -> str:
    figures = comparison.results[0].figures
    return f"{100 * (figures['pair_accuracy'] or 0):.2f}% ± {100 * (figures['pair_accuracy_error'] or 0):.2f}"


def _peer_errors(embedded: Path, train: Path, test: Path) -> list[float]:
    """By cosine to the nearest enrolled picture, and to each person's mean."""
    with np.load(embedded) as arrays:
        vector_of = dict(zip(arrays["paths"].tolist(), _unit(arrays["embeddings"]), strict=True))
    enrolled, probes = read_list(train), read_list(test)
    gallery, tested = (np.array([vector_of[str(path)] for path in each.paths]) for each in (enrolled, probes))
    people = sorted(set(enrolled.people))
    means = _unit(np.array([gallery[np.equal(enrolled.people, person)].mean(axis=0) for person in people]))
    errors = []
    for references, names in ((gallery, enrolled.people), (means, people)):
        distances = 1 - tested @ references.T
        best = [names[each] for each in distances.argmin(axis=1)]
        answers = Answers(best, distances.min(axis=1).tolist(), 0)
        errors.append(error_of(answers, enrolled.people, probes.people))
    return errors


def _ignore(message: str) -> None:
    """Pictures without a face count in the figures."""


def _unit(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))

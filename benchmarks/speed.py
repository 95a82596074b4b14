"""facetui against the fastest peer at each job. A command is timed as a whole process."""

import json
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import cv2
import numpy as np
from sklearn.decomposition import PCA
from sklearn.metrics import roc_curve
from sklearn.neural_network import MLPClassifier

import facetui
from benchmarks.splits import scratch, write_split
from benchmarks.timing import FACETUI, Row, dearer, faster, medians, python
from facetui.engine.core.threads import own_threads
from facetui.engine.evaluation.rates import Rates
from facetui.engine.recognition.facespace import fit_face_space
from facetui.engine.recognition.projections.base import Training
from facetui.engine.recognition.projections.network import Network

_JSON = ("--format", "json")


def measure(data: Path) -> Iterator[Row]:
    with scratch() as folder:
        yield from _recognisers(data, folder)
        yield from _large_face_space(data, folder)
        yield from _start_up(folder)
    yield from _sweeps(data)
    yield from _break_downs(data)
    yield from _small_face_space()
    yield _network()
    yield _error_rates()


def _recognisers(data: Path, folder: Path) -> Iterator[Row]:
    (train, test), model = write_split(data, "lfw-crops-10", 0, folder), folder / "lfw.model"
    recognize = partial(python, *FACETUI, "recognize", model, test, *_JSON)
    predictions = []

    def ours(method: str) -> None:
        python(*FACETUI, "train", train, "-o", model, "--method", method)
        recognize()

    def theirs(method: str) -> None:
        predictions.append(json.loads(python("-m", "benchmarks.peers.opencv", method, train, test)))

    for method, peer in (("fisherfaces", "fisher"), ("lbph", "lbph"), ("gradient", "lbph")):
        times = medians(partial(ours, method), partial(theirs, peer))
        yield f"`train` + `recognize`, {method}, lfw-crops-10; OpenCV's {peer}", faster(*times)
    predicting = median(each["predict_seconds"] for each in predictions[-5:])
    yield ("`recognize` alone, gradient; OpenCV's lbph predicting", faster(medians(recognize)[0], predicting))


def _large_face_space(data: Path, folder: Path) -> Iterator[Row]:
    options = ("--components", 150, "--size", "64x64")
    times = medians(
        partial(
            python,
            *FACETUI,
            "train",
            data / "lfw_crops",
            "-o",
            folder / "a",
            "--method",
            "eigenfaces",
            *options,
        ),
        partial(python, "-m", "benchmarks.peers.scikit_pca", data / "lfw_crops", folder / "b.npz", *options),
    )
    yield "`train`, 150 eigenfaces of lfw_crops; a scikit-learn script", faster(*times)


def _start_up(folder: Path) -> Iterator[Row]:
    python(*FACETUI, "train", "@sample", "-o", model := folder / "sample.model")
    recognize, helping, imports = medians(
        partial(python, *FACETUI, "recognize", model, "@sample/s5/1.png"),
        partial(python, *FACETUI, "--help"),
        partial(python, "-c", "import numpy, PIL.Image, click"),
        rounds=21,
    )
    yield ("`recognize` of one picture; importing numpy, Pillow and click", dearer(recognize, imports))
    yield "`--help`; the same", dearer(helping, imports)


def _sweeps(data: Path) -> Iterator[Row]:
    for name, source in (("@sample", "@sample"), ("lfw_crops", data / "lfw_crops")):
        times = medians(
            partial(python, *FACETUI, "sweep", source, "--components", "1:100", *_JSON),
            partial(
                python, *FACETUI, "evaluate", source, "--method", "eigenfaces", "--components", 100, *_JSON
            ),
            rounds=3,
        )
        yield f"`sweep` over 1 to 100 components of {name}; `evaluate` at 100", dearer(*times)


def _break_downs(data: Path) -> Iterator[Row]:
    named = ("--person", r"(?P<person>yaleB\d+)_P00A[+-](?P<azimuth>\d+)", "--per-person", 5)
    evaluate = partial(python, *FACETUI, "evaluate", data / "yaleb", *named, "--brief")
    attributes = ("azimuth", "sharpness", "yaw")
    plain, *times = medians(evaluate, *(partial(evaluate, "--by", each) for each in attributes), rounds=3)
    for attribute, time in zip(attributes, times, strict=True):
        yield f"`evaluate` on yaleb, `--by {attribute}`; without", dearer(time, plain)


def _small_face_space() -> Iterator[Row]:
    model = facetui.train("@sample", method="ssd", size="92x112", components=50)
    faces, labels = model.gallery.faces, model.gallery.labels.astype(np.int32)
    rows = faces.reshape(len(faces), -1)
    # Each in its own turn: a library's idle threads would otherwise slow the next.
    (ours,) = medians(own_threads()(lambda: fit_face_space(faces, model.recipe)), rounds=15)
    for peer, job in (
        ("scikit-learn's PCA", lambda: PCA(50).fit(rows)),
        ("scikit-learn's PCA, given float32", lambda: PCA(50).fit(rows.astype(np.float32))),
        ("OpenCV's eigen", lambda: cv2.face.EigenFaceRecognizer.create(50).train(list(faces), labels)),
    ):
        yield f"50 eigenfaces of 400 faces at 92x112, in process; {peer}", faster(ours, *medians(job))


def _network() -> Row:
    model = facetui.train("@sample", method="network", hidden=12, epochs=1)
    kept = np.arange(len(model.gallery.faces)) % 2 == 0
    faces, labels = model.gallery.enrolled[kept], model.gallery.labels[kept]
    training = Training(facetui.Recipe(method="network", hidden=12), faces, labels, given_space=model.space)
    coefficients = model.space.project(faces.pixels)
    peer = MLPClassifier(
        (12,), "logistic", solver="sgd", batch_size=9, momentum=0, max_iter=1500, n_iter_no_change=1500
    )
    with warnings.catch_warnings(action="ignore"):  # it says that it has not converged
        times = medians(
            lambda: Network.fit(training),
            lambda: peer.fit(coefficients / coefficients.std(), labels),
            rounds=3,
        )
    return "`network`, 1,500 epochs on 200 faces, in process; MLPClassifier", faster(*times)


def _error_rates() -> Row:
    random = np.random.default_rng(0)
    genuine = random.random(10_000_000) < 0.01
    scores = random.normal(3.0 * genuine)

    def ours() -> object:
        rates = Rates.of(-scores[genuine], -scores[~genuine])
        return rates.sweep(), rates.eer, rates.auc

    times = medians(ours, lambda: roc_curve(genuine, scores), rounds=3)
    return "Whole sweep, EER and AUC of 10 million scores, in process; `roc_curve`", faster(*times)

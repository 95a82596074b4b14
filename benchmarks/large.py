"""Large heaps, models and photos, beside the fastest peer at each job. It needs the pretrained files."""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import facetui
from benchmarks import synthetic
from benchmarks.deep import OpenCv
from benchmarks.peers import faiss_search
from benchmarks.sorting import bcubed_f
from benchmarks.splits import scratch
from benchmarks.timing import FACETUI, Row, costed, dearer, faster, median_run, medians, python
from facetui.engine.collection.clustering import Clustering
from facetui.engine.collection.linkage import QUICK, THOROUGH
from facetui.engine.collection.neighbours import close_pairs
from facetui.engine.collection.space import SURELY_SAME
from facetui.engine.core.progress import silent

_JSON = ("--format", "json")
_PHOTO_PEER = ("-m", "benchmarks.peers.opencv_photos")
_LEAST_FACE = 80  # pixels: what facetui looks for in a photo of 12 megapixels
_AT_EQUAL_SCALE = 112  # the least face for which the peer, too, searches a quarter-size copy
_SOUGHT = 4000


def measure(data: Path) -> Iterator[Row]:
    photos = data / "lfw_photos"
    with scratch() as folder:
        yield from _clustering(folder)
    with scratch() as folder:
        yield from _search(photos, folder)
    with scratch() as folder:
        yield _enrolling(photos, folder)
        yield from _photos(photos, data / "group_photos", folder)
    yield from _leaving_one_out(data / "orl")


def _clustering(folder: Path) -> Iterator[Row]:
    few, many = heaps = synthetic.heap(50_000), synthetic.heap(500_000)
    small, large = (synthetic.write_embeddings(each, folder / f"{len(each.people)}.npz") for each in heaps)
    ours = partial(python, *FACETUI, "cluster", small, *_JSON)
    theirs = partial(python, "-m", "benchmarks.peers.clustering", small)
    base, peer = medians(ours, theirs, rounds=3)
    yield "`cluster`, 50,000 embeddings; DBSCAN", faster(base, peer)
    run = median_run(*FACETUI, "cluster", large, *_JSON)
    yield "`cluster`, 500,000; 50,000", f"{dearer(run.seconds, base)}, in {run.peak_bytes / 1e9:.2f} GB"
    scores = [
        bcubed_f(made.people.tolist(), [face["cluster"] for face in json.loads(output)["faces"]])
        for made, output in ((few, ours()), (many, run.output))
    ]
    scores.insert(1, bcubed_f(few.people.tolist(), json.loads(theirs())))
    yield "BCubed F of 50,000; DBSCAN's; of 500,000", "; ".join(f"{100 * each:.1f}" for each in scores)
    yield "The index's recall among 500,000, first search; second", _recall(facetui.cluster(large))


def _recall(clustering: Clustering) -> str:
    """The share of faces whose nearest neighbour is found, of those for whom it is a sure match."""
    vectors, sure = clustering.vectors, clustering.space.similarity(SURELY_SAME)
    rows = np.arange(0, len(vectors), len(vectors) // _SOUGHT)
    nearest = np.array([_nearest(vectors, part) for part in np.array_split(rows, 20)]).ravel()
    is_sure = np.vecdot(vectors[rows], vectors[nearest]) > sure
    wanted = set(zip(rows[is_sure].tolist(), nearest[is_sure].tolist(), strict=True))
    # The two further coordinates take `sure` off each score.
    queries = np.column_stack([vectors[rows], np.full((len(rows), 2), [-sure, 0], np.float32)])
    targets = np.column_stack([vectors, np.ones((len(vectors), 2), np.float32)])
    found = (close_pairs(queries, targets, rows, each, silent).tolist() for each in (QUICK, THOROUGH))
    return "; ".join(f"{len(wanted & set(map(tuple, pairs))) / len(wanted):.1%}" for pairs in found)


def _nearest(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    similarities = vectors[rows] @ vectors.T
    similarities[np.arange(len(rows)), rows] = -np.inf
    return np.asarray(similarities.argmax(axis=1))


def _search(photos: Path, folder: Path) -> Iterator[Row]:
    made, example = synthetic.heap(1_000_000), min(photos.glob("*/*"))
    facetui.scan(photos, collection := folder / "heap.faces")
    synthetic.add_faces(made, collection)
    faiss_search.write_index(made.embeddings, index := folder / "flat.index")
    peer = partial(python, "-m", "benchmarks.peers.faiss_search", index, 0)
    for option, whom in (("--as", example.parent.name), ("--like", example)):
        find = (*FACETUI, "find", collection, option, whom, *_JSON)
        times, peak = medians(partial(python, *find), peer), costed(*find).peak_bytes
        yield f"`find {option}` among a million faces; faiss", f"{faster(*times)}, in {peak / 1e9:.2f} GB"


def _enrolling(photos: Path, folder: Path) -> Row:
    """After the first round the person is known, so each round has another person's photos."""
    model = synthetic.write_model(synthetic.heap(100_000), photos, folder / "large.model")
    others = iter(sorted((photos.parent / "cfp/Data/Images").glob("*/frontal")))

    def enrol() -> None:
        pictures = next(others)
        python(*FACETUI, "enroll", model, *sorted(pictures.iterdir())[:3], "--as", pictures.parent.name)

    times = medians(enrol, partial(python, *FACETUI, "recognize", model, min(photos.glob("*/*"))))
    return "`enroll` of three photos into a model of 100,000 faces; `recognize` of one", dearer(*times)


def _photos(photos: Path, groups: Path, folder: Path) -> Iterator[Row]:
    python(*FACETUI, "train", photos, "--method", "deep", "-o", model := folder / "deep.model")
    np.save(templates := folder / "templates.npy", synthetic.heap(620).embeddings)
    peer = partial(python, *_PHOTO_PEER, *OpenCv(folder).networks, templates)
    large = synthetic.write_large_photos(sorted(groups.iterdir()), folder / "large", 6)
    for what, photo, least in (
        ("250x250", min(photos.glob("*/*")), 0),
        ("12 megapixels", large[0], _LEAST_FACE),
    ):
        ours = partial(python, *FACETUI, "recognize", model, photo, *_JSON)
        times = medians(ours, partial(peer, least, photo), rounds=11)
        yield f"`recognize`, deep, one photo of {what}; OpenCV", faster(*times)

    def scan() -> int:
        shutil.rmtree(folder / "scanned", ignore_errors=True)
        (folder / "scanned").mkdir()
        done = python(*FACETUI, "scan", folder / "large", "-o", folder / "scanned/heap.faces", *_JSON)
        return int(json.loads(done)["faces"])

    peers = {
        "OpenCV": partial(peer, _LEAST_FACE, *large),
        "OpenCV, shrinking as far as facetui does": partial(peer, _AT_EQUAL_SCALE, *large),
    }
    faces, (seconds, *times) = scan(), medians(scan, *peers.values(), rounds=3)
    for (name, theirs), time in zip(peers.items(), times, strict=True):
        counts = f"{faces} faces against {len(theirs().splitlines())}"
        yield f"`scan` of {len(large)} photos of 12 megapixels; {name}", f"{faster(seconds, time)}; {counts}"


def _leaving_one_out(faces: Path) -> Iterator[Row]:
    for method in ("gradient", "eigenfaces", "fisherfaces", "lbph"):
        evaluate = partial(python, *FACETUI, "evaluate", faces, "--method", method, "--brief")
        times = medians(partial(evaluate, "--leave-one-out"), evaluate, rounds=3)
        yield f"`--leave-one-out` on orl, {method}; one evaluation", dearer(*times)

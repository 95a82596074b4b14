"""Sorting photos into people: `cluster`, `find`, the audit and `scan`. It needs the pretrained files."""

import random
import shutil
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import facetui
from benchmarks.deep import OpenCv
from benchmarks.peers.clustering import chinese_whispers, dbscan
from benchmarks.splits import scratch
from benchmarks.timing import FACETUI, Row, costed, medians, python, shown
from facetui.engine.data.dataset import open_dataset

COLUMNS = ("What", "facetui", "DBSCAN", "Chinese whispers")
_SETS = {
    "lfw_half": "lfw_half",
    "cfp": "cfp/Data/Images",
    "lfw_photos": "lfw_photos",
    "orl": "orl",
    "yaleb": "yaleb",
}
_SWAPPED, _SWAPS = 0.1, 3

Truth = dict[str, str]
"""Each photo's person, by its path."""


def measure(data: Path) -> Iterator[Row]:
    with scratch() as folder:
        peer = OpenCv(folder)
        truths = {name: hide_names(data / source, folder / name) for name, source in _SETS.items()}
        for name, truth in truths.items():
            yield _clustering(folder / name, truth, peer)
        rows = [
            _search(folder, truths["lfw_photos"], truths["lfw_half"]),
            *(_audit(truths["lfw_photos"], method) for method in ("deep", "gradient")),
            _scanning(folder / "lfw_photos"),
        ]
    yield from ((*row, "", "") for row in rows)


def hide_names(source: Path, heap: Path) -> Truth:
    """Copy a data set into one folder, so that neither names nor order say anything."""
    samples = list(open_dataset(source).samples)
    random.Random(0).shuffle(samples)
    heap.mkdir()
    return {
        str(shutil.copy(each.path, heap / f"IMG_{number:05}{Path(each.path).suffix}")): each.person or ""
        for number, each in enumerate(samples)
    }


def bcubed_f(truth: Sequence[Hashable], clusters: Sequence[Hashable]) -> float:
    pairs = list(zip(truth, clusters, strict=True))
    shared, of_person, of_cluster = Counter(pairs), Counter(truth), Counter(clusters)
    precision = np.mean([shared[pair] / of_cluster[pair[1]] for pair in pairs])
    recall = np.mean([shared[pair] / of_person[pair[0]] for pair in pairs])
    return float(2 * precision * recall / (precision + recall))


def _clustering(heap: Path, truth: Truth, peer: OpenCv) -> Row:
    """On each photo's main face. One in which none is found is a cluster by itself."""
    facetui.scan(heap, collection := heap.with_suffix(".faces"))
    main = {face["image"]: face["cluster"] for face in reversed(facetui.cluster(collection).faces)}
    ours = bcubed_f(list(truth.values()), [main.get(path, path) for path in truth])
    with np.load(peer.embedded(heap.name, heap)) as arrays:
        people = [truth[path] for path in arrays["paths"].tolist()]
        theirs = [
            bcubed_f(people, each(arrays["embeddings"]).tolist()) for each in (dbscan, chinese_whispers)
        ]
    return f"`cluster`, {heap.name}: BCubed F", *(f"{100 * each:.1f}" for each in (ours, *theirs))


def _search(folder: Path, sought: Truth, others: Truth) -> Row:
    """From one photo of each person. Every face counts, so a person in a stranger's photo counts as false."""
    people = set(sought.values())
    shutil.copy(folder / "lfw_photos.faces", collection := folder / "search.faces")
    facetui.scan([path for path, person in others.items() if person not in people], collection)
    right = wrong = 0
    examples = {person: path for path, person in sought.items()}
    for person, example in examples.items():
        images = [
            each["image"] for each in facetui.find(collection, example).to_json() if each["image"] != example
        ]
        found = {image for image in images if sought.get(image) == person}
        right, wrong = right + len(found), wrong + len(images) - len(found)
    recall, precision = right / (len(sought) - len(examples)), right / (right + wrong)
    return (
        "`find` in lfw_photos and lfw_half's strangers: recall; precision",
        f"{recall:.1%}; {precision:.1%}",
    )


def _audit(truth: Truth, method: str) -> Row:
    paths, people = list(truth), sorted(set(truth.values()))
    found, alarms, expected = [], [], []
    for seed in range(_SWAPS):
        draw = random.Random(seed)
        swapped = set(draw.sample(paths, round(_SWAPPED * len(paths))))
        names = [
            draw.choice([each for each in people if each != truth[path]]) if path in swapped else truth[path]
            for path in paths
        ]
        audit = facetui.dataset(paths, names, method=method)
        doubted = {
            paths[picture] for each in (*audit.suspects, *audit.two_people) for picture in each.pictures
        }
        found.append(len(doubted & swapped) / len(swapped))
        alarms.append(len(doubted - swapped) / (len(paths) - len(swapped)))
        expected.append(audit.trial.found / audit.trial.planted)
    return (
        f"Audit by {method}, {_SWAPPED:.0%} of labels swapped: found (own estimate); false alarms",
        f"{np.mean(found):.1%} ({np.mean(expected):.1%}); {np.mean(alarms):.1%}",
    )


def _scanning(heap: Path) -> Row:
    command = (*FACETUI, "scan", heap, "-o", heap.with_name("timed.faces"))
    first, [again] = costed(*command).seconds, medians(partial(python, *command))
    return (
        "`scan` of lfw_photos, whole process; again, unchanged",
        f"{shown(first)}; {shown(again)}, 1/{first / again:.0f}",
    )

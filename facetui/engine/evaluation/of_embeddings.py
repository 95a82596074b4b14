"""The result of another system's embeddings, compared by cosine distance."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import StrPath
from facetui.engine.core.progress import Progress, blocks
from facetui.engine.data.dataset import Dataset, natural_key
from facetui.engine.data.embeddings import Embeddings, read_embeddings
from facetui.engine.data.labels import label, originals, places
from facetui.engine.data.pairs import Identities, Pairs, identities, read_pairs
from facetui.engine.data.samples import Sample
from facetui.engine.evaluation.attributes import Attributes
from facetui.engine.evaluation.catalogue import Catalogue, faces_at
from facetui.engine.evaluation.fingerprint import fingerprint
from facetui.engine.evaluation.pairs import pair_notes, verify_pairs
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.result import Evaluation, Origin
from facetui.engine.evaluation.splits import Pool, Split, make_splits, overlap_notes
from facetui.engine.evaluation.tally import Tally
from facetui.engine.recognition.index import Index, for_cosine, paired_distances

_BLOCK = 512
_SETTING = (
    "that of the system, since only thresholds were chosen here; "
    "a pretrained network's is unrestricted, labelled outside data"
)


def evaluate_embeddings(
    path: StrPath, protocol: Protocol, seed: int, threshold: float | None, progress: Progress
) -> Evaluation:
    parts = [_in_order(read_embeddings(file)) for file in (path, protocol.test) if file]
    if len({part.vectors.shape[1] for part in parts}) > 1:
        raise FacetuiError(f"the embeddings of {path} and {protocol.test} differ in length; use one system's")
    names = [name for part in parts for name in part.people]
    images = [image for part in parts for image in _images(part)]
    rows = [part.attributes_of(row) for part in parts for row in range(len(part.people))]
    catalogue = Catalogue.of(names, images, faces_at(images), Attributes.of_rows(rows))
    vectors = np.concatenate([part.vectors for part in parts])
    in_test_set = np.arange(len(names)) >= len(parts[0].people)
    mark = fingerprint(
        (f"{tested} {name}", row) for tested, name, row in zip(in_test_set, names, vectors, strict=True)
    )
    name, origin = parts[0].name, Origin(str(path), str(protocol), seed, mark)
    if protocol.pairs:
        pairs = read_pairs(protocol.pairs, Dataset(str(path), name, tuple(map(Sample, images, names))))
        return evaluate_paired_vectors(
            name, vectors, catalogue, origin, pairs, identities(pairs, names), threshold
        )

    copies = _copies(vectors, catalogue.labels)
    pool = Pool(catalogue.labels, places(catalogue.labels) + 1, copies, in_test_set, catalogue.attributes)
    result = evaluate_vectors(
        name, vectors, catalogue, origin, make_splits(pool, protocol, seed), threshold, progress
    )
    if not protocol.test:
        return replace(result, notes=(*result.notes, *pool.notes(protocol)))
    assert result.rankings is not None
    repeated = _same_files(parts[0], parts[1]) | (pool.originals[in_test_set] < len(parts[0].people))
    # A vector that was only rescaled is a copy too.
    at_distance_zero = result.rankings.probe[result.rankings.match_distances[:, 0] == 0]
    repeated[at_distance_zero - len(parts[0].people)] = True
    return replace(result, notes=(*result.notes, *overlap_notes(int(repeated.sum()))))


def evaluate_vectors(
    name: str,
    vectors: Floats,
    catalogue: Catalogue,
    origin: Origin,
    splits: list[Split],
    threshold: float | None,
    progress: Progress,
) -> Evaluation:
    """`vectors` has a row for each picture of the catalogue."""
    tally = _matched(*_for_cosine(vectors), catalogue, splits, threshold, progress)
    notes = (*_blank_notes(vectors), *tally.notes())
    return Evaluation(
        name,
        origin,
        catalogue,
        tally.trials(),
        tally.rankings(),
        threshold=threshold,
        notes=notes,
        splits=splits,
    )


def evaluate_paired_vectors(
    name: str,
    vectors: Floats,
    catalogue: Catalogue,
    origin: Origin,
    pairs: Pairs,
    people: Identities,
    threshold: float | None,
) -> Evaluation:
    probes, gallery = _for_cosine(vectors)
    trials, folds = verify_pairs(
        pairs, paired_distances(probes[pairs.first], gallery[pairs.second]), _SETTING
    )
    notes = (*_blank_notes(vectors), *people.notes, *pair_notes(pairs, trials, folds))
    catalogue = Catalogue.of(people.names, catalogue.images, catalogue.face, catalogue.attributes)
    return Evaluation(name, origin, catalogue, trials, pairs=folds, threshold=threshold, notes=notes)


def _blank_notes(vectors: Floats) -> list[str]:
    if not (blank := np.count_nonzero(~vectors.any(axis=1))):
        return []
    return [f"embeddings that are all zeros, taken to be at distance 1 from everything: {blank:,}"]


def _for_cosine(vectors: Floats) -> tuple[Floats, Floats]:
    """The vectors as probes and as a gallery, scaled so that a squared distance is 1 - the cosine.

    A row of zeros is a failed extraction. It gets an axis of its own on each side, so resembles nothing.
    """
    if not (blank := ~vectors.any(axis=1)).any():
        scaled = for_cosine(vectors)
        return scaled, scaled
    never = np.zeros_like(blank)
    probes, gallery = (np.column_stack([vectors, *axes]) for axes in ((blank, never), (never, blank)))
    return for_cosine(probes), for_cosine(gallery)


def _same_files(enrolled: Embeddings, tested: Embeddings) -> Flags:
    """Which of the tested rows have the path of an enrolled one."""
    if not enrolled.paths or not tested.paths:
        return np.zeros(len(tested.people), bool)
    known = set(_files(enrolled))
    return np.array([file in known for file in _files(tested)])


def _files(part: Embeddings) -> list[tuple[str, str]]:
    """What tells each row's picture. A bare file name such as 1.png does so only with its person."""
    return [
        (os.path.realpath(path), "" if Path(path).parent.name else person)
        for path, person in zip(part.paths or (), part.people, strict=True)
    ]


def _in_order(read: Embeddings) -> Embeddings:
    """In a data set's order, so that every system meets the same splits."""
    labels = label(read.people)[1]
    paths = _images(read)
    order = sorted(range(len(paths)), key=lambda row: (labels[row], natural_key(paths[row])))
    people, paths = ([items[row] for row in order] for items in (read.people, paths))
    attributes = {name: [values[row] for row in order] for name, values in read.attributes.items()}
    return replace(
        read, vectors=read.vectors[order], people=people, paths=read.paths and paths, attributes=attributes
    )


def _images(part: Embeddings) -> list[str]:
    """A row with no path is named by its place among its person's."""
    numbers = places(label(part.people)[1]) + 1
    return part.paths or [f"{name} {number}" for name, number in zip(part.people, numbers, strict=True)]


def _copies(vectors: Floats, labels: Ints) -> Ints:
    """One vector under several names is a system's stand-in for a failure, and every one of those counts."""
    first = originals(row.tobytes() for row in vectors)
    failed = np.isin(first, first[labels != labels[first]]) | ~vectors.any(axis=1)
    return np.where(failed, np.arange(len(first)), first)


def _matched(
    probes: Floats,
    references: Floats,
    catalogue: Catalogue,
    splits: list[Split],
    threshold: float | None,
    progress: Progress,
) -> Tally:
    """Each probe against each person's nearest enrolled vector."""
    tally = Tally(catalogue, sum(len(split.tested) for split in splits) * len(catalogue.people))
    for split in splits:
        enrolled = split.enrolled
        _, firsts, columns = np.unique(catalogue.labels[enrolled], return_index=True, return_inverse=True)
        index = Index(references[enrolled], columns)
        for block in blocks(len(split.tested), _BLOCK, "Matching embeddings", progress):
            distances = index.distances(probes[split.tested[block]])
            tally.add_unjudged(split.tested[block], enrolled[firsts], distances, threshold)
    return tally

"""The result of another system's embeddings, compared by cosine distance."""

from dataclasses import replace

import numpy as np

from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.files import StrPath
from facetui.engine.core.progress import Progress, blocks
from facetui.engine.data.dataset import Dataset, natural_key
from facetui.engine.data.embeddings import Embeddings, read_embeddings
from facetui.engine.data.labels import label, originals, places
from facetui.engine.data.pairs import read_pairs
from facetui.engine.data.samples import Sample
from facetui.engine.evaluation.catalogue import Catalogue, thumbnails
from facetui.engine.evaluation.fingerprint import fingerprint
from facetui.engine.evaluation.pairs import verify_pairs
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.result import Evaluation, Origin
from facetui.engine.evaluation.splits import Pool, Split, make_splits
from facetui.engine.evaluation.tally import Tally
from facetui.engine.recognition.nearest import for_cosine, nearest_distances, paired_distances

_BLOCK = 512


def evaluate_embeddings(
    path: StrPath, protocol: Protocol, seed: int, threshold: float | None, progress: Progress
) -> Evaluation:
    parts = [_read(file) for file in (path, protocol.test) if file]
    if len({part.vectors.shape[1] for part in parts}) > 1:
        raise FacetuiError(f"the embeddings of {path} and {protocol.test} differ in length; use one system's")
    names, images = (
        [name for part in parts for name in part.people],
        [n for part in parts for n in part.paths or ()],
    )
    catalogue = Catalogue.of(names, images, thumbnails(images))
    vectors = np.concatenate([part.vectors for part in parts])
    held = np.arange(len(names)) >= len(parts[0].people)
    mark = fingerprint(
        (f"{tested} {name}", row) for tested, name, row in zip(held, names, vectors, strict=True)
    )
    name, origin, vectors = parts[0].name, Origin(str(path), str(protocol), seed, mark), for_cosine(vectors)
    if protocol.pairs:
        pairs = read_pairs(protocol.pairs, Dataset(str(path), name, tuple(map(Sample, images, names))))
        first, second, fold = map(np.array, (pairs.first, pairs.second, pairs.fold))
        trials, folds = verify_pairs(
            catalogue, first, second, fold, lambda _: lambda a, b: paired_distances(vectors[a], vectors[b])
        )
        return Evaluation(name, origin, catalogue, trials, pairs=folds, threshold=threshold)

    pool = Pool(catalogue.labels, places(catalogue.labels) + 1, _copies(vectors, catalogue.labels), held)
    tally = _matched(vectors, catalogue, make_splits(pool, protocol, seed), threshold, progress)
    notes = (*pool.notes(protocol), *tally.notes())
    return Evaluation(
        name, origin, catalogue, tally.trials(), tally.rankings(), threshold=threshold, notes=notes
    )


def _read(path: StrPath) -> Embeddings:
    """In a data set's order, so that every system meets the same splits. A row with no path is named by its
    place among its person's."""
    read = read_embeddings(path)
    if len(blank := np.flatnonzero(~read.vectors.any(axis=1))):
        raise FacetuiError(
            f"embedding {blank[0]} of {path} is all zeros, so has no cosine; leave such rows out"
        )
    labels = label(read.people)[1]
    paths = read.paths or [f"{name} {n + 1}" for name, n in zip(read.people, places(labels), strict=True)]
    order = sorted(range(len(paths)), key=lambda row: (labels[row], natural_key(paths[row])))
    people, paths = ([items[row] for row in order] for items in (read.people, paths))
    return replace(read, vectors=read.vectors[order], people=people, paths=paths)


def _copies(vectors: Floats, labels: Ints) -> Ints:
    """One vector under several names is a system's stand-in for a failure, and every one of those counts."""
    first = originals(row.tobytes() for row in vectors)
    return np.where(np.isin(first, first[labels != labels[first]]), np.arange(len(first)), first)


def _matched(
    vectors: Floats, catalogue: Catalogue, splits: list[Split], threshold: float | None, progress: Progress
) -> Tally:
    """Each probe against each person's nearest enrolled vector."""
    tally = Tally(catalogue, sum(len(split.tested) for split in splits) * len(catalogue.people))
    for split in splits:
        enrolled = split.enrolled
        _, firsts, columns = np.unique(catalogue.labels[enrolled], return_index=True, return_inverse=True)
        gallery = vectors[enrolled]
        for block in blocks(len(split.tested), _BLOCK, "Matching embeddings", progress):
            distances = nearest_distances(vectors[split.tested[block]], gallery.__getitem__, columns)
            tally.add_unjudged(split.tested[block], enrolled[firsts], distances, threshold)
    return tally

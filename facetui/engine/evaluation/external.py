"""Another system's scores or embeddings, turned into the same results as facetui's own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from facetui.engine.arrays import Floats, Ints, Pixels
from facetui.engine.errors import FacetuiError
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.comparison import Comparison
from facetui.engine.evaluation.fingerprint import fingerprint
from facetui.engine.evaluation.pairs import verify_pairs
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.result import Evaluation, Origin
from facetui.engine.evaluation.splits import Pool, make_splits
from facetui.engine.evaluation.tally import Tally
from facetui.engine.evaluation.trials import Comparisons, Trials
from facetui.engine.files import StrPath
from facetui.engine.inputs.dataset import Dataset, Entry
from facetui.engine.inputs.embeddings import Embeddings, read_embeddings
from facetui.engine.inputs.images import ImageError, read_image
from facetui.engine.inputs.pairs import read_pairs
from facetui.engine.inputs.scores import ScoreSet, read_scores
from facetui.engine.inputs.sources import resolve
from facetui.engine.labels import originals, places
from facetui.engine.nearest import for_cosine, nearest_distances, paired_distances
from facetui.engine.progress import Progress, blocks, silent
from facetui.engine.verdicts import Verdict

_BLOCK = 512
_THUMBNAIL = (160, 160)
_REVERSED = 0.25  # an AUC at or below this is no system's honest result


def evaluate_files(
    paths: Sequence[StrPath],
    protocol: Protocol | None = None,
    *,
    seed: int = 0,
    lower_is_alike: bool = False,
    threshold: float | None = None,
    progress: Progress = silent,
) -> Comparison:
    """A result for each system. The protocol splits embeddings; `threshold` gives verdicts."""
    protocol = protocol or Protocol()
    embedded = [path for path in paths if Path(path).suffix.lower() == ".npz"]
    scored = [path for path in paths if path not in embedded]
    if not embedded and protocol != Protocol():
        raise FacetuiError("a score file holds its own trials; protocols apply to an .npz of embeddings")
    results = [_of_embeddings(path, protocol, seed, threshold, progress) for path in embedded]
    if scored:
        mark = fingerprint(("", resolve(path)) for path in scored)
        for scores in read_scores(scored, lower_is_alike=lower_is_alike):
            origin = Origin(scores.name, "the trials of the score file", None, mark)
            results.append(_right_way_round(_of_scores(scores, origin, threshold, progress)))
    return Comparison(results)


def _of_scores(scores: ScoreSet, origin: Origin, threshold: float | None, progress: Progress) -> Evaluation:
    sign = 1 if scores.lower_is_alike else -1
    distances, kinds = sign * scores.score, (scores.genuine, ~scores.genuine)
    if scores.probe is None or scores.claimed is None:
        genuine, impostor = (Comparisons.anonymous(distances[kind]) for kind in kinds)
        trials = Trials(genuine, impostor, sign < 0)
        return Evaluation(scores.name, origin, Catalogue.of([], []), trials, notes=scores.notes)

    probes, claimed = scores.probe_names or [], scores.claimed_people or []
    images = [*probes, *claimed]
    catalogue = Catalogue.of([*(scores.probe_people or []), *claimed], images, _thumbnails(probes))
    references = len(probes) + scores.claimed
    genuine, impostor = (Comparisons(distances[kind], scores.probe[kind], references[kind]) for kind in kinds)
    result = Evaluation(
        scores.name, origin, catalogue, Trials(genuine, impostor, sign < 0), notes=scores.notes
    )
    if 2 * len(distances) < len(probes) * len(claimed):
        return replace(
            result, notes=(*scores.notes, "probes were not scored against everyone, so have no ranks")
        )

    table = np.full((len(probes), len(claimed)), np.inf)
    np.minimum.at(table.reshape(-1), scores.probe * len(claimed) + scores.claimed, distances)
    tally, portraits = Tally(catalogue, table.size), len(probes) + np.arange(len(claimed))
    limit = np.inf if threshold is None else sign * threshold
    # An enrolled person's probe that lost its genuine score has no rank, and is no stranger either.
    is_stranger = ~np.isin(catalogue.labels[: len(probes)], catalogue.labels[portraits])
    ranked = np.flatnonzero(is_stranger | (np.bincount(genuine.probe, minlength=len(probes)) > 0))
    for block in blocks(len(ranked), _BLOCK, "Ranking", progress):
        _add(tally, ranked[block], portraits, table[ranked[block]], limit)
    gaps = int(np.count_nonzero(table == np.inf))
    notes = [f"ranks leave out the comparisons that have no score: {gaps:,}"] * bool(gaps)
    return replace(result, rankings=tally.rankings(), notes=(*scores.notes, *notes))


def _right_way_round(result: Evaluation) -> Evaluation:
    auc = result.trials.rates.auc if result.trials.rates else 1
    if auc >= 0.5:
        return result
    mend = "add" if result.trials.higher_is_alike else "leave out"
    problem = (
        f"the scores of {result.label} look reversed: impostors are more alike than genuine pairs "
        f"(AUC {auc:.3f}); {mend} --lower-is-alike, or check which are the genuine ones"
    )
    if auc <= _REVERSED:
        raise FacetuiError(problem)
    return replace(result, notes=(*result.notes, problem))


def _of_embeddings(
    path: StrPath, protocol: Protocol, seed: int, threshold: float | None, progress: Progress
) -> Evaluation:
    """By cosine distance to each person's nearest enrolled vector."""
    files = [path, *filter(None, [protocol.test])]
    parts = [read_embeddings(file) for file in files]
    if len({part.vectors.shape[1] for part in parts}) > 1:
        raise FacetuiError(f"the embeddings of {path} and {protocol.test} differ in length; use one system's")
    images = [image for part in parts for image in part.paths or _row_names(part)]
    catalogue = Catalogue.of([name for part in parts for name in part.people], images, _thumbnails(images))
    if blank := [row for part in parts for row in np.flatnonzero(~part.vectors.any(axis=1))]:
        raise FacetuiError(
            f"embedding {blank[0]} of {path} is all zeros, so has no cosine; leave such rows out"
        )
    vectors = for_cosine(np.concatenate([part.vectors for part in parts]))
    mark = fingerprint((str(role), resolve(file)) for role, file in enumerate(files))
    origin = Origin(str(path), str(protocol), seed, mark)
    if protocol.pairs:
        entries = tuple(map(Entry, images, parts[0].people))
        pairs = read_pairs(protocol.pairs, Dataset(str(path), parts[0].name, entries))
        first, second, fold = map(np.array, (pairs.first, pairs.second, pairs.fold))
        trials, folds = verify_pairs(
            catalogue, first, second, fold, lambda _: lambda a, b: paired_distances(vectors[a], vectors[b])
        )
        return Evaluation(parts[0].name, origin, catalogue, trials, pairs=folds)

    labels = catalogue.labels
    held = np.arange(len(labels)) >= len(parts[0].people)
    pool = Pool(labels, places(labels) + 1, originals(row.tobytes() for row in vectors), held)
    splits = make_splits(pool, protocol, seed)
    tally = Tally(catalogue, sum(len(split.tested) for split in splits) * len(catalogue.people))
    for split in splits:
        enrolled = split.enrolled[np.argsort(labels[split.enrolled], kind="stable")]
        _, firsts, columns = np.unique(labels[enrolled], return_index=True, return_inverse=True)
        gallery = vectors[enrolled]
        for block in blocks(len(split.tested), _BLOCK, "Matching embeddings", progress):
            distances = nearest_distances(vectors[split.tested[block]], gallery.__getitem__, columns)
            _add(
                tally,
                split.tested[block],
                enrolled[firsts],
                distances,
                np.inf if threshold is None else threshold,
            )
    return Evaluation(
        parts[0].name, origin, catalogue, tally.trials(), tally.rankings(), notes=tuple(tally.notes())
    )


def _add(tally: Tally, probes: Ints, portraits: Ints, distances: Floats, threshold: float) -> None:
    named = distances.min(axis=1) <= np.float64(threshold)
    tally.add(probes, portraits, distances, np.where(named, Verdict.KNOWN, Verdict.UNKNOWN), threshold)


def _row_names(embeddings: Embeddings) -> list[str]:
    return [f"row {row}" for row in range(len(embeddings.people))]


def _thumbnails(paths: Sequence[str]) -> Callable[[int], Pixels | None]:
    """Pictures are read when they are looked at; a name that is no picture has none."""

    @lru_cache(maxsize=256)
    def thumbnail(picture: int) -> Pixels | None:
        try:
            image = read_image(paths[picture], at_least=_THUMBNAIL).image
        except (ImageError, IndexError):
            return None
        image.thumbnail(_THUMBNAIL)
        return np.asarray(image)

    return thumbnail

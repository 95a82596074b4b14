"""facetui's own scores, for other tools."""

import csv
import io
from collections.abc import Iterator

import numpy as np

from facetui.engine.core.arrays import Ints
from facetui.engine.core.csvfile import inert
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.outputs import OutputKind, check_output
from facetui.engine.core.paths import StrPath
from facetui.engine.core.progress import blocks
from facetui.engine.core.writing import replacing
from facetui.engine.data.labels import places
from facetui.engine.evaluation.result import Evaluation


def write_scores(result: Evaluation, path: StrPath) -> None:
    """Every trial in bob's CSV form. Higher is more alike there, so a score is the negated distance."""
    if not len(result.trials.genuine.probe) + len(result.trials.impostor.probe):
        raise FacetuiError(f"{result.label} names no probes or people, which bob's CSV form needs")
    check_output(path, OutputKind.SCORES, result.files)
    with replacing(path, OutputKind.SCORES) as stream:
        text = io.TextIOWrapper(stream, "utf-8", newline="")
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["probe_template_id", "probe_subject_id", "bio_ref_subject_id", "score"])
        writer.writerows(_score_rows(result))
        text.detach()


def _score_rows(result: Evaluation) -> Iterator[tuple[object, ...]]:
    catalogue = result.catalogue
    images = np.array([inert(image) for image in catalogue.images], object)
    names = np.array([inert(person) for person in catalogue.people], object)[catalogue.labels]
    for side, visits in zip((result.trials.genuine, result.trials.impostor), _visits(result), strict=True):
        suffixes = np.array(["", *(f"#{n + 2}" for n in range(visits.max(initial=0)))], object)
        for block in blocks(len(side), 100_000):
            probe, reference, score = side.probe[block], side.reference[block], 0 - side.distance[block]
            ids = images[probe] + suffixes[visits[block]]
            yield from zip(ids, names[probe], names[reference], score.tolist(), strict=True)


def _visits(result: Evaluation) -> tuple[Ints, Ints]:
    """For the genuine trials and the impostors', how often the picture had been tested before. A picture
    that several repeats test is a different probe in each."""
    found = result.rankings
    if found is None or not (visits := places(found.probe)).any():
        return np.zeros(len(result.trials.genuine), np.int8), np.zeros(len(result.trials.impostor), np.int8)
    return visits[found.enrolled], visits.repeat(found.impostor_trials)

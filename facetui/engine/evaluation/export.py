"""facetui's own scores, for other tools."""

import csv
import io
from collections.abc import Iterator

import numpy as np

from facetui.engine.csvfile import inert
from facetui.engine.errors import FacetuiError
from facetui.engine.evaluation.result import Evaluation
from facetui.engine.files import StrPath, replacing
from facetui.engine.progress import blocks


def save_scores(result: Evaluation, path: StrPath) -> None:
    """Every trial in bob's CSV form. Higher is more alike there, so a score is the negated distance."""
    if not len(result.trials.genuine.probe) + len(result.trials.impostor.probe):
        raise FacetuiError(f"{result.label} names no probes or people, which bob's CSV form needs")
    with replacing(path) as stream:
        text = io.TextIOWrapper(stream, "utf-8", newline="")
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["probe_template_id", "probe_subject_id", "bio_ref_subject_id", "score"])
        writer.writerows(_score_rows(result))
        text.detach()


def _score_rows(result: Evaluation) -> Iterator[tuple[object, ...]]:
    catalogue = result.catalogue
    images = np.array([inert(image) for image in catalogue.images], object)
    names = np.array([inert(person) for person in catalogue.people], object)[catalogue.labels]
    for side in (result.trials.genuine, result.trials.impostor):
        for block in blocks(len(side), 100_000):
            probe, reference, score = side.probe[block], side.reference[block], 0 - side.distance[block]
            yield from zip(images[probe], names[probe], names[reference], score.tolist(), strict=True)

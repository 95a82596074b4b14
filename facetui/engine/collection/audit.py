"""What is in a data set, and what may be wrong with it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from facetui.engine.core.progress import Progress, silent
from facetui.engine.data.dataset import Dataset
from facetui.engine.data.duplicates import NearDuplicate
from facetui.engine.embedders.faces import Faces
from facetui.engine.evaluation.experiment import Experiment
from facetui.engine.evaluation.picture_set import PictureSet
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.recognition.recipe import Recipe

_FOLDS = 3
_MANY = 5_000  # pictures, past which two folds do


class Suspect(NamedTuple):
    """A picture that a model trained without it takes for someone else."""

    picture: int
    own_picture: int  # another picture with its label
    lookalike: int  # a picture of the person it was taken for


@dataclass(frozen=True)
class Audit:
    """Pictures are indices into `faces`."""

    dataset: Dataset
    picture_set: PictureSet
    duplicates: list[list[int]]
    near_duplicates: list[NearDuplicate]
    suspects: list[Suspect]

    @property
    def faces(self) -> Faces:
        return self.picture_set.faces

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(self.picture_set.names))

    @property
    def sizes(self) -> dict[str, int]:
        """Of the pictures, or of their faces if they are photos; the commonest first."""
        return dict(
            Counter(f"{width}x{height}" for width, height in self.faces.shapes.tolist()).most_common()
        )

    @property
    def notes(self) -> list[str]:
        return [*self.dataset.notes, *self.picture_set.extractor.aligner.notes]

    def to_json(self) -> dict[str, Any]:
        images, names = self.picture_set.images, self.picture_set.names
        return {
            "people": self.counts,
            "images": len(images),
            "sizes": self.sizes,
            "photos": self.picture_set.cropped,
            "skipped": [each._asdict() for each in self.picture_set.skipped],
            "doubts": [each._asdict() for each in self.picture_set.doubts],
            "duplicates": [[images[picture] for picture in group] for group in self.duplicates],
            "near_duplicates": [
                {"images": [images[first], images[second]], "correlation": correlation}
                for first, second, correlation in self.near_duplicates
            ],
            "likely_wrong_labels": [
                {"image": images[picture], "person": names[picture], "looks_like": names[lookalike]}
                for picture, _, lookalike in self.suspects
            ],
            "notes": self.notes,
        }


def audit(dataset: Dataset, crop: str = "auto", *, quick: bool = False, progress: Progress = silent) -> Audit:
    """`quick` leaves out the search for near-duplicates and wrong labels."""
    folds = _FOLDS if len(dataset.samples) <= _MANY else 2
    experiment, recipe = Experiment(dataset, Protocol(folds=folds)), Recipe(crop=crop)
    picture_set = experiment.picture_set(recipe, progress)
    groups = defaultdict(list)
    for picture, original in enumerate(picture_set.identical.tolist()):
        groups[original].append(picture)
    duplicates = [group for group in groups.values() if group[1:]]
    if quick:
        return Audit(dataset, picture_set, duplicates, [], [])
    near = picture_set.near_duplicates
    distinct = np.unique(picture_set.originals)
    distinct = distinct[picture_set.faces.usable[distinct]]
    repeated = np.count_nonzero(np.bincount(picture_set.catalogue.labels[distinct]) > 1)
    return Audit(
        dataset,
        picture_set,
        duplicates,
        near,
        _suspects(experiment, recipe, progress) if repeated > 1 else [],
    )


def _suspects(experiment: Experiment, recipe: Recipe, progress: Progress) -> list[Suspect]:
    """A hard picture loses narrowly. A mislabelled one is named as someone else, who leads by a good part of
    the usual gap between genuine and impostor distances."""
    result = experiment.run(recipe, progress)
    found, rates = result.rankings, result.trials.rates
    if found is None or rates is None:
        return []
    genuine, impostor = (float(each[len(each) // 2]) for each in (rates.genuine, rates.impostor))
    lead = found.own_distance - found.match_distances[:, 0]
    rows = np.flatnonzero((found.rank > 1) & found.named & (lead > (impostor - genuine) / 3))
    return [
        Suspect(int(found.probe[row]), int(found.own_picture[row]), int(found.match_pictures[row, 0]))
        for row in rows[np.argsort(-lead[rows], kind="stable")]
    ]

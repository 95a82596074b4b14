"""Leave-one-out without a training for each picture.

The method and its thresholds are learnt a few times, each time without one fold. That fold's pictures are
then enrolled too, with nothing more learnt, and each is matched against every picture but itself.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.progress import blocks
from facetui.engine.embedders.faces import ChainedFaces, Faces
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.splits import LEARNING_FOLDS, Split
from facetui.engine.recognition.model import Model
from facetui.engine.recognition.recipe import Recipe

_MOST_EXACT = 20  # pictures, up to which each has a training of its own
_FACES_AT_ONCE = 4096


def learning_folds(splits: Sequence[Split], protocol: Protocol) -> list[Split] | None:
    """Runs of the splits, each as one. None if every split is to be learnt by itself."""
    each_draw = len(splits) // protocol.repeats
    if not protocol.leave_one_out or each_draw <= _MOST_EXACT:
        return None
    folds = []
    # The splits of one draw share the array of what is eligible.
    for _, of_draw in groupby(splits, lambda split: id(split.eligible)):
        draw = list(of_draw)
        tested = np.concatenate([split.tested for split in draw])
        folds += [Split(each, draw[0].eligible) for each in np.array_split(tested, LEARNING_FOLDS)]
    return folds


def folds_note(recipe: Recipe) -> str:
    if recipe.traits.is_classifier:
        return f"a network cannot enrol without learning, so this is {LEARNING_FOLDS}-fold cross-validation"
    learnt = "the method and its thresholds were" if recipe.traits.learns else "the thresholds were"
    return f"each picture met all the others, but {learnt} learnt without its fold, one of {LEARNING_FOLDS}"


class AllButItself:
    """A fold's model with the fold enrolled, for matching that fold's pictures."""

    def __init__(self, model: Model, faces: Faces, names: Sequence[str], fold: Split) -> None:
        gallery, self._projection = model.gallery, model.matcher.projection
        self._people = dict(
            zip(fold.tested.tolist(), gallery.labels_of([names[n] for n in fold.tested]), strict=True)
        )
        added = np.array([n for n, person in self._people.items() if person >= 0 and faces.usable[n]], int)
        labels = np.concatenate([gallery.labels, [self._people[n] for n in added.tolist()]]).astype(np.int32)
        order = np.argsort(labels, kind="stable")
        self._faces, self._labels = ChainedFaces(gallery.enrolled, faces[added])[order], labels[order]
        self._pictures = np.concatenate([np.full(len(gallery.labels), -1), added])[order]
        self._everyone = self._projection.enrol(self._faces, self._labels)

    def distances(self, pictures: Ints, probes: Faces) -> Floats:
        """(probes, people). The probes are of these pictures, and perhaps degraded."""
        distances = self._everyone.distances(probes)
        people = np.array([self._people[n] for n in pictures.tolist()])
        known, most = np.flatnonzero(people >= 0), np.bincount(self._labels).max()
        for rows in (known[block] for block in blocks(len(known), _FACES_AT_ONCE // most)):
            # Each probe's person is enrolled once more, as a person apart, without that probe's picture.
            is_other = (self._labels == people[rows, None]) & (self._pictures != pictures[rows, None])
            owners, others = np.nonzero(is_other)
            own = self._projection.enrol(self._faces[others], owners)
            distances[rows, people[rows]] = own.distances(probes[rows]).diagonal()
        return distances

"""How a gallery's descriptors vary while the person stays the same: as observed, and as simulated."""

from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.progress import blocks
from facetui.engine.core.sampling import evenly
from facetui.engine.embedders.gradients import LENGTH, Movement, describe
from facetui.engine.recognition.index import person_starts
from facetui.engine.recognition.projections.base import Training

MAX_SIMULATED = 60
"""What stands in for variation that was not observed comes from this many faces at most, so that real
pictures outweigh it in a large gallery."""

_MOVES = {"across": 2, "down": 2, "zoom": 0.08, "roll": 0.12, "yaw": 5, "pitch": 4}
_MOVEMENTS = [Movement(**{name: sign * amount}) for name, amount in _MOVES.items() for sign in (1, -1)]
_MOVEMENT_WEIGHT = 2.5  # a person's simulated movements count for this many pictures
_MAX_RESIDUALS = 12_000
_BLOCK = 2048


class Residuals(NamedTuple):
    """Ways in which a descriptor changed while the person stayed the same."""

    rows: Floats  # (count, length)
    owners: Ints  # (count,) the person of each


def means_and_residuals(training: Training) -> tuple[Floats, Residuals]:
    """Each person's mean descriptor, (people, length), and how a sample of pictures differ from it."""
    labels, counts, descriptors = training.labels, np.bincount(training.labels), training.faces.embeddings
    means = np.zeros((training.people, LENGTH), np.float32)
    for block in blocks(len(labels), _BLOCK, "Averaging faces", training.progress):
        starts = person_starts(labels[block])
        means[labels[block][starts]] += np.add.reduceat(descriptors[block].astype(np.float32), starts)
    means /= counts[:, None]
    sample = evenly(np.flatnonzero(counts[labels] > 1), _MAX_RESIDUALS)
    return means, Residuals(descriptors[sample].astype(np.float32) - means[labels[sample]], labels[sample])


def simulated_residuals(training: Training) -> Residuals:
    """How small movements would change a sample of the faces. With one picture each, there is no other."""
    recipe, sample = training.recipe, evenly(np.arange(len(training.labels)), MAX_SIMULATED)
    moved = describe(training.faces.pixels[sample], recipe.mask_width if recipe.mask else None, _MOVEMENTS)
    rows = (moved - moved.mean(axis=0)).reshape(-1, LENGTH)
    rows *= (_MOVEMENT_WEIGHT * min(training.people, MAX_SIMULATED) / len(rows)) ** 0.5
    return Residuals(rows, np.tile(training.labels[sample], len(_MOVEMENTS)))

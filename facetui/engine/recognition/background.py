"""`gradient`'s background models: how descriptors vary in photos of people who are in nobody's gallery.

They ship as means and covariances, which `python -m training.background` makes. See docs/methods.md.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetui.engine.core.arrays import Floats, Ints

STATISTICS = Path(__file__).with_name("background.npz")
PHOTO_FRAMING, ANY_FRAMING = "photo_framing", "any_framing"
"""The two models: for faces that were cut by PHOTO_FRAME, and for those cut in some other way."""

_LEVELS = 127  # the factors are stored as int8, with a scale for each row
_FACTORS = ("within", "between")


class Background(NamedTuple):
    """Each covariance is kept as a factor F of low rank, and is F.T @ F."""

    mean: Floats  # (length,)
    within: Floats  # (rank, length): how one person's pictures differ
    between: Floats  # (rank, length): how people differ
    tails: Floats
    """(2, 2): the mean and deviation of normal distributions that fit the least distances between people whom
    it never saw. The first is from a picture to a picture, the second to the mean of many."""

    def impostors(self, pictures: Ints) -> NormalDist:
        """The lower tail of strangers' distances to people who each have so many `pictures`.

        A mean of n pictures keeps 1 / n of their noise, and look-alikes come closer to a cleaner template.
        """
        noise = float(np.mean(1 / pictures))
        return NormalDist(*(noise * self.tails[0] + (1 - noise) * self.tails[1]).tolist())

    def weighted(self, weights: Floats) -> "Background":
        """For descriptors that are multiplied by these (length,) weights."""
        return Background(self.mean * weights, self.within * weights, self.between * weights, self.tails)


@cache
def shipped_background(name: str) -> Background:
    with np.load(STATISTICS) as arrays:
        return from_arrays(name, arrays)


def to_arrays(name: str, background: Background) -> dict[str, NDArray[Any]]:
    arrays: dict[str, NDArray[Any]] = {f"{name}.mean": background.mean, f"{name}.tails": background.tails}
    for part in _FACTORS:
        factor = getattr(background, part)
        scales = np.abs(factor).max(axis=1, keepdims=True) / _LEVELS
        arrays[f"{name}.{part}"] = np.round(factor / scales).astype(np.int8)
        arrays[f"{name}.{part}.scales"] = scales.astype(np.float32)
    return arrays


def from_arrays(name: str, arrays: Mapping[str, NDArray[Any]]) -> Background:
    within, between = (arrays[f"{name}.{part}"] * arrays[f"{name}.{part}.scales"] for part in _FACTORS)
    return Background(arrays[f"{name}.mean"], within, between, arrays[f"{name}.tails"])

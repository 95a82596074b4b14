"""Smooth warps that move a face's features apart from one another.

Real faces differ little in shape, so without these the landmark network does well by guessing the mean.
"""

from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Floats

_REACH, _SHIFT = 0.15, 0.025  # standard deviations, in sides of the face's square


class Warp(NamedTuple):
    """For each of n tiles, a sum of Gaussian displacements around its landmarks."""

    centres: Floats  # (n, 5, 2)
    shifts: Floats  # (n, 5, 2)
    reach: Floats  # (n,)

    @classmethod
    def random(cls, landmarks: Floats, sides: Floats, rng: np.random.Generator) -> "Warp":
        shifts = rng.normal(0, _SHIFT, landmarks.shape) * sides[:, None, None]
        return cls(*(each.astype(np.float32) for each in (landmarks, shifts, _REACH * sides)))

    def sources(self, columns: Floats, rows: Floats) -> tuple[Floats, Floats]:
        """Where the tiles are read for these columns and rows (n, h, w) of the warped tiles."""
        count = len(columns)
        shifts = self._displacement(columns.reshape(count, -1) + 0.5, rows.reshape(count, -1) + 0.5)
        return columns + shifts[:, 0].reshape(columns.shape), rows + shifts[:, 1].reshape(rows.shape)

    def moved(self, points: Floats) -> Floats:
        """Where points of the tiles (n, k, 2) appear in the warped tiles, by fixed-point iteration."""
        moved = points
        for _ in range(4):
            moved = points - self._displacement(moved[..., 0], moved[..., 1]).transpose(0, 2, 1)
        return moved

    def _displacement(self, x: Floats, y: Floats) -> Floats:
        """(n, 2, k), at points whose coordinates are (n, k)."""
        squared = (x[:, None] - self.centres[..., :1]) ** 2 + (y[:, None] - self.centres[..., 1:]) ** 2
        weights = np.exp(squared * (-0.5 / self.reach**2)[:, None, None])
        return np.asarray(self.shifts.transpose(0, 2, 1) @ weights)

"""Telling a face that nobody matches from a picture that is not a face."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from facetui.engine.arrays import Flags, Pixels
from facetui.engine.faces import is_flat
from facetui.engine.facespace import FaceSpace

_SAMPLE = 200


@dataclass(frozen=True)
class FaceTest:
    most_residual: float  # the mean squared difference of a face from its reprojection

    @classmethod
    def fit(cls, faces: Pixels, space: FaceSpace) -> Self:
        """The face space was made to fit `faces`, so their mirror images stand in for unseen ones."""
        sample = faces[:: -(-len(faces) // _SAMPLE)]
        return cls(1.5 * float(np.quantile(space.residual(sample[:, :, ::-1]), 0.98)))

    def passes(self, faces: Pixels, space: FaceSpace) -> Flags:
        return ~is_flat(faces) & (space.residual(faces) <= self.most_residual)

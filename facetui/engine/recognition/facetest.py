"""Telling a face that nobody matches from a picture that is not a face."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from facetui.engine.alignment.faces import is_flat
from facetui.engine.core.arrays import Flags, Floats, Pixels
from facetui.engine.core.sampling import evenly
from facetui.engine.recognition.facespace import FaceSpace

_SAMPLE = 200
_MISSED = 0.005  # the share of enrolled faces that may fall under the detector's cut
_DOUBTFUL, _SURE = -1.0, 2.0  # the detector's log odds of a face
_SLACK = 1.5


@dataclass(frozen=True)
class FaceTest:
    """Reprojection alone passes any smooth picture, and fails real faces when few were enrolled. So the
    detector rules on pictures that it is sure about, either way, and reprojection on the rest."""

    least_likeness: float
    most_residual: float

    @classmethod
    def fit(cls, faces: Pixels, space: FaceSpace) -> Self:
        """Both limits give way to the enrolled faces, which may be of a kind that the detector never saw."""
        sample = evenly(faces, _SAMPLE)
        unlikely = np.sort(_likeness(sample))[int(_MISSED * len(sample))]
        # The face space was made to fit these faces, so their mirror images stand in for unseen ones.
        residual = space.residual(sample[:, :, ::-1]).max()
        return cls(min(float(unlikely) - 0.5, _DOUBTFUL), _SLACK * float(residual))

    def passes(self, faces: Pixels, space: FaceSpace) -> Flags:
        likeness = _likeness(faces)
        reprojects = (likeness >= self.least_likeness) & (space.residual(faces) <= self.most_residual)
        return ~is_flat(faces) & ((likeness >= _SURE) | reprojects)


def _likeness(faces: Pixels) -> Floats:
    from facetui.engine.detection.trained import face_likeness

    return face_likeness(faces)

"""Telling a face from a picture that is not one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Pixels
from facetui.engine.core.sampling import evenly
from facetui.engine.embedders.faces import Faces
from facetui.engine.recognition.facespace import FaceSpace
from facetui.engine.recognition.gallery import Gallery

_SAMPLE = 200
_MISSED = 0.005  # the share of enrolled faces that may fall under the detector's cut
_DOUBTFUL, _SURE = -1.0, 2.0  # the detector's log odds of a face
_SLACK = 1.5


@dataclass(frozen=True)
class FaceTest:
    """The detector decides where it is sure, either way, and reprojection decides the rest.

    Reprojection alone passes any smooth picture, and fails real faces when few were enrolled. Both of the
    thresholds are relaxed so that enrolled faces pass, since those may be of a kind that the detector never
    saw. They, and the face space, are worked out only when a picture is in doubt.
    """

    gallery: Gallery
    face_space: Callable[[], FaceSpace]

    def passes(self, faces: Faces) -> Flags:
        passed: Flags = ~faces.blank & (faces.detected | self.gallery.holds(faces))
        rows = np.flatnonzero(~passed & ~faces.blank)
        if not len(rows):
            return passed
        likeness = _likeness(faces.pixels[rows])
        passed[rows] = likeness >= _SURE
        doubtful = likeness < _SURE
        if (likeness < _DOUBTFUL).any():
            doubtful &= likeness >= self._least_likeness
        if len(rows := rows[doubtful]):
            passed[rows] = self.face_space().residual(faces.pixels[rows]) <= self._most_residual
        return passed

    @cached_property
    def _least_likeness(self) -> float:
        likeness = np.sort(_likeness(evenly(self.gallery.faces, _SAMPLE)))
        return min(float(likeness[int(_MISSED * len(likeness))]) - 0.5, _DOUBTFUL)

    @cached_property
    def _most_residual(self) -> float:
        # The face space was made to fit these faces, so their mirror images stand in for unseen ones.
        mirrored = evenly(self.gallery.faces, _SAMPLE)[:, :, ::-1]
        return _SLACK * float(self.face_space().residual(mirrored).max())


def _likeness(faces: Pixels) -> Floats:
    from facetui.engine.detection.trained import face_likeness

    return face_likeness(faces)

"""What a gallery's ready-made crops look like, and quick checks that another picture is framed alike."""

from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import NamedTuple

import numpy as np

from facetui.engine.alignment.likeness import stack_layouts
from facetui.engine.core.arrays import Flags, Floats, Pixels, unit_length
from facetui.engine.detection.boxes import Square

_SURE = 2.0  # the detector's log odds, from which it has seen a face and placed it
_NO_FACE = -3.5  # nearly all scenery is under this, and hardly any face
_SCORE_SLACK = 1.0
_RESEMBLANCE = 0.7  # of the crops' own median correlation with their mean


class Tolerance(NamedTuple):
    """How far a face may be from where the crops have theirs."""

    shift: float  # in sides of the face's square
    smaller: float  # the logarithm of a ratio of sides
    larger: float
    tilt: float  # radians

    def allows(self, poses: Floats, expected: Square) -> Flags:
        """(n, 4) -> (n,)"""
        x, y, side, tilt = poses.T
        zoom = np.log(side / expected.side)
        allowed: Flags = (
            (np.hypot(x - expected.x, y - expected.y) <= self.shift * expected.side)
            & (-self.smaller <= zoom)
            & (zoom <= self.larger)
            & (np.abs(tilt - expected.tilt) <= self.tilt)
        )
        return allowed


class Look(NamedTuple):
    """For each picture, what one pass of the detector saw at the place of the crops' faces."""

    poses: Floats  # (n, 4), in the pixels that it was shown
    is_face: Flags
    is_in_place: Flags
    is_larger: Flags  # the face is, and by more than the tolerance
    is_as_faint: Flags  # it saw no face, but no less of one than in some of the crops


@dataclass(frozen=True)
class CropExamples:
    """Pictures are compared with them as whole faces: grey stacks (n, height, width) at the recipe's size."""

    pixels: Pixels
    aspect: float  # width over height, before they were resized
    usual_shape: tuple[int, int] | None  # the width and height of most of the crops, if they share one

    def resemblance(self, pictures: Pixels) -> Floats:
        """Each picture's correlation with the mean crop."""
        return stack_layouts(pictures) @ self._mean_layout

    def resembles(self, pictures: Pixels) -> Flags:
        """This needs no detector, and costs far less than `look`."""
        return self.resemblance(pictures) >= self._least_resemblance

    def look(self, pictures: Pixels, tolerance: Tolerance) -> Look:
        square, least_score = self._square_and_least_score
        scores, poses = _refined(pictures, square)
        is_face = scores >= _SURE
        return Look(
            poses,
            is_face,
            is_in_place=is_face & tolerance.allows(poses, square),
            is_larger=is_face & (np.log(poses[:, 2] / square.side) > tolerance.larger),
            is_as_faint=~is_face & (scores >= least_score),
        )

    def shows_a_face(self, pictures: Pixels) -> Flags:
        """The cut is relaxed so that the crops pass: they may be of a kind that the detector never saw."""
        from facetui.engine.detection.trained import face_likeness

        return face_likeness(pictures) >= self._least_likeness

    @cached_property
    def _mean_layout(self) -> Floats:
        mean = stack_layouts(self.pixels).mean(axis=0, keepdims=True)
        return np.asarray(unit_length(mean)[0])

    @cached_property
    def _least_resemblance(self) -> float:
        return _RESEMBLANCE * float(median(self.resemblance(self.pixels).tolist()))

    @cached_property
    def _least_likeness(self) -> float:
        from facetui.engine.detection.trained import face_likeness

        low = float(np.sort(face_likeness(self.pixels))[len(self.pixels) // 4])
        return min(_NO_FACE, low + _NO_FACE)

    @cached_property
    def _square_and_least_score(self) -> tuple[Square, float]:
        """The median face's square, sought from that of a tight crop and that of a loose one."""
        from facetui.engine.detection.cascade import crop_squares

        height, width = self.pixels.shape[1:]
        tries = [_refined(self.pixels, start) for start in crop_squares(width, height)]
        scores, poses = max(tries, key=lambda each: float(each[0].mean()))
        scores, poses = _refined(self.pixels, _median_square(poses))
        return _median_square(poses), float(scores.min()) - _SCORE_SLACK


def _median_square(poses: Floats) -> Square:
    """numpy's own median would import its masked arrays, which is slow."""
    return Square(*map(median, poses.T.tolist()))


def _refined(pictures: Pixels, square: Square) -> tuple[Floats, Floats]:
    from facetui.engine.detection.trained import refine_square

    return refine_square(pictures, square)

"""The five-point face template, and similarity transforms: a turn, a scale and a shift.

Points are complex numbers, x + iy, which makes such a transform one product and one sum.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facetui.engine.core.arrays import Floats

TEMPLATE_SIDE = 112
TEMPLATE = 0.5 + np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
"""ArcFace's places for the eyes, nose tip and mouth corners, which count from the first pixel's centre."""

_TIGHT_CORNER, _TIGHT_SIZE = (22.5, 33), (68, 78)  # a crop from the brows to the chin, in the template
_NOSE_DEPTH = 0.5  # how far its tip usually stands out from the eyes and mouth, in eye distances
_MAX_SHRINK = 1.5  # bilinear sampling aliases beyond this


class Similarity(NamedTuple):
    """Takes a point z to `factor * z + shift`."""

    factor: complex
    shift: complex

    @classmethod
    def fit(cls, source: Floats, target: Floats) -> "Similarity":
        """The one that takes (n, 2) points nearest to their targets, by least squares."""
        starts, ends = _complex(source).tolist(), _complex(target).tolist()  # too few to repay numpy
        start_mean, end_mean = sum(starts) / len(starts), sum(ends) / len(ends)
        centred = [start - start_mean for start in starts]
        covariance = sum(start.conjugate() * end for start, end in zip(centred, ends, strict=True))
        factor = covariance / sum(abs(start) ** 2 for start in centred)
        return cls(factor, end_mean - factor * start_mean)

    def inverse(self) -> "Similarity":
        return Similarity(1 / self.factor, -self.shift / self.factor)

    def apply(self, points: Floats) -> Floats:
        """(..., 2) -> (..., 2)"""
        moved: Floats = (self.factor * _complex(points) + self.shift).view(np.float64)
        return moved.reshape(points.shape)


def _complex(points: Floats) -> NDArray[np.complex128]:
    """(..., 2) -> (points,)"""
    return np.ascontiguousarray(points, np.float64).view(np.complex128).ravel()


def template_to_picture(landmarks: Floats) -> Similarity:
    """Where the template lies in a picture, from a face's (5, 2) landmarks.

    The fit runs from the picture to the template. The other way round, it would zoom in on a profile, whose
    landmarks lie close together.
    """
    return Similarity.fit(landmarks, TEMPLATE).inverse()


def tight_crop_landmarks(image_size: tuple[int, int]) -> Floats:
    """(5, 2): where they usually are in a picture of (width, height) that is all face."""
    return np.asarray((TEMPLATE - _TIGHT_CORNER) / _TIGHT_SIZE * image_size)


def yaw(landmarks: Floats) -> float:
    """How far the nose is right of the eyes and mouth, in the template's eye distances; 0.4 in profile."""
    across = Similarity.fit(landmarks, TEMPLATE).apply(landmarks)[:, 0]
    return float((across[2] - across[[0, 1, 3, 4]].mean()) / (TEMPLATE[1, 0] - TEMPLATE[0, 0]))


def yaw_degrees(landmarks: Floats) -> float:
    """Roughly, to either side. The nose leaves the midline by the sine; the eyes near by the cosine."""
    left_eye, right_eye, nose, left_corner, right_corner = (complex(*point) for point in landmarks.tolist())
    eyes, mouth = (left_eye + right_eye) / 2, (left_corner + right_corner) / 2
    upright = (mouth - eyes).conjugate()  # turns the midline onto the real axis
    off_midline, between_eyes = (
        abs(((nose - eyes) * upright).imag),
        abs(((right_eye - left_eye) * upright).imag),
    )
    return math.degrees(math.atan2(off_midline, _NOSE_DEPTH * between_eyes))


def warp(image: Image.Image, to_picture: Similarity, size: tuple[int, int]) -> Image.Image:
    """A view of (width, height) whose points lie at `to_picture` of themselves; black outside the picture."""
    factor, shift = to_picture
    if abs(factor) > _MAX_SHRINK:
        width, height = size
        corners = to_picture.apply(np.array([[0, 0], [width, 0], [0, height], [width, height]]))
        step = math.ceil(abs(factor) / _MAX_SHRINK)
        left, top = np.maximum(corners.min(axis=0) - step, 0).astype(int).tolist()
        right, bottom = np.minimum(corners.max(axis=0) + step + 1, image.size).astype(int).tolist()
        if right <= left or bottom <= top:
            return Image.new(image.mode, size)
        image = image.reduce(step, (left, top, right, bottom))
        factor, shift = factor / step, (shift - complex(left, top)) / step
    matrix = (factor.real, -factor.imag, shift.real, factor.imag, factor.real, shift.imag)
    return image.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)

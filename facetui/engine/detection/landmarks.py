"""The trained detector's last stage: five landmarks for each face that was accepted."""

import cmath

import numpy as np

from facetui.engine.core.arrays import Floats
from facetui.engine.core.progress import blocks
from facetui.engine.detection.boxes import Square
from facetui.engine.detection.convnet import Network, run
from facetui.engine.detection.pyramid import Pyramid
from facetui.engine.detection.similarity import Similarity
from facetui.engine.detection.stages import REFINEMENT_BATCH, standardise

LANDMARK_SIDE = 40
"""Pixels in the side of the landmark network's window, which is a face's square."""

MEAN_LANDMARKS = np.array([[-0.19, -0.173], [0.19, -0.173], [0, 0.04], [-0.162, 0.21], [0.162, 0.21]])
"""(5, 2): where a frontal face's landmarks lie, from the centre of its square and in sides of it."""

LANDMARK_UNIT = 0.04
"""The network's ten outputs are offsets from the mean landmarks, in this share of a side."""

SWAPPED_SIDES = [1, 0, 2, 4, 3]
"""The order of a face's landmarks in its mirror image."""


def locate_landmarks(network: Network, pyramid: Pyramid, poses: Floats) -> Floats:
    """Faces' squares (n, 4) -> (n, 5, 2) in pixels, averaged over each face and its mirror image."""
    points = np.empty((len(poses), 5, 2))
    for some in blocks(len(poses), REFINEMENT_BATCH // 2):
        points[some] = landmarks_in_patches(network, pyramid.patches(poses[some], LANDMARK_SIDE))
    return to_picture(poses, points)


def landmarks_in_patches(network: Network, patches: Floats) -> Floats:
    """Faces' squares (n, LANDMARK_SIDE, LANDMARK_SIDE) -> (n, 5, 2), as MEAN_LANDMARKS are measured."""
    patches = standardise(patches)
    direct, mirrored = run(network, np.concatenate([patches, patches[:, :, ::-1]])).reshape(2, -1, 5, 2)
    return np.asarray(MEAN_LANDMARKS + LANDMARK_UNIT * (direct + mirrored[:, SWAPPED_SIDES] * [-1, 1]) / 2)


def fitted_square(landmarks: Floats) -> Square:
    """The square in which a face's landmarks (5, 2) lie nearest to the mean ones."""
    factor, shift = Similarity.fit(landmarks, MEAN_LANDMARKS)
    centre = -shift / factor
    return Square(centre.real, centre.imag, 1 / abs(factor), -cmath.phase(factor))


def to_picture(poses: Floats, points: Floats) -> Floats:
    """Points (n, k, 2) or (k, 2), given along the axes of squares (n, 4) and in their sides -> pixels."""
    x, y, side, tilt = poses.T[:, :, None]
    cos, sin = side * np.cos(tilt), side * np.sin(tilt)
    across, down = points[..., 0], points[..., 1]
    return np.stack([x + cos * across - sin * down, y + sin * across + cos * down], axis=-1)

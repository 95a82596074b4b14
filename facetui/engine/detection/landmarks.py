"""Five landmarks for each face that the trained detector finds."""

import numpy as np

from facetui.engine.core.arrays import Floats

MEAN_LANDMARKS = np.array([[-0.195, -0.173], [0.195, -0.173], [0, 0.037], [-0.167, 0.205], [0.167, 0.205]])
"""(5, 2): where a frontal face's landmarks lie, from the centre of its square and in sides of it."""


def to_picture(poses: Floats, points: Floats) -> Floats:
    """Points (n, k, 2) or (k, 2), given along the axes of squares (n, 4) and in their sides -> pixels."""
    x, y, side, tilt = poses.T[:, :, None]
    cos, sin = side * np.cos(tilt), side * np.sin(tilt)
    across, down = points[..., 0], points[..., 1]
    return np.stack([x + cos * across - sin * down, y + sin * across + cos * down], axis=-1)

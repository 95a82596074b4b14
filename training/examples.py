"""Endless varied examples from a fixed stock of tiles.

A tile is a small grey square with a face, or something mistaken for one, in the middle. Faces and the rest go
through the same distortions, so that no trace of a distortion can tell them apart.
"""

from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.detection.convnet import POSE_UNITS
from facetui.engine.detection.landmarks import LANDMARK_UNIT, MEAN_LANDMARKS, SWAPPED_SIDES
from facetui.engine.detection.pyramid import grid, read_at
from facetui.engine.detection.stages import standardise
from training.warping import Warp

TILE = 36
FACE_SIDE = 28
CENTRED = np.array([TILE / 2, TILE / 2, FACE_SIDE, 0])


class View(NamedTuple):
    """How a network meets faces."""

    size: int  # pixels
    reach: float  # its window, in face sides
    errors: tuple[float, float, float, float]  # the largest: shifts in sides, log side, radians
    least_share: float  # each example's errors are scaled by something from this to 1
    standardised: bool = True


class Examples(NamedTuple):
    patches: Floats  # (n, size, size)
    corrections: Floats  # (n, 4): the pose outputs that lead from each window to its face
    windows: Floats  # (n, 4): where the patches lie in their tiles
    aspect: Floats  # (n,): negative for a mirror image

    def landmark_outputs(self, landmarks: Floats) -> Floats:
        """Landmarks in the tiles (n, 5, 2) -> the right outputs (n, 10) for the patches."""
        points = to_square(self.windows, landmarks)
        points[..., 0] /= self.aspect[:, None]
        points[self.aspect < 0] = points[self.aspect < 0][:, SWAPPED_SIDES]
        return np.asarray((points - MEAN_LANDMARKS) / LANDMARK_UNIT, np.float32).reshape(-1, 10)


def distort(
    tiles: Pixels, poses: Floats, view: View, rng: np.random.Generator, warp: Warp | None = None
) -> Examples:
    """A misplaced, trimmed and relit patch from each of tiles (n, side, side), whose faces are at poses."""
    count, side, _ = tiles.shape
    errors = rng.uniform(-1, 1, (count, 4)) * view.errors * rng.uniform(view.least_share, 1, (count, 1))
    aspect = np.exp(rng.normal(0, 0.07, count)) * rng.choice([-1, 1], count)
    windows = _windows(poses, errors, aspect) * [1, 1, view.reach, 1]
    columns, rows = grid(windows, view.size, aspect)
    if warp:
        columns, rows = warp.sources(columns, rows)
    _trim(columns, rows, side, rng)
    patches = _relight(_occlude(read_at(tiles, columns, rows), rng), rng)
    if view.standardised:
        patches = standardise(patches)
    return Examples(patches, (errors / POSE_UNITS).astype(np.float32), windows, aspect)


def to_square(poses: Floats, points: Floats) -> Floats:
    """Points (n, k, 2) in pixels -> along the axes of squares (n, 4) and in their sides."""
    x, y, side, tilt = poses.T[:, :, None]
    cos, sin = np.cos(tilt) / side, np.sin(tilt) / side
    across, down = points[..., 0] - x, points[..., 1] - y
    return np.stack([cos * across + sin * down, cos * down - sin * across], axis=-1)


def _windows(poses: Floats, errors: Floats, aspect: Floats) -> Floats:
    """The windows (n, 4) in which the faces appear misplaced by `errors`."""
    side = poses[:, 2] / np.exp(errors[:, 2])
    tilt = poses[:, 3] - errors[:, 3] * np.sign(aspect)
    across, down = errors[:, 0] * aspect * side, errors[:, 1] * side
    x = poses[:, 0] - np.cos(tilt) * across + np.sin(tilt) * down
    y = poses[:, 1] - np.sin(tilt) * across - np.cos(tilt) * down
    return np.column_stack([x, y, side, tilt])


def _trim(columns: Floats, rows: Floats, side: int, rng: np.random.Generator) -> None:
    """Bring in the edges of some tiles, as for a face at a picture's border or in a tight crop."""
    count = len(columns)
    one_side = (rng.random((4, count)) < 0.06) * rng.uniform(0, 10, (4, count))
    all_round = (rng.random(count) < 0.18) * rng.uniform(5, 9.5, (4, count))
    margins = np.maximum(one_side, all_round) * side / TILE
    left, right, top, bottom = margins.astype(np.float32)[:, :, None, None]
    np.clip(columns, left, side - 1 - right, out=columns)
    np.clip(rows, top, side - 1 - bottom, out=rows)


def _occlude(patches: Floats, rng: np.random.Generator) -> Floats:
    """Hide a small part of some patches, as hands, hats and microphones do."""
    count, size, _ = patches.shape
    for index in np.flatnonzero(rng.random(count) < 0.2):
        height, width = rng.integers(size // 6, size * 2 // 5, 2)
        top, left = rng.integers(0, (size - height + 1, size - width + 1))
        patches[index, top : top + height, left : left + width] = patches[index - 1, :height, :width].mean()
    return patches


def _relight(patches: Floats, rng: np.random.Generator) -> Floats:
    """Vary the tone curve, the side that light comes from, focus, exposure and grain."""
    count, size, _ = patches.shape

    def each(low: float, high: float) -> Floats:
        return rng.uniform(low, high, (count, 1, 1)).astype(np.float32)

    steps = np.linspace(-1, 1, size, dtype=np.float32)
    light = np.exp(each(-1, 1) ** 3 * np.tanh(steps * each(1, 5))) * np.exp(
        each(-0.7, 0.7) ** 3 * steps[:, None]
    )
    patches = np.exp(np.log((patches + 1) / 256) * np.exp(each(-0.6, 0.6))) * light
    patches = np.minimum(patches * each(0.9, 1.3), 1)
    blur = np.exp(-0.5 * ((steps[:, None] - steps) * size / 2) ** 2)
    blur /= blur.sum(axis=0)
    patches += each(-1.2, 1) * (blur.T @ patches @ blur - patches)
    grain = (rng.random(patches.shape, np.float32) - 0.5) * (each(0, 1) ** 3 * 0.16)
    return np.asarray((patches + grain) * (255 * (1 - 0.8 * each(0, 1) ** 2)))

"""Hard light, from a rough relief of a face lit by one lamp."""

import numpy as np

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.detection.pyramid import grid, read_at
from training.examples import to_square

_PIXELS = 64
_SPAN = 1.6  # sides of a face's square that a shading map covers


def shading_maps(count: int, rng: np.random.Generator) -> Pixels:
    """(count, 64, 64): the light that falls on different faces, each from its own direction."""
    return np.array([_shading(rng) for _ in range(count)])


def shade(tiles: Pixels, poses: Floats, maps: Pixels, rng: np.random.Generator) -> Pixels:
    """Tiles (n, side, side) under random shading maps, each laid on the face at its pose (n, 4)."""
    count, side, _ = tiles.shape
    centres = to_square(poses, np.full((count, 1, 2), side / 2))[:, 0]
    in_maps = np.column_stack(
        [(centres / _SPAN + 0.5) * _PIXELS, side / poses[:, 2] / _SPAN * _PIXELS, -poses[:, 3]]
    )
    light = read_at(rng.choice(maps, count), *grid(in_maps, side))
    # The photo's own shading is flattened a little first.
    lit = light * (tiles + np.float32(1)) ** rng.uniform(0.6, 1, (count, 1, 1)).astype(np.float32)
    exposure = rng.uniform(120, 330, (count, 1, 1)) / (lit.max(axis=(1, 2), keepdims=True) + 1)
    return np.asarray(np.minimum(lit * exposure, 255), np.uint8)


def _relief(rng: np.random.Generator) -> Floats:
    """A face's height towards the camera (64, 64), in sides of its square: a dome with bumps and hollows."""
    steps = ((np.arange(_PIXELS) + 0.5) / _PIXELS - 0.5) * _SPAN
    x, y = np.meshgrid(steps + rng.normal(0, 0.01), steps + rng.normal(0, 0.01))

    def varied(value: float) -> float:
        return float(value * np.exp(rng.normal(0, 0.15)))

    def bump(across: float, down: float, width: float, length: float, height: float) -> Floats:
        """One on each side of the face, or one in the middle where `across` is 0."""
        distance = ((np.abs(x) - across) / varied(width)) ** 2 + ((y - down) / varied(length)) ** 2
        return np.asarray(varied(height) * np.exp(-distance))

    dome = 1 - np.abs(x / rng.uniform(0.42, 0.5)) ** 2.3 - np.abs((y + 0.12) / rng.uniform(0.62, 0.72)) ** 3
    return np.asarray(
        varied(0.36) * np.sqrt(np.maximum(dome, 0))
        + bump(0, -0.07, 0.05, 0.12, 0.06)  # bridge of the nose
        + bump(0, 0.035, 0.055, 0.055, 0.085)  # its tip
        + bump(0.075, 0.06, 0.04, 0.035, 0.03)  # its wings
        + bump(0.17, -0.17, 0.12, 0.075, -0.06)  # eye sockets
        + bump(0.19, -0.17, 0.07, 0.04, 0.028)  # eyeballs
        + bump(0.16, -0.28, 0.17, 0.05, 0.018)  # brows
        + bump(0.24, 0.02, 0.11, 0.11, 0.022)  # cheeks
        + bump(0, 0.18, 0.14, 0.05, 0.03)  # upper lip
        + bump(0, 0.22, 0.15, 0.018, -0.015)  # between the lips
        + bump(0, 0.26, 0.12, 0.035, 0.028)  # lower lip
        + bump(0, 0.43, 0.14, 0.07, 0.04)  # chin
    )


def _shading(rng: np.random.Generator) -> Pixels:
    """Lambert's law with cast shadows, some gloss and a little ambient light."""
    height = _relief(rng) * _PIXELS / _SPAN
    azimuth, elevation = np.radians([rng.uniform(-115, 115), rng.triangular(-55, 0, 90)])
    lamp = np.array([np.sin(azimuth), -np.tan(elevation), np.cos(azimuth)]) * np.cos(elevation)
    down, across = np.gradient(height)
    normals = np.stack([-across, -down, np.ones_like(height)], axis=-1)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)

    # A point is in shadow if the relief rises above its ray to the lamp.
    rays = np.arange(1.5, 26, 1.2)[:, None, None] * lamp[:, None, None, None]
    rows, columns = np.indices(height.shape)
    along = np.clip(np.rint([rows + rays[1], columns + rays[0]]), 0, _PIXELS - 1).astype(int)
    blocked = (height[along[0], along[1]] - height - rays[2]).max(axis=0)
    visible = np.clip(1 - blocked / rng.uniform(0.4, 1.5), 0, 1)

    halfway = lamp + np.array([0, 0, 1])
    gloss = np.maximum(normals @ halfway / np.linalg.norm(halfway), 0) ** 20
    direct = visible * np.maximum(normals @ lamp, 0) * (1 + rng.uniform(0, 0.7) * gloss)
    ambient = np.exp(rng.uniform(np.log(0.015), np.log(0.25))) * (0.4 + 0.6 * normals[..., 2])
    light = direct + ambient
    light[height < 0.5] = rng.uniform(0, 0.8) ** 2  # the background
    return np.asarray(255 * light / light.max(), np.uint8)

"""Describing a face by the directions of its edges."""

import numpy as np

from facetui.engine.arrays import Floats

DIRECTIONS = 8


def gaussian_weights(centres: Floats, sigma: float, length: int) -> Floats:
    """(centres, length): each row averages the pixels around its centre."""
    exponents = -0.5 * ((np.arange(length) - centres[:, None]) / sigma) ** 2
    weights = np.exp(exponents - exponents.max(axis=1, keepdims=True))
    weights[weights < 1e-6] = 0
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def _cells(count: int, length: int) -> Floats:
    step = length / count
    return gaussian_weights((np.arange(count) + 0.5) * step - 0.5, step / 2, length)


def describe(faces: Floats) -> Floats:
    """(faces, height, width) -> (faces, length)."""
    count, height, width = faces.shape
    blur_y = gaussian_weights(np.linspace(0, height - 1, 64), 0.7 * height / 64, height)
    blur_x = gaussian_weights(np.linspace(0, width - 1, 64), 0.7 * width / 64, width)
    down, across = np.gradient(blur_y @ faces**0.3 @ blur_x.T, axis=(1, 2))
    strength = np.sqrt(np.hypot(down, across))[:, None]
    angle = np.arctan2(down, across)[:, None] * (DIRECTIONS / (2 * np.pi))
    gap = np.abs(angle - np.arange(-4, 4, dtype=np.float32)[:, None, None])
    maps = np.maximum(1 - np.minimum(gap, DIRECTIONS - gap), 0) * strength
    parts = []
    for grid in (12, 6):
        cells = _cells(grid, 64) @ maps @ _cells(grid, 64).T + 1e-3
        parts.append(np.sqrt(cells / cells.sum(axis=1, keepdims=True)).reshape(count, -1))
    return np.concatenate(parts, axis=1) - DIRECTIONS**-0.5

"""Sunglasses drawn on faces."""

import numpy as np

from facetui.engine.core.arrays import Floats, Pixels
from training.examples import to_square


def add_sunglasses(tiles: Pixels, poses: Floats, landmarks: Floats, rng: np.random.Generator) -> Pixels:
    """Tiles (n, side, side) with two lenses and a frame, of random shape and tint, over the eyes."""
    count, side, _ = tiles.shape

    def each(low: float, high: float) -> Floats:
        return rng.uniform(low, high, (count, 1))

    pixels = np.indices((side, side))[::-1].reshape(2, -1).T + 0.5
    across, down = to_square(poses, pixels[None]).transpose(2, 0, 1)
    eyes = to_square(poses, landmarks[:, :2])
    middle, apart = eyes.mean(axis=1), np.abs(eyes[:, 1, :1] - eyes[:, 0, :1])
    across = np.abs(across - middle[:, :1] - each(-0.02, 0.02))
    down = down - middle[:, 1:] - each(-0.01, 0.04)

    width, height = each(0.13, 0.19) * (0.5 + apart / 0.76), each(0.08, 0.15)
    lens = np.abs((across - apart * each(0.5, 0.58)) / width) ** 2.6 + np.abs(down / height) ** 2.6
    cover = np.clip(2.5 - 2 * lens, 0, 1)
    frame = np.clip(1 - np.abs(down + height / 2) / each(0.02, 0.06), 0, 1) * (across < 0.45)
    cover = np.maximum(cover, frame) * np.minimum(each(0.7, 1.4), 1)
    tint = each(0, 1) ** 3 * 110 * (1 + np.sin(across * each(-25, 25) + down * each(-25, 25)) * each(0, 0.8))
    flat = tiles.reshape(count, side * side)
    return np.asarray(flat + cover * (tint - flat), np.uint8).reshape(tiles.shape)

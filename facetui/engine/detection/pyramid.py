"""A grey picture at many scales, and square patches of any size and tilt read from it."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats, Ints, Pixels


def rescale(image: Image.Image, scale: float) -> Image.Image:
    """Antialiased, with the point (x, y) landing exactly on (scale x, scale y)."""
    if scale == 1:
        return image
    width, height = (max(int(side * scale), 1) for side in image.size)
    source = (0, 0, min(width / scale, image.width), min(height / scale, image.height))
    return image.resize((width, height), Image.Resampling.BILINEAR, source, reducing_gap=2)


class Pyramid:
    """`levels[i]` is the picture at `scales[i]`, (height, width). Scales are given largest first."""

    def __init__(self, grey: Image.Image, scales: Sequence[float]) -> None:
        made: dict[float, Image.Image] = {}
        for scale in scales:  # halving a level is several times as quick as resizing the picture
            made[scale] = made[2 * scale].reduce(2) if 2 * scale in made else rescale(grey, scale)
        self.scales = np.array(scales)
        self._sizes = np.array([made[scale].size for scale in scales])
        areas = self._sizes.prod(axis=1)
        self._starts = np.cumsum(areas) - areas
        # One buffer holds every level, so that patches of all sizes are read in one step.
        self._pixels = np.empty(areas.sum(), np.uint8)
        self.levels: list[Pixels] = []
        for scale, start, (width, height) in zip(scales, self._starts, self._sizes, strict=True):
            self.levels.append(self._pixels[start : start + width * height].reshape(height, width))
            self.levels[-1][:] = np.asarray(made.pop(scale))

    def patches(self, poses: Floats, size: int) -> Floats:
        """Poses (n, 4) -> (n, size, size), each from the level nearest to its own resolution."""
        level = np.abs(np.log(poses[:, 2:3] * self.scales / size)).argmin(axis=1)
        scaled = poses.copy()
        scaled[:, :3] *= self.scales[level, None]
        return _interpolate(self._pixels, self._starts[level], self._sizes[level], *grid(scaled, size))


def grid(poses: Floats, size: int, aspect: Floats | float = 1.0) -> tuple[Floats, Floats]:
    """Where the pixels of a patch lie for each of poses (n, 4): columns and rows, both (n, size, size).

    `aspect` widens the squares; a negative one mirrors them.
    """
    x, y, side, tilt = poses.T
    cos, sin = side * np.cos(tilt), side * np.sin(tilt)
    maps = np.array([[cos * aspect, -sin, x - 0.5], [sin * aspect, cos, y - 0.5]], np.float32)
    columns, rows = (maps.transpose(0, 2, 1) @ _unit_square(size)).reshape(2, len(poses), size, size)
    return columns, rows


@cache
def _unit_square(size: int) -> Floats:
    """(3, size * size): the homogeneous coordinates of pixel centres, from -1/2 to 1/2."""
    steps = (np.arange(size) + 0.5) / size - 0.5
    return np.array([np.tile(steps, size), np.repeat(steps, size), np.ones(size * size)], np.float32)


def read_at(pictures: Pixels, columns: Floats, rows: Floats) -> Floats:
    """Each of pictures (n, height, width) at its own columns and rows (n, h, w), with edges extended."""
    count, height, width = pictures.shape
    starts, sizes = np.arange(count) * height * width, np.tile((width, height), (count, 1))
    return _interpolate(pictures.ravel(), starts, sizes, columns, rows)


def _interpolate(pixels: Pixels, starts: Ints, sizes: Ints, columns: Floats, rows: Floats) -> Floats:
    """Bilinear values (n, h, w) at columns and rows (n, h, w), with edges extended.

    Patch i is read from the picture of sizes[i] = (width, height) that begins at starts[i] in flat `pixels`.
    """
    widths, heights = sizes.T.astype(np.int32)[:, :, None, None]
    across = np.clip(columns, 0, (widths - 1).astype(np.float32))
    down = np.clip(rows, 0, (heights - 1).astype(np.float32))
    left, top = np.floor(across), np.floor(down)
    across -= left
    down -= top
    at = top.astype(np.int32) * widths + left.astype(np.int32) + starts[:, None, None]

    def along_row(at: Ints) -> Floats:
        # A neighbour beyond the picture has no weight, so it is enough to stay within the buffer.
        first = pixels.take(at, mode="clip").astype(np.float32)
        return first + across * (pixels.take(at + 1, mode="clip") - first)

    upper = along_row(at)
    return upper + down * (along_row(at + widths) - upper)

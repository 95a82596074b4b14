"""The course program's preprocessing. Faces stay floats, since rounding would show in its printed errors."""

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats
from facetui.engine.core.limits import require_memory
from facetui.engine.core.settings import Size
from facetui.engine.recognition.recipe import Recipe

_LARGEST_STEP = 1.3  # by which the program shrinks a picture at once


def course_recipe(size: Size, components: int | None = None) -> Recipe:
    return Recipe("eigenfaces", size, crop="never", normalize="stretch", components=components)


def course_face(image: Image.Image, size: Size) -> Floats:
    """The whole picture as a (height, width) face: grey, then resized. The recipe stretches it to 0-255."""
    return resample(_grey(_channels(image)), size)


def course_level(image: Image.Image, size: Size) -> Floats:
    """A photo as (height, width) for a search, where the program resizes first and takes the grey after."""
    return _grey(np.array([resample(channel, size) for channel in _channels(image)]))


def resample(values: Floats, size: Size) -> Floats:
    """(rows, columns) -> (height, width), by bilinear steps that each shrink by 1.3 at most."""
    for width, height in _steps(Size(values.shape[1], values.shape[0]), size):
        require_memory(
            4 * values.itemsize * height * max(width, values.shape[1]),
            f"resizing a picture to {size} as the course program does",
            "crop or shrink it first",
        )
        values = _interpolate(_interpolate(values, height, axis=0), width, axis=1)
    return values


def _steps(start: Size, goal: Size) -> list[Size]:
    """The sizes on the way, ending with `goal`. The first step already gives the goal's aspect."""
    sizes = [start]
    while True:
        ratios = [side / wanted for side, wanted in zip(sizes[-1], goal, strict=True)]
        largest = max(ratios)
        if largest <= _LARGEST_STEP:
            break
        # In the program's order of operations, since the truncation can turn on the last bit.
        factors = [_LARGEST_STEP if each == largest else each * (_LARGEST_STEP / largest) for each in ratios]
        following = Size(*(int(side / factor + 1) for side, factor in zip(sizes[-1], factors, strict=True)))
        if following in sizes:  # a side of 4 or less does not shrink, and the program never ends
            break
        sizes.append(following)
    return [*sizes[1:], goal]


def _interpolate(values: Floats, count: int, axis: int) -> Floats:
    """`count` linear samples along an axis, starting on its first pixel. Past the last pixel is black."""
    length = values.shape[axis]
    positions = length / count * np.arange(count)
    before = positions.astype(int)
    fraction = (positions - before).astype(values.dtype)
    near = np.expand_dims(1 - fraction, 1 - axis)
    far = np.expand_dims(fraction * (before + 1 < length), 1 - axis)
    samples: Floats = near * values.take(before, axis) + far * values.take(before + 1, axis, mode="clip")
    return samples


def _channels(image: Image.Image) -> Floats:
    """(1 or 3, height, width)."""
    return np.moveaxis(np.atleast_3d(np.asarray(image, np.float32)), 2, 0)


def _grey(channels: Floats) -> Floats:
    """The root mean square of red, green and blue."""
    grey: Floats = np.sqrt(np.square(channels).mean(axis=0))
    return grey

"""The course program's preprocessing. Faces stay floats, since rounding would show in its printed errors."""

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats
from facetui.engine.core.settings import Size
from facetui.engine.recognition.recipe import Recipe


def course_recipe(size: Size, components: int | None = None) -> Recipe:
    return Recipe("eigenfaces", size, crop="never", normalize="stretch", components=components)


def course_grey(image: Image.Image) -> Image.Image:
    """A picture of floats: the root mean square of red, green and blue."""
    values = np.atleast_3d(np.asarray(image, np.float32))
    return Image.fromarray(np.sqrt(np.vecdot(values, values) / values.shape[2]))


def course_face(image: Image.Image, size: Size) -> Floats:
    """The whole picture as a (height, width) face. The recipe stretches it to 0-255."""
    return np.asarray(course_grey(image).resize(size, Image.Resampling.BILINEAR))

"""Five-point alignment: a face turned, scaled and moved so that its landmarks lie on a template."""

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.detection.similarity import (
    TEMPLATE_SIDE,
    Similarity,
    template_to_picture,
    tight_crop_landmarks,
    warp,
)


def align(image: Image.Image, landmarks: Floats | None, size: tuple[int, int] = (112, 112)) -> Pixels:
    """The face with these (5, 2) landmarks as RGB (height, width, 3), for a `size` of (width, height).

    Without landmarks, the picture is taken to be a tight crop of an upright face. The template fills the
    height and is centred, which for 96x112 gives SphereFace's.
    """
    if landmarks is None:
        landmarks = tight_crop_landmarks(image.size)
    factor, shift = template_to_picture(landmarks)
    width, height = size
    zoom = TEMPLATE_SIDE / height
    to_picture = Similarity(factor * zoom, shift + factor * zoom * (height - width) / 2)
    return np.asarray(warp(image, to_picture, size).convert("RGB"))

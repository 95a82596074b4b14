"""A picture in few colours, as sixel needs and as a slow link likes."""

import math
from itertools import product

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Pixels

# For what is small but vivid, such as the box round a face.
_VIVID = [value for colour in product((0, 128, 255), repeat=3) for value in colour]
_ROOM_FOR_VIVID = 64  # colours
_SAMPLES_A_COLOUR = 12


def quantised(pixels: Pixels, tones: int) -> tuple[Pixels, Pixels]:
    """Each pixel's place in a palette, (height, width), and that palette, (at most `tones`, 3)."""
    if pixels.ndim == 2:
        nearest = np.rint(np.linspace(0, tones - 1, 256)).astype(np.uint8)
        levels = np.rint(np.linspace(0, 255, tones)).astype(np.uint8)
        return nearest.take(pixels), np.repeat(levels[:, None], 3, axis=1)
    image, vivid = Image.fromarray(pixels), _VIVID if tones >= _ROOM_FOR_VIVID else []
    # Median cut is kind to skin but slow, so it sees only a sample.
    side = max(math.isqrt(_SAMPLES_A_COLOUR * tones), 32)
    sample = image.resize((side, side), Image.Resampling.NEAREST).quantize(tones - len(vivid) // 3, kmeans=2)
    sample.putpalette([*(sample.getpalette() or ()), *vivid])
    indices = np.asarray(image.quantize(palette=sample, dither=Image.Dither.NONE))
    return indices, np.array(sample.getpalette(), np.uint8).reshape(-1, 3)[: int(indices.max()) + 1]

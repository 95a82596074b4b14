"""Lightening dark pictures, which the pretrained networks saw few of."""

import math

import numpy as np

from facetui.engine.core.arrays import Pixels

_USUAL_MEAN = 110  # the level of a well-lit face
_USUAL_HIGHLIGHT = 200
_MAX_GAIN = 16
_LEAST_GAMMA = 0.3  # beyond these two there is only noise to bring out


def lightened(pixels: Pixels, sample: Pixels) -> Pixels:
    """`pixels` under a curve that exposes `sample`, a part of them, as usual. Light ones stay as they are.

    A gain mends underexposure, as far as the highlights allow, and a gamma curve then opens the shadows.
    """
    mean = max(float(sample.mean()), 1)
    if mean >= _USUAL_MEAN:
        return pixels
    rank = sample.size * 99 // 100
    highlight = max(int(np.partition(sample, rank, axis=None)[rank]), 1)
    gain = min(max(_USUAL_HIGHLIGHT / highlight, 1), _USUAL_MEAN / mean, _MAX_GAIN)
    gamma = max(math.log(_USUAL_MEAN / 255) / math.log(gain * mean / 255), _LEAST_GAMMA)
    levels = np.minimum(np.arange(256) * gain / 255, 1)
    return np.rint(255 * levels**gamma).astype(np.uint8).take(pixels)

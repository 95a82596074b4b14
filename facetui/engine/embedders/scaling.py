"""The conventions by which networks take their input."""

import numpy as np

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.settings import Size
from facetui.engine.embedders.settings import SCALINGS

USUAL_SIZE = Size(112, 112)


def scaled(faces: Pixels, scaling: str) -> Floats:
    """RGB (..., 3) as float32, in the range that `scaling` names."""
    offset, divisor = (np.array(each, np.float32) for each in SCALINGS[scaling])
    values: Floats = (faces - offset) / divisor
    return values

"""Names for the kinds of array that pass through the engine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""A picture, (height, width) or (height, width, 3); or a stack of grey faces, (faces, height, width)."""

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
"""The shares of red, green and blue in a grey level (ITU-R BT.601), as Pillow has them."""


def unit_length(vectors: Floats) -> Floats:
    """(count, length), each scaled to length 1 unless it is zero."""
    return vectors * inverse_lengths(vectors)


def inverse_lengths(vectors: Floats) -> Floats:
    """(count, length) -> (count, 1): the factors that give unit length, and leave a zero vector zero."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[:, None]
    inverses: Floats = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    return inverses

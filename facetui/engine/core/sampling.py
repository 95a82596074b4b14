"""Samples that need no seed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def evenly(items: NDArray[Any], most: int) -> NDArray[Any]:
    """At most `most` of the items, evenly spaced and in order."""
    count = min(most, len(items))
    return items[np.arange(count) * len(items) // max(count, 1)]

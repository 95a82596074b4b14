"""Pictures as the rows that scikit-learn takes."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image


def load_rows(paths: list[Path], size: tuple[int, int]) -> NDArray[np.float32]:
    """(pictures, pixels) grey levels, in float32, which scikit-learn keeps and is quicker with."""
    rows = np.empty((len(paths), size[0] * size[1]), np.float32)
    for row, path in zip(rows, paths, strict=True):
        with Image.open(path) as picture:
            row[:] = np.asarray(picture.convert("L").resize(size, Image.Resampling.BILINEAR)).ravel()
    return rows

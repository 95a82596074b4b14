"""Several pictures as one, or as a folder of files."""

import os
from collections.abc import Mapping, Sequence
from math import ceil, sqrt
from pathlib import Path

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.outputs import check_folder
from facetui.engine.core.paths import StrPath
from facetui.engine.data.saving import save_image

_GAP = 2
_IN_A_ROW = 12  # pictures; more make a grid


def numbered(
    stem: str, pictures: Sequence[Pixels], first: int = 0, last: int | None = None
) -> dict[str, Pixels]:
    """Names that count from `first`, padded to the digits of the `last` number so that they sort."""
    digits = len(str(first + len(pictures) - 1 if last is None else last))
    return {f"{stem}_{number:0{digits}}": picture for number, picture in enumerate(pictures, first)}


def sheet(pictures: Sequence[Pixels]) -> Pixels:
    """The pictures in reading order on white, all as tall as the tallest; in colour if any is."""
    height = max(len(each) for each in pictures)
    images = [
        Image.fromarray(each).resize((max(round(each.shape[1] * height / len(each)), 1), height))
        for each in pictures
    ]
    across = len(images) if len(images) <= _IN_A_ROW else ceil(sqrt(2 * len(images)))
    right, down = max(image.width for image in images) + _GAP, height + _GAP
    mode = "RGB" if any(each.ndim == 3 for each in pictures) else "L"
    page = Image.new(mode, (across * right - _GAP, ceil(len(images) / across) * down - _GAP), "white")
    for number, image in enumerate(images):
        page.paste(image, (number % across * right, number // across * down))
    return np.asarray(page)


def free_paths(names: Sequence[str], folder: StrPath, extension: str) -> list[Path]:
    """A path for each name. The user named only the folder, so no file in it may be replaced."""
    place = check_folder(folder)
    paths = [place / f"{name}.{extension.lstrip('.')}" for name in names]
    if taken := next(filter(os.path.lexists, paths), None):
        raise FacetuiError(
            f"{Path(folder, taken.name)} is already there; name another folder, or remove it first"
        )
    return paths


def save_each(pictures: Mapping[str, Pixels], folder: StrPath, extension: str = "png") -> None:
    for path, picture in zip(free_paths(list(pictures), folder, extension), pictures.values(), strict=True):
        save_image(picture, path)

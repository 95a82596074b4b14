"""Pictures as facetui reads them, made small enough to look at."""

from typing import Any, NamedTuple

import numpy as np

from facetui.api.arguments import Notice, require_read, tell, unlabelled, warn
from facetui.engine.alignment.located import LocatedFace
from facetui.engine.core.arrays import Pixels
from facetui.engine.core.paths import resolve
from facetui.engine.data.folders import Skipped
from facetui.engine.data.images import ImageError, read_image
from facetui.engine.data.samples import Source, source_name
from facetui.engine.data.sources import Stamp, stamp_of

__all__ = ["LocatedFace", "Preview", "previews", "version_of"]

_WIDEST = 4  # times a preview's height


class Preview(NamedTuple):
    image: str
    width: int  # of the upright picture, before it was shrunk
    height: int
    pixels: Pixels

    def to_json(self) -> dict[str, Any]:
        colour = self.pixels.ndim == 3
        return {"image": self.image, "width": self.width, "height": self.height, "colour": colour}


def previews(
    pictures: tuple[str, ...], height_alone: int, height_of_several: int, *, notice: Notice = warn
) -> list[Preview]:
    """Each picture of these files and data sets, no taller than the height in pixels that applies."""
    datasets = unlabelled(pictures)
    paths = [sample.path for each in datasets for sample in each.samples]
    height = height_alone if len(paths) == 1 else height_of_several
    found, unread = [], []
    for path in paths:
        try:
            image, full_size = read_image(path, at_least=(height, height))
        except ImageError as error:
            unread.append(Skipped(path, error.reason))
            continue
        image.thumbnail((_WIDEST * height, height))
        found.append(Preview(path, *full_size, np.asarray(image)))
    require_read(datasets, unread)
    tell(notice, unread)
    return found


def version_of(source: Source) -> Stamp | None:
    """It changes when the picture's file does; None if there is no such file."""
    return stamp_of(resolve(source_name(source)))

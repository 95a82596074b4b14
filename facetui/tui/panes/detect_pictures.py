"""Searched photos as the Detect pane draws them."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from facetui.api.previews import version_of
from facetui.engine.core.arrays import Pixels
from facetui.render.detection import how_many
from facetui.render.figures import file_name
from facetui.tui.panes.base import lines, toned
from facetui.tui.widgets.cells import path_text
from facetui.tui.widgets.faces import Item
from facetui.tui.widgets.previews import Deferred

if TYPE_CHECKING:
    from facetui.engine.detection.boxes import Box
    from facetui.engine.inspection.photos import Photo


def overview_item(photo: Photo, side: int) -> Item:
    """A thumbnail of so many pixels with its boxes, above its name and who is in it."""
    width, height = (max(side * each // max(photo.size), 1) for each in photo.size)
    blank = np.full((height, width), 64, np.uint8)
    key = photo.image, version_of(photo.source), side, tuple(each.box for each in photo.faces)
    names = ", ".join(each.answer.person for each in photo.faces if each.answer and each.answer.person)
    caption = toned(names or how_many(photo), "good" if names else "" if photo.faces else "doubt")
    return Deferred(key, partial(photo.marked, side), blank), lines(
        path_text(file_name(photo.image)), caption
    )


def picked_out(marked: Pixels, box: Box, full_width: int) -> Pixels:
    """With one box in yellow, since a small picture has no room for the boxes' numbers."""
    image = Image.fromarray(marked)
    x, y, width, height = (round(side * image.width / full_width) for side in box)
    ImageDraw.Draw(image).rectangle(
        (x, y, x + max(width - 1, 0), y + max(height - 1, 0)), outline="gold", width=image.width // 150 + 1
    )
    return np.asarray(image)

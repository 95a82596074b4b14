"""A face together with the place that it came from, so that it can be shown as it really looks."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Pixels
from facetui.engine.data.images import ImageError, open_in_detail, open_picture
from facetui.engine.data.samples import Region, Source, source_name
from facetui.engine.detection.boxes import Box

PORTRAIT_SIDE = 320
"""Pixels that a portrait has at most, across and down."""

_MARGIN = 1.25  # a portrait's height over its box's: the hair and chin, and still a large face
_DETAIL = 120  # pixels down a box, for which a large JPEG must be decoded
_NO_PICTURE = np.full((8, 8), 128, np.uint8)


@dataclass(frozen=True, eq=False)
class LocatedFace:
    """Its picture is read only when it is looked at. If that has gone, `kept` stands in."""

    kept: Pixels = field(default_factory=lambda: _NO_PICTURE)  # what is in memory: as a rule, the grey cut
    source: Source | None = None
    box: Box | None = None  # in the upright source; None for all of it
    align: Callable[[Source, Box | None], Pixels] | None = None  # for a network, which gets no grey cut

    @property
    def image(self) -> str:
        return "" if self.source is None else source_name(self.source)

    def portrait(self) -> Pixels:
        """In the picture's own colours."""
        if self.source is None:
            return self.kept
        try:
            image = self._around_box(self.source, self.box) if self.box else self._whole(self.source)
        except ImageError:
            return self.kept
        image.thumbnail((PORTRAIT_SIDE, PORTRAIT_SIDE))
        return np.asarray(image)

    def as_seen(self) -> Pixels:
        """What the method was given."""
        if self.source is None or self.align is None:
            return self.portrait() if self.kept is _NO_PICTURE else self.kept
        try:
            return self.align(self.source, self.box)
        except ImageError:
            return self.kept

    def photo(self, size: tuple[int, int]) -> Pixels:
        """The whole picture with the box drawn, no larger than `size`. It raises if the picture has gone."""
        from facetui.engine.detection.marking import mark

        source, box = self.source, self.box
        if source is None:
            return self.kept
        if isinstance(source, Region):
            box, source = Box(*source.box), source.path
        image, (full_width, _) = open_picture(source, (min(size),) * 2)
        image = image.copy()  # an array's pixels are the caller's
        image.thumbnail(size)
        return mark(image, np.array([box]) * image.width / full_width, None) if box else np.asarray(image)

    def _whole(self, source: Source) -> Image.Image:
        return open_picture(source, (PORTRAIT_SIDE, PORTRAIT_SIDE)).image.copy()

    def _around_box(self, source: Source, box: Box) -> Image.Image:
        """With the proportions of `kept`, so that nothing moves when one takes the other's place."""
        needed = _DETAIL / max(box.height, 1)
        image, (full_width, full_height) = open_in_detail(source, (PORTRAIT_SIDE, PORTRAIT_SIDE), needed)
        zoom, aspect = image.width / full_width, self.kept.shape[1] / self.kept.shape[0]
        height = min(_MARGIN * max(box.height, box.width), full_height, full_width / aspect)
        width = height * aspect
        left = min(max(box.x + (box.width - width) / 2, 0), full_width - width)
        top = min(max(box.y + (box.height - height) / 2, 0), full_height - height)
        corners = math.floor(left * zoom), math.floor(top * zoom)
        return image.crop((*corners, math.ceil((left + width) * zoom), math.ceil((top + height) * zoom)))

"""What a detector answers with, and the geometry that every detector needs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Floats, Ints

CLEAR_LEAD = 1.5
"""A main face is clear when it is this many times as prominent as the others together."""


class Box(NamedTuple):
    """Whole pixels, from the picture's top left corner."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Box":
        """The box nearest to a rectangle with this centre."""
        return cls(round(x - width / 2), round(y - height / 2), max(round(width), 1), max(round(height), 1))

    def within(self, image_size: tuple[int, int]) -> "Box":
        """The part of this box that lies in a picture of (width, height); never less than a pixel."""
        width, height = image_size
        x, y = min(max(self.x, 0), width - 1), min(max(self.y, 0), height - 1)
        right, bottom = min(self.x + self.width, width), min(self.y + self.height, height)
        return Box(x, y, max(right - x, 1), max(bottom - y, 1))

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x <= self.x + self.width and self.y <= y <= self.y + self.height


class Square(NamedTuple):
    """The square from a face's brow to its chin, which may lean and may leave the picture.

    Pixel (0, 0) covers 0 to 1 on both axes. An array of poses is (n, 4), in the order of these fields.
    """

    x: float  # of the centre
    y: float
    side: float
    tilt: float = 0.0  # radians, clockwise as the picture is seen


class Detection(NamedTuple):
    box: Box
    score: float  # higher is surer
    fitted: Square | None = None  # from a detector that places faces more finely than its box can say
    landmarks: Floats | None = None
    """(5, 2) x and y: two eyes, nose tip, two mouth corners; of a pair, first the one on the left of the
    upright face as it is seen. Pixel (0, 0) covers 0 to 1 on both axes."""

    @property
    def pose(self) -> Square:
        x, y, width, height = self.box
        return self.fitted or Square(x + width / 2, y + height / 2, math.sqrt(width * height))


def shared_areas(box: Floats, others: Floats) -> Floats:
    """The area that a box (4,) has in common with each of (n, 4); all are x, y, width, height."""
    ends = np.minimum(box[:2] + box[2:], others[:, :2] + others[:, 2:])
    sides = np.maximum(ends - np.maximum(box[:2], others[:, :2]), 0)
    return np.asarray(sides[:, 0] * sides[:, 1])


def suppress_overlaps(
    boxes: Floats,
    scores: Floats,
    *,
    max_overlap: float = 0.0,
    min_distance: float = 0.0,
    limit: int | None = None,
) -> Ints:
    """Indices of the best `limit` of boxes (n, 4) by falling score, without those that crowd a better one.

    Two boxes crowd each other if they share more than `max_overlap` of the smaller one, so that a part of a
    face yields to the whole, or if their centres are less than `min_distance` apart.
    """
    areas = boxes[:, 2] * boxes[:, 3]
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    waiting = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    while len(waiting) and len(kept) != limit:
        best, rest = waiting[0], waiting[1:]
        kept.append(best)
        apart = shared_areas(boxes[best], boxes[rest]) <= max_overlap * np.minimum(areas[best], areas[rest])
        if min_distance:
            apart &= np.hypot(*(centres[rest] - centres[best]).T) >= min_distance
        waiting = rest[apart]
    return np.array(kept, dtype=np.intp)


def main_face_first(detections: Sequence[Detection], image_size: tuple[int, int]) -> list[Detection]:
    """By falling prominence in a picture of (width, height): size, weighted by how central a face is."""
    return sorted(detections, key=lambda each: -prominence(each.box, image_size))


def main_face_is_clear(detections: Sequence[Detection], image_size: tuple[int, int]) -> bool:
    """Whether there is a face, and the others together do not come near it in prominence."""
    ranked = sorted((prominence(each.box, image_size) for each in detections), reverse=True)
    return bool(ranked) and ranked[0] >= CLEAR_LEAD * sum(ranked[1:])


def prominence(box: Box, image_size: tuple[int, int]) -> float:
    """The area, under a Gaussian whose sigma is a quarter of the picture: a seventh is left at an edge."""
    across = (box.x + box.width / 2) / image_size[0] - 0.5
    down = (box.y + box.height / 2) / image_size[1] - 0.5
    return box.width * box.height * math.exp(-(across**2 + down**2) / (2 * 0.25**2))

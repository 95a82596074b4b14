"""Finding the view of a picture that is framed as a gallery's crops are.

Crops frame the head and not the face, so each person's face has its own place and size in them. The median
frame is therefore only a start, from which the view moves to where it best correlates with some crop.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from PIL import Image

from facetui.engine.alignment.cutting import Frame
from facetui.engine.alignment.likeness import clearly_above, layouts, stack_layouts
from facetui.engine.alignment.overlap import MIDDLE, Overlap, WindowSearch, shared_size, window_around
from facetui.engine.core.arrays import Floats, Ints, Pixels
from facetui.engine.core.sampling import evenly
from facetui.engine.detection.boxes import Square
from facetui.engine.detection.pyramid import grid, read_at

_STEPS = (0.08, 0.05, 0.03, 0.015)  # in heights of the view
_MOVES = np.array([[x, y, 1.5 * zoom, 0] for x, y, zoom in product((0, 1, -1), repeat=3)])
_COARSE_SIDE = 24
_FADE = 0.07  # of the height, over which the edge of a picture fades into the mean crop
_PROMISING = 0.07  # the gain in correlation after each step, without which the search ends
_LOOSER = 1.18  # a picture's side over the view's, from which it is suspected to be no ready-made crop
_WIDENING = 1 / 3  # of the way to a view that is larger than the picture: filling in costs more than zoom
_WINDOWED_CROPS = 200  # at most, in which a tighter picture is sought


@dataclass(frozen=True)
class Registration:
    gallery: Pixels  # (faces, height, width)
    rows: Ints  # of the crops to compare with

    def reframed(self, image: Image.Image, face: Square, frame: Frame, whole: Pixels) -> Pixels | None:
        """The view of a `face` in `image`, or None unless it is clearly better than the `whole` picture."""
        turns = round(face.tilt / (math.pi / 2))  # crops keep a head's own lean
        centre = complex(face.x, face.y) + complex(frame.x, frame.y) * face.side * 1j**turns
        view = np.array([centre.real, centre.imag, face.side * frame.height, turns * math.pi / 2])
        grey, aspect = image.convert("L"), frame.width / frame.height
        own, as_it_is = _own_view(grey, aspect), self._correlations(whole[None])[0]
        if clearly_above(as_it_is, is_suspect=True) > 1:
            return None
        coarse, zoom = _reduced(grey, view[2] / _COARSE_SIDE)
        for step in _STEPS:
            views = view + step * view[2] * _MOVES
            correlations = self._correlations(_sampled(coarse, views * zoom, aspect, self._coarse_mean))
            view = views[correlations.argmax()]
            if correlations.max() < as_it_is + _PROMISING:
                return None
        if correlations.max() < clearly_above(as_it_is, is_suspect=bool(turns) or own[2] > _LOOSER * view[2]):
            return None
        return self._cut(grey, view if turns else _narrowed(view, own, aspect), aspect)

    def tighter(self, image: Image.Image, aspect: float, is_suspect: bool) -> tuple[Pixels, Overlap] | None:
        """The view of a picture that shows only a part of crops of this `aspect`, and that part. Else None.

        This needs no detector, which misplaces a face that overflows its picture.
        """
        grey, sides = image.convert("L"), np.array([aspect, 1])
        own = _own_view(grey, aspect)
        proportions = (grey.size / (own[2] * sides)).round(2)
        window = self.windows.find(layouts([grey])[0], proportions, is_suspect)
        if window is None:
            return None
        height, size = own[2] / window[2], shared_size(window, proportions)
        view = np.array([*(own[:2] - window[:2] * height * sides), height, 0])
        shown = _narrowed(view, own, aspect)
        middle = MIDDLE + (view[:2] - shown[:2]) / (shown[2] * sides)
        overlap = Overlap(window_around(MIDDLE, size), window_around(middle, size * height / shown[2]))
        return self._cut(grey, shown, aspect), overlap

    @cached_property
    def windows(self) -> WindowSearch:
        return WindowSearch(self.gallery[evenly(self.rows, _WINDOWED_CROPS)])

    def _cut(self, grey: Image.Image, view: Floats, aspect: float) -> Pixels:
        fine, zoom = _reduced(grey, view[2] / len(self._square_mean))
        square = _sampled(fine, view[None] * zoom, aspect, self._square_mean)[0]
        return np.asarray(Image.fromarray(square).resize(self._mean.size, Image.Resampling.BILINEAR))

    def _correlations(self, pictures: Pixels) -> Floats:
        """Each picture's with its nearest crop."""
        return np.asarray((stack_layouts(pictures) @ self._layouts.T).max(axis=1))

    @cached_property
    def _layouts(self) -> Floats:
        return stack_layouts(self.gallery[self.rows])

    @cached_property
    def _mean(self) -> Image.Image:
        return Image.fromarray(self.gallery[self.rows].mean(axis=0, dtype=np.float32))

    @cached_property
    def _coarse_mean(self) -> Floats:
        return np.asarray(self._mean.resize((_COARSE_SIDE, _COARSE_SIDE), Image.Resampling.BILINEAR))

    @cached_property
    def _square_mean(self) -> Floats:
        """At twice the gallery's resolution, so that the last resize does the antialiasing."""
        side = 2 * max(self._mean.size)
        return np.asarray(self._mean.resize((side, side), Image.Resampling.BILINEAR))


def _own_view(picture: Image.Image, aspect: float) -> Floats:
    """The view with the picture's middle and area."""
    width, height = picture.size
    return np.array([width / 2, height / 2, math.sqrt(width * height / aspect), 0])


def _narrowed(view: Floats, own: Floats, aspect: float) -> Floats:
    """A view that is larger than the picture is drawn towards the picture's `own`."""
    is_larger = view[2] > 2 * own[1] and view[2] * aspect > 2 * own[0]
    return own + _WIDENING * (view - own) if is_larger else view


def _reduced(grey: Image.Image, factor: float) -> tuple[Pixels, Floats]:
    """The picture, shrunk by about `factor` if that is over 1, and what to multiply a view in it by."""
    shrink = max(round(factor), 1)
    return np.asarray(grey.reduce(shrink)), np.array([1 / shrink, 1 / shrink, 1 / shrink, 1])


def _sampled(picture: Pixels, views: Floats, aspect: float, mean: Floats) -> Pixels:
    """Views (n, 4) as squares of the `mean` crop's size.

    What lies outside the picture is filled from that mean, which favours nobody. Extended edges would be
    streaks, which a recogniser takes for features.
    """
    columns, rows = grid(views, len(mean), aspect)
    height, width = picture.shape
    inside = read_at(picture[None], columns.reshape(1, -1, len(mean)), rows.reshape(1, -1, len(mean)))
    beyond = np.maximum(np.maximum(-columns, columns - (width - 1)), np.maximum(-rows, rows - (height - 1)))
    weight = np.clip(beyond / (_FADE * views[:, 2, None, None]), 0, 1)
    blended = (1 - weight) * inside.reshape(columns.shape) + weight * mean
    return np.asarray(blended.round(), np.uint8)

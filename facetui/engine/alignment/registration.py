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
from facetui.engine.alignment.likeness import layouts
from facetui.engine.core.arrays import Floats, Ints, Pixels
from facetui.engine.detection.boxes import Square
from facetui.engine.detection.pyramid import grid, read_at

_STEPS = (0.08, 0.05, 0.03, 0.015)  # in heights of the view
_MOVES = np.array([[x, y, 1.5 * zoom, 0] for x, y, zoom in product((0, 1, -1), repeat=3)])
_COARSE_SIDE = 24
_FADE = 0.07  # of the height, over which the edge of a picture fades into the mean crop
_CLEARLY = 0.12  # the gain in correlation for which a picture is not left as it is
_PROMISING = 0.07  # and the gain after the first step, without which the search ends
_WIDENING = 1 / 3  # of the way to a view that is larger than the picture: filling in costs more than zoom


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
        coarse, zoom = _reduced(grey, view[2] / _COARSE_SIDE)
        as_it_is = self._correlations(whole[None])[0]
        for step in _STEPS:
            views = view + step * view[2] * _MOVES
            gains = self._correlations(_sampled(coarse, views * zoom, aspect, self._coarse_mean)) - as_it_is
            view = views[gains.argmax()]
            if gains.max() < (_CLEARLY if step == _STEPS[-1] else _PROMISING):
                return None
        if not turns and view[2] > image.height and view[2] * aspect > image.width:
            own = np.array(
                [image.width / 2, image.height / 2, math.sqrt(image.width * image.height / aspect), 0]
            )
            view = own + _WIDENING * (view - own)
        fine, zoom = _reduced(grey, view[2] / len(self._square_mean))
        square = _sampled(fine, view[None] * zoom, aspect, self._square_mean)[0]
        return np.asarray(Image.fromarray(square).resize(whole.shape[::-1], Image.Resampling.BILINEAR))

    def _correlations(self, pictures: Pixels) -> Floats:
        """Each picture's with its nearest crop."""
        return np.asarray((layouts(map(Image.fromarray, pictures)) @ self._layouts.T).max(axis=1))

    @cached_property
    def _layouts(self) -> Floats:
        return layouts(map(Image.fromarray, self.gallery[self.rows]))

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

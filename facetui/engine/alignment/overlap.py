"""Finding the part of a gallery's crops that a tighter probe shows.

The whole probe is correlated with windows of the crops, so nothing that it lacks has to be made up.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from PIL import Image

from facetui.engine.alignment.likeness import Window, clearly_above, stack_layouts
from facetui.engine.core.arrays import Flags, Floats, Pixels

_STEPS = np.array([0.04, 0.04, 0.05])  # of the search: across, down and in size
_MOVES = np.array([each for each in product((0, 1, -1), repeat=3) if not (each[0] and each[1])])
_STARTS = np.array(
    [[0, 0, size] for size in (0.8, 0.7, 0.6)]
    + [[x, y, 0.8] for x, y in product((-0.08, 0, 0.08), repeat=2) if x or y]
)
_PROMISING = 0.6  # of the gain in correlation that is needed: they must show so much, for a search to be made
_ALIKE = 0.7  # the least correlation at its end
_TIGHTER, _PLAINLY_TIGHTER = 0.875, 0.825  # sizes; a picture that shows more than the first does well whole
_SMALLEST = 0.5
_FOLLOWED = 8  # crops: the search goes on with those that match best at its start
_OFF_CENTRE = 0.5  # the correlation that is given up for each unit of offset, since most pictures are centred


class Overlap(NamedTuple):
    """One part of a face, where the crops have it and where a probe has."""

    in_crops: Window = (0, 0, 1, 1)
    in_probe: Window = (0, 0, 1, 1)


WHOLE = Overlap()
MIDDLE = np.full(2, 0.5)


class _Tried(NamedTuple):
    merit: float
    correlation: float
    window: Floats
    steps: tuple[int, ...]


@dataclass(frozen=True)
class WindowSearch:
    crops: Pixels  # (faces, height, width)

    def is_promising(self, layouts: Floats, is_suspect: bool) -> Flags:
        """For the layouts (n, length) of pictures with the crops' aspect. It costs far less than `find`."""
        as_it_is, at_start = ((layouts @ each.T).max(axis=1) for each in (self._whole, self._at_starts))
        needed = np.array([clearly_above(each, is_suspect) for each in as_it_is.tolist()])
        promising: Flags = at_start - as_it_is >= _PROMISING * (needed - as_it_is)
        return promising

    def find(self, layout: Floats, proportions: Floats, is_suspect: bool) -> Floats | None:
        """The window in which some crop best correlates with a `layout`, if it is clearly better than none.

        Here a window is its offsets from the middle and its size. Its sides are that times `proportions`.
        """
        at_starts = (self._at_starts @ layout).reshape(len(_STARTS), -1)
        followed = self.crops[np.argsort(-at_starts.max(axis=0))[:_FOLLOWED]]

        @cache
        def tried(steps: tuple[int, ...]) -> _Tried:
            window = _inside(np.array(steps) * _STEPS, proportions)
            edges = window_around(MIDDLE + window[:2], window[2] * proportions)
            correlation = float((stack_layouts(followed, edges) @ layout).max())
            return _Tried(correlation - _OFF_CENTRE * math.hypot(*window[:2]), correlation, window, steps)

        def best_of(tries: Floats) -> _Tried:
            return max(map(tried, map(tuple, tries.round().astype(int).tolist())), key=attrgetter("merit"))

        best = best_of(_STARTS / _STEPS)
        while (moved := best_of(best.steps + _MOVES)).merit > best.merit:
            best = moved
        size = best.window[2] * proportions.min()
        needed = clearly_above(float((self._whole @ layout).max()), is_suspect and size < _PLAINLY_TIGHTER)
        return best.window if size < _TIGHTER and best.correlation >= max(needed, _ALIKE) else None

    @cached_property
    def _whole(self) -> Floats:
        return stack_layouts(self.crops)

    @cached_property
    def _at_starts(self) -> Floats:
        """(starts * crops, length)"""
        windows = [window_around(MIDDLE + each[:2], each[2]) for each in _STARTS]
        return np.concatenate([stack_layouts(self.crops, each) for each in windows])


def shared_size(window: Floats, proportions: Floats) -> float:
    """Of the window in the middle of the crops that is compared in place of this one.

    It comes in tenths, since each size costs a training, and may reach a little beyond the probe.
    """
    size = float((window[2] * proportions - np.abs(window[:2])).min())
    return max(round(size - 0.01, 1), _SMALLEST)  # a half is rounded down


def enlarged(faces: Pixels, windows: Floats) -> Pixels:
    """Of faces (n, height, width), the `windows` (n, 4) at the faces' own size."""
    size = faces.shape[:0:-1]
    pictures = zip(map(Image.fromarray, faces), (windows * np.tile(size, 2)).tolist(), strict=True)
    return np.array([face.resize(size, Image.Resampling.BICUBIC, box) for face, box in pictures])


def _inside(window: Floats, proportions: Floats) -> Floats:
    """The nearest window that does not leave the crops."""
    size = min(max(window[2], _SMALLEST), 1 / proportions.max())
    room = (1 - size * proportions) / 2
    return np.append(window[:2].clip(-room, room), size)


def window_around(middle: Floats, sides: Floats | float) -> Window:
    """Cut off where it leaves the picture."""
    left, top, right, bottom = np.append(middle - sides / 2, middle + sides / 2).round(3).clip(0, 1).tolist()
    return left, top, right, bottom

"""A grid of characters to draw curves on: braille, with two by four dots each, or ASCII, with one."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints

_BRAILLE = 0x2800
_DOT_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])


class Canvas:
    """Places run from 0 to 1, rightwards and upwards. An ink is the caller's number for a colour."""

    def __init__(self, columns: int, rows: int, braille: bool) -> None:
        self.columns, self.rows, self.braille = columns, rows, braille
        self.width, self.height = (2 * columns, 4 * rows) if braille else (columns, rows)
        self._codes = np.full((rows, columns), ord(" "))
        self._inks = np.zeros((rows, columns), int)

    def column(self, x: float) -> int:
        return round(x * (self.width - 1)) * self.columns // self.width

    def row(self, y: float) -> int:
        return round((1 - y) * (self.height - 1)) * self.rows // self.height

    def put(self, column: int, row: int, glyph: str, ink: int) -> None:
        self._codes[row, column], self._inks[row, column] = ord(glyph), ink

    def line(self, x: Floats, y: Floats, glyph: str, ink: int) -> tuple[Ints, Ints]:
        """Join the points, in dots or else in `glyph`. Returns the rows and columns of the cells touched."""
        points = np.stack([(1 - y) * (self.height - 1), x * (self.width - 1)])
        # A point with none after it joins itself, so that it still shows.
        following = np.concatenate([points[:, 1:], points[:, -1:]], axis=1)
        following = np.where(np.isnan(following).any(axis=0), points, following)
        start, end = _clipped(points, following, self.height, self.width)
        steps = np.ceil(np.abs(end - start).max(axis=0)).astype(int) + 1
        segment = np.repeat(np.arange(len(steps)), steps)
        step_in_segment = np.arange(len(segment)) - (np.cumsum(steps) - steps)[segment]
        along = step_in_segment / np.maximum(steps - 1, 1)[segment]
        rows, columns = np.rint(start[:, segment] + (end - start)[:, segment] * along).astype(int)
        dots = np.zeros((self.height, self.width), bool)
        dots[rows, columns] = True
        touched = np.nonzero(self._stamp(dots, glyph, ink))
        return touched[0], touched[1]

    def bar_heights(self, edges: Floats, heights: Floats) -> Ints:
        """How many dots high the bars stand in each column of dots: the tallest, where several share one."""
        tops = np.zeros(self.width, int)
        if len(heights):
            dots = np.ceil(np.clip(np.nan_to_num(heights), 0, 1) * self.height - 1e-9).astype(int)
            under = np.searchsorted(edges, (np.arange(self.width) + 0.5) / self.width) - 1
            tops = np.where((under >= 0) & (under < len(dots)), dots.take(under, mode="clip"), 0)
            centres = (edges[:-1] + edges[1:]) / 2
            seen = (centres >= 0) & (centres < 1)
            np.maximum.at(tops, (centres[seen] * self.width).astype(int), dots[seen])
        return tops

    def fill(self, tops: Ints, glyph: str, ink: int) -> None:
        """Fill each column of dots up to its top with `glyph`'s pattern, hiding what was there."""
        levels = np.arange(self.height, 0, -1)[:, None]
        dots = levels <= tops
        if self.braille:
            pattern = np.tile((ord(glyph) & _DOT_BITS) > 0, (self.rows, self.columns))
            self._codes &= np.where(self._codes >> 8 == _BRAILLE >> 8, ~self._cells(dots), -1)
            dots &= pattern | (levels == tops)
        self._stamp(dots, glyph, ink)

    def runs(self, row: int) -> Iterator[tuple[str, int]]:
        """A row's text, in stretches of one ink."""
        text = "".join(map(chr, self._codes[row].tolist()))
        start = 0
        for ink, run in groupby(self._inks[row].tolist()):
            end = start + len(list(run))
            yield text[start:end], ink
            start = end

    def _cells(self, dots: Flags) -> Ints:
        """The braille bits of each character, (rows, columns)."""
        return np.asarray(sum(dots[y::4, x::2] * bit for (y, x), bit in np.ndenumerate(_DOT_BITS)))

    def _stamp(self, dots: Flags, glyph: str, ink: int) -> Flags:
        touched = dots
        if self.braille:
            bits = self._cells(dots)
            touched = bits > 0
            earlier = np.where(self._codes >> 8 == _BRAILLE >> 8, self._codes, _BRAILLE)
            self._codes[touched] = (earlier | bits)[touched]
        else:
            self._codes[touched] = ord(glyph)
        self._inks[touched] = ink
        return touched


def _clipped(start: Floats, end: Floats, height: int, width: int) -> tuple[Floats, Floats]:
    """The parts on the canvas of segments from `start` to `end`, (2, segments) each, by Liang-Barsky."""
    last = np.array([[height - 1], [width - 1]])
    delta = end - start
    with np.errstate(all="ignore"):  # a level segment meets the edges along it at infinity
        meets = (-0.49 - start) / delta, (last + 0.49 - start) / delta
    enter = np.maximum(np.minimum(*meets).max(axis=0), 0)
    leave = np.minimum(np.maximum(*meets).min(axis=0), 1)
    seen = enter <= leave
    start, delta = start[:, seen], delta[:, seen]
    return np.clip(start + enter[seen] * delta, 0, last), np.clip(start + leave[seen] * delta, 0, last)

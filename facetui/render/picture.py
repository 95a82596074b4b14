"""Pictures in a terminal: sixel, coloured half blocks or ASCII."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import groupby

import numpy as np
from PIL import Image, ImageOps
from rich.color import Color, ColorType
from rich.color_triplet import ColorTriplet
from rich.console import Console, ConsoleOptions, RenderResult
from rich.measure import Measurement
from rich.segment import ControlType, Segment
from rich.style import Style
from rich.text import Text

from facetui.engine.core.arrays import Ints, Pixels
from facetui.render import sixel
from facetui.render.terminal import Graphics

Lines = list[list[Segment]]

_RAMP = " .:-=+*#%@"
_LARGEST_SIXEL = 1000  # pixels a side; xterm cuts off the rest
_SIXEL_BYTES, _SIXEL_BYTES_A_CELL = 4000, 40  # a screen of faces is then some 130 kB
_UNNOTICED = 8  # a difference in grey or in one channel that is not worth a colour code
_GAP = 2
_WIDEST_CAPTION = 24

# The greys among the 256 standard colours: their codes are half as long as those of true colours.
_GREY_CODES = {0: 16, **{8 + 10 * step: 232 + step for step in range(24)}, 255: 231}
_NEAREST_GREY = np.array(list(_GREY_CODES))[
    np.abs(np.arange(256)[:, None] - list(_GREY_CODES)).argmin(axis=1)
]


@dataclass(frozen=True, eq=False)
class Picture:
    """`pixels`, (height, width) or (height, width, 3), as large as fits `columns` by `rows` characters."""

    pixels: Pixels
    graphics: Graphics
    columns: int
    rows: int

    @cached_property
    def size(self) -> tuple[int, int]:
        """The columns and rows that the picture takes: the same in every mode."""
        height, width = self.pixels.shape[:2]
        cell_width, cell_height = self.graphics.cell
        columns, rows = max(self.columns, 1), max(self.rows, 1)
        if self.graphics.mode == "sixel":
            columns = min(columns, _LARGEST_SIXEL // cell_width)
            rows = min(rows, _LARGEST_SIXEL // cell_height)
        zoom = min(columns * cell_width / max(width, 1), rows * cell_height / max(height, 1))
        return max(round(width * zoom / cell_width), 1), max(round(height * zoom / cell_height), 1)

    @cached_property
    def lines(self) -> Lines:
        """The picture in characters. Half blocks stand in for sixel."""
        columns, rows = self.size
        if self.graphics.mode == "ascii" or not self.graphics.unicode:
            return _ascii_lines(self._resized(columns, rows), bool(self.graphics.light))
        return _block_lines(np.asarray(self._resized(columns, 2 * rows)))

    @cached_property
    def sixel(self) -> str:
        """The escape sequence that draws the picture from the cursor, within its `size`."""
        (columns, rows), (cell_width, cell_height) = self.size, self.graphics.cell
        # Some terminals paint a whole last band, which would spill into the row below.
        height = max(rows * cell_height // 6, 1) * 6
        width = columns * cell_width
        # An enlarged picture loses no detail to dots of two or three pixels, which take far fewer bytes.
        # Colour costs three times as much, so it takes to them sooner.
        zoom = height / len(self._plainest)
        dot = min(max(round(zoom + (0.25 if self._plainest.ndim == 3 else -0.25)), 1), 3)
        dots = np.asarray(self._resized(-(-width // dot), height // dot))
        pixels = dots.repeat(dot, axis=0).repeat(dot, axis=1)[:, :width]
        budget = _SIXEL_BYTES + _SIXEL_BYTES_A_CELL * columns * rows
        return sixel.encode(pixels, budget, colours=128 if dot == 1 else 72)

    @cached_property
    def _plainest(self) -> Pixels:
        """The pixels, as greys if they have no colour."""
        pixels = self.pixels if self.pixels.size else np.zeros((1, 1), np.uint8)
        return pixels[..., 0] if pixels.ndim == 3 and (pixels[..., 1:] == pixels[..., :1]).all() else pixels

    def _resized(self, width: int, height: int) -> Image.Image:
        pixels = self._plainest
        method = Image.Resampling.BILINEAR if height > len(pixels) else Image.Resampling.BICUBIC
        return Image.fromarray(pixels).resize((width, height), method, reducing_gap=3)

    def printed_lines(self, console: Console) -> Lines:
        """The lines to print to a terminal that scrolls."""
        if self.graphics.mode == "blocks" and (console.color_system is None or console.no_color):
            return replace(self, graphics=replace(self.graphics, mode="ascii")).lines
        if self.graphics.mode != "sixel":
            return self.lines
        columns, rows = self.size
        # Blank lines make the room, and one more is scrolled into view so that drawing cannot scroll.
        codes = f"\x1bD\x1b7\x1b[{rows}A\x1b[{columns}D{self.sixel}\x1b8\x1b[A"
        # A control segment takes no width; rich leaves it out of a file unless it has a style.
        drawing = Segment(codes, None if console.is_terminal else Style(bold=False), [(ControlType.HOME,)])
        blank = Segment(" " * columns)
        return [*([blank] for _ in range(rows - 1)), [blank, drawing]]

    def within(self, options: ConsoleOptions) -> "Picture":
        """This picture, shrunk if need be to what the console can show."""
        columns, rows = options.max_width, self.rows
        if self.graphics.mode == "sixel":  # the cursor must be able to walk back to the first cell
            columns, rows = min(columns, options.size.width - 1), min(rows, options.size.height - 1)
        if self.size[0] <= columns and self.size[1] <= rows:
            return self
        return replace(self, columns=min(self.columns, columns), rows=rows)

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        columns = self.within(options).size[0]
        return Measurement(columns, columns)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in self.within(options).printed_lines(console):
            yield from line
            yield Segment.line()


@dataclass(frozen=True, eq=False)
class Strip:
    """A row of captioned pictures, each `rows` high, that wraps to the console's width."""

    items: Sequence[tuple[Pixels, Text]]
    graphics: Graphics
    rows: int

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if not self.items:
            return
        pictures = [
            Picture(pixels, self.graphics, options.max_width, self.rows).within(options)
            for pixels, _ in self.items
        ]
        captions = [caption for _, caption in self.items]
        longest = max(Measurement.get(console, options, caption).maximum for caption in captions)
        width = max(min(longest, _WIDEST_CAPTION, options.max_width), *(p.size[0] for p in pictures))
        room = options.max_width - (self.graphics.mode == "sixel")  # the cursor sticks in the last column
        across = max((room + _GAP) // (width + _GAP), 1)
        narrow = options.update(width=width, height=None, overflow="fold", no_wrap=False)
        for start in range(0, len(pictures), across):
            row = slice(start, start + across)
            if start:
                yield Segment.line()
            yield from _side_by_side([picture.printed_lines(console) for picture in pictures[row]], width)
            yield from _side_by_side(
                [console.render_lines(c, narrow, pad=False) for c in captions[row]], width
            )


def _side_by_side(blocks: list[Lines], width: int) -> RenderResult:
    """Blocks of lines, each in a column of `width`."""
    for y in range(max(map(len, blocks))):
        padding = 0
        for block in blocks:
            line = block[y] if y < len(block) else []
            if line:
                yield Segment(" " * padding)
                yield from line
                padding = 0
            padding += width + _GAP - Segment.get_line_length(line)
        yield Segment.line()


def _ascii_lines(image: Image.Image, light: bool) -> Lines:
    # Ten tones are too few to waste any on a dull picture's empty range.
    greys = np.asarray(ImageOps.autocontrast(image.convert("L"), cutoff=1), dtype=int)
    ramp = np.frombuffer((_RAMP[::-1] if light else _RAMP).encode(), np.uint8)
    return [[Segment(row.tobytes().decode())] for row in ramp[greys * len(_RAMP) // 256]]


def _block_lines(pixels: Pixels) -> Lines:
    """Two pixels a character, one above the other; neighbours that match share a segment."""
    colours = _packed_colours(pixels)
    cells = (colours[0::2] << 24 | colours[1::2]).tolist()
    return [[_block_run(cell, len(list(run))) for cell, run in groupby(row)] for row in cells]


def _packed_colours(pixels: Pixels) -> Ints:
    """Each pixel as 0xRRGGBB, rounded so that runs form and styles recur."""
    wanted = np.atleast_3d(pixels).astype(np.int64)
    shown = _NEAREST_GREY[wanted] if pixels.ndim == 2 else wanted & 0xF8 | wanted >> 5
    for x in range(1, shown.shape[1]):
        near = (np.abs(wanted[:, x] - shown[:, x - 1]) <= _UNNOTICED).all(axis=1, keepdims=True)
        np.copyto(shown[:, x], shown[:, x - 1], where=near)
    return np.asarray(shown @ ([0x010101] if pixels.ndim == 2 else [1 << 16, 1 << 8, 1]), np.int64)


@lru_cache(maxsize=1 << 14)
def _block_run(cell: int, length: int) -> Segment:
    upper, lower = divmod(cell, 1 << 24)
    return Segment((" " if upper == lower else "▀") * length, _block_style(upper, lower))


@lru_cache(maxsize=1 << 14)
def _block_style(upper: int, lower: int) -> Style:
    return Style.from_color(_colour(upper), _colour(lower))


@lru_cache(maxsize=1 << 12)
def _colour(packed: int) -> Color:
    triplet = ColorTriplet(*packed.to_bytes(3))
    if triplet.red == triplet.green == triplet.blue and (code := _GREY_CODES.get(triplet.red)):
        # With its triplet given, Textual leaves the short code alone.
        return Color(f"color({code})", ColorType.EIGHT_BIT, code, triplet)
    return Color.from_triplet(triplet)

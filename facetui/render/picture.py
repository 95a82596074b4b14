"""Pictures in a terminal: as pixels, in block characters or in ASCII."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from PIL import Image, ImageOps
from rich.console import Console, ConsoleOptions, RenderResult
from rich.measure import Measurement
from rich.segment import ControlType, Segment
from rich.style import Style
from rich.text import Text

from facetui.engine.core.arrays import Pixels
from facetui.render import kitty, sixel
from facetui.render.blocks import block_lines
from facetui.render.terminal import Graphics

Lines = list[list[Segment]]

_RAMP = " .:-=+*#%@"
_LARGEST_SIXEL = 1000  # pixels a side; xterm cuts off the rest
_SIXEL_BYTES, _SIXEL_BYTES_A_CELL = 4000, 40  # a screen of grey faces is then some 130 kB
# In sixel each colour costs bytes, and a larger picture needs more of them.
_FEWEST_COLOURS, _MOST_COLOURS, _PIXELS_A_COLOUR = 96, 255, 1000
_GAP = 2
WIDEST_CAPTION = 24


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
        """The picture in characters. Blocks stand in for pixels."""
        graphics = self.graphics
        if graphics.mode == "ascii" or not graphics.unicode:
            return _ascii_lines(self._resized(*self.size), bool(graphics.light))
        image, sextants = Image.fromarray(self._plainest), graphics.mode == "sextants"
        return block_lines(image, *self.size, sextants=sextants, true_colour=graphics.true_colour)

    @cached_property
    def sixel(self) -> str:
        """The escape sequence that draws the picture from the cursor, within its `size`."""
        return _encoded(((0, self),))

    def kitty(self, number: int = 0) -> str:
        """The same in kitty's protocol. By its `number` it can be deleted."""
        return kitty.draw(self._png, *self.size, number)

    def prepare(self) -> None:
        """Do the slow part of drawing it now."""
        if self.graphics.mode == "kitty":
            _ = self._png
        else:
            _ = self.sixel if self.graphics.mode == "sixel" else self.lines

    def sixel_pixels(self) -> Pixels:
        """At the size that it has on the screen."""
        (columns, rows), (cell_width, cell_height) = self.size, self.graphics.cell
        # Some terminals paint a whole last band, which would spill into the row below.
        width, height = columns * cell_width, max(rows * cell_height // 6, 1) * 6
        # An enlarged picture loses no detail to dots of two or three pixels, which take far fewer bytes.
        # Colour costs three times as much, so it takes to them sooner.
        zoom = height / len(self._plainest)
        dot = min(max(round(zoom + (0.25 if self._plainest.ndim == 3 else -0.25)), 1), 3)
        dots = np.asarray(self._resized(-(-width // dot), height // dot))
        return dots.repeat(dot, axis=0).repeat(dot, axis=1)[:, :width]

    @cached_property
    def _png(self) -> str:
        """The terminal enlarges a small picture itself."""
        (columns, rows), (cell_width, cell_height) = self.size, self.graphics.cell
        if len(self._plainest) <= rows * cell_height:
            return kitty.encode(self._plainest)
        return kitty.encode(np.asarray(self._resized(columns * cell_width, rows * cell_height)))

    @cached_property
    def _plainest(self) -> Pixels:
        """The pixels, as greys if they have no colour."""
        pixels = self.pixels if self.pixels.size else np.zeros((1, 1), np.uint8)
        if pixels.ndim == 2 or not all(np.array_equal(pixels[..., 0], pixels[..., n]) for n in (1, 2)):
            return pixels
        return pixels[..., 0]

    def _resized(self, width: int, height: int) -> Image.Image:
        pixels = self._plainest
        method = Image.Resampling.BILINEAR if height > len(pixels) else Image.Resampling.BICUBIC
        return Image.fromarray(pixels).resize((width, height), method, reducing_gap=3)

    def within(self, options: ConsoleOptions) -> "Picture":
        """This picture, shrunk if need be to what the console can show."""
        columns, rows = options.max_width, self.rows
        if self.graphics.has_pixels:  # the cursor must be able to walk back to the first cell
            columns, rows = min(columns, options.size.width - 1), min(rows, options.size.height - 1)
        if self.size[0] <= columns and self.size[1] <= rows:
            return self
        return replace(self, columns=min(self.columns, columns), rows=rows)

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        columns = self.within(options).size[0]
        return Measurement(columns, columns)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        picture = self.within(options)
        yield from _printed_row([picture], picture.size[0], console)


Run = tuple[tuple[int, Picture], ...]
"""Pictures of one height on one line, each with its column."""


def sixel_runs(placed: Sequence[tuple[int, Picture]]) -> list[Run]:
    """Pictures that start on one line, in a run for each sixel.

    tmux remembers only nine sixels, and forgets the others when it next redraws, so there they are joined.
    """
    runs: list[Run] = []
    for column, picture in placed:
        (columns, rows), graphics = picture.size, picture.graphics
        start, first = runs[-1][0] if runs else (column, picture)
        fits = first.size[1] == rows and (column + columns - start) * graphics.cell[0] <= _LARGEST_SIXEL
        if runs and graphics.in_tmux and fits:
            runs[-1] += ((column, picture),)
        else:
            runs.append(((column, picture),))
    return runs


def sixel_of(run: Run) -> str:
    """The escape sequence that draws it from the cursor. What lies between its pictures is left as it is."""
    return _encoded(run) if run[1:] else run[0][1].sixel


@lru_cache(maxsize=16)
def _encoded(run: Run) -> str:
    (start, first), parts = run[0], [picture.sixel_pixels() for _, picture in run]
    lefts = [(column - start) * first.graphics.cell[0] for column, _ in run]
    channels = 3 if any(part.ndim == 3 for part in parts) else 1
    pixels = np.zeros((len(parts[0]), lefts[-1] + parts[-1].shape[1], channels), np.uint8)
    painted = np.zeros(pixels.shape[1], bool)
    for left, part in zip(lefts, parts, strict=True):
        pixels[:, left : left + part.shape[1]] = np.atleast_3d(part)
        painted[left : left + part.shape[1]] = True
    budget = sum(_SIXEL_BYTES + _SIXEL_BYTES_A_CELL * each.size[0] * each.size[1] for _, each in run)
    colours = min(
        max(pixels[..., 0].size // _PIXELS_A_COLOUR, _FEWEST_COLOURS), _MOST_COLOURS, first.graphics.registers
    )
    return sixel.encode(pixels if channels == 3 else pixels[..., 0], budget, colours, painted)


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
        width = max(min(longest, WIDEST_CAPTION, options.max_width), *(p.size[0] for p in pictures))
        room = options.max_width - self.graphics.has_pixels  # the cursor sticks in the last column
        across = max((room + _GAP) // (width + _GAP), 1)
        narrow = options.update(width=width, height=None, overflow="fold", no_wrap=False)
        for start in range(0, len(pictures), across):
            row = slice(start, start + across)
            if start:
                yield Segment.line()
            yield from _printed_row(pictures[row], width, console)
            for line in _side_by_side(
                [console.render_lines(c, narrow, pad=False) for c in captions[row]], width
            ):
                yield from [*line, Segment.line()]


def _printed_row(pictures: Sequence[Picture], width: int, console: Console) -> RenderResult:
    """Each in a column of `width`, for a terminal that scrolls."""
    graphics = pictures[0].graphics
    if not graphics.has_pixels and (console.color_system is None or console.no_color):
        pictures = [replace(each, graphics=replace(graphics, mode="ascii")) for each in pictures]
    if graphics.has_pixels and not graphics.in_tmux:
        lines: Lines = [[] for _ in range(max(each.size[1] for each in pictures))]
    else:  # tmux's history keeps no pixels, so there the blocks lie under them
        lines = _side_by_side([each.lines for each in pictures], width)
    for line in lines:
        yield from [*line, Segment.line()]
    if not graphics.has_pixels:
        return
    placed = [(n * (width + _GAP), picture) for n, picture in enumerate(pictures)]
    if graphics.mode == "kitty":
        drawings = [(column, picture.kitty()) for column, picture in placed]
    else:
        drawings = [(run[0][0], sixel_of(run)) for run in sixel_runs(placed)]
    # The cursor is now under the room that the lines made, so drawing there cannot scroll.
    codes = "".join(f"\x1b7\x1b[{len(lines)}A\x1b[{column + 1}G{each}\x1b8" for column, each in drawings)
    # A control segment takes no width; rich leaves it out of a file unless it has a style.
    yield Segment(codes, None if console.is_terminal else Style(bold=False), [(ControlType.HOME,)])


def _side_by_side(blocks: list[Lines], width: int) -> Lines:
    """Blocks of lines, each in a column of `width`."""
    lines: Lines = [[] for _ in range(max(map(len, blocks)))]
    for y, joined in enumerate(lines):
        padding = 0
        for block in blocks:
            line = block[y] if y < len(block) else []
            if line:
                joined += [Segment(" " * padding), *line]
                padding = 0
            padding += width + _GAP - Segment.get_line_length(line)
    return lines


def _ascii_lines(image: Image.Image, light: bool) -> Lines:
    # Ten tones are too few to waste any on a dull picture's empty range.
    greys = np.asarray(ImageOps.autocontrast(image.convert("L"), cutoff=1), dtype=int)
    ramp = np.frombuffer((_RAMP[::-1] if light else _RAMP).encode(), np.uint8)
    return [[Segment(row.tobytes().decode())] for row in ramp[greys * len(_RAMP) // 256]]

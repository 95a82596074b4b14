"""A document in the terminal."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from rich import box
from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table as RichTable
from rich.text import Text

from facetui.engine.core.text import plain
from facetui.render.document import (
    Block,
    Document,
    Facts,
    Heading,
    Matrix,
    Portrait,
    Portraits,
    Remark,
    Table,
)
from facetui.render.terminal import Graphics

if TYPE_CHECKING:
    from facetui.render.chart import Plot

TONES = {"": "", "good": "green", "bad": "red", "doubt": "yellow"}
_PLOT_ROWS = 15
_PLOT_COLUMNS = 56  # the least at which two plots go side by side
_LEAST_MARGIN = 4  # for the names beside a matrix
_QUICK_ROWS = 40  # rich lays out a longer table too slowly


@dataclass(frozen=True)
class Printed:
    document: Document
    graphics: Graphics
    pictures: bool = True

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        previous: type | None = None
        for kind, run in groupby(filter(self._is_shown, self.document), type):
            blocks = list(run)
            if previous is not None and not (previous is Remark and kind is Portraits):
                yield Segment.line()
            previous = kind
            if kind is Facts:
                yield _facts([row for block in blocks if isinstance(block, Facts) for row in block.rows])
            elif kind is Remark:
                yield from (part for block in blocks for part in self._parts(block, options.max_width))
            elif issubclass(kind, tuple):  # every block but a Plot, whose module is imported late
                for number, block in enumerate(blocks):
                    if number:
                        yield Segment.line()
                    yield from self._parts(block, options.max_width)
            else:
                yield from self._plots(
                    [each for each in blocks if not isinstance(each, tuple)], options.max_width
                )

    def _is_shown(self, block: Block) -> bool:
        return not isinstance(block, Portraits) or (self.pictures and any(block.groups))

    def _parts(self, block: Block, width: int) -> Iterator[RenderableType]:
        if isinstance(block, Table | Portraits | Matrix) and block.title:
            yield Text(plain(block.title), "bold")
        match block:
            case Heading(text):
                rule = ("─" if self.graphics.unicode else "-") * (min(width, 120) - cell_len(plain(text)) - 1)
                yield Text.assemble((plain(text), "bold cyan"), (" " + rule, "dim"))
            case Remark(text, tone):
                yield Text(plain(text), TONES[tone])
            case Table():
                yield _table(block) if len(block.rows) <= _QUICK_ROWS else _long_table(block)
                if block.more:
                    yield Text(f"and {block.more:,} more", "dim")
            case Matrix():
                yield _matrix(block, width, self.graphics.unicode)
            case Portraits(_, groups, rows):
                yield from self._strips([list(group) for group in groups if group], rows, width)

    def _strips(self, groups: list[list[Portrait]], rows: int, width: int) -> Iterator[RenderableType]:
        """As many whole groups to a row as are likely to fit."""
        from facetui.render.picture import WIDEST_CAPTION, Strip

        together = max(map(len, groups))
        if not self.graphics.has_pixels:  # characters are coarse, so take more where a group still fits
            rows = max(rows, min(3 * rows // 2, (width // together - 2) // 2))
        words = max(
            (cell_len(line) for group in groups for face in group for line in face.caption), default=0
        )
        across = max(width // (together * (max(2 * rows, min(words, WIDEST_CAPTION)) + 2)), 1)
        for start in range(0, len(groups), across):
            faces = [face for group in groups[start : start + across] for face in group]
            yield Strip([(face.pixels, caption(face)) for face in faces], self.graphics, rows)

    def _plots(self, plots: list["Plot"], width: int) -> Iterator[Segment]:
        from facetui.render.plot import TerminalPlot

        across = 2 if len(plots) > 1 and width >= 2 * _PLOT_COLUMNS else 1
        columns = min(width // across - 3 * (across - 1), 100)
        for start in range(0, len(plots), across):
            row = (TerminalPlot(plot, self.graphics, _PLOT_ROWS) for plot in plots[start : start + across])
            if start:
                yield Segment.line()
            for *others, last in zip(*(plot.lines(columns) for plot in row), strict=False):
                for line in others:
                    yield from Segment.adjust_line_length(line, columns + 3)
                yield from [*last, Segment.line()]


def caption(portrait: Portrait) -> Text:
    first, *rest = map(plain, portrait.caption or [""])
    return Text.assemble((first, f"bold {TONES[portrait.tone]}"), *((f"\n{line}", "dim") for line in rest))


def _facts(rows: list[tuple[str, str]]) -> RichTable:
    grid = RichTable.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*(Text(plain(cell)) for cell in row))
    return grid


def _table(block: Table) -> RichTable:
    table = RichTable(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), header_style="dim"
    )
    table.border_style = "dim"
    for column in block.columns:
        is_number = column.startswith(">")
        title = Text(plain(column.removeprefix(">")))
        table.add_column(title, justify="right" if is_number else "left", no_wrap=is_number, overflow="fold")
    for row in block.rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    return table


def _long_table(block: Table) -> RenderableType:
    rows = [
        [plain(column.removeprefix(">")) for column in block.columns],
        *([*map(plain, row)] for row in block.rows),
    ]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, width: int, column: str) -> str:
        gap = " " * (width - cell_len(cell))
        return gap + cell if column.startswith(">") else cell + gap

    header, *lines = ("  ".join(map(padded, row, widths, block.columns)).rstrip() + "\n" for row in rows)
    return Segments([Segment(header, Style(dim=True)), Segment("".join(lines))])


def _matrix(block: Matrix, width: int, unicode: bool) -> Text:
    """Column names run downwards. Where room is short, columns of one digit lose the gap between them."""
    rows, columns = ([plain(name).strip("()") for name in axis] for axis in (block.rows, block.columns))
    cells = [2] * len(columns)
    for (_, column), count in block.counts.items():
        cells[column] = max(cells[column], len(str(count)) + 1)
    if sum(cells) + _LEAST_MARGIN > width:
        cells = [1 if (before, cell) == (2, 2) else cell for before, cell in pairwise([2, *cells])]
    if sum(cells) + _LEAST_MARGIN > width:
        return Text("too wide for this terminal; see --report or --table confusion", "dim")
    margin, depth = min(max(map(cell_len, rows)), 16, width - sum(cells)), min(max(map(len, columns)), 10)
    text = Text(no_wrap=True)
    for level in range(depth):
        letters = (name[:depth].rjust(depth)[level] for name in columns)
        heading = "".join(map(str.rjust, (each if cell_len(each) == 1 else "?" for each in letters), cells))
        text.append(" " * margin + heading + "\n", "dim")
    for row, name in enumerate(rows):
        if row:
            text.append("\n")
        text.append(set_cell_size(name, margin))
        for column, cell in enumerate(cells):
            count = block.counts.get((row, column), 0)
            style = "dim" if not count else "green" if (row, column) in block.right else "bold red"
            text.append(str(count or ("·" if unicode else ".")).rjust(cell), style)
    return text

"""What a pane shows, as the blocks of a report."""

from collections.abc import Iterator

from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from facetui.render.document import Block, Document, Facts, Portrait, Portraits, Remark, Table
from facetui.render.report import FULL
from facetui.tui.widgets.faces import FaceGrid
from facetui.tui.widgets.facts import FactsView
from facetui.tui.widgets.matrix import MatrixView
from facetui.tui.widgets.plot import PlotView
from facetui.tui.widgets.previews import Deferred, deferred
from facetui.tui.widgets.table import RowTable

_MOST_ITEMS = 100  # of a grid, from the first in view


def on_screen(widget: Widget, as_seen: bool) -> Document:
    """Of a widget and all within it that is in view. Lists and grids go on beyond the screen's edge."""
    if not (widget.display and widget.size.area):
        return []
    return [
        *_blocks(widget, as_seen),
        *(block for each in widget.children for block in on_screen(each, as_seen)),
    ]


def _blocks(widget: Widget, as_seen: bool) -> Iterator[Block]:
    title = Content.from_markup(widget.border_title or "").plain
    match widget:
        case RowTable() if widget.rows:
            first = widget.scroll_offset.y if len(widget.rows) > FULL.rows else 0
            rows = [list(map(str, widget.cells(row))) for row in widget.rows[first : first + FULL.rows]]
            columns = [f"{'>' if each.align == 'right' else ''}{each.title}" for each in widget.columns]
            yield Table(title, columns, rows, len(widget.rows) - len(rows))
        case FaceGrid() if widget.count:
            items = range(widget.page.start, min(widget.page.start + _MOST_ITEMS, widget.count))
            yield Portraits(title, [_portraits(widget, index, as_seen) for index in items])
        case MatrixView() if len(widget.matrix.rows) <= FULL.matrix:
            yield widget.matrix
        case PlotView() if widget.plot:
            yield widget.plot
        case FactsView():
            yield Facts([(label, str(value)) for label, value in widget.rows])
        case Static():
            yield from (Remark(line) for line in str(widget.content).splitlines())


def _portraits(grid: FaceGrid, index: int, as_seen: bool) -> list[Portrait]:
    """The caption goes under the first of a group."""
    group, caption = grid.item(index)
    pictures = [deferred(each, as_seen) for each in group]
    return [
        Portrait(each.load if isinstance(each, Deferred) else each, [] if n else list(map(str, caption)))
        for n, each in enumerate(pictures)
    ]

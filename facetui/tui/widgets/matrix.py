"""A heat map of any size that draws only the cells in view."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from facetui.engine.core.text import plain
from facetui.render.document import Matrix
from facetui.tui.widgets.table import revealing

_PINNED = (("", "un-", "known"), ("not", "a", "face"))  # the last columns, which never scroll away
_PINNED_WIDTH = 6
_HEADING = 3  # lines, down which a column's name is written
_RIGHT = [Style(color="#ffffff", bgcolor=shade) for shade in ("#005f00", "#008700")]
_WRONG = [Style(color="#ffffff", bgcolor=shade, bold=True) for shade in ("#870000", "#af0000", "#d70000")]


class MatrixView(Widget, can_focus=True):
    DEFAULT_CSS = """
    MatrixView {
        width: 1fr;
        height: 1fr;
        & > .matrix--faint { color: $foreground 35%; }
        & > .matrix--label { color: $foreground 70%; }
        & > .matrix--current { color: $text-primary; text-style: bold reverse; }
    }
    """
    COMPONENT_CLASSES: ClassVar[set[str]] = {"matrix--faint", "matrix--label", "matrix--current"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "move(0, -1)", "Cell to the left", show=False),
        Binding("right,l", "move(0, 1)", "Cell to the right", show=False),
        Binding("up,k", "move(-1, 0)", "Cell above", show=False),
        Binding("down,j", "move(1, 0)", "Cell below", show=False),
        Binding("pageup", "page(-1)", "A page up the diagonal", show=False),
        Binding("pagedown", "page(1)", "A page down the diagonal", show=False),
        Binding("home,g", "end(-1)", "First cell", show=False),
        Binding("end,G", "end(1)", "Last cell", show=False),
        Binding("enter", "select", "Open", show=False),
    ]
    ALLOW_SELECT = False

    class Highlighted(Message):
        def can_replace(self, message: Message) -> bool:
            return isinstance(message, MatrixView.Highlighted)

    class Selected(Message):
        """Enter, or a click on the highlighted cell."""

    matrix = Matrix("", (), (), {}, frozenset())
    cursor = (0, 0)
    _top = _left = 0

    def show(self, matrix: Matrix) -> None:
        self.matrix, self._errors = matrix, sorted(set(matrix.counts) - matrix.right)
        self._totals: dict[int, int] = defaultdict(int)
        for (row, _), count in matrix.counts.items():
            self._totals[row] += count
        self._longest = max(map(cell_len, matrix.rows))
        self.move_cursor(*self.cursor)

    def move_cursor(self, row: int, column: int) -> None:
        rows, columns = len(self.matrix.rows), len(self.matrix.columns)
        self.cursor = row, column = max(min(row, rows - 1), 0), max(min(column, columns - 1), 0)
        self._top = revealing(self._top, self._height, row, rows)
        followed = column if column < self._people else row  # a pinned cell is seen with its row's diagonal
        self._left = revealing(self._left, self._across, followed, self._people)
        self.refresh()
        self.post_message(self.Highlighted())

    def next_error(self, direction: int) -> bool:
        """Move to the next cell of wrong answers, in reading order; false if there is none."""
        if errors := self._errors:
            place = (
                bisect_right(errors, self.cursor) if direction > 0 else bisect_left(errors, self.cursor) - 1
            )
            self.move_cursor(*errors[place % len(errors)])
        return bool(errors)

    def action_move(self, down: int, right: int) -> None:
        self.move_cursor(self.cursor[0] + down, self.cursor[1] + right)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self._height, pages * self._height)

    def action_end(self, direction: int) -> None:
        self.action_page(direction * len(self.matrix.columns))

    def action_select(self) -> None:
        self.post_message(self.Selected())

    def on_resize(self) -> None:
        if self.matrix.rows:
            self.move_cursor(*self.cursor)

    def on_click(self, event: events.Click) -> None:
        at, x = event.get_content_offset(self), self._margin
        for column, width in self._columns() if at and at.y >= _HEADING else ():
            if at and x <= at.x < (x := x + width):
                if (cell := (self._top + at.y - _HEADING, column)) == self.cursor:
                    self.action_select()
                self.move_cursor(*cell)

    def render_line(self, y: int) -> Strip:
        row = self._top + y - _HEADING
        if y < _HEADING:
            segments = [Segment(" " * self._margin), *(self._heading(*each, y) for each in self._columns())]
        elif row < len(self.matrix.rows):
            name = set_cell_size(plain(self.matrix.rows[row]), self._margin)
            faint = self.get_component_rich_style("matrix--faint")
            segments = [
                Segment(name, self._label_style(row == self.cursor[0])),
                *(self._cell(row, *each, faint) for each in self._columns()),
            ]
        else:
            segments = []
        return Strip(segments).simplify().adjust_cell_length(self.size.width).apply_style(self.rich_style)

    @property
    def _people(self) -> int:
        return len(self.matrix.columns) - len(_PINNED)

    @property
    def _height(self) -> int:
        return max(self.size.height - _HEADING, 1)

    @property
    def _margin(self) -> int:
        return min(self._longest, max(self.size.width // 6, 6))

    @property
    def _room(self) -> int:
        return self.size.width - self._margin - _PINNED_WIDTH * len(_PINNED)

    @property
    def _cell_width(self) -> int:
        return max(min(self._room // max(self._people, 1), 4), 2)

    @property
    def _across(self) -> int:
        return max(self._room // self._cell_width, 1)

    def _columns(self) -> list[tuple[int, int]]:
        """Those in view, with their widths."""
        width, people = self._cell_width, self._people
        scrolled = [(column, width) for column in range(self._left, min(self._left + self._across, people))]
        return scrolled + [(people + n, _PINNED_WIDTH) for n in range(len(_PINNED))]

    def _label_style(self, current: bool) -> Style:
        return self.get_component_rich_style("matrix--current" if current else "matrix--label")

    def _heading(self, column: int, width: int, y: int) -> Segment:
        name = plain(self.matrix.columns[column])
        if column >= self._people:
            letters = list(_PINNED[column - self._people])
        else:
            short = name[-_HEADING:] if name[-1:].isdigit() else name[:_HEADING]
            letters = [letter if cell_len(letter) <= width else "?" for letter in short.rjust(_HEADING)]
        return Segment(
            " " * (width - cell_len(letters[y])) + letters[y], self._label_style(column == self.cursor[1])
        )

    def _cell(self, row: int, column: int, width: int, faint: Style) -> Segment:
        count, style = self.matrix.counts.get((row, column)), faint
        text = "·" if count is None else str(count) if count < 10**width else "++"
        if count:
            shades = _RIGHT if (row, column) in self.matrix.right else _WRONG
            style = shades[(count * len(shades) - 1) // self._totals[row]]
        return Segment(text.rjust(width), self._label_style(True) if (row, column) == self.cursor else style)

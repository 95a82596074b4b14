"""A table of any length that draws only the lines in view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from facetui.engine.core.text import plain
from facetui.tui.widgets.cells import Align, Words, fitted, safe

_SAMPLE = 50
_NARROWEST = 8


@dataclass(frozen=True)
class Column:
    """As wide as its cells unless `width` is given. When room is short, left-aligned columns give way."""

    title: str
    align: Align = "left"
    width: int | None = None


def revealing(first: int, shown: int, wanted: int, total: int) -> int:
    """The first index in view. A step out of view scrolls by one; a jump lands in the middle."""
    if not first - 1 <= wanted <= first + shown:
        first = wanted - shown // 2
    return max(min(max(first, wanted - shown + 1), wanted, total - shown), 0)


class RowTable(ScrollView, can_focus=True):
    """Indices, going in or coming out, are always those of the unfiltered rows."""

    DEFAULT_CSS = """
    RowTable {
        width: 1fr;
        height: 1fr;
        overflow: auto auto;
        scrollbar-size: 1 1;
        & > .row-table--header { color: $text-primary; text-style: bold; }
        & > .row-table--cursor { background: $block-cursor-blurred-background; }
        &:focus > .row-table--cursor {
            color: $block-cursor-foreground;
            background: $block-cursor-background;
            text-style: bold;
        }
        &:focus:nocolor > .row-table--cursor { text-style: bold reverse; }
        & > .row-table--note { color: $foreground 60%; }
    }
    """
    COMPONENT_CLASSES: ClassVar[set[str]] = {"row-table--header", "row-table--cursor", "row-table--note"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "step(-1)", "Previous row", show=False),
        Binding("down,j", "step(1)", "Next row", show=False),
        Binding("pageup", "page(-1)", "Previous page", show=False),
        Binding("pagedown", "page(1)", "Next page", show=False),
        Binding("home,g", "end(-1)", "First row", show=False),
        Binding("end,G", "end(1)", "Last row", show=False),
        Binding("left,h", "pan(-1)", "Scroll left", show=False),
        Binding("right,l", "pan(1)", "Scroll right", show=False),
        Binding("enter", "select", "Open", show=False),
    ]
    ALLOW_SELECT = False
    HINT = ""

    @dataclass
    class _RowMessage(Message):
        table: "RowTable"
        index: int

        @property
        def control(self) -> "RowTable":
            return self.table

    class Highlighted(_RowMessage):
        """The cursor is on another row. Under a held key, only the newest of these is delivered."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, RowTable.Highlighted) and message.table is self.table

    class Selected(_RowMessage):
        """Enter, or a click on the highlighted row."""

    class Filtered(Message):
        """Other rows pass the filter now."""

    def __init__(
        self, columns: Sequence[Column] = (), *, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.columns = columns
        self.count = 0
        self.filter_text = ""
        self.rows: Sequence[int] = ()
        """The indices that pass the filter."""
        self.cells: Callable[[int], Sequence[Words]] = lambda _: ()
        self._searchable: list[str] = []
        self._empty = ""
        self._is_counted = False  # the lower border says what the filter kept
        self.border_subtitle = self.HINT
        self._line = 0  # the cursor's place in `rows`
        self._needs: list[int] = []
        self._widths: list[int] = []

    @property
    def cursor(self) -> int | None:
        """The highlighted row's index; None if no row shows."""
        return self.rows[self._line] if self.rows else None

    def show(
        self,
        count: int,
        cells: Callable[[int], Sequence[Words]],
        *,
        columns: Sequence[Column] | None = None,
        cursor: int = 0,
        empty: str = "",
    ) -> None:
        """Show `count` rows, or the note `empty` if none. The filter stays in force."""
        self.count, self.cells, self._empty, self._searchable = count, cells, empty, []
        self.columns = self.columns if columns is None else columns
        self._needs = []
        self._select_rows(min(cursor, count - 1))

    def filter(self, text: str) -> None:
        """Keep the rows that hold every word of `text`, in any case."""
        self.filter_text = text
        self._select_rows(self.cursor or 0)
        self.post_message(self.Filtered())

    def move_cursor(self, index: int) -> None:
        """Highlight the row at `index`, if it shows."""
        if index in self.rows:
            self.action_step(self.rows.index(index) - self._line)

    def action_step(self, lines: int) -> None:
        before, self._line = self._line, max(min(self._line + lines, len(self.rows) - 1), 0)
        if self._line != before:
            for line in before, self._line:
                self.refresh(Region(0, line + 1 - self.scroll_offset.y, self.size.width, 1))
            self._reveal_cursor()
            self.post_message(self.Highlighted(self, self.rows[self._line]))

    def action_page(self, pages: int) -> None:
        self.action_step(pages * self._page)

    def action_end(self, direction: int) -> None:
        self.action_step(direction * len(self.rows))

    def action_pan(self, direction: int) -> None:
        self.scroll_relative(x=direction * _NARROWEST, animate=False)

    def action_select(self) -> None:
        if self.cursor is not None:
            self.post_message(self.Selected(self, self.cursor))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # With nothing to scroll to, left and right are free for the pane.
        return action not in ("pan", "scroll_left", "scroll_right") or self.max_scroll_x > 0

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at and at.y > 0 and (line := self.scroll_offset.y + at.y - 1) < len(self.rows):
            if line == self._line:
                self.action_select()
            self.action_step(line - self._line)

    def on_resize(self) -> None:
        self._fit_columns()
        self._reveal_cursor()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._fit_columns()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._style = self.rich_style  # too slow to work out for every line
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line, style = self.scroll_offset.y + y - 1, self._style
        segments: list[Segment] = []
        if y == 0:
            style = self.get_component_rich_style("row-table--header")
            segments = self._segments([column.title for column in self.columns])
        elif line < len(self.rows):
            segments = self._segments(self.cells(self.rows[line]))
            if line == self._line and self.can_focus:
                style = self.get_component_rich_style("row-table--cursor")
                if self.has_focus:  # a cell's own colour might not read on the cursor's
                    segments = list(Segment.apply_style(segments, post_style=style))
        elif line == 1 and not self.rows:
            style = self.get_component_rich_style("row-table--note")
            note = f"Nothing matches '{self.filter_text}'" if self.count else self._empty
            segments = fitted(safe(note), self.size.width, "center", self.app.console)
        left = self.scroll_offset.x
        return Strip(segments).crop_extend(left, left + self.size.width, None).apply_style(style)

    @property
    def _page(self) -> int:
        return max(self.scrollable_content_region.height - 1, 1)

    def _segments(self, cells: Sequence[Words]) -> list[Segment]:
        segments = []
        for cell, column, width in zip(cells, self.columns, self._widths, strict=False):
            segments += [
                Segment(" "),
                *fitted(safe(cell), width, column.align, self.app.console),
                Segment(" "),
            ]
        return segments

    def _select_rows(self, cursor: int) -> None:
        self.rows = range(self.count)
        if words := self.filter_text.casefold().split():
            if not self._searchable:
                self._searchable = [" ".join(map(str, self.cells(row))).casefold() for row in self.rows]
            for word in words:
                self.rows = [row for row in self.rows if word in self._searchable[row]]
        if words or self._is_counted:
            kept = f"/{plain(self.filter_text)}: {len(self.rows):,} of {self.count:,}"
            self.border_subtitle, self._is_counted = Content(kept if words else self.HINT), bool(words)
        self._line = self.rows.index(cursor) if cursor in self.rows else 0
        self._fit_columns()
        self.refresh()
        self.call_after_refresh(self._reveal_cursor)
        if self.cursor is not None:
            self.post_message(self.Highlighted(self, self.cursor))

    def _fit_columns(self) -> None:
        """Make room for the rows in view. Columns only widen, so that they do not dance while scrolling."""
        top = self.scroll_offset.y
        measured = list(self.rows[top : top + self._page])
        if not self._needs:
            self._needs = [safe(column.title).cell_len for column in self.columns]
            measured += [*self.rows[:_SAMPLE], *self.rows[-1:]]
        for row in measured:
            for n, cell in enumerate(self.cells(row)[: len(self._needs)]):
                self._needs[n] = max(self._needs[n], safe(cell).cell_len)
        widths = [column.width or need for column, need in zip(self.columns, self._needs, strict=True)]
        yielding = [n for n, column in enumerate(self.columns) if column.align == "left" and not column.width]
        room = self.size.width - (len(self.rows) >= self.size.height) - 2 * len(widths)
        while sum(widths) > room and yielding:
            widest = max(yielding, key=widths.__getitem__)
            if widths[widest] <= _NARROWEST:
                break
            widths[widest] -= 1
        if widths != self._widths:
            self._widths = widths
            self.refresh()
        self.virtual_size = Size(sum(widths) + 2 * len(widths), len(self.rows) + 1)

    def _reveal_cursor(self) -> None:
        top = revealing(self.scroll_offset.y, self._page, self._line, len(self.rows))
        if top != self.scroll_offset.y and self.size.height:
            self.scroll_to(y=top, animate=False, immediate=True, force=True)

"""Dialogs that show a list."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input, Static

from facetui.engine.core.text import plain
from facetui.tui.widgets.cells import Words
from facetui.tui.widgets.prompts import Dialog, text_field
from facetui.tui.widgets.table import Column, RowTable

_LONG = 40  # rows, beyond which a list is searched by typing


class Choice(Dialog[int | None]):
    """The index of one row; None if cancelled."""

    DEFAULT_CSS = """
    Choice > .dialog--box { width: 88; max-width: 100%; padding: 0 1 1 1; }
    Choice RowTable { max-height: 85vh; background: $surface; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,question_mark", "dismiss(None)", "Cancel"),
        Binding("down", "step(1)", "Next row"),
        Binding("up", "step(-1)", "Previous row"),
    ]

    def __init__(
        self, title: str, rows: Sequence[Sequence[Words]], *, cursor: int = 0, search: bool = False
    ) -> None:
        super().__init__()
        self._heading, self._rows, self._first, self._search = title, rows, cursor, search
        self._table = RowTable([Column("") for _ in rows[0]])
        self._table.styles.height = min(len(rows), _LONG) + 1

    def compose(self) -> ComposeResult:
        with self.box(self._heading, "enter choose  esc close"):
            if self._search:
                yield text_field(placeholder="type to filter")
            yield self._table

    def on_mount(self) -> None:
        self._table.show(len(self._rows), self._rows.__getitem__, cursor=self._first)

    def action_step(self, rows: int) -> None:
        self._table.action_step(rows)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._table.filter(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self._table.action_select()

    def on_row_table_selected(self, event: RowTable.Selected) -> None:
        if self.is_active:
            self.dismiss(event.index)


class Commands(Dialog[bool]):
    """Command lines; true if they are to be copied. No border is in the way of selecting them."""

    DEFAULT_CSS = """
    Commands > .dialog--box {
        width: 100%;
        max-width: 100%;
        padding: 1 0;
        border-left: none;
        border-right: none;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,enter,c,q", "dismiss(False)", "Close"),
        Binding("y", "dismiss(True)", "Copy"),
    ]

    def __init__(self, lines: Sequence[str], hint: str = "") -> None:
        super().__init__()
        self.lines, self._hint = lines, hint

    def compose(self) -> ComposeResult:
        with self.box("The same from a shell", "y copy  esc close"):
            yield Static(Content("\n\n".join(map(plain, self.lines))))
            if self._hint:
                yield Static(Content.styled(f"\n{self._hint}", "dim"))

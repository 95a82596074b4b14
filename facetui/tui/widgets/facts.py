"""Labels and their values."""

from collections.abc import Sequence

from rich.table import Table
from textual.widgets import Static

from facetui.tui.widgets.cells import Words, safe


class FactsView(Static):
    DEFAULT_CSS = "FactsView { height: auto; padding: 0 1; }"

    rows: Sequence[tuple[str, Words]] = ()

    def show(self, rows: Sequence[tuple[str, Words]]) -> None:
        if rows == self.rows:
            return
        self.rows, grid = rows, Table.grid(padding=(0, 1))
        grid.add_column(style="dim", no_wrap=True)
        grid.add_column(overflow="fold")
        for label, value in rows:
            grid.add_row(safe(label), safe(value))
        self.update(grid)

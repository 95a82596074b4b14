"""A plot that fills its region."""

from rich.segment import Segment
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from facetui.render.chart import Plot
from facetui.render.plot import TerminalPlot
from facetui.render.terminal import Graphics
from facetui.tui.widgets.surface import graphics_of


class PlotView(Widget):
    DEFAULT_CSS = "PlotView { width: 1fr; height: 1fr; }"
    ALLOW_SELECT = False

    plot: Plot | None = None
    _drawn_for: tuple[Size, Graphics] | None = None
    _lines: list[list[Segment]]

    def show(self, plot: Plot | None) -> None:
        """Show `plot`, or nothing. It is drawn only when it comes into view."""
        self.plot, self._drawn_for = plot, None
        self.refresh()

    def render_line(self, y: int) -> Strip:
        size, graphics = wanted = self.size, graphics_of(self.app)
        if wanted != self._drawn_for:
            self._drawn_for = wanted
            self._lines = (
                TerminalPlot(self.plot, graphics, size.height).lines(size.width) if self.plot else []
            )
        line = Strip(self._lines[y] if y < len(self._lines) else [])
        return line.adjust_cell_length(size.width).apply_style(self.rich_style)

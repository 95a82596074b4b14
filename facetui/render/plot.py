"""Plots in a terminal, in braille or ASCII."""

from dataclasses import dataclass

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, RenderResult
from rich.measure import Measurement
from rich.segment import Segment
from rich.style import Style

from facetui.engine.core.text import plain
from facetui.render.canvas import Canvas
from facetui.render.chart import COLOURS, Mark, Plot, Series
from facetui.render.scales import Scale, Tick, scales
from facetui.render.terminal import Graphics

Line = list[Segment]

_FAINT, _BOLD = Style(dim=True), Style(bold=True)
_INKS = [None, _BOLD, *(Style(color=colour) for colour in COLOURS)]
_MARK_INK = 1
_USUAL_COLUMNS = 100
_SPACING = 2
_ROOMY = 12  # rows


@dataclass(frozen=True)
class _Glyphs:
    markers: str
    fills: str
    points: str
    rules: str
    upright: tuple[str, str]  # plain, and with a tick
    level: tuple[str, str]
    corner: str
    arrows: tuple[str, str]


_UNICODE = _Glyphs("●■▲◆○□△▽", "⣿⢕⠭⡇", "✕◎◇", "┊╎│", ("│", "┤"), ("─", "┬"), "└", ("↑", "→"))
_ASCII = _Glyphs("*o+x%&=~", "#/=\\", "X@O", "|:!", ("|", "+"), ("-", "+"), "+", ("^", ">"))


@dataclass(frozen=True, eq=False)
class TerminalPlot:
    """`plot` in exactly `rows` lines, title and legend included; as wide as suits the console by default."""

    plot: Plot
    graphics: Graphics
    rows: int
    columns: int | None = None

    def lines(self, columns: int) -> list[Line]:
        """The plot's lines, none wider than `columns`."""
        heading, footing = self._captions(columns)
        roomy = self.rows >= _ROOMY  # otherwise the x labels sit on the axis itself
        height = max(self.rows - len(heading) - len(footing) - 1 - roomy, 1)
        x, y = scales(self.plot)
        y_ticks = y.ticks(lambda _: (1.8 if height > 5 else 1.2) / height)
        margin = max((len(label) for _, label in y_ticks), default=0)
        canvas = Canvas(max(columns - margin - 1, 1), height, self.graphics.unicode)
        self._draw_bars(canvas, x, y)
        self._draw_curves(canvas, x, y)
        self._draw_marks(canvas, x, y)
        x_ticks = x.ticks(lambda label: (len(label) + 3) / canvas.columns)
        body = self._framed(canvas, y_ticks, margin) + self._x_axis(canvas, x_ticks, margin, roomy)
        lines = (heading + body + footing)[: max(self.rows, 0)]
        return [Segment.adjust_line_length(line, columns, pad=False) for line in lines]

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        columns = min(self.columns or _USUAL_COLUMNS, options.max_width)
        return Measurement(min(columns, self.columns or 36), columns)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in self.lines(min(self.columns or _USUAL_COLUMNS, options.max_width)):
            yield from line
            yield Segment.line()

    @property
    def _glyphs(self) -> _Glyphs:
        return _UNICODE if self.graphics.unicode else _ASCII

    def _series_keys(self) -> list[tuple[Series, str, int]]:
        """Each series with its glyph and ink. The glyphs tell them apart where there is no colour."""
        keys = []
        for n, series in enumerate(self.plot.series):
            glyphs = self._glyphs.fills if series.style == "bars" else self._glyphs.markers
            keys.append((series, glyphs[(n + n // len(COLOURS)) % len(glyphs)], 2 + n % len(COLOURS)))
        return keys

    def _mark_keys(self) -> list[tuple[Mark, str]]:
        rules = [mark for mark in self.plot.marks if mark.y is None]
        points = [mark for mark in self.plot.marks if mark.y is not None]
        kinds = (rules, self._glyphs.rules), (points, self._glyphs.points)
        return [(mark, glyphs[n % len(glyphs)]) for marks, glyphs in kinds for n, mark in enumerate(marks)]

    def _draw_bars(self, canvas: Canvas, x: Scale, y: Scale) -> None:
        keys = [key for key in self._series_keys() if key[0].style == "bars"]
        if not keys:
            return
        bars = [series.bars() for series, _, _ in keys]
        tops = np.array([canvas.bar_heights(x.place(edges), y.place(heights)) for edges, heights in bars])
        # In each character the tallest goes first, so that no bar hides a shorter one.
        tallest = tops.reshape(len(keys), canvas.columns, -1).max(axis=2)
        for turn in np.argsort(-tallest, axis=0, kind="stable").repeat(
            canvas.width // canvas.columns, axis=1
        ):
            for n, (_, glyph, ink) in enumerate(keys):
                canvas.fill(np.where(turn == n, tops[n], 0), glyph, ink)

    def _draw_curves(self, canvas: Canvas, x: Scale, y: Scale) -> None:
        keys = [key for key in self._series_keys() if key[0].style != "bars"]
        markers = []
        for n, (series, glyph, ink) in enumerate(keys):
            across, up = (scale.place(values) for scale, values in zip((x, y), series.values(), strict=True))
            if series.style == "points":  # a break after every point
                across, up = (np.stack([places, places * np.nan], axis=1).ravel() for places in (across, up))
            rows, columns = canvas.line(across, up, glyph, ink)
            if x.axis.names:  # each category has a marker
                known = [each for each in zip(across, up, strict=True) if not np.isnan(each).any()]
                markers += [(canvas.column(place), canvas.row(height), glyph, ink) for place, height in known]
                continue
            chosen = np.argsort(columns, kind="stable")
            if series.style == "line" and len(chosen) > 1:
                # A few to a curve, staggered so that curves which coincide all show.
                count = max(canvas.columns // 24, 2) if len(keys) > 1 else 0
                chosen = chosen[
                    ((np.arange(count) + (n + 0.5) / len(keys)) / max(count, 1) * len(chosen)).astype(int)
                ]
            markers += [(int(columns[cell]), int(rows[cell]), glyph, ink) for cell in chosen]
        for marker in markers:
            canvas.put(*marker)

    def _draw_marks(self, canvas: Canvas, x: Scale, y: Scale) -> None:
        for mark, glyph in self._mark_keys():
            # A mark beyond the limits waits at the edge.
            across, up = np.clip([x.place(mark.x), 0 if mark.y is None else y.place(mark.y)], 0, 1)
            if not np.isnan(across + up):
                for row in range(canvas.rows) if mark.y is None else [canvas.row(up)]:
                    canvas.put(canvas.column(across), row, glyph, _MARK_INK)

    def _framed(self, canvas: Canvas, ticks: list[Tick], margin: int) -> list[Line]:
        upright, tick = self._glyphs.upright
        labels = {canvas.row(place): label + tick for place, label in ticks}
        return [
            [
                Segment(labels.get(row, upright).rjust(margin + 1), _FAINT),
                *(Segment(text, _INKS[ink]) for text, ink in canvas.runs(row)),
            ]
            for row in range(canvas.rows)
        ]

    def _x_axis(self, canvas: Canvas, ticks: list[Tick], margin: int, roomy: bool) -> list[Line]:
        level, tick = self._glyphs.level
        axis = list(" " * margin + self._glyphs.corner + level * canvas.columns)
        labels = [" "] * len(axis) if roomy else axis
        free = 0 if roomy else margin + 1
        for place, label in ticks:
            column = margin + 1 + canvas.column(place)
            start = min(max(column - len(label) // 2, free), len(axis) - len(label))
            if start >= free:
                axis[column] = tick
                labels[start : start + len(label)] = label
                free = start + len(label) + 1
        return [[Segment("".join(line).rstrip(), _FAINT)] for line in ([axis, labels] if roomy else [axis])]

    def _captions(self, columns: int) -> tuple[list[Line], list[Line]]:
        """The lines above the plot and below it: title, the axes' names and the legend, packed tight."""
        up, right = self._glyphs.arrows
        title = [[Segment(plain(self.plot.title), _BOLD)]] if self.plot.title else []
        y_name = [[Segment(f"{up} {plain(self.plot.y.label)}", _FAINT)]] if self.plot.y.label else []
        x_name = [Segment(f"{plain(self.plot.x.label)} {right}", _FAINT)] if self.plot.x.label else []
        heading = _packed(title + y_name, columns)
        spare = max(self.rows // 3, 1)
        entries = self._legend(columns)
        for limit in (24, 16, 10, 6):
            if len(_packed(entries, columns)) > spare:
                entries = self._legend(limit)
        footing = _packed(entries, columns)[:spare]
        if x_name:
            gap = columns - x_name[0].cell_length
            # Where rows are scarce, the x axis's name takes any line with room for it.
            for line in footing[:1] if self.rows >= _ROOMY else footing + heading:
                if (left := gap - Segment.get_line_length(line)) >= _SPACING:
                    line += [Segment(" " * left), *x_name]
                    break
            else:
                footing.insert(0, [Segment(" " * gap), *x_name])
        return heading, footing

    def _legend(self, limit: int) -> list[Line]:
        """An entry for each labelled series and mark, with labels cut to `limit` columns."""
        keys = [(series.label, glyph, ink) for series, glyph, ink in self._series_keys()]
        keys += [(mark.label, glyph, _MARK_INK) for mark, glyph in self._mark_keys()]
        return [
            [Segment(glyph, _INKS[ink]), Segment(" " + _shortened(plain(label), limit))]
            for label, glyph, ink in keys
            if label
        ]


def _shortened(label: str, limit: int) -> str:
    """`label` without its middle, if it is too long: the labels of a sweep differ at their ends."""
    if cell_len(label) <= limit:
        return label
    half = max(limit - 2, 0) // 2
    return set_cell_size(label, half) + ".." + set_cell_size(label[::-1], half)[::-1]


def _packed(entries: list[Line], columns: int) -> list[Line]:
    """`entries` in order, on as few lines as they fit."""
    lines: list[Line] = []
    for entry in entries:
        if lines and Segment.get_line_length(lines[-1] + entry) + _SPACING <= columns:
            lines[-1] += [Segment(" " * _SPACING), *entry]
        else:
            lines.append(list(entry))
    return lines

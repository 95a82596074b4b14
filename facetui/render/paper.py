"""Plots drawn by matplotlib at the width of a paper's column, and legible in grey."""

import io
import math
import textwrap
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np

from facetui.engine.core.arrays import Floats
from facetui.engine.core.errors import MissingExtraError
from facetui.engine.core.text import plain
from facetui.render.chart import Plot
from facetui.render.scales import Scale, scales

try:
    import matplotlib
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator, NullFormatter
except ImportError:
    raise MissingExtraError("figures", "matplotlib") from None

_INCHES = (3.25, 2.5)
_TEXT: dict[str, Any] = {"fontsize": 8, "parse_math": False}
_COLOURS = ("#000000", "#0072b2", "#d55e00", "#009e73", "#cc79a7")  # from Okabe and Ito's palette
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dvx+"
_HATCHES = ("", "/////", ".....")
_CHARACTERS = 50  # of that text, across the figure
_KEY = 6  # the characters that a legend's sample is as wide as
_LINE_INCHES = 0.14
_MOST_NAMES = 20  # along an axis
_MOST_MARKED = 12  # points of a line
_PROBIT_TICKS = (1e-6, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95)
_IN_PAPERS = {
    "false positives": "false match rate",
    "false negatives": "false non-match rate",
    "true positives": "true match rate",
    "strangers let in": "false positive identification rate",
    "hits": "true positive identification rate",
    "right answer within rank": "identification rate",
}
# Fonts are embedded as TrueType, as publishers ask. With no date or random id, a file repeats exactly.
_SAVING: dict[Any, Any] = {"pdf.fonttype": 42, "svg.hashsalt": "facetui"}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class _NotebookFigure(Figure):
    """A notebook shows it without pyplot's help."""

    def _repr_svg_(self) -> str:
        return _saved(self, "svg").decode()


def drawings(plot: Plot) -> dict[str, bytes]:
    """The files' contents, by their extensions."""
    figure = paper_figure(plot)
    return {extension: _saved(figure, extension) for extension in _UNDATED}


def paper_figure(plot: Plot) -> Figure:
    """It has no title, since a paper gives it a caption."""
    figure = _NotebookFigure(_INCHES, layout="constrained")
    axes = figure.subplots()
    handles = [_draw(axes, plot, number) for number in range(len(plot.series))]
    _set_axes(axes, plot)
    for mark in plot.marks:
        if mark.y is None:
            handles.append(axes.axvline(mark.x, color="grey", linewidth=0.8))
        else:
            handles += axes.plot(mark.x, mark.y, "*", color="black")
    labels = [plain(_IN_PAPERS.get(each.label, each.label)) for each in plot.series]
    if handles:
        _add_legend(figure, handles, labels + [mark.label for mark in plot.marks])
    return figure


def _draw(axes: Axes, plot: Plot, number: int) -> Any:
    series, colour = plot.series[number], _COLOURS[number % len(_COLOURS)]
    if series.style == "bars":
        edges, heights = series.bars()
        return axes.stairs(heights, edges, edgecolor=colour, hatch=_HATCHES[number % len(_HATCHES)])
    x, y = series.values()
    if series.style == "points" and plot.x.names:  # side by side within each category
        x = x + 0.5 * ((number + 0.5) / len(plot.series) - 0.5)
    if series.intervals is not None:
        axes.vlines(x, *np.asarray(series.intervals, float).T, color=colour, linewidth=0.6, alpha=0.7)
    is_marked = series.style == "points" or len(x) <= _MOST_MARKED
    (line,) = axes.plot(
        x,
        y,
        color=colour,
        linewidth=1.1,
        linestyle=_DASHES[number % len(_DASHES)] if series.style == "line" else "",
        marker=_MARKERS[number % len(_MARKERS)] if is_marked else "",
        markersize=3.5,
    )
    return line


def _set_axes(axes: Axes, plot: Plot) -> None:
    across, up = scales(plot)
    _set_axis(axes.xaxis, across, axes.set_xscale, axes.set_xlim)
    _set_axis(axes.yaxis, up, axes.set_yscale, axes.set_ylim)
    if up.axis.scale == "linear":  # room for error bars, and for a curve along 100%
        low, high = min(up.low, axes.dataLim.y0), max(up.high, axes.dataLim.y1)
        axes.set_ylim(low - 0.03 * (high - low), high + 0.03 * (high - low))
    axes.tick_params(labelsize=7, length=2)
    axes.grid(color="0.9", linewidth=0.5)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def _set_axis(
    axis: Axis, scale: Scale, set_scale: Callable[..., object], set_limits: Callable[..., object]
) -> None:
    wanted = scale.axis
    if wanted.scale == "probit":
        set_scale("function", functions=(_probit, np.vectorize(NormalDist().cdf, otypes=[float])))
        axis.set_ticks(_PROBIT_TICKS)
    else:
        set_scale(wanted.scale)
    if wanted.names:
        is_crowded = len(wanted.names) * (max(map(len, wanted.names)) + 1) > _CHARACTERS
        slant: dict[str, Any] = (
            {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        )
        places = range(0, len(wanted.names), len(wanted.names) // _MOST_NAMES + 1)
        axis.set_ticks(places, [plain(wanted.names[n]) for n in places], parse_math=False, **slant)
    elif wanted.percent:
        axis.set_major_formatter(lambda value, _: f"{100 * value:g}")
        axis.set_minor_formatter(NullFormatter())
    elif scale.whole and wanted.scale == "linear":
        axis.set_major_locator(MaxNLocator("auto", integer=True))
    set_limits(scale.low, scale.high)
    label = plain(_IN_PAPERS.get(wanted.label, wanted.label))
    axis.set_label_text(label[:1].upper() + label[1:] + (" (%)" if wanted.percent else ""), **_TEXT)


def _probit(rates: Floats) -> Floats:
    """0 and 1 lie far outside the plot, not at infinity."""
    return np.asarray(
        np.vectorize(NormalDist().inv_cdf, otypes=[float])(np.clip(np.nan_to_num(rates), 1e-12, 1 - 1e-12))
    )


def _add_legend(figure: Figure, handles: list[Any], labels: list[str]) -> None:
    """Above the axes, where it hides no curve. Each further line of it makes the figure taller."""
    columns = min(max(_CHARACTERS // (max(map(len, labels), default=0) + _KEY), 1), len(labels))
    wrapped = [textwrap.fill(label, _CHARACTERS - _KEY) for label in labels]
    lines = math.ceil(sum(label.count("\n") + 1 for label in wrapped) / columns)
    figure.set_figheight(_INCHES[1] + _LINE_INCHES * (lines - 1))
    legend = figure.legend(
        handles,
        wrapped,
        loc="outside upper center",
        ncols=columns,
        frameon=False,
        fontsize=7,
        columnspacing=1,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)


def _saved(figure: Figure, extension: str) -> bytes:
    with matplotlib.rc_context(_SAVING):
        figure.savefig(stream := io.BytesIO(), format=extension, metadata=_UNDATED[extension])
    return stream.getvalue()

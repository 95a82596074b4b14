"""Plots as vector graphics, to go inline in an HTML report."""

from collections.abc import Iterator
from html import escape

import numpy as np

from facetui.engine.core.arrays import Floats
from facetui.engine.core.text import plain
from facetui.render.chart import COLOURS, Mark, Plot, Series
from facetui.render.scales import Scale, scales

_WIDTH, _LEFT, _TOP = 560, 68, 36
_INNER_WIDTH, _INNER_HEIGHT = 468, 270
_LETTER, _LEADING = 7, 18  # a generous width of a letter, and the height of a legend line
_BLEED = 4  # lets a curve along the frame keep its full width
_DASHES = ("none", "7 3", "2 3", "9 3 2 3", "12 4")


def svg_plot(plot: Plot) -> str:
    """One <svg> element with no scripts, ids or links. Its text and axes take the page's colour."""
    x, y = scales(plot)
    legend, legend_height = _legend(plot)
    height = _TOP + _INNER_HEIGHT + 50 + legend_height
    window = f"{-_BLEED} {-_BLEED} {_INNER_WIDTH + 2 * _BLEED} {_INNER_HEIGHT + 2 * _BLEED}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="plot" role="img" viewBox="0 0 {_WIDTH} {height}" '
        f'width="{_WIDTH}" height="{height}" font-family="system-ui, sans-serif" font-size="12" '
        f'fill="currentColor"><title>{_safe(plot.title)}</title>',
        f'<text x="{_LEFT}" y="22" font-size="14" font-weight="600">{_safe(plot.title)}</text>',
        f'<g transform="translate({_LEFT} {_TOP})">',
        *_axes(x, y),
        # An inner <svg> clips the data, and needs no id that another plot on the page might share.
        f'<svg x="{-_BLEED}" y="{-_BLEED}" width="{_INNER_WIDTH + 2 * _BLEED}" '
        f'height="{_INNER_HEIGHT + 2 * _BLEED}" viewBox="{window}">',
        *(
            f'<path d="{_outline(series, x, y)}" {_paint(series, n)}/>'
            for n, series in enumerate(plot.series)
        ),
        "</svg>",
        *(_mark(mark, n, x, y) for n, mark in enumerate(plot.marks)),
        f'<g transform="translate(0 {_INNER_HEIGHT + 58})">{legend}</g></g></svg>',
    ]
    return "".join(parts)


def _safe(text: str) -> str:
    return escape(plain(text))


def _axes(x: Scale, y: Scale) -> Iterator[str]:
    grid = ""
    for place, label in x.ticks(lambda label: (len(label) + 3) * _LETTER / _INNER_WIDTH):
        across = f"{place * _INNER_WIDTH:.1f}"
        grid += f"M{across} 0v{_INNER_HEIGHT}"
        under = _INNER_HEIGHT + 17
        yield f'<text x="{across}" y="{under}" text-anchor="middle" opacity=".7">{_safe(label)}</text>'
    for place, label in y.ticks(lambda _: 28 / _INNER_HEIGHT):
        down = f"{(1 - place) * _INNER_HEIGHT:.1f}"
        grid += f"M0 {down}h{_INNER_WIDTH}"
        yield f'<text x="-7" y="{down}" dy="4" text-anchor="end" opacity=".7">{_safe(label)}</text>'
    yield f'<path d="{grid}" fill="none" stroke="currentColor" opacity=".12"/>'
    yield f'<path d="M0 0v{_INNER_HEIGHT}h{_INNER_WIDTH}" fill="none" stroke="currentColor" opacity=".5"/>'
    for axis, move in (
        (x.axis, f"translate({_INNER_WIDTH // 2} {_INNER_HEIGHT + 37})"),
        (y.axis, f"translate({14 - _LEFT} {_INNER_HEIGHT // 2}) rotate(-90)"),
    ):
        yield f'<text transform="{move}" text-anchor="middle">{_safe(axis.label)}</text>'


def _paint(series: Series, n: int) -> str:
    colour = COLOURS[n % len(COLOURS)]
    stroke = f'stroke="{colour}" stroke-linejoin="round"'
    if series.style == "points" or (series.style == "line" and np.size(series.x) == 1):
        return f'fill="none" {stroke} stroke-width="6" stroke-linecap="round"'
    dashes = f'stroke-dasharray="{_DASHES[n % len(_DASHES)]}"'
    if series.style == "bars":
        return f'fill="{colour}" fill-opacity=".35" {stroke} {dashes}'
    return f'fill="none" {stroke} stroke-width="2" stroke-linecap="round" {dashes}'


def _outline(series: Series, x: Scale, y: Scale) -> str:
    if series.style != "bars":
        across, up = series.values()
        return _path(x.place(across), y.place(up), joined=series.style == "line")
    edges, heights = series.bars()
    if not len(heights):
        return ""
    tops = np.clip(np.nan_to_num(y.place(heights)), 0, None)
    return _path(np.repeat(x.place(edges), 2), np.r_[0, np.repeat(tops, 2), 0], joined=True)


def _path(across: Floats, up: Floats, *, joined: bool) -> str:
    """Path data through the places, to half a pixel; a point that adds nothing at that size is left out."""
    points = np.rint(np.stack([across * _INNER_WIDTH, (1 - up) * _INNER_HEIGHT], axis=1) * 2) / 2
    moved = np.ones(len(points), bool)
    moved[1:] = (points[1:] != points[:-1]).any(axis=1)
    steps, pen_down = [], False
    for left, top in np.clip(points[moved], -1e6, 1e6).tolist():
        known = not np.isnan(left + top)
        if known:
            steps.append(f"L{left:g} {top:g}" if pen_down else f"M{left:g} {top:g}h0")
        pen_down = known and joined
    return "".join(steps)


def _mark(mark: Mark, n: int, x: Scale, y: Scale) -> str:
    across, up = np.clip([x.place(mark.x), 1 if mark.y is None else y.place(mark.y)], 0, 1)
    if np.isnan(across + up):
        return ""
    left, top = round(across * _INNER_WIDTH, 1), round((1 - up) * _INNER_HEIGHT, 1)
    if mark.y is None:
        shape = f'<path d="M{left} 0v{_INNER_HEIGHT}" stroke="currentColor" stroke-dasharray="4 3"/>'
        baseline = 12 + 14 * n
    else:
        shape = f'<circle cx="{left}" cy="{top}" r="4"/>'
        baseline = top - 8 if top > 24 else top + 17
    side = 'dx="7"' if across < 0.7 else 'dx="-7" text-anchor="end"'
    return f'{shape}<text x="{left}" y="{baseline}" {side}>{_safe(mark.label)}</text>'


def _legend(plot: Plot) -> tuple[str, int]:
    """The legend's elements, and their height."""
    samples = {"line": "M0 -4h24", "bars": "M4 -9h16v10h-16z", "points": "M12 -4h0"}
    entries, left, top = [], 0, 0
    for n, series in enumerate(plot.series):
        if not series.label:
            continue
        width = 42 + _LETTER * len(series.label)
        if left and left + width > _INNER_WIDTH:
            left, top = 0, top + _LEADING
        entries.append(
            f'<g transform="translate({left} {top})"><path d="{samples[series.style]}" {_paint(series, n)}/>'
            f'<text x="30">{_safe(series.label)}</text></g>'
        )
        left += width
    return "".join(entries), top + _LEADING if entries else 0

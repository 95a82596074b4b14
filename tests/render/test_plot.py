import itertools
import re
from statistics import NormalDist
from xml.etree import ElementTree

import numpy as np
import pytest
from rich.cells import cell_len

from facetui.render.chart import Axis, Mark, Plot, Series
from facetui.render.plot import TerminalPlot
from facetui.render.scales import scales
from facetui.render.svg import svg_plot
from facetui.render.terminal import Graphics

ASCII = Graphics("ascii", unicode=False)
UNIT = Axis(limits=(0, 1))
AWKWARD = [
    [],
    [0.0],
    [3.0],
    [0.5, 0.5, 0.5],
    [np.nan, np.nan],
    [0.0, np.inf, -np.inf, np.nan, 0.2, 1.0],
    [-1e308, 1e308],
    [1e-320, 2e-320],
    [1e15, 1e15 + 1],
    [-5.0, -1.0],
    [1e-90, 1e90],
]


def drawn(plot, columns=60, rows=16, graphics=ASCII):
    lines = TerminalPlot(plot, graphics, rows).lines(columns)
    return ["".join(segment.text for segment in line) for line in lines]


def cells(lines, glyph):
    return {(row, column) for row, line in enumerate(lines) for column, c in enumerate(line) if c == glyph}


def test_a_hand_worked_plot():
    axis = Axis(limits=(0, 4))
    plot = Plot("", axis, axis, [Series("", [0, 4], [0, 4])], [Mark("", 1, 3)])
    assert drawn(plot, 7, 6)[:5] == ["4+    *", "3+ X * ", "2+  *  ", "1+ *   ", "0+*    "]


def test_a_line_that_leaves_the_limits_keeps_its_slope():
    inside, beyond = (Plot("", UNIT, UNIT, [Series("", ends, ends)]) for ends in ([0, 1], [-50, 70]))
    assert drawn(beyond, 14, 11) == drawn(inside, 14, 11)


def test_a_nan_breaks_a_line():
    lines = drawn(Plot("", UNIT, UNIT, [Series("", [0, 0.2, 0.5, 0.8, 1], [1, 1, np.nan, 1, 1])]))
    assert re.search(r"\*+ {20,}\*+$", lines[0])


def test_a_short_bar_shows_in_front_of_a_tall_one():
    tall, short = Series("", [0.5], [1], "bars"), Series("", [0.5], [0.3], "bars")
    lines = drawn(Plot("", UNIT, UNIT, [short, tall]), rows=11)
    assert [line[-1] for line in lines[:10]] == list("///////###")


@pytest.mark.parametrize("graphics", [Graphics(), ASCII])
def test_curves_differ_without_colour(graphics):
    series = [Series(f"run{n}", [0, 1], [n / 4, n / 4]) for n in range(4)]
    *body, legend = drawn(Plot("", UNIT, UNIT, series), graphics=graphics)
    glyphs = re.findall(r"(\S) run", legend)
    assert len(set(glyphs)) == 4
    rows = [max(row for row, column in cells(body[:-2], glyph) if column > 4) for glyph in glyphs]
    assert rows == sorted(set(rows), reverse=True)


def test_a_probit_axis_follows_the_normal_deviate():
    x, _ = scales(Plot("", Axis(scale="probit", limits=(1e-4, 0.5)), UNIT, []))
    rates, deviate = [1e-4, 0.003, 0.1, 0.5], NormalDist().inv_cdf
    assert x.place(rates) == pytest.approx([1 - deviate(rate) / deviate(1e-4) for rate in rates], abs=1e-4)
    assert x.place(0) == 0 and x.place(1) > 1


def test_a_det_plot_widens_for_a_system_at_chance():
    axis, rates = Axis(scale="probit"), np.linspace(0, 1, 99)
    assert scales(Plot("", axis, axis, [Series("", rates, (1 - rates) ** 20)]))[1].high == 0.5
    assert scales(Plot("", axis, axis, [Series("", rates, 1 - rates)]))[1].high == 0.99


@pytest.mark.parametrize(
    ("axis", "values", "labels"),
    [
        (Axis(), [1, 2, 3], "1 2 3"),
        (Axis(), [0.03, 0.97], "0 0.2 0.4 0.6 0.8 1"),
        (Axis(), [0, 39000], "0 10k 20k 30k 40k"),
        (Axis(percent=True), [0.991, 1], "99% 99.2% 99.4% 99.6% 99.8% 100%"),
        (Axis(percent=True), [1, 1], "90% 92% 94% 96% 98% 100%"),
        (Axis(scale="log"), [0.002, 70], "0.001 0.01 0.1 1 10 100"),
    ],
)
def test_ticks_are_round(axis, values, labels):
    _, y = scales(Plot("", UNIT, axis, [Series("", values, values)]))
    assert " ".join(label for _, label in y.ticks(lambda _: 0.15)) == labels


@pytest.mark.parametrize("scale", ["linear", "log", "probit"])
@pytest.mark.parametrize("style", ["line", "bars", "points"])
def test_awkward_data_still_fills_the_box(scale, style):
    for values, percent in itertools.product(AWKWARD, [False, True]):
        axis = Axis("axis", scale, percent)
        marks = [Mark("rule", value) for value in values[:2]] + [Mark("point", v, v) for v in values[-1:]]
        plot = Plot("title", axis, axis, [Series("data", values, values, style)], marks)
        for columns, rows, graphics in (36, 9, ASCII), (160, 40, Graphics()), (3, 2, Graphics()):
            lines = drawn(plot, columns, rows, graphics)
            assert len(lines) == rows and max(map(cell_len, lines)) <= columns
            assert graphics.unicode or "".join(lines).isascii()
        assert not re.search(r"nan|inf", svg_plot(plot))


def test_labels_stay_text():
    name = "<script>&\x1b[2J\uffff"
    plot = Plot(name, Axis(name), Axis(name), [Series(name, [0, 1], [0, 1])], [Mark(name, 0.5)])
    texts = [element.text for element in ElementTree.fromstring(svg_plot(plot)).iter()]
    assert texts.count(r"<script>&\x1b[2J\uffff") == 6
    assert "\x1b" not in "".join(drawn(plot))


def test_svg_draws_a_curve_where_its_ticks_say():
    axis = Axis(limits=(0, 10))
    svg = svg_plot(Plot("", axis, axis, [Series("", [0, 4], [0, 6])]))
    left = float(re.search(r'<text x="([\d.]+)"[^>]*middle[^>]*>4<', svg)[1])
    top = float(re.search(r'y="([\d.]+)"[^>]*"end"[^>]*>6<', svg)[1])
    assert list(map(float, re.search(r"L([\d.]+) ([\d.]+)", svg).groups())) == pytest.approx(
        [left, top], abs=0.3
    )


def test_the_names_of_categories_stay_text():
    names = ["<18", "a&b\x1b[2J"]
    plot = Plot("", Axis.of_categories("age", names), UNIT, [Series("", [0, 1], [0.2, 0.8], "points")])
    assert {"<18", r"a&b\x1b[2J"} <= set(ElementTree.fromstring(svg_plot(plot)).itertext())
    assert drawn(plot)[-2].split() == ["<18", r"a&b\x1b[2J"]

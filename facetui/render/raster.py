"""A plot of lines as pixels, for saving in a picture format."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from facetui.engine.core.arrays import Pixels
from facetui.render.chart import COLOURS, Plot
from facetui.render.scales import scales

_FINE = 2  # it is drawn this many times too large and then shrunk, which smooths the lines
_SIZE = (640 * _FINE, 420 * _FINE)
_LEFT, _TOP, _RIGHT, _BOTTOM = (_FINE * edge for edge in (72, 56, 616, 366))
_LETTER = 13 * _FINE
_GRID = "#dddddd"


def plot_pixels(plot: Plot) -> Pixels:
    """(height, width, 3), dark on white. It has no legend or marks, so it suits a single curve."""
    image = Image.new("RGB", _SIZE, "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(_LETTER)
    x, y = scales(plot)
    width, height = _RIGHT - _LEFT, _BOTTOM - _TOP
    for place, label in x.ticks(lambda label: (len(label) + 2) * _LETTER / width):
        across = _LEFT + place * width
        draw.line([(across, _TOP), (across, _BOTTOM)], _GRID, _FINE)
        draw.text((across, _BOTTOM + _LETTER / 2), label, "black", font, "ma")
    for place, label in y.ticks(lambda _: 3 * _LETTER / height):
        down = _BOTTOM - place * height
        draw.line([(_LEFT, down), (_RIGHT, down)], _GRID, _FINE)
        draw.text((_LEFT - _LETTER / 2, down), label, "black", font, "rm")
    draw.line([(_LEFT, _TOP), (_LEFT, _BOTTOM), (_RIGHT, _BOTTOM)], "black", _FINE)
    draw.text((_SIZE[0] / 2, _LETTER), plot.title, "black", ImageFont.load_default(1.3 * _LETTER), "ma")
    draw.text((_LEFT, _TOP - _LETTER), plot.y.label, "black", font, "ms")
    draw.text((_LEFT + width / 2, _BOTTOM + 2.2 * _LETTER), plot.x.label, "black", font, "ma")
    for series, colour in zip(plot.series, COLOURS, strict=False):
        xs, ys = series.values()
        points = np.column_stack([_LEFT + x.place(xs) * width, _BOTTOM - y.place(ys) * height])
        points = points[np.isfinite(points).all(axis=1)]
        draw.line(points.ravel().tolist(), colour, 2 * _FINE, "curve")
        for point in points.tolist():
            draw.circle(point, 2 * _FINE, colour)
    return np.asarray(image.reduce(_FINE))

"""A picture in block characters. Each cell gets the glyph and the two colours that fit it best."""

from functools import cache, lru_cache
from itertools import groupby, product
from typing import NamedTuple

import numpy as np
from PIL import Image
from rich.color import Color, ColorType
from rich.color_triplet import ColorTriplet
from rich.segment import Segment
from rich.style import Style

from facetui.engine.core.arrays import LUMA, Floats, Ints

_QUADRANTS = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"
"""By their bits: upper left is 1, upper right 2, lower left 4 and lower right 8."""

_FIRST_SEXTANT = 0x1FB00
_ACROSS = 8  # samples in a cell
_UNNOTICED = 8  # a difference in one channel that is not worth a colour code

_CUBE = list(product((0, 95, 135, 175, 215, 255), repeat=3))
_GREYS = [(8 + 10 * step,) * 3 for step in range(24)]
_STANDARD = np.array(_CUBE + _GREYS, np.float32)  # colours 16 to 255; the first 16 differ between terminals
_CODES = {colour: code for code, colour in enumerate(_CUBE + _GREYS, 16)}
# Luma, warmth and greenness. Shape lies in luma, and skin looks better too grey than too green or too pink.
_TO_PERCEIVED = np.array([LUMA, [0.24, 0, -0.24], [-0.26, 0.52, -0.26]], np.float32).T


class _Glyphs(NamedTuple):
    characters: str
    inked: Floats  # (glyphs, samples): 1 where the glyph has ink
    down: int  # samples in a cell


def block_lines(
    image: Image.Image, columns: int, rows: int, *, sextants: bool, true_colour: bool
) -> list[list[Segment]]:
    """`image`, in mode L or RGB, stretched over so many characters. Cells that match share a segment."""
    glyphs = _glyphs(sextants)
    resized = image.resize((columns * _ACROSS, rows * glyphs.down), Image.Resampling.BICUBIC, reducing_gap=3)
    samples = np.asarray(resized, np.float32).reshape(rows, glyphs.down, columns, _ACROSS, -1)
    cells = samples.transpose(0, 2, 4, 1, 3).reshape(rows, columns, -1, glyphs.down * _ACROSS)
    chosen, *colours = _fitted(cells, glyphs.inked)
    ink, paper = (_packed(each, true_colour) for each in colours)
    codes = (chosen << 48 | ink << 24 | paper).tolist()
    return [
        [
            _run(glyphs.characters[code >> 48], code & (1 << 48) - 1, len(list(run)))
            for code, run in groupby(row)
        ]
        for row in codes
    ]


def _fitted(cells: Floats, inked: Floats) -> tuple[Ints, Floats, Floats]:
    """Of cells (rows, columns, channels, samples): each one's glyph, and its ink's and paper's colours.

    A glyph's best colours are the means of its two parts. The squared error is then least for the glyph
    with the most variance between those parts.
    """
    ink_area = inked.sum(axis=1)
    paper_area = inked.shape[1] - ink_area
    sums = (cells.reshape(-1, cells.shape[3]) @ inked.T).reshape(*cells.shape[:3], -1)
    inks, papers = sums / ink_area, (cells.sum(axis=3, keepdims=True) - sums) / paper_area
    best = (np.square(inks - papers).sum(axis=2) * ink_area * paper_area).argmax(axis=2)
    ink, paper = (np.take_along_axis(each, best[..., None, None], 3)[..., 0] for each in (inks, papers))
    is_flat = (np.abs(ink - paper) <= _UNNOTICED).all(axis=2)
    ink[is_flat] = paper[is_flat] = cells.mean(axis=3)[is_flat]
    return np.where(is_flat, 0, best), ink, paper


def _packed(colours: Floats, true_colour: bool) -> Ints:
    """(rows, columns, channels) -> 0xRRGGBB, rounded so that styles recur."""
    is_grey, rgb = colours.shape[2] == 1, np.broadcast_to(colours, (*colours.shape[:2], 3))
    if true_colour and not is_grey:
        shown = rgb.astype(np.int64) & 0xF8 | rgb.astype(np.int64) >> 5
    else:  # the standard greys are fine enough, and their codes are half as long
        palette = _STANDARD[np.ptp(_STANDARD, axis=1) == 0] if is_grey else _STANDARD
        wanted, offered = rgb.reshape(-1, 3) @ _TO_PERCEIVED, palette @ _TO_PERCEIVED
        nearest = (np.square(offered).sum(axis=1) - 2 * wanted @ offered.T).argmin(axis=1)
        shown = palette[nearest].astype(np.int64).reshape(rgb.shape)
    return np.asarray(shown @ [1 << 16, 1 << 8, 1])


@cache
def _glyphs(sextants: bool) -> _Glyphs:
    """One of each glyph and its negative, since the colours can be swapped. The upper half comes first."""
    down = 24 if sextants else 8
    y, x = np.mgrid[0:down, 0:_ACROSS]

    def of_bits(bits: int, bands: int) -> np.ndarray:
        return np.asarray(bits >> (2 * (y * bands // down) + 2 * x // _ACROSS) & 1)

    shapes = {_QUADRANTS[bits]: of_bits(bits, 2) for bits in (3, 1, 2, 4, 5, 6, 8)}
    for eighths in (1, 2, 3, 5, 6, 7):
        shapes[chr(ord("▁") + eighths - 1)] = y >= down - eighths * down // 8
        shapes[chr(ord("▏") - eighths + 1)] = x < eighths
    bar = np.abs(2 * y + 1 - down) < down / 4  # as an eye or a mouth often is
    shapes |= {"━": bar, "╸": bar & (x < _ACROSS // 2), "╺": bar & (x >= _ACROSS // 2)}
    if sextants:
        left_half = 0b010101  # Unicode has it already, and leaves it out of the sextants
        for bits in set(range(1, 32)) - {left_half}:
            shapes[chr(_FIRST_SEXTANT + bits - 1 - (bits > left_half))] = of_bits(bits, 3)
    return _Glyphs("".join(shapes), np.array([each.ravel() for each in shapes.values()], np.float32), down)


@lru_cache(maxsize=1 << 14)
def _run(character: str, colours: int, length: int) -> Segment:
    ink, paper = divmod(colours, 1 << 24)
    return Segment((" " if ink == paper else character) * length, _style(ink, paper))


@lru_cache(maxsize=1 << 14)
def _style(ink: int, paper: int) -> Style:
    return Style.from_color(_colour(ink), _colour(paper))


@lru_cache(maxsize=1 << 13)
def _colour(packed: int) -> Color:
    triplet = ColorTriplet(*packed.to_bytes(3))
    if code := _CODES.get(triplet):
        # With its triplet given, Textual leaves the short code alone.
        return Color(f"color({code})", ColorType.EIGHT_BIT, code, triplet)
    return Color.from_triplet(triplet)

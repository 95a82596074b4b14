"""Borders, scroll bars and symbols for a terminal without Unicode."""

import sys
import unicodedata
from functools import cache

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

_LOOKALIKES = {
    "-": "─━═╌╍┄┅┈┉╴╶╸╺▔▀▄\u2013\u2014\u2212",
    "|": "│┃║╎╏┆┇┊┋▏▎▍▌▋▊▉▐▕",
    "_": "▁▂▃▅▆▇",
    "#": "█▓■",
    ":": "▒",
    ".": "░…·",
    "*": "●•◆★",
    "o": "○□◇⭘",
    "<": "←◀◄≤⏎\u2039",
    ">": "→▶►▸≥\u203a\u276f",
    "^": "↑▲▴",
    "v": "↓▼▾",
    "x": "✕✗✘\u00d7",
    "+": "✓✔±",
    "~": "≈",
    "'": "\u2018\u2019",
    '"': "“”",
    "/": "🔎\u2571",
    " ": "\u00a0",
}
_STAND_INS = {glyph: letter for letter, glyphs in _LOOKALIKES.items() for glyph in glyphs}


class AsciiFilter(LineFilter):
    """Swaps each symbol for ASCII of the same width. Letters in names stay if the encoding has them."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            segment
            if segment.text.isascii()
            else Segment("".join(map(_stand_in, segment.text)), segment.style)
            for segment in segments
        ]


@cache
def _stand_in(glyph: str) -> str:
    if glyph.isascii():
        return glyph
    width = cell_len(glyph)
    if glyph in _STAND_INS:
        return _STAND_INS[glyph].ljust(width)
    if unicodedata.name(glyph, "").startswith("BOX DRAWINGS"):
        return "+"
    encoding = sys.__stdout__.encoding if sys.__stdout__ else "ascii"
    if unicodedata.category(glyph)[0] in "LM" and glyph.encode(encoding, "ignore"):
        return glyph
    bare = unicodedata.normalize("NFKD", glyph).encode("ascii", "ignore").decode()
    return bare if len(bare) == width else "?" * width

"""Users' text, fitted to a number of columns."""

from typing import Literal

from rich.console import Console
from rich.segment import Segment
from rich.text import Text

from facetui.engine.core.text import plain

Words = str | Text
"""Never markup. A `Text` keeps its styles."""

Align = Literal["left", "center", "right"]


def safe(words: Words) -> Text:
    """One line that the terminal will show and not obey."""
    if isinstance(words, str):
        return Text(plain(words))
    shown = plain(words.plain)
    return words.copy() if shown == words.plain else Text(shown, words.style)


def safe_lines(words: Words) -> list[Text]:
    """The lines of a caption."""
    if not words:
        return []
    return [safe(line) for line in words.split("\n")]


def fitted(line: Text, width: int, align: Align, console: Console) -> list[Segment]:
    """`line` in exactly `width` columns, ending in an ellipsis if it had to be cut."""
    if width <= 0:
        return []
    line = line.copy()
    line.truncate(width, overflow="ellipsis")
    line.align(align, width)
    return list(Segment.apply_style(line.render(console), console.get_style(line.style)))

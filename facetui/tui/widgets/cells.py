"""Users' text, fitted to a number of columns."""

from typing import Literal

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from facetui.engine.core.text import plain

Words = str | Text
"""Never markup. A `Text` keeps its styles."""

Align = Literal["left", "center", "right"]


_PATH = Style(meta={"is_path": True})


def path_text(path: str) -> Text:
    """Where a line is too long, this part of it loses its start, since paths differ at their ends."""
    return Text.assemble((plain(path), _PATH))


def without_start(text: str, room: int) -> str:
    return text if len(text) <= room else "…" + text[len(text) - room + 1 :]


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
    line = _with_path_cut(line, width)
    line.truncate(width, overflow="ellipsis")
    line.align(align, width)
    return list(Segment.apply_style(line.render(console), console.get_style(line.style)))


def _with_path_cut(line: Text, width: int) -> Text:
    """A copy. The words around a path give way first, down to half of the room."""
    span = next((span for span in line.spans if span.style is _PATH), None)
    if span is None or line.cell_len <= width:
        return line.copy()
    path = line.plain[span.start : span.end]
    room = max(width - line.cell_len + cell_len(path), width // 2)
    if cell_len(path) <= room:
        return line.copy()
    kept = chop_cells(path[::-1], max(room - 1, 2))[0]
    return line[: span.start] + Text("…") + line[span.end - len(kept) :]

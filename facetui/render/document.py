"""A report as plain blocks, which print to a terminal and to HTML alike. All text in them is literal."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Union

from facetui.engine.core.arrays import Pixels

if TYPE_CHECKING:
    from facetui.render.chart import Plot

Tone = Literal["", "good", "bad", "doubt"]


class Heading(NamedTuple):
    text: str


class Remark(NamedTuple):
    text: str
    tone: Tone = ""


class Facts(NamedTuple):
    """Labels and their values."""

    rows: Sequence[tuple[str, str]]


class Table(NamedTuple):
    """A heading that starts with > is that of a column of numbers."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    more: int = 0  # rows left out
    name: str = ""  # for its files, where the title will not do
    footnote: str = ""  # for its files, which lack the report's remarks


class Portrait(NamedTuple):
    picture: Pixels | Callable[[], Pixels]  # a function is called only if the picture is really shown
    caption: Sequence[str]  # lines, the first of them the main one
    tone: Tone = ""

    @property
    def pixels(self) -> Pixels:
        return self.picture() if callable(self.picture) else self.picture


class Portraits(NamedTuple):
    """Groups of faces that belong side by side."""

    title: str
    groups: Sequence[Sequence[Portrait]]
    rows: int = 8  # their height in a terminal


class Matrix(NamedTuple):
    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    counts: Mapping[tuple[int, int], int]  # by (row, column); empty cells are left out
    right: frozenset[tuple[int, int]]  # the cells that are right answers


Block = Union[Heading, Remark, Facts, Table, Portraits, Matrix, "Plot"]
Document = list[Block]

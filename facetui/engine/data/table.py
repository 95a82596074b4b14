"""Delimited text as editors and spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TextIO

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import StrPath
from facetui.engine.data.textfiles import open_text

DELIMITERS = "\t;,"
TOP_ROWS = 50
"""How far down a file its delimiter and its header are looked for."""


class Row(NamedTuple):
    """A row's line number, from 1, and its cells without the spaces around them or empty ones at the end."""

    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """The cell in a column, or "" if the row ends before it."""
        return self.cells[column] if column < len(self.cells) else ""


class Header(NamedTuple):
    """The column of each field that a header names, and the rows under it."""

    columns: dict[str, int]
    rows: Sequence[Row]


def read_rows(path: StrPath) -> list[Row]:
    """Every row that is not blank, split by whichever of tab, semicolon and comma the file uses."""
    with open_text(path) as stream:
        return list(split_rows(stream, find_delimiter(stream), path))


def top_rows(path: StrPath) -> list[Row]:
    """The first rows, which are enough to tell what a table holds."""
    with open_text(path) as stream:
        return list(islice(split_rows(stream, find_delimiter(stream), path), TOP_ROWS))


def find_header(
    rows: Sequence[Row], names: Mapping[str, Sequence[str]], optional: Collection[str] = ()
) -> Header | None:
    """The first row that has a title for every field, but for `optional` ones. Rows above it are passed over.

    `names` gives each field's possible titles, best first. Case, spaces and punctuation do not count.
    """
    for index, row in enumerate(rows[:TOP_ROWS]):
        cells = [_plain(cell) for cell in row.cells]
        columns: dict[str, int] = {}
        for field, titles in names.items():
            found = (cells.index(title) for title in map(_plain, titles) if title in cells)
            if (column := next((at for at in found if at not in columns.values()), None)) is not None:
                columns[field] = column
        if columns and all(field in columns or field in optional for field in names):
            return Header(columns, [below for below in rows[index + 1 :] if below.cells != row.cells])
    return None


def line_error(path: StrPath, row: Row, problem: str) -> FacetuiError:
    """The error for a problem in one row."""
    return FacetuiError(f"{path}, line {row.line}: {problem}")


def quoted(text: str) -> str:
    """A cell for a message: in quotes, on one line, and not too long."""
    return repr(text if len(text) <= 120 else text[:117] + "...")


def find_delimiter(stream: TextIO) -> str:
    """The one that Excel's `sep=` line names, or the first to split most top rows evenly, or ""."""
    lines = list(islice(filter(str.strip, stream), TOP_ROWS))
    stream.seek(0)
    if lines and (declared := _declared(lines[0])):
        return declared
    best, most = "", 0
    for delimiter in DELIMITERS:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            for cells in csv.reader(map(_trimmed, lines), delimiter=delimiter, skipinitialspace=True):
                widths[len(cells)] += 1
        even = max((count for width, count in widths.items() if width > 1), default=0)
        if even > most:
            best, most = delimiter, even
    return best


def split_rows(lines: Iterable[str], delimiter: str, path: StrPath) -> Iterator[Row]:
    """The rows of `lines`, one at a time. With no delimiter, each has one cell."""
    reader = csv.reader(
        map(_trimmed, lines), delimiter=delimiter or "\x1f", skipinitialspace=True, strict=True
    )
    start = 1
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (start == 1 and _declared(delimiter.join(raw))):
                yield Row(start, cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise line_error(
            path, Row(start, []), f"cannot split it into cells ({error}); check its quotes"
        ) from None


def _trimmed(line: str) -> str:
    # Files that were joined together have a byte order mark at each seam.
    return line.strip(" \n\ufeff") + "\n"


def _declared(line: str) -> str:
    match = re.fullmatch(r'"?sep=([\t;,|:])"?[;,\s]*', line, re.IGNORECASE)
    return match[1] if match else ""


def _plain(title: str) -> str:
    return re.sub(r"[\W_]+", "", title).casefold()

"""One score file as columns: its layout from the top rows, then every row at numpy's speed."""

import io
import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import resolve
from facetui.engine.data.names import extension, person_name
from facetui.engine.data.table import (
    TOP_ROWS,
    Row,
    find_delimiter,
    find_header,
    line_error,
    quoted,
    split_rows,
)
from facetui.engine.data.textfiles import open_text
from facetui.engine.data.trial_labels import is_genuine

_SCORE = {"score": ("score", "scores", "similarity", "distance")}
_HEADERS = (
    {
        "claimed": ("bio_ref_subject_id", "reference_subject_id", "claimed_id", "claimed"),
        "real": ("probe_subject_id", "real_id", "real"),
        "probe": ("probe_template_id", "probe_key", "probe_reference_id", "test_label", "probe"),
        **_SCORE,
    },
    {"label": ("label", "genuine", "is_genuine", "same", "is_same"), **_SCORE},
    _SCORE,
)
_BY_WIDTH = {4: {"claimed": 0, "real": 1, "probe": 2}, 5: {"claimed": 0, "real": 2, "probe": 3}}
_FRACTION = r"\d[.,]\d"
_MISSING = ("", "na", "n/a", "#n/a", "none", "null")


class Names(NamedTuple):
    """A column of text: row i holds names[codes[i]]."""

    codes: NDArray[np.intp]
    names: list[str]


@dataclass(frozen=True)
class Columns:
    """A file's scores (n,), NaN where there is none, and those it has of label, claimed, real and probe."""

    path: str
    score: NDArray[np.float64]
    text: dict[str, Names]
    notes: list[str]
    width: int  # fields on a line


class _Layout(NamedTuple):
    delimiter: str
    """Empty for runs of spaces."""
    line: int
    """Where the scores start."""
    width: int
    score: int
    text: dict[str, int]
    header: list[str]


Codebooks = dict[str, defaultdict[str, int]]


def read_columns(path: str, fields: dict[str, int] | None = None) -> Columns:
    """Read a score file of any of the layouts. `fields` names otherwise unknown columns before the score."""
    notes: list[str] = []
    with open_text(path) as stream:
        layout = _layout(stream, path, notes)
        if fields and not layout.text and layout.score == len(fields):
            layout = layout._replace(text=fields)
        books: Codebooks = {field: defaultdict(count().__next__) for field in layout.text}
        try:
            score, codes = _read_clean(stream, path, layout, books)
        except ValueError:
            books = {field: defaultdict(count().__next__) for field in layout.text}
            score, codes = _read_by_row(stream, path, layout, books, notes)
    text = {field: _tidied(codes[field], list(books[field])) for field in books}
    return Columns(path, score, text, notes, layout.width)


def _rows(stream: TextIO, delimiter: str, path: str) -> Iterator[Row]:
    stream.seek(0)
    for row in split_rows(stream, delimiter, path):
        # Among delimited rows, one that starts with # and ends with a score is a name's and no comment.
        if not row.cells[0].startswith("#") or (
            delimiter and _is_score(row.cells[-1]) and len(row.cells) > 1
        ):
            yield row if delimiter else Row(row.line, row.cells[0].split())


def _layout(stream: TextIO, path: str, notes: list[str]) -> _Layout:
    delimiter = find_delimiter(stream)
    rows = list(islice(_rows(stream, delimiter, path), TOP_ROWS))
    if delimiter and not find_header(rows, _HEADERS[0], ["probe"]) and _is_spaced(rows, delimiter):
        delimiter = ""
        rows = list(islice(_rows(stream, delimiter, path), TOP_ROWS))
    for titles in _HEADERS:
        header = find_header(rows, titles, ["probe"])
        if header and header.rows:
            cells = [row.cells for row in rows if row.line < header.rows[0].line][-1]
            text = dict(header.columns)
            score = text.pop("score")
            if text or (score < len(cells) - 1 and _is_score(header.rows[0].cell(score))):
                return _Layout(delimiter, header.rows[0].line, len(cells), score, text, cells)
    return _untitled_layout(rows, delimiter, path, notes)


def _untitled_layout(rows: list[Row], delimiter: str, path: str, notes: list[str]) -> _Layout:
    """Tell bob's layouts apart by their number of columns. Anything else just ends with a score."""
    scored = [row.cells for row in rows if _is_score(row.cells[-1])]
    if not scored:
        raise FacetuiError(f"{path} has no scores; each line should end with one")
    width = Counter(map(len, scored[::-1])).most_common(1)[0][0]
    text, score = _BY_WIDTH.get(width, {}), width - 1
    if width == 2:
        lower = [cells for cells in scored[len(scored) // 2 :] if len(cells) == 2]  # clear of any title
        # With no title above it, a lone letter such as n is more likely a name than a label.
        if all(is_genuine(cells[0]) is not None and cells[0].lower() not in ("y", "n") for cells in lower):
            text = {"label": 0}
        elif all(is_genuine(cells[1]) is not None and re.search(_FRACTION, cells[0]) for cells in lower):
            text, score = {"label": 1}, 0

    def is_title(row: Row) -> bool:  # such as `Experiment 3`
        if len(row.cells) != width:
            last = row.cells[-1]
            return not (_is_score(last) and (len(row.cells) == 1 or re.search(_FRACTION, last)))
        if "label" in text:
            return is_genuine(row.cells[text["label"]]) is None and not re.search(_FRACTION, row.cells[score])
        return not _is_score(row.cells[score]) and not re.search(f"^#|{_FRACTION}", row.cells[score])

    first = next((row for row in rows if not is_title(row)), rows[0])
    above = [row for row in rows if row.line < first.line]
    if above and not find_header(above, _SCORE):
        notes.append(f"the scores of {path} start at line {first.line}; what is above was taken for a title")
    return _Layout(delimiter, first.line, width, score, text, above[-1].cells if above else [])


def _is_spaced(rows: list[Row], delimiter: str) -> bool:
    """Whether spaces part the cells, and the delimiter is a title's, a name's or a decimal comma."""
    lines = [row.cells for row in rows if row.cells[-1][-1].isdigit()]
    if 2 * sum(len(cells) == 1 or " " in cells[-1] for cells in lines) > len(lines):
        return True
    if delimiter != "," or any(len(row.cells) > 1 and find_header([row], _SCORE) for row in rows):
        return False
    if {cells[0] for cells in lines} == {"1", "-1"}:
        return False
    decimal = sum(
        bool(re.fullmatch(r"([^,]*\s)?[-+]?\d+(,\d+)?([eE][-+]?\d+)?", ",".join(cells))) for cells in lines
    )
    return 2 * decimal > len(lines)


def _is_score(cell: str) -> bool:
    return _number(cell) is not None


def _number(cell: str) -> float | None:
    try:
        return None if "_" in cell else float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan if cell.lower() in _MISSING else None


def _read_clean(
    stream: TextIO, path: str, layout: _Layout, books: Codebooks
) -> tuple[NDArray[np.float64], dict[str, NDArray[np.intp]]]:
    """Read a file that programs wrote, without running any Python for a row. Any oddity is a ValueError."""
    types: list[type | str] = ["U1"] * layout.width
    types[layout.score] = np.float64
    for column in layout.text.values():
        types[column] = np.intp
    stream.seek(0)
    is_plain = isinstance(stream.buffer, io.BufferedReader)  # a large file, neither compressed nor archived
    table = np.loadtxt(
        # numpy reads a path in blocks and a stream by lines, but it unpacks paths with some other endings.
        Path(resolve(path)).absolute()
        if is_plain and extension(path) in ("csv", "tsv", "txt", "")
        else stream,
        encoding=stream.encoding,
        dtype=[(str(column), kind) for column, kind in enumerate(types)],
        delimiter=layout.delimiter or None,
        converters={column: books[field].__getitem__ for field, column in layout.text.items()},
        skiprows=layout.line - 1,
        comments=None,
        quotechar='"' if layout.delimiter else None,
        ndmin=1,
    )
    score = np.ascontiguousarray(table[str(layout.score)])
    odd = any(
        not name.strip() or re.search(r'^\s*["#\ufeff]|\n', name) for book in books.values() for name in book
    )
    comments = types[0] == "U1" and (table["0"] == "#").any()
    if odd or comments or np.isinf(score).any() or None in map(is_genuine, books.get("label", ())):
        raise ValueError
    return score, {field: table[str(column)] for field, column in layout.text.items()}


def _read_by_row(
    stream: TextIO, path: str, layout: _Layout, books: Codebooks, notes: list[str]
) -> tuple[NDArray[np.float64], dict[str, NDArray[np.intp]]]:
    """Read a file that people or spreadsheets have touched, or name the line that is wrong."""
    scores = array("d")
    codes = {field: array("q") for field in books}
    marks: dict[str, Row] = {}  # the first row with each way of writing a number
    ragged = not layout.delimiter and not layout.text and layout.score == layout.width - 1
    for row in _rows(stream, layout.delimiter, path):
        if row.line < layout.line or row.cells == layout.header:
            continue
        cells = len(row.cells)
        if not ragged and (
            cells > layout.width or cells < (layout.score if layout.delimiter else layout.width)
        ):
            raise line_error(path, row, f"the other lines have {layout.width} fields and this has {cells}")
        cell = row.cells[-1] if ragged else row.cell(layout.score)
        score = _number(cell)
        if score is None or math.isinf(score):
            raise line_error(
                path, row, f"{quoted(cell)} is not a score; write a finite number like 0.75, or nan"
            )
        scores.append(score)
        if "," in cell:
            marks.setdefault("thousands" if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) else "comma", row)
        elif "." in cell:
            marks.setdefault("point", row)
        for field, column in layout.text.items():
            name = row.cell(column)
            if not name or (field == "label" and name not in books[field] and is_genuine(name) is None):
                wanted = "1 for genuine or -1 for impostor" if field == "label" else "a name"
                raise line_error(path, row, f"field {column + 1} is {quoted(name)}; it should be {wanted}")
            codes[field].append(books[field][name])
    if comma := marks.get("comma") or marks.get("thousands"):
        if "point" in marks or "comma" not in marks:
            problem = "the comma in its score may mark decimals or thousands; write all scores like 1234.5"
            raise line_error(path, comma, problem)
        notes.append(f"the commas in the scores of {path} were read as decimal points")
    return np.array(scores), {field: np.array(column, np.intp) for field, column in codes.items()}


def _tidied(codes: NDArray[np.intp], spellings: list[str]) -> Names:
    """Merge the spellings of a name that look the same."""
    book: dict[str, int] = {}
    merged = [book.setdefault(person_name(spelling), len(book)) for spelling in spellings]
    return Names(np.array(merged, np.intp)[codes], list(book))

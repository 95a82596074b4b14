"""List files: a picture's path on each line, perhaps with its person."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.files import StrPath
from facetui.engine.core.paths import resolve
from facetui.engine.data.names import (
    PICTURE_EXTENSIONS,
    composed,
    extension,
    is_hidden,
    may_be_picture,
    person_name,
)
from facetui.engine.data.samples import Sample
from facetui.engine.data.table import (
    DELIMITERS,
    TOP_ROWS,
    Row,
    find_delimiter,
    find_header,
    line_error,
    open_text,
    quoted,
    split_rows,
)

_PATH_TITLES = "path,file path,image path,img path,file,file name,image,image file,img,picture,photo"
_PERSON_TITLES = "person,person name,identity,subject,name,full name,label,class,who,person id,subject id,id"
_TITLES = {"path": _PATH_TITLES.split(","), "person": _PERSON_TITLES.split(",")}
_NO_PICTURES = "lists no pictures; put a picture's path and its person on each line"
_is_file = os.path.isfile  # a Path for each of a long list's lines would cost more than the look-up


class Listed(NamedTuple):
    """A line of a list: its path as written, and the sample. In a list of paths alone, that has no person."""

    written: str
    sample: Sample


class Finder:
    """Finds the paths written in a file: beside it, one folder up, or in the working directory."""

    def __init__(self, file: str, *, here_first: bool = False) -> None:
        folder = Path(file).parent
        near = [str(folder), str(folder / "..")]
        self._bases = [".", *near] if here_first else [*near, "."]
        self._folder = cache(lambda base, folder: prefix(Path(base, resolve(folder))))

    def find(self, written: str) -> str | None:
        """The file's path, whichever way its slashes lean and its accents are composed."""
        forward = written.replace("\\", "/")
        spellings = (forward, written, composed(forward), unicodedata.normalize("NFD", forward))
        tries = (self._under(base, spelling) for spelling in spellings for base in self._bases)
        return next(filter(_is_file, tries), None)

    def find_all(self, written: Sequence[str]) -> list[str | None]:
        """Find many. A folder that has them all wins over a nearer one that has namesakes of some."""
        for base in self._bases:
            found: list[str | None] = []
            for text in written:
                if not _is_file(path := self._under(base, text.replace("\\", "/"))):
                    break
                found.append(path)
            else:
                return found
        return [self.find(text) for text in written]

    def _under(self, base: str, written: str) -> str:
        if written.startswith("@"):
            written = resolve(written)
        folder, slash, name = written.rpartition("/")
        return "" if "\0" in written else self._folder(base, folder + slash) + name


def prefix(folder: StrPath) -> str:
    """What goes before the name of a file in `folder`, with no `.`, and `..` only where it is needed."""
    tidy = Path()
    for part in Path(folder).parts:
        up = part == ".." and tidy.name not in ("", "..") and not os.path.islink(tidy)  # noqa: PTH114
        tidy = tidy.parent if up else tidy / part
    return str(tidy / "_")[:-1]


def listed_paths(path: StrPath) -> list[tuple[str, str]]:
    """Each path of a course list, as written and as found, in order. The working directory is tried first."""
    return [
        (written, sample.path)
        for written, sample in read_list(resolve(path), [], labelled=False, here_first=True)
    ]


def read_list(
    path: str, notes: list[str], *, labelled: bool = True, here_first: bool = False
) -> list[Listed]:
    """The lines of a list, in order. What had to be assumed is added to `notes`."""
    finder = Finder(path, here_first=here_first)
    rows, column = _rows_and_path_column(path, finder)
    start = next(
        (at for at, row in enumerate(rows) if _is_path(row.cell(column)) or finder.find(row.cell(column))), 0
    )
    above = rows[:start]
    repeated = above[-1].cells if above else None
    rows = [row for row in rows[start:] if row.cells != repeated and not _is_litter(row.cell(column))]
    if not rows:
        raise FacetuiError(f"{path} {_NO_PICTURES}")
    person_column = _person_column(path, above, rows, column, notes) if labelled else None
    titles = _attribute_titles(above, rows, {column, person_column})
    written = [row.cell(column) for row in rows]
    found = finder.find_all(written)
    tidy = cache(person_name)
    listed = []
    for row, text, file in zip(rows, written, found, strict=True):
        if file is None:
            raise line_error(path, row, _missing(text, found.count(None)))
        person = None if person_column is None else tidy(row.cell(person_column))
        if person_column is not None and (not person or "\n" in person):
            raise line_error(path, row, f"{quoted(text)} needs a person's name, on one line")
        attributes = {title: composed(row.cell(at)) for title, at in titles.items()}
        listed.append(Listed(text, Sample(file, person, attributes)))
    return listed


def _rows_and_path_column(path: str, finder: Finder) -> tuple[list[Row], int]:
    """Split the file in the way that finds the most pictures: a comma or a space may be part of a path."""
    exists = cache(lambda cell: bool(cell and finder.find(cell)))
    tops: dict[str, list[Row]] = {}
    with open_text(path) as stream:
        for delimiter in (find_delimiter(stream), "", *DELIMITERS, " "):
            stream.seek(0)
            top = tops[delimiter] = []
            with suppress(FacetuiError):  # quotes that are wrong for one delimiter may be right for another
                for row in islice(split_rows(stream, delimiter, path), TOP_ROWS):
                    top.append(row)
        delimiter = max(tops, key=lambda each: sum(any(map(exists, row.cells)) for row in tops[each]))
        stream.seek(0)
        rows = [row for row in split_rows(stream, delimiter, path) if not _is_comment(row, finder)]
    if delimiter == " ":  # `path First Last`
        rows = [Row(line, [cells[0], " ".join(cells[1:])]) for line, cells in rows]
    counts = Counter(at for row in rows[:TOP_ROWS] for at, cell in enumerate(row.cells) if exists(cell))
    if counts:
        return rows, counts.most_common(1)[0][0]
    for row in rows:
        for cell in filter(_is_path, row.cells):
            raise line_error(path, row, _missing(cell, 1))
    raise FacetuiError(f"{path} {_NO_PICTURES}")


def _person_column(path: str, above: list[Row], rows: list[Row], column: int, notes: list[str]) -> int | None:
    """The column that the header names, else the one after the paths; None in a list of paths alone."""
    filled = {at for row in rows for at, cell in enumerate(row.cells) if cell} - {column}
    header = above[-1] if above else Row(0, [])
    others = Row(header.line, ["" if at == column else title for at, title in enumerate(header.cells)])
    if titled := find_header([others], {"person": _TITLES["person"]}):
        if wide := next((row for row in rows if len(row.cells) > len(header.cells)), None):
            raise line_error(
                path, wide, "it has more cells than the header; put quotes around a name with a comma"
            )
        return titled.columns["person"]
    if find_header([header], {"path": _TITLES["path"]}):
        filled = {at for at in filled if at > column or header.cell(at)}  # not pandas's row numbers
        if len(filled) > 1:
            raise line_error(
                path, header, "cannot tell which column holds the people; give it the title `person`"
            )
    elif above:
        notes.append(f"the list starts at line {rows[0].line}; what is above was taken for a title")
    person = min(filled, key=lambda at: (at < column, abs(at - column)), default=None)
    if person is not None and len(filled) > 1:
        notes.append(f"the people were taken from column {person + 1}; a header can name another `person`")
    return person


def _attribute_titles(above: list[Row], rows: list[Row], used: set[int | None]) -> dict[str, int]:
    """The further columns by title. Where there is no header they are `column 3` and so on."""
    width = max(len(row.cells) for row in rows)
    if above and len(header := above[-1].cells) >= width:
        return {composed(title): at for at, title in enumerate(header) if title and at not in used}
    return {f"column {at + 1}": at for at in range(width) if at not in used}


def _is_path(cell: str) -> bool:
    return extension(cell) in PICTURE_EXTENSIONS or bool(
        re.fullmatch(r"\S+[./\\]\w+", cell) and may_be_picture(cell)
    )


def _is_comment(row: Row, finder: Finder) -> bool:
    """A line that starts with #, unless it is a file's name, a numbered row or a header."""
    first = row.cells[0]
    if not first.startswith("#") or finder.find(first) or find_header([row], _TITLES):
        return False
    return not (re.fullmatch(r"#\d+", first) and len(row.cells) > 1)


def _is_litter(written: str) -> bool:
    """Lists made with `find` or `dir` name everything in the folder, themselves included."""
    name = written.replace("\\", "/").rpartition("/")[2]
    return is_hidden(name) or not may_be_picture(name)


def _missing(written: str, count: int) -> str:
    more = f", nor {count - 1} more" if count > 1 else ""
    return (
        f"cannot find the file {quoted(written)}{more}; "
        "paths start from the list's folder, its parent or the working directory"
    )

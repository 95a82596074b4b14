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
from facetui.engine.core.limits import MAX_FACES
from facetui.engine.core.paths import StrPath, resolve
from facetui.engine.data.list_columns import TITLES, find_person_column
from facetui.engine.data.names import (
    PICTURE_EXTENSIONS,
    composed,
    extension,
    is_hidden,
    may_be_picture,
    person_name,
)
from facetui.engine.data.samples import Rectangle, Sample
from facetui.engine.data.sources import is_file, subfolders
from facetui.engine.data.table import (
    DELIMITERS,
    TOP_ROWS,
    Row,
    find_delimiter,
    find_header,
    line_error,
    quoted,
    split_rows,
)
from facetui.engine.data.textfiles import open_text

BOX_TITLE = "face_box"
"""Of the column that says which face of a photo is meant, as `x y width height`."""

_NO_PICTURES = "lists no pictures; put a picture's path and its person on each line"
_PICTURE_FOLDER = re.compile(r"(?i)img|image|photo|pic|face")


class Listed(NamedTuple):
    """A line of a list: its path as written, and the sample. In a list of paths alone, that has no person."""

    written: str
    sample: Sample


class PathFinder:
    """Finds the paths written in a file: beside it, one folder up, or in the working directory."""

    def __init__(self, file: str, *, here_first: bool = False) -> None:
        folder = Path(file).parent
        near = self._near = [str(folder), str(folder / "..")]
        self._bases = [".", *near] if here_first else [*near, "."]
        self._folder = cache(lambda base, folder: prefix(Path(base, resolve(folder))))

    def find(self, written: str) -> str | None:
        """The file's path, whichever way its slashes lean and its accents are composed."""
        forward = written.replace("\\", "/")
        spellings = (forward, written, composed(forward), unicodedata.normalize("NFD", forward))
        tries = (self._under(base, spelling) for spelling in spellings for base in self._bases)
        return next(filter(is_file, tries), None)

    def find_all(self, written: Sequence[str]) -> list[str | None]:
        """Find many. A folder that has them all wins over a nearer one that has namesakes of some."""
        for base in self._bases:
            found: list[str | None] = []
            for text in written:
                if not is_file(path := self._under(base, text.replace("\\", "/"))):
                    break
                found.append(path)
            else:
                return found
        return [self.find(text) for text in written]

    def look_beside(self, written: Sequence[str]) -> list[str]:
        """The nearest folders beside the file that hold these paths. If only one does, paths start there.

        Of the folders beside the file's own, only those named like Img or photos are entered.
        """
        own, parent = self._near
        for top in (own, parent):
            folders = [f"{top}/{name}" for name in subfolders(top) if not is_hidden(name)]
            if top == parent:
                folders = [folder for folder in folders if _PICTURE_FOLDER.match(Path(folder).name)]
            folders += [f"{folder}/{name}" for folder in folders for name in subfolders(folder)]
            counts = {
                folder: sum(is_file(self._under(folder, text.replace("\\", "/"))) for text in written)
                for folder in folders
            }
            if most := max(counts.values(), default=0):
                holders = [folder for folder, count in counts.items() if count == most]
                if len(holders) == 1:
                    self._bases = holders
                return [prefix(folder) for folder in holders]
        return []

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
    finder = PathFinder(path, here_first=here_first)
    rows, column = _rows_and_path_column(path, finder, notes)
    start = next(
        (at for at, row in enumerate(rows) if _is_path(row.cell(column)) or finder.find(row.cell(column))), 0
    )
    above = rows[:start]
    repeated = above[-1].cells if above else None
    rows = [row for row in rows[start:] if row.cells != repeated and not _is_litter(row.cell(column))]
    if not rows:
        raise FacetuiError(f"{path} {_NO_PICTURES}")
    person_column = find_person_column(path, above, rows, column, notes) if labelled else None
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
        box = _box(path, row, attributes.pop(BOX_TITLE, ""))
        listed.append(Listed(text, Sample(file, person, attributes, box if labelled else None)))
    return listed


def _box(path: str, row: Row, cell: str) -> Rectangle | None:
    if not cell:
        return None
    if not re.fullmatch(r"\d{1,6} +\d{1,6}( +[1-9]\d{0,5}){2}", cell, re.ASCII):
        raise line_error(path, row, f"{BOX_TITLE} must be `x y width height` in pixels, not {quoted(cell)}")
    x, y, width, height = map(int, cell.split())
    return x, y, width, height


def _rows_and_path_column(path: str, finder: PathFinder, notes: list[str]) -> tuple[list[Row], int]:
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
        cells = dict.fromkeys(cell for top in tops.values() for row in top for cell in row.cells)
        if not any(map(exists, cells)):
            _look_beside(path, finder, [cell for cell in cells if _is_path(cell)], notes)
            exists.cache_clear()
        delimiter = max(tops, key=lambda each: sum(any(map(exists, row.cells)) for row in tops[each]))
        titles = next((at for at, row in enumerate(tops[delimiter]) if any(map(exists, row.cells))), 0)
        stream.seek(0)
        if next(islice(filter(str.strip, stream), titles + MAX_FACES, None), None):
            raise FacetuiError(f"{path} has more than the limit of {MAX_FACES:,} pictures; use a part of it")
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


def _look_beside(path: str, finder: PathFinder, written: list[str], notes: list[str]) -> None:
    """CelebA's lists, among others, have bare file names, with the pictures in a folder of their own."""
    folders = finder.look_beside(written) if written else []
    if len(folders) > 1:
        raise FacetuiError(
            f"the pictures of {path} are in both {folders[0]} and {folders[1]}; move the list into one"
        )
    if folders:
        notes.append(f"the list's pictures were found in {folders[0]}")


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


def _is_comment(row: Row, finder: PathFinder) -> bool:
    """A line that starts with #, unless it is a file's name, a numbered row or a header."""
    first = row.cells[0]
    if not first.startswith("#") or finder.find(first) or find_header([row], TITLES):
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

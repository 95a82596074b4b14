"""Which column of a list holds the people."""

import re
from pathlib import PureWindowsPath

from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.table import Row, find_header, line_error, quoted

_PATH_TITLES = "path,file path,image path,img path,file,file name,image,image file,img,picture,photo"
_PERSON_TITLES = "person,person name,identity,subject,name,full name,label,class,who,person id,subject id,id"
TITLES = {"path": _PATH_TITLES.split(","), "person": _PERSON_TITLES.split(",")}
_PATH_WORD = re.compile(r"(?i)path|file|image|img|picture|photo")
_PERSON_WORD = re.compile(
    r"(?i)(person|people|identity|subject|label|class|who|employee|staff|student|member|user|participant|patient"
    r"|client|customer|speaker|actor|player|celeb|celebrity|individual|target|surname)"
    r"s?[ _-]?(id|name|no|number)?"
)


def find_person_column(
    path: str, above: list[Row], rows: list[Row], paths: int, notes: list[str]
) -> int | None:
    """The column that the header names, else the one after the `paths` column; None for paths alone."""
    header = above[-1] if above else Row(0, [])
    filled = {at for row in rows for at, cell in enumerate(row.cells) if cell} - {paths}
    has_header = find_header([header], {"path": TITLES["path"]}) is not None
    if has_header:
        filled = {at for at in filled if at > paths or header.cell(at)}  # not pandas's row numbers
    person = _titled(header, {paths})
    if person is not None:
        if wide := next((row for row in rows if len(row.cells) > len(header.cells)), None):
            raise line_error(
                path, wide, "it has more cells than the header; put quotes around a name with a comma"
            )
        title = header.cell(person).strip("#_ ").lower()
        rival = _titled(header, {paths, person})
        if title == "name" and rival is not None and _repeats_file_names(rows, person, paths):
            raise _which_column(path, header)
        if title != "id":
            return person
    elif has_header and len(filled) > 1:
        raise _which_column(path, header)
    else:
        if above and not has_header:
            notes.append(f"the list starts at line {rows[0].line}; what is above was taken for a title")
        person = min(filled, key=lambda at: (at < paths, abs(at - paths)), default=None)
        if person is None:
            return None
        title = header.cell(person).strip("#_ ")
        if title and _PATH_WORD.search(header.cell(paths)) and not _PERSON_WORD.fullmatch(title):
            raise line_error(
                path,
                header,
                f"cannot tell which column holds the people; if it is {quoted(title)}, title it `person`, "
                "or else take them from the paths with --person REGEX",
            )
        if len(filled) > 1:
            notes.append(
                f"the people were taken from column {person + 1}; a header can name another `person`"
            )
    if _is_serial(rows, person):
        # It numbers either the pictures or, in a gallery of one picture each, the people.
        folders = len({row.cell(paths).replace("\\", "/").rpartition("/")[0] for row in rows})
        is_plain_gallery = not above and person > paths and folders == 1
        if len(filled) > 1 or not (folders == len(rows) or is_plain_gallery):
            raise line_error(
                path,
                header if above else rows[0],
                f"column {person + 1} differs on every line, so cannot tell which column holds the people; "
                "title theirs `person` in a header",
            )
    return person


def _titled(header: Row, passed_over: set[int]) -> int | None:
    cells = ["" if at in passed_over else title for at, title in enumerate(header.cells)]
    found = find_header([Row(header.line, cells)], {"person": TITLES["person"]})
    return found.columns["person"] if found else None


def _is_serial(rows: list[Row], column: int) -> bool:
    """Whether a column looks like row numbers or unique ids: each value has a digit, and none repeats."""
    values = {row.cell(column) for row in rows}
    return 1 < len(values) == len(rows) and all(re.search(r"\d", value) for value in values)


def _repeats_file_names(rows: list[Row], column: int, paths: int) -> bool:
    files = (PureWindowsPath(row.cell(paths)) for row in rows)  # either slash parts it
    return all(row.cell(column) in (file.name, file.stem) for row, file in zip(rows, files, strict=True))


def _which_column(path: str, header: Row) -> FacetuiError:
    return line_error(path, header, "cannot tell which column holds the people; give it the title `person`")

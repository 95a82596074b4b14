"""The layouts of pairs files: LFW's, tables of two paths and a label, CALFW's and CPLFW's, and CFP's."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.files import explained
from facetui.engine.core.paths import StrPath, resolve
from facetui.engine.data.labels import label
from facetui.engine.data.names import PICTURE_EXTENSIONS, extension, natural_key, person_name
from facetui.engine.data.table import Row, find_header, line_error, quoted, read_rows
from facetui.engine.data.trial_labels import is_genuine

STANDARD_FOLDS = 10
MOST_INFERRED_FOLDS = 20
"""Same and different pairs that alternate more often than this are mixed, not in folds."""

Picture = tuple[str, int] | str
"""A person and the number of one of their pictures, or the end of a path."""

_LABEL_TITLES = ("label", "same", "is_same", "decision", "match", "is_match", "genuine", "target", "actual")
_FOLD_TITLES = ("fold", "fold_id", "split")


class WrittenPair(NamedTuple):
    first: Picture
    second: Picture
    same: bool | None  # None where only the pictures' people tell
    row: Row


class PairFile(NamedTuple):
    pairs: list[WrittenPair]
    folds: list[int] | None  # each pair's, from 0, if the file says


def read_pair_file(path: StrPath, people: Collection[str] = ()) -> PairFile:
    """`people` are the data set's names, which tell a faulty pair from a title or a comment."""
    if (folder := Path(resolve(path))).is_dir():
        return _cfp(folder)
    rows = [
        row
        for row in split_cells(read_rows(path))
        if not row.cell(0).startswith("#") or row.cell(0) in people
    ]
    single = [row for row in rows if len(row.cells) == 2 and is_picture(row.cells[0])]
    if 2 * sum(_number(row.cells[1]) is not None for row in single) > len(rows):
        return _two_lines_a_pair(path, [row for row in rows if row.line >= single[0].line])
    return _one_line_a_pair(path, rows, people)


def split_cells(table: Sequence[Row]) -> list[Row]:
    """Rows without pandas' row numbers, and split at spaces where the file has no other delimiter."""
    has_row_numbers = bool(table) and not table[0].cells[0]  # pandas gives their column no title
    rows = []
    for line, all_cells in table:
        cells = all_cells[1:] if has_row_numbers and len(all_cells) > 1 else all_cells
        rows.append(Row(line, list(map(person_name, cells[0].split() if len(cells) == 1 else cells))))
    return rows


def is_picture(cell: str) -> bool:
    return extension(cell) in PICTURE_EXTENSIONS


def inferred_folds(same: list[bool]) -> list[int]:
    """A fold starts wherever the kind of pair that opens the file comes back, if the other kind follows."""
    opening = same[0]
    comes_back = (now == opening and before != opening for before, now in pairwise(same))
    folds = list(accumulate(comes_back, initial=0))
    last = folds[-1] - 1 if same[-1] == opening else folds[-1]  # a last run of one kind is no fold
    folds = [min(fold, last) for fold in folds]
    sizes = Counter(folds).values()
    is_mixed = last >= MOST_INFERRED_FOLDS or max(sizes) > 2 * min(sizes)
    return [0] * len(same) if is_mixed else folds


def consecutive_folds(count: int, folds: int) -> list[int]:
    """Runs of equal length; the first are one longer if `folds` does not divide `count`."""
    return [fold for fold, run in enumerate(np.array_split(np.arange(count), folds)) for _ in run]


def _one_line_a_pair(path: StrPath, rows: list[Row], people: Collection[str]) -> PairFile:
    """`name i j`, `name i other j` or two paths, under optional titles and an optional count."""
    counts: list[int] = []
    titles: list[Row] = []
    pairs: list[WrittenPair] = []
    for row in rows:
        cells = [cell for cell in row.cells if cell]
        numbers = [number for number in map(_number, cells) if number is not None]
        if pictures := _pictures(cells):
            pairs.append(WrittenPair(*pictures, None, row))
        elif not pairs and len(numbers) == len(cells) <= 2:
            counts = numbers
        elif not pairs and row.cell(0) not in people:
            titles.append(row)
        elif not any(row.cells == title.cells for title in titles):
            text = quoted(" ".join(cells))
            raise line_error(path, row, f"{text} is not a pair; write `name 1 2` or `name 1 other 2`")
    if not pairs:
        raise FacetuiError(f"{path} has no pairs; write lines like `name 1 2` and `name 1 other 2`")
    folds = _declared_folds(path, counts, len(pairs)) if counts else None
    if not all(isinstance(pair.first, str) for pair in pairs):
        return PairFile(pairs, folds)
    fold_column = _titled(titles, _FOLD_TITLES)
    if fold_column is not None:
        folds = label([pair.row.cell(fold_column) for pair in pairs])[1].tolist()
    column = _titled(titles, _LABEL_TITLES)
    if column is None:
        column = _label_column(path, [pair.row for pair in pairs], fold_column)
    if column is None:
        return PairFile(pairs, folds)
    pairs = [_labelled(path, pair, column) for pair in pairs]
    if titles and _asks_whether_different(titles[-1], pairs[0].row, column):
        pairs = [pair._replace(same=not pair.same) for pair in pairs]
    return PairFile(pairs, folds)


def _asks_whether_different(titles: Row, first: Row, column: int) -> bool:
    """Under a title such as `is_different`, 1 and `yes` mean two people."""
    title = re.sub(r"^is[ _]?", "", titles.cell(column).lower())
    is_answer = re.fullmatch(r"(?i)[\d.,]+|y(es)?|no?|true|false", first.cell(column))
    return bool(is_answer) and title in ("different", "diff", "mismatch", "impostor", "imposter")


def _pictures(cells: list[str]) -> tuple[Picture, Picture] | None:
    if len(paths := list(filter(is_picture, cells))) == 2:
        return paths[0], paths[1]
    if len(cells) not in (3, 4):
        return None
    first, second = _number(cells[1]), _number(cells[-1])
    other = cells[0] if len(cells) == 3 else cells[2]
    return None if first is None or second is None else ((cells[0], first), (other, second))


def _number(cell: str) -> int | None:
    match = re.fullmatch(r"([0-9]{1,18})([.,]0+)?", cell)  # pandas writes 4.0 in a column with gaps
    return int(match[1]) if match else None


def _titled(titles: list[Row], names: Sequence[str]) -> int | None:
    header = find_header(titles[-1:], {"column": names})
    return header.columns["column"] if header else None


def _label_column(path: StrPath, rows: list[Row], fold_column: int | None) -> int | None:
    """The column that is nearly all labels, of both kinds."""
    found = []
    for column in range(len(rows[0].cells)):
        labels = Counter(is_genuine(row.cell(column)) for row in rows)
        if column != fold_column and labels[True] and labels[False] and labels[None] <= len(rows) / 4:
            found.append(column)
    if len(found) > 1:
        raise FacetuiError(
            f"columns {found[0] + 1} and {found[1] + 1} of {path} could each say which pairs are one person; "
            "title the right one `label`"
        )
    return found[0] if found else None


def _labelled(path: StrPath, pair: WrittenPair, column: int) -> WrittenPair:
    if (same := is_genuine(cell := pair.row.cell(column))) is None:
        raise line_error(path, pair.row, f"{quoted(cell)} is not a label; write 1 for one person, 0 for two")
    return pair._replace(same=same)


def _declared_folds(path: StrPath, counts: list[int], total: int) -> list[int]:
    """A header is `folds n` or just `n`: each fold has n pairs of one person, then n of two."""
    folds, each = counts if len(counts) == 2 else (1, counts[0])
    if folds * 2 * each != total:
        raise FacetuiError(
            f"{path} has {total} pairs but its header promises {folds * 2 * each}; "
            "restore the file, or delete the header to use the pairs that are there"
        )
    return consecutive_folds(total, folds)


def _two_lines_a_pair(path: StrPath, rows: list[Row]) -> PairFile:
    """CALFW and CPLFW: two lines of `file flag`. The flag is 0 for two people, and else 1 or the fold."""
    for row in rows:
        if not is_picture(row.cell(0)) or _number(row.cell(1)) is None:
            raise line_error(path, row, f"{quoted(' '.join(row.cells))} is not like `ana_0001.jpg 1`")
    if len(rows) % 2:
        raise line_error(
            path, rows[-1], "a pair takes two lines, and this one is left over; restore the file"
        )
    pairs, flags = [], []
    for first, second in zip(rows[::2], rows[1::2], strict=True):
        if (flag := _number(first.cells[1])) != _number(second.cells[1]):
            raise line_error(path, second, "its flag differs from its pair's, a line above; restore the file")
        pairs.append(WrittenPair(first.cells[0], second.cells[0], flag != 0, first))
        flags.append(flag)
    named = label([str(flag) for flag in flags if flag])[1].tolist()
    if not any(named):
        # With one block of each kind, the published folds take a tenth of each block.
        if any(inferred_folds([flag != 0 for flag in flags])) or len(named) % STANDARD_FOLDS:
            return PairFile(pairs, None)
        named = consecutive_folds(len(named), STANDARD_FOLDS)
    of_same = iter(named)
    of_different = iter(consecutive_folds(flags.count(0), max(named, default=0) + 1))
    return PairFile(pairs, [next(of_same if flag else of_different) for flag in flags])


def _cfp(folder: Path) -> PairFile:
    """A folder for each fold, with same.txt and diff.txt. Their numbers refer to lists two folders up."""
    with explained("read", folder):
        folds = sorted(
            (each.parent for each in folder.glob("*/same.txt")), key=lambda at: natural_key(at.name)
        )
    if not folds:
        raise FacetuiError(f"{folder} is a folder; give a pairs file, or CFP's Protocol/Split/FF or FP")
    whole = folder.resolve()
    if whole.name.upper() not in ("FF", "FP"):
        raise FacetuiError(f"{folder} does not say which of CFP's protocols it holds; name it FF or FP")
    lists = [_numbered_paths(whole.parent.parent / f"Pair_list_{pose}.txt") for pose in whole.name.upper()]
    pairs, numbers = [], []
    for number, fold in enumerate(folds):
        for file, same in ((fold / "same.txt", True), (fold / "diff.txt", False)):
            for row in split_cells(read_rows(file)):
                first, second = (paths.get(_number(row.cell(at))) for at, paths in enumerate(lists))
                if first is None or second is None:
                    text = quoted(",".join(row.cells))
                    raise line_error(file, row, f"{text} is not two numbers from the Pair_list files")
                pairs.append(WrittenPair(first, second, same, row))
                numbers.append(number)
    return PairFile(pairs, numbers)


def _numbered_paths(file: Path) -> dict[int | None, str]:
    rows = split_cells(read_rows(file))
    return {number: " ".join(row.cells[1:]) for row in rows if (number := _number(row.cell(0))) is not None}

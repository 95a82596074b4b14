"""Pairs of pictures to verify: LFW's pairs.txt and the tables that people make of it."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, pairwise

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.files import StrPath
from facetui.engine.data.dataset import Dataset
from facetui.engine.data.names import PICTURE_EXTENSIONS, extension, person_name
from facetui.engine.data.table import Row, line_error, quoted, read_rows

MOST_INFERRED_FOLDS = 20
"""Same and different pairs that alternate more often than this are mixed, not in folds."""

Picture = tuple[str, int] | str
"""A person and the number of one of their pictures, or the end of a path."""

_SAME = ("1", "yes", "true", "same")
_DIFFERENT = ("0", "-1", "no", "false", "different")


@dataclass(frozen=True)
class Pairs:
    """Parallel lists: each pair's two indices into the data set's entries, and its fold, from 0."""

    first: list[int]
    second: list[int]
    fold: list[int]


def read_pairs(path: StrPath, dataset: Dataset) -> Pairs:
    """Read `name i j` and `name i other j` lines, or lines of two paths, under an optional count."""
    counts, rows, pairs = _parse(path, set(dataset.labels))
    found = _locate(path, dataset, rows, pairs)
    same = [dataset.labels[first] == dataset.labels[second] for first, second in found]
    for row, pair, alike in zip(rows, pairs, same, strict=True):
        if isinstance(pair[0], str) and row.cell(2).lower() in (_DIFFERENT if alike else _SAME):
            truth = "one person" if alike else "two people"
            raise line_error(path, row, f"the label disagrees with {dataset.name}, where these are {truth}")
    if all(same) or not any(same):
        lacking = "two different people" if all(same) else "the same person"
        raise FacetuiError(f"{path} has no pairs of {lacking}; error rates need both kinds in one file")
    folds = _declared_folds(path, counts, len(same)) if counts else _inferred_folds(same)
    return Pairs([first for first, _ in found], [second for _, second in found], folds)


def _parse(path: StrPath, people: set[str]) -> tuple[list[int], list[Row], list[tuple[Picture, Picture]]]:
    """The numbers of the header, and each pair with its row. Titles above the pairs are passed over."""
    counts: list[int] = []
    rows: list[Row] = []
    pairs: list[tuple[Picture, Picture]] = []
    titles: list[list[str]] = []
    table = read_rows(path)
    numbered = bool(table) and not table[0].cells[0]  # pandas puts row numbers in a column with no title
    for line, cells in table:
        cells = cells[numbered:] or cells
        row = Row(
            line, [person_name(cell) for cell in (cells[0].split() if len(cells) == 1 else cells) if cell]
        )
        numbers = [number for number in map(_number, row.cells) if number is not None]
        if row.cell(0).startswith("#") and row.cell(0) not in people:
            continue
        if pair := _pair(row.cells):
            rows.append(row)
            pairs.append(pair)
        elif not pairs and len(numbers) == len(row.cells) <= 2:
            counts = numbers
        elif not pairs and row.cell(0) not in people:
            titles.append(row.cells)
        elif row.cells not in titles:
            text = quoted(" ".join(row.cells))
            raise line_error(path, row, f"{text} is not a pair; write `name 1 2` or `name 1 other 2`")
    if not pairs:
        raise FacetuiError(f"{path} has no pairs; write lines like `name 1 2` and `name 1 other 2`")
    return counts, rows, pairs


def _pair(cells: list[str]) -> tuple[Picture, Picture] | None:
    if len(cells) >= 2 and all(extension(cell) in PICTURE_EXTENSIONS for cell in cells[:2]):
        return cells[0].replace("\\", "/").removeprefix("./"), cells[1].replace("\\", "/").removeprefix("./")
    if len(cells) not in (3, 4):
        return None
    first, second = _number(cells[1]), _number(cells[-1])
    other = cells[0] if len(cells) == 3 else cells[2]
    return None if first is None or second is None else ((cells[0], first), (other, second))


def _number(cell: str) -> int | None:
    match = re.fullmatch(r"([0-9]{1,18})([.,]0+)?", cell)  # pandas writes 4.0 in a column with gaps
    return int(match[1]) if match else None


def _locate(
    path: StrPath, dataset: Dataset, rows: list[Row], pairs: list[tuple[Picture, Picture]]
) -> list[tuple[int, int]]:
    candidates = _index(dataset)
    absent: dict[Picture, Row] = {}
    for row, pair in zip(rows, pairs, strict=True):
        for picture in pair:
            paths = sorted(dataset.samples[index].path for index in candidates(picture))
            if not paths:
                absent.setdefault(picture, row)
            elif _stem(paths[0]) != _stem(paths[-1]):
                raise line_error(
                    path, row, f"{_shown(picture)} could be {paths[0]} or {paths[-1]}; rename one"
                )
    if absent:
        named = ", ".join(
            f"{_shown(picture)} (line {row.line})" for picture, row in list(absent.items())[:10]
        )
        more = f" and {len(absent) - 10} more" if len(absent) > 10 else ""
        raise FacetuiError(f"{path} names pictures that {dataset.name} lacks: {named}{more}")
    return [(candidates(first)[0], candidates(second)[0]) for first, second in pairs]


def _index(dataset: Dataset) -> Callable[[Picture], list[int]]:
    """A look-up of the entries that a picture may be, whatever their extension."""
    stems = [_stem(person_name(entry.path).replace("\\", "/")) for entry in dataset.samples]
    entries: dict[Picture, list[int]] = defaultdict(list)
    for index, (person, stem) in enumerate(zip(dataset.labels, stems, strict=True)):
        name = stem.rpartition("/")[2]
        entries[name].append(index)
        if number := re.search(r"([0-9]+)\)?$", name):
            entries[person, int(number[1])].append(index)

    def candidates(picture: Picture) -> list[int]:
        if not isinstance(picture, str):
            return entries[picture]
        stem = "/" + _stem(picture).lstrip("/")
        namesakes = entries[stem.rpartition("/")[2]]
        return [at for at in namesakes if f"/{stems[at]}".endswith(stem) or stem.endswith(f"/{stems[at]}")]

    return candidates


def _stem(path: str) -> str:
    return path.rpartition(".")[0] if extension(path) in PICTURE_EXTENSIONS else path


def _shown(picture: Picture) -> str:
    return quoted(picture if isinstance(picture, str) else f"{picture[0]}_{picture[1]:04d}")


def _declared_folds(path: StrPath, counts: list[int], total: int) -> list[int]:
    """A header is `folds n` or just `n`: each fold has n pairs of one person, then n of two."""
    folds, each = counts if len(counts) == 2 else (1, counts[0])
    if folds * 2 * each != total:
        raise FacetuiError(
            f"{path} has {total} pairs but its header promises {folds * 2 * each}; "
            "restore the file, or delete the header to use the pairs that are there"
        )
    return [index // (2 * each) for index in range(total)]


def _inferred_folds(same: list[bool]) -> list[int]:
    """A fold starts wherever the kind of pair that opens the file comes back, if the other kind follows."""
    folds = list(accumulate((now == same[0] != before for before, now in pairwise(same)), initial=0))
    last = folds[-1] - (same[-1] == same[0])
    return [min(fold, last) for fold in folds] if last < MOST_INFERRED_FOLDS else [0] * len(same)

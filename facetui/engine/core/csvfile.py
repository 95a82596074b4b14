"""Rows written as CSV, with users' text kept as text."""

import csv
import re
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from facetui.engine.core.paths import resolve
from facetui.engine.core.text import plain

_FORMULA = re.compile(r"\s*(?:[=+@]|-(?![\d.]+\Z))")
_SAMPLE_PATH = re.compile(r"@sample(/[\w.]{0,100}){0,4}", re.ASCII)


def inert(value: object) -> object:
    """A cell that a terminal or a spreadsheet shows and does not obey: a formula gets a leading quote."""
    if not isinstance(value, str):
        return value
    if _FORMULA.match(value) and not _is_sample_path(value):
        return "'" + plain(value)
    return plain(value)


def _is_sample_path(text: str) -> bool:
    """These stay bare, so that they can be given back to facetui. They hold nothing that could be run."""
    return bool(_SAMPLE_PATH.fullmatch(text)) and Path(resolve(text)).exists()


def write_csv(rows: Iterable[Mapping[str, Any]], stream: TextIO) -> None:
    """The first row's keys are the header."""
    rest = iter(rows)
    if (first := next(rest, None)) is not None:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(map(inert, first))
        writer.writerows([inert(row.get(key)) for key in first] for row in chain([first], rest))

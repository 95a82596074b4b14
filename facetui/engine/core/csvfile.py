"""Rows written as CSV, with users' text kept as text."""

import csv
import re
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, TextIO

from facetui.engine.core.text import plain

_FORMULA = re.compile(r"\s*(?:[=+@]|-(?![\d.]+\Z))")


def inert(value: object) -> object:
    """A cell that a terminal or a spreadsheet shows and does not obey: a formula gets a leading quote."""
    if not isinstance(value, str):
        return value
    return "'" * bool(_FORMULA.match(value) and not value.startswith("@sample")) + plain(value)


def write_csv(rows: Iterable[Mapping[str, Any]], stream: TextIO) -> None:
    """The first row's keys are the header."""
    rest = iter(rows)
    if (first := next(rest, None)) is not None:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(first)
        writer.writerows([inert(row.get(key)) for key in first] for row in chain([first], rest))

"""The plots and tables of a report, each under a name for its files."""

import re
from collections.abc import Collection, Iterator
from itertools import count
from typing import Any

import numpy as np

from facetui.engine.evaluation.comparison import Comparison
from facetui.render import report
from facetui.render.chart import Plot
from facetui.render.document import Document, Table
from facetui.render.summary import summary_tables

_ON_A_PAGE = report.Length(rows=20, faces=10, matrix=0)
_LONGEST_NAME = 60


def exhibits(comparison: Comparison) -> dict[str, Plot | Table]:
    """Those of all the results together, then each result's own under `METHOD/`."""
    results = comparison.as_they_are
    found = _named(
        [
            *summary_tables([each.summary() for each in results]),
            *report.studies(comparison),
            *report.shared_curves(comparison),
        ]
    )
    folders: list[str] = []
    for result in results:
        folders.append(folder := _free_name(result.label, folders))
        found |= {
            f"{folder}/{name}": block for name, block in _named(report.details(result, _ON_A_PAGE)).items()
        }
    return found


def plot_rows(plot: Plot) -> Iterator[dict[str, Any]]:
    """Its data, with rates as fractions."""
    x_title = (
        f"{plot.x.label} (x)" if plot.x.label in ("series", plot.y.label, "low", "high") else plot.x.label
    )
    for series in plot.series:
        columns = dict(zip((x_title, plot.y.label), series.values(), strict=True))
        if series.intervals is not None:
            columns |= zip(("low", "high"), np.asarray(series.intervals, float).T, strict=True)
        for values in zip(*(column.tolist() for column in columns.values()), strict=True):
            row = {
                title: None if np.isnan(value) else value
                for title, value in zip(columns, values, strict=True)
            }
            if plot.x.names:
                row[x_title] = plot.x.names[round(values[0])]
            yield {"series": series.label, **row}


def _named(document: Document) -> dict[str, Plot | Table]:
    found: dict[str, Plot | Table] = {}
    for block in document:
        if isinstance(block, Plot | Table):
            title = block.name if isinstance(block, Table) and block.name else block.title
            found[_free_name(title, found)] = block
    return found


def _free_name(title: str, taken: Collection[str]) -> str:
    """Letters, digits and hyphens, which every file system and LaTeX take."""
    name = "-".join(re.findall("[a-z0-9]+", title.lower()))[:_LONGEST_NAME] or "unnamed"
    return name if name not in taken else next(f"{name}-{n}" for n in count(2) if f"{name}-{n}" not in taken)

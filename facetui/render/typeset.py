"""Tables as LaTeX and as Markdown. Their text stays text in both."""

import re
from collections.abc import Iterable

from facetui.engine.core.text import plain
from facetui.render.document import Table

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*`"}  # after \\ these start an option, and ` makes ligatures
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
)
_RANGE = re.compile(r"(\([\d.]+)-(?=[\d.]+\\%\))")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")


def latex(table: Table) -> str:
    """A `tabular` to `\\input` into a float. It needs the package booktabs."""

    def line(cells: Iterable[str]) -> str:
        return " & ".join(_RANGE.sub(r"\1--", plain(cell).translate(_LATEX)) for cell in cells) + r" \\"

    alignment = "".join("r" if column.startswith(">") else "l" for column in table.columns)
    footnote = plain(table.footnote).translate(_LATEX)
    lines = [
        f"% {plain(_caption(table))}",
        rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
        r"\toprule",
        line(column.removeprefix(">") for column in table.columns),
        r"\midrule",
        *map(line, table.rows),
        r"\bottomrule",
        *([rf"\multicolumn{{{len(alignment)}}}{{@{{}}l}}{{{footnote}}} \\"] if footnote else []),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", plain(text))

    rows = [
        [escaped(column.removeprefix(">")) for column in table.columns],
        ["---:" if column.startswith(">") else "---" for column in table.columns],
        *(map(escaped, row) for row in table.rows),
    ]
    lines = [f"**{escaped(_caption(table))}**", "", *(f"| {' | '.join(row)} |" for row in rows)]
    return "\n".join([*lines, "", escaped(table.footnote)]).rstrip() + "\n"


def _caption(table: Table) -> str:
    return (table.title or table.name.capitalize()) + (
        f" ({table.more:,} more left out)" if table.more else ""
    )

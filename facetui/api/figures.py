"""Plots and tables for a paper, as files in a folder."""

import io
from hashlib import sha256
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from facetui.api.arguments import Notice, warn
from facetui.engine.core.csvfile import write_csv
from facetui.engine.core.errors import MissingExtraError
from facetui.engine.core.files import explained
from facetui.engine.core.outputs import OutputKind, check_folder
from facetui.engine.core.paths import StrPath
from facetui.engine.core.writing import replacing
from facetui.engine.evaluation.comparison import Comparison
from facetui.render.chart import Plot
from facetui.render.document import Table
from facetui.render.exhibits import exhibits, plot_rows
from facetui.render.typeset import latex, markdown

_RECORD = ".facetui-figures"  # the SHA-256 of each file that was written in the folder


def check_figures(folder: StrPath) -> Path:
    """The refusals that need not wait for the results."""
    if find_spec("matplotlib") is None:
        raise MissingExtraError("figures", "matplotlib")
    return check_folder(folder)


def save_figures(results: Comparison, folder: StrPath, *, notice: Notice = warn) -> list[Path]:
    """Write each plot as SVG, PDF and CSV, and each table as LaTeX and Markdown.

    A file is replaced only if it was written here and has not been edited since.
    """
    place = check_figures(folder)
    files = {
        place / f"{name}.{extension}": content
        for name, block in exhibits(results).items()
        for extension, content in _forms(block).items()
    }
    with explained("write", folder):
        place.mkdir(parents=True, exist_ok=True)
        with (place / _RECORD).open("a+b") as record:
            record.seek(0)
            ours = {line.decode("ascii", "replace") for line in record.read().split()}
            new = {sha256(content).hexdigest() for content in files.values()} - ours
            record.write("".join(f"{each}\n" for each in sorted(new)).encode())
        return [_write(path, content, ours | new, notice) for path, content in files.items()]


def _forms(block: Plot | Table) -> dict[str, bytes]:
    from facetui.render.paper import drawings

    if isinstance(block, Table):
        return {"tex": latex(block).encode(), "md": markdown(block).encode()}
    write_csv(plot_rows(block), data := io.StringIO())
    return drawings(block) | {"csv": data.getvalue().encode(errors="backslashreplace")}


def _write(wanted: Path, content: bytes, ours: set[str], notice: Notice) -> Path:
    path, numbers = wanted, count(2)
    while path.exists() and not (path.is_file() and sha256(path.read_bytes()).hexdigest() in ours):
        path = wanted.with_stem(f"{wanted.stem}.{next(numbers)}")
    if path != wanted:
        notice(f"{wanted} is yours and was kept; the new one is {path.name}")
    path.unlink(missing_ok=True)
    with replacing(path, OutputKind.FIGURE) as stream:
        stream.write(content)
    return path

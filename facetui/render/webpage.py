"""A document as one HTML file that needs nothing else."""

import base64
import html
import io

from PIL import Image

from facetui.engine.core.outputs import OutputKind
from facetui.engine.core.paths import StrPath
from facetui.engine.core.text import plain
from facetui.engine.core.writing import replacing
from facetui.render.chart import Plot
from facetui.render.document import (
    Block,
    Document,
    Facts,
    Heading,
    Matrix,
    Portrait,
    Portraits,
    Remark,
    Table,
)
from facetui.render.svg import svg_plot

_LARGEST_PORTRAIT = (640, 208)  # twice the height that it is shown at, for a fine screen
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --good: #1a9c5b; --bad: #d9434a; --doubt: #b87a00; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 74rem; margin: 2rem auto; padding: 0 1rem; }
h2 { border-bottom: 1px solid var(--line); margin-top: 2.2rem; }
nav ol { columns: 20rem; }
h3 { font-size: 1rem; margin: 1.4rem 0 .4rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .15rem .9rem .15rem 0; text-align: left; vertical-align: top; }
th { font-weight: normal; opacity: .7; }
thead th { border-bottom: 1px solid var(--line); }
.number { text-align: right; }
.facts th { width: 8rem; }
.rows { max-height: 22rem; overflow: auto; width: fit-content; max-width: 100%; margin: .6rem 0; }
.plot { max-width: 100%; height: auto; margin: .8rem .8rem 0 0; vertical-align: top; }
.group { display: inline-flex; gap: .3rem; margin: .3rem 1.6rem .6rem 0; }
figure { margin: 0; font-size: 12px; max-width: 8rem; overflow-wrap: anywhere; }
img { height: 104px; display: block; border-radius: 3px; }
.matrix { overflow: auto; font-size: 11px; }
.matrix th, .matrix td { padding: 0 3px; white-space: nowrap; border: 0; }
.matrix td { border: 1px solid var(--line); min-width: 12px; text-align: center; }
.matrix thead th { writing-mode: vertical-rl; transform: scale(-1); vertical-align: middle; padding: 3px 0; }
.good { color: var(--good); } .bad { color: var(--bad); } .doubt { color: var(--doubt); }
td.good { background: #1a9c5b33; } td.bad { background: #d9434a33; font-weight: bold; }
"""


def save_webpage(title: str, document: Document, path: StrPath) -> None:
    """A new file is readable by its owner alone, since it holds faces."""
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{_text(title)}</title><style>{_STYLE}</style>"
    )
    body = "\n".join([f"<h1>{_text(title)}</h1>", *_with_contents(document)])
    with replacing(path, OutputKind.REPORT) as stream:
        stream.write(
            f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}\n</body></html>\n'.encode()
        )


def fragment(document: Document) -> str:
    """HTML for a page that has its own style, such as a notebook."""
    return "\n".join(map(_block, document))


def _with_contents(document: Document) -> list[str]:
    links: list[str] = []
    blocks = []
    for block in document:
        if isinstance(block, Heading):
            links.append(f'<li><a href="#part-{len(links) + 1}">{_text(block.text)}</a></li>')
            blocks.append(f'<a id="part-{len(links)}"></a>')
        blocks.append(_block(block))
    return [f"<nav><ol>{''.join(links)}</ol></nav>", *blocks] if len(links) > 2 else blocks


def _text(text: str) -> str:
    return html.escape(plain(text))


def _titled(title: str, content: str) -> str:
    return (f"<h3>{_text(title)}</h3>" if title else "") + content


def _block(block: Block) -> str:
    match block:
        case Plot():
            return svg_plot(block)
        case Heading(text):
            return f"<h2>{_text(text)}</h2>"
        case Remark(text, tone):
            return f'<p class="{tone}">{_text(text)}</p>'
        case Facts(rows):
            lines = "".join(f"<tr><th>{_text(name)}</th><td>{_text(value)}</td></tr>" for name, value in rows)
            return f'<table class="facts">{lines}</table>'
        case Table():
            return _titled(block.title, _table(block))
        case Matrix():
            return _titled(block.title, _matrix(block))
        case Portraits(title, groups):
            shown = "".join(
                f'<div class="group">{"".join(map(_figure, group))}</div>' for group in groups if group
            )
            return shown and _titled(title, f"<div>{shown}</div>")


def _table(table: Table) -> str:
    classes = [' class="number"' if column.startswith(">") else "" for column in table.columns]

    def row(tag: str, cells: list[str]) -> str:
        each = (f"<{tag}{kind}>{_text(cell)}</{tag}>" for kind, cell in zip(classes, cells, strict=True))
        return f"<tr>{''.join(each)}</tr>"

    head = row("th", [column.removeprefix(">") for column in table.columns])
    body = "".join(row("td", list(cells)) for cells in table.rows)
    more = f"<p>and {table.more:,} more</p>" if table.more else ""
    return f'<div class="rows"><table><thead>{head}</thead><tbody>{body}</tbody></table>{more}</div>'


def _matrix(matrix: Matrix) -> str:
    def cell(place: tuple[int, int]) -> str:
        if place not in matrix.counts:
            return "<td></td>"
        return f'<td class="{"good" if place in matrix.right else "bad"}">{matrix.counts[place]}</td>'

    head = "".join(f"<th>{_text(name)}</th>" for name in ["", *matrix.columns])
    body = "".join(
        f"<tr><th>{_text(name)}</th>{''.join(cell((row, n)) for n in range(len(matrix.columns)))}</tr>"
        for row, name in enumerate(matrix.rows)
    )
    return f'<div class="matrix"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def _figure(portrait: Portrait) -> str:
    picture, encoded = Image.fromarray(portrait.pixels), io.BytesIO()
    picture.thumbnail(_LARGEST_PORTRAIT)
    format = "png" if picture.mode == "L" else "jpeg"  # a page of colour faces would be megabytes in PNG
    picture.save(encoded, format, quality=90)
    name, *rest = map(_text, portrait.caption or [""])
    image = (
        f'<img alt="{name}" src="data:image/{format};base64,{base64.b64encode(encoded.getvalue()).decode()}">'
    )
    lines = "<br>".join([f'<b class="{portrait.tone}">{name}</b>', *rest])
    return f"<figure>{image}<figcaption>{lines}</figcaption></figure>"

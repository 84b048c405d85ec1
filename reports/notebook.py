"""Page one of a report as HTML, which is how a notebook shows findings."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

from reports.findings import AnyFindings
from reports.pdf import page_one
from reports.text import formats
from reports.typesetting import document
from reports.typesetting.document import Block, Cell


def as_html(findings: AnyFindings) -> str:
    # The classes keep a notebook from reading dollar signs in names as mathematics.
    body = "".join(map(_block, page_one(findings)))
    return f'<div class="tex2jax_ignore mathjax_ignore" style="max-width:50em">{body}</div>'


def _block(block: Block) -> str:
    match block:
        case document.Callout(lines):
            return _each("h4", lines)
        case document.Paragraph(text, lead):
            return f"<p>{_each('b', [lead])} {_cell(text)}</p>"
        case document.Bullets(items):
            return f"<ul>{_each('li', items)}</ul>"
        case document.Table(columns, rows, note):
            return _table([column.title for column in columns], rows) + _each("p", [note])
        case document.Facts(rows):
            return _table([], rows)
        case document.Figure(pictures, caption):
            return "".join(map(_picture, pictures)) + _each("p", [caption])
        case document.Panels(panels):
            return "".join(_each("b", [t]) + "".join(map(_block, body)) for t, body in panels)
    raise TypeError(f"Page one cannot hold {block!r}")


def _table(titles: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    lines = [_each("th", titles), *(_each("td", row) for row in rows)]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines if line) + "</table>"


def _picture(picture: document.Picture) -> str:
    source = f"data:image/svg+xml;base64,{b64encode(picture.svg).decode()}"
    return f'<img src="{source}" alt="{_cell(picture.alternative)}" style="background:white">'


def _each(tag: str, cells: Iterable[Cell]) -> str:
    return "".join(f'<{tag} style="text-align:left">{_cell(cell)}</{tag}>' for cell in cells)


def _cell(cell: Cell) -> str:
    match cell:
        case document.Badge(verdict):
            text: str = verdict.upper()
        case document.Name(name, note):
            text = f"{name} ({note})" if note else name
        case document.Code(code):
            text = code
        case _:
            text = cell
    return escape(formats.escaped(text))

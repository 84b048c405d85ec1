"""The findings in brief, for the terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from reports.findings import AnyFindings, Verdict
from reports.kinds import kind_of
from reports.text import formats, wording
from reports.typesetting import document
from reports.typesetting.document import Block, Cell

_COLOURS: dict[Verdict, str] = {
    "failed": "bold red",
    "proven": "bold green",
    "passed": "bold cyan",
    "inconclusive": "bold yellow",
}


def headlines(findings: AnyFindings) -> list[str]:
    blocks = kind_of(findings).brief(findings)
    return [line for b in blocks if isinstance(b, document.Callout) for line in b.lines]


def summary(findings: AnyFindings) -> RenderableType:
    """The verdicts with their reasons, laid out for 80 columns or more.

    Args:
        findings: Of any kind.

    Returns:
        What `rich.print` or a rich `Console` shows.
    """
    premises = (document.Paragraph(text, lead) for lead, text in wording.premises(findings))
    return Group(*map(_block, [*kind_of(findings).brief(findings), *premises]))


def _block(block: Block) -> RenderableType:
    match block:
        case document.Callout(lines):
            return Group(*(_text(line, "bold") for line in lines))
        case document.Paragraph(text, lead):
            return _text(f"{lead} {text}" if lead else text)
        case document.Table(columns, rows, note):
            return Group(_table(columns, rows), *([_text(note, "dim")] if note else []))
        case document.Facts(rows):
            return Group(Text(), _grid(rows), Text())
    raise TypeError(f"The terminal cannot show {block!r}")


def _table(columns: Sequence[document.Column], rows: Sequence[Sequence[Cell]]) -> Table:
    table = Table(
        Column(columns[0].title, overflow="fold"),
        *(Column(column.title, justify=column.align, no_wrap=True) for column in columns[1:]),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for row in rows:
        table.add_row(*map(_cell, row))
    return table


def _grid(rows: Sequence[tuple[str, Cell]]) -> Table:
    grid = Table.grid(
        Column(max_width=20, overflow="fold"), Column(overflow="fold"), padding=(0, 2)
    )
    for term, cell in rows:
        grid.add_row(_text(term, "bold"), _cell(cell))
    return grid


def _cell(cell: Cell) -> Text:
    match cell:
        case document.Badge(verdict):
            return Text(verdict, _COLOURS[verdict])
        case document.Name(name, note):
            return _text(name, "bold").append(f" ({note})" if note else "", "not bold")
        case document.Code(code):
            return _text(code)
    return _text(cell)


def _text(words: str, style: str = "") -> Text:
    """Neither rich's markup nor the terminal's control codes can act through this."""
    return Text(formats.escaped(words), style)

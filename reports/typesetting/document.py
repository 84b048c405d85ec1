"""The blocks that a document is made of. Every string is plain text, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from reports.findings import Verdict


@dataclass(frozen=True)
class Badge:
    verdict: Verdict


@dataclass(frozen=True)
class Name:
    """The subject of a table's row, with an optional note below it."""

    text: str
    note: str = ""


@dataclass(frozen=True)
class Code:
    text: str


Cell = str | Badge | Name | Code


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1
    badge: Badge | None = None


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""
    """Opening words, set in bold."""
    introduces: bool = False
    """Keeps it on the page of the next block."""


@dataclass(frozen=True)
class Callout:
    lines: Sequence[str]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Column:
    title: str
    share: float | None = 1
    """Its part of the width that is left; with None, it is as wide as its content."""
    align: Literal["left", "right"] = "right"


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


@dataclass(frozen=True)
class Facts:
    """Terms, each with its value or meaning."""

    rows: Sequence[tuple[str, Cell]]


@dataclass(frozen=True)
class Declared:
    """Facts that rest on someone's word, framed so that none is taken for a measurement."""

    rows: Sequence[tuple[str, Cell]]
    note: str


@dataclass(frozen=True)
class Picture:
    svg: bytes
    alternative: str


@dataclass(frozen=True)
class Figure:
    pictures: Sequence[Picture]
    """Stacked; a page may end between two of them."""
    caption: str


@dataclass(frozen=True)
class Panels:
    """Short titled groups of blocks, side by side."""

    panels: Sequence[tuple[str, Sequence["Block"]]]


@dataclass(frozen=True)
class Contents:
    """The list of sections. It ends the opening summary."""


Block = (
    Heading | Paragraph | Callout | Bullets | Table | Facts | Declared | Figure | Panels | Contents
)


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    identifier: str
    created: datetime
    footer: str
    blocks: Sequence[Block]


def tabulated(columns: Sequence[Column], rows: Sequence[Sequence[Cell]]) -> list[Block]:
    """A table, or nothing where it would have no rows."""
    return [Table(columns, rows)] if rows else []

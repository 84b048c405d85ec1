"""A deterministic learner, whose models are compared by distance and not by attacks."""

from collections.abc import Sequence

from reports.figures import canvas
from reports.figures.matches import match_distances
from reports.findings import Findings, Match, Verdict
from reports.text import wording
from reports.typesetting.document import (
    Badge,
    Block,
    Cell,
    Column,
    Figure,
    Heading,
    Name,
    Paragraph,
    Table,
)

WHY = (
    "This learner gives the same model from every seed, so rounding alone would tell any two "
    "models apart and ε cannot be measured. Models are compared by how far apart their outputs "
    "lie, on forgotten, retained and held-out rows. The original model lies 1 from the retrained "
    "one."
)


def blocks(findings: Findings) -> list[Block]:
    rows = [
        (Name(m.name, wording.role(m)), m.verdict, m.match) for m in findings.methods if m.match
    ]
    heading = Heading("Distances for a deterministic learner", level=2)
    return [heading, Paragraph(WHY, introduces=True), table(rows)] if rows else []


def picture(findings: Findings) -> list[Block]:
    labels = canvas.row_labels([method for method in findings.methods if method.match])
    found = [method.match for method in findings.methods if method.match]
    return [figure(labels, found)] if found else []


def figure(labels: Sequence[str], matches: Sequence[Match]) -> Figure:
    caption = (
        "The learner gives the same model from every seed, so outputs are "
        "compared directly. A model that has forgotten lies in the shaded part of the left "
        "panel; one that has not changed, in that of the right panel."
    )
    return Figure([match_distances(labels, matches)], caption)


def table(rows: Sequence[tuple[Name, Verdict, Match]]) -> Table:
    columns = [Column("Model", 1.5, "left"), Column("Verdict", None, "left")]
    cells: list[list[Cell]] = [
        [name, Badge(verdict), *wording.match_figures(match)] for name, verdict, match in rows
    ]
    return Table([*columns, *map(Column, wording.MATCH_TITLES)], cells)

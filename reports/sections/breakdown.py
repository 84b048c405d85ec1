"""Utility by class and by group, where a mean could hide who loses."""

from functools import partial

from reports.findings import Findings, Metric, Slice
from reports.text import utility
from reports.typesetting.document import Block, Cell, Column, Heading, Name, Paragraph, Table

_MOST_ROWS, _METHODS_PER_TABLE = 12, 4


def blocks(findings: Findings) -> list[Block]:
    metric, has_classes = findings.task.by_record, findings.data.classes is not None
    heading = Heading(f"{metric.title} by {'class and group' if has_classes else 'group'}", level=2)
    if not findings.breakdown:
        kind = "class or group" if has_classes else "group"
        return [heading, Paragraph(f"Not shown: no {kind} has ten people in the test set.")]
    kinds = (
        [each for each in findings.breakdown if each.kind == kind] for kind in ("class", "group")
    )
    shown = [each for slices in kinds for each in _worst(slices, metric)]
    note = "Means over runs, on test rows. Those of fewer than ten people are left out."
    if len(shown) < len(findings.breakdown):
        note += " These lose most beside retraining; findings.json has them all."
    places = range(1, len(findings.methods))  # The control is the original.
    parts = [
        places[start : start + _METHODS_PER_TABLE]
        for start in range(0, max(len(places), 1), _METHODS_PER_TABLE)
    ]
    return [
        heading,
        *(_table(findings, shown, part, note if part is parts[-1] else "") for part in parts),
    ]


def _worst(slices: list[Slice], metric: Metric) -> list[Slice]:
    if len(slices) <= _MOST_ROWS:
        return slices
    sign = 1 if metric.higher_is_better else -1
    return sorted(slices, key=lambda s: min(sign * (m - s.retrained) for m in s.methods))[
        :_MOST_ROWS
    ]


def _table(findings: Findings, slices: list[Slice], places: range, note: str) -> Table:
    show = partial(utility.figure, findings.task.by_record)
    titles = "Rows", "Original", "Retrained", *(findings.methods[place].name for place in places)
    rows: list[list[Cell]] = [
        [
            Name(each.name, each.kind),
            f"{each.rows:,}",
            *map(show, (each.original, each.retrained)),
            *(show(each.methods[place]) for place in places),
        ]
        for each in slices
    ]
    return Table([Column("Part of the test set", 1.6, "left"), *map(Column, titles)], rows, note)

"""Tables of accuracies, for each kind of report."""

from collections.abc import Callable, Mapping, Sequence

from reports.findings import Accuracy, SentAccuracy
from reports.text import formats
from reports.typesetting.document import Column, Name, Table

_ACCURACIES = {
    "forget": "Forgotten rows",
    "retain": "Retained rows",
    "test": "Test rows",
    "forgotten_classes": "Forgotten classes",
    "retained_classes": "Retained classes",
}


def table(rows: Sequence[tuple[Name, Mapping[str, str]]], note: str) -> Table:
    """Figures by their titles, without the columns that are empty throughout."""
    titles = [title for title in rows[0][1] if any(row[title] for _, row in rows)]
    return Table(
        [Column("Models", 2.2, "left"), *map(Column, titles)],
        [[name, *(row[title] or formats.ABSENT for title in titles)] for name, row in rows],
        note,
    )


def cells(accuracy: Accuracy | SentAccuracy) -> dict[str, str]:
    shares = {title: getattr(accuracy, field, None) for field, title in _ACCURACIES.items()}
    return shown(shares, formats.percent)


def shown(values: Mapping[str, float | None], show: Callable[[float], str]) -> dict[str, str]:
    return {title: "" if value is None else show(value) for title, value in values.items()}

"""Tables of utility, for each kind of report."""

from collections.abc import Callable, Mapping, Sequence

from reports.findings import SentAccuracy, TaskSummary
from reports.text import formats, utility
from reports.typesetting.document import Column, Name, Table


def table(rows: Sequence[tuple[Name, Mapping[str, str]]], note: str) -> Table:
    """Figures by their titles, without the columns that are empty throughout."""
    titles = [title for title in rows[0][1] if any(row[title] for _, row in rows)]
    return Table(
        [Column("Models", 2.2, "left"), *map(Column, titles)],
        [[name, *(row[title] or formats.ABSENT for title in titles)] for name, row in rows],
        note,
    )


def cells(task: TaskSummary, values: Mapping[str, float | None]) -> dict[str, str]:
    metrics = map(task.metric, dict.fromkeys([*(n for n in utility.ROWS if n in values), *values]))
    return {
        utility.column(m): "" if values[m.name] is None else utility.figure(m, values[m.name])
        for m in metrics
    }


def sent_cells(accuracy: SentAccuracy) -> dict[str, str]:
    return shown({utility.ROWS[name]: share for name, share in accuracy}, formats.percent)


def shown(values: Mapping[str, float | None], show: Callable[[float], str]) -> dict[str, str]:
    return {title: "" if value is None else show(value) for title, value in values.items()}

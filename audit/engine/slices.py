"""Utility on the test rows by class, and by the user's group column."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

import numpy as np

from audit.data.categorical import Categorical
from audit.jobs.context import Setup
from audit.scoring.model_outputs import Group
from reports.findings import Slice

FEWEST_PEOPLE = 10
"""A smaller slice would say little of accuracy, and too much of its members."""


def breakdown(
    setup: Setup, original: Group, retrained: Group, methods: Iterable[Group]
) -> list[Slice]:
    groups = chain((original, retrained), methods)
    means = [each.by_record.mean(axis=0, dtype=np.float64) for each in groups]
    columns: dict[Literal["class", "group"], Categorical | None] = {
        "class": setup.data.classes,
        "group": setup.data.groups,
    }
    slices = []
    for kind, column in columns.items():
        for name, rows in _large_parts(column, setup) if column else ():
            before, target, *after = (float(each[rows].mean()) for each in means)
            slices.append(
                Slice(
                    kind=kind,
                    name=name,
                    rows=len(rows),
                    original=before,
                    retrained=target,
                    methods=after,
                )
            )
    return slices


def _large_parts(
    column: Categorical, setup: Setup
) -> Iterator[tuple[str, np.typing.NDArray[np.intp]]]:
    codes, people = (each[setup.split.test] for each in (column.codes, setup.data.people))
    for code in np.flatnonzero(np.bincount(codes) >= FEWEST_PEOPLE):
        rows = np.flatnonzero(codes == code)
        if len(np.unique(people[rows])) >= FEWEST_PEOPLE:
            yield column.names[code], rows

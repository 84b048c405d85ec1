"""A table as the user's own script reads it: with pandas' types, gaps and spellings.

Types are inferred from the rows that are asked for, as if the file had no others. So one person's
gap or stray word changes nothing in a table that is without them.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.types import infer_dtype
from pyarrow import csv

from audit.data.readers.columns import REMEDY, check_finite, has_local_numbers, numbers_in

_SAMPLE = 32


@dataclass(frozen=True, eq=False)
class WrittenTable:
    cells: pd.DataFrame
    """The features and then the label, under the file's own names, indexed by line."""
    path: Path
    is_text: bool
    """Whether the file has no types of its own."""
    decimal: str | None
    tidied: frozenset[Hashable]
    """Columns that are numbers if they are by our own rules, which know more marks for a gap."""
    codes: frozenset[Hashable]
    """Columns that `data.categorical` lists."""

    def read(self, rows: NDArray[np.int64]) -> tuple[pd.DataFrame, pd.Series]:
        """The features and labels of these rows, in this order, indexed from 0."""
        table = self._whole.iloc[rows]
        columns = [
            self._column(table.iloc[:, place], place, rows) for place in range(table.shape[1])
        ]
        *features, labels = (column.reset_index(drop=True) for column in columns)
        return pd.concat(features, axis=1), labels

    def labels(self, rows: NDArray[np.int64]) -> pd.Series:
        return self._column(self._whole.iloc[rows, -1], -1, rows)

    @cached_property
    def _whole(self) -> pd.DataFrame:
        return inferred(self.cells) if self.is_text else self.cells

    def _column(self, column: pd.Series, place: int, rows: NDArray[np.int64]) -> pd.Series:
        def cells() -> pd.Series:
            return self.cells.iloc[:, place].iloc[rows]

        if isinstance(column.dtype, pd.CategoricalDtype):
            return column.cat.remove_unused_categories()
        if self.is_text and len(rows) < len(self.cells) and _may_narrow(column, cells()):
            column = inferred(cells().to_frame()).iloc[:, 0]
        elif not self.is_text and column.dtype == object and infer_dtype(column) != "string":
            column = column.infer_objects()
        if column.name in self.codes:
            return column
        where, is_tidied = f"{self.path}, column {column.name!r}", column.name in self.tidied
        if infer_dtype(column) == "string":
            # In a table with types, digits that are text were made so on purpose.
            is_meant = not self.is_text and column.dropna().str.isdecimal().all()
            if (is_tidied and not is_meant) or self._is_local(cells()):
                numbers = numbers_in(cells().str.strip(), where, self.decimal, REMEDY)
                if numbers is not None:
                    column = pd.Series(numbers, column.index, name=column.name)
        elif column.dtype.kind == "f" and self._is_local(cells()):
            numbers = numbers_in(cells().str.strip(), where, self.decimal, REMEDY)
            if self.decimal == "," and numbers is not None:  # Its points stand between thousands.
                column = pd.Series(numbers, column.index, name=column.name)
        if is_tidied and column.dtype.kind == "f":
            check_finite(cells(), column.to_numpy(np.float64, na_value=np.nan), where)
        return column

    def _is_local(self, cells: pd.Series) -> bool:
        """Whether the user's script must tell pandas how these numbers are written."""
        is_plain = self.decimal is None and self.cells.attrs.get("separator") in (",", "")
        return self.is_text and not is_plain and has_local_numbers(cells)


def inferred(text: pd.DataFrame) -> pd.DataFrame:
    """By pandas' own parser, since no other function of it has quite the same rules."""
    table = pa.table({str(place): pa.array(cells) for place, (_, cells) in enumerate(text.items())})
    csv.write_csv(table, content := BytesIO())
    content.seek(0)
    typed = pd.read_csv(content, low_memory=False, skip_blank_lines=False)
    return typed.set_axis(text.index).set_axis(text.columns, axis=1)


def _may_narrow(column: pd.Series, cells: pd.Series) -> bool:
    """Whether it may have its type only because of rows that are not among these."""
    if column.dtype.kind in "ib":
        return False
    if column.dtype.kind == "f":
        return bool((np.floor(column) == column).all())
    sample = cells[column.notna().to_numpy()].iloc[:_SAMPLE].to_frame()
    is_text = infer_dtype(column) == "string" and len(sample)
    return not is_text or infer_dtype(inferred(sample).iloc[:, 0]) != "string"

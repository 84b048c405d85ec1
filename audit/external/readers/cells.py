"""A table that was sent: its columns by name, and its cells as text or as numbers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.common.errors import InputError
from audit.data.categorical import check_once, normalised
from audit.data.readers.binary import is_parquet, read_parquet
from audit.data.readers.columns import is_missing, likeliest_numbers
from audit.data.readers.delimited import has_column, read_delimited


def read_frame(path: Path, known: Sequence[str]) -> pd.DataFrame:
    """A table that has one of the `known` columns, indexed by row, without nameless columns."""
    if is_parquet(path):
        table = read_parquet(path).rename(columns=str)
    else:
        header = next((name for name in known if has_column(path, name)), None)
        table = read_delimited(path, header) if header else pd.DataFrame()
    table = table.loc[:, table.columns != ""]
    if not columns_named(table, known):
        raise InputError(
            f"{path} has no column {' or '.join(map(repr, known))}; give it a header with one of "
            "these names"
        )
    # Other columns may be named for ids, in which case matters.
    keys = set(map(normalised, known))
    check_once(
        (normalised(name) if normalised(name) in keys else name for name in table.columns), path
    )
    if table.empty:
        raise InputError(f"{path} has a header and no rows; save it again")
    return table


def columns_named(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    spelled = {normalised(column): column for column in table.columns}
    return [spelled[normalised(name)] for name in names if normalised(name) in spelled]


def texts(cells: pd.DataFrame, path: Path) -> NDArray[np.str_]:
    """[rows, columns], with no cell missing."""
    flat = pd.Series(cells.to_numpy(object).ravel())
    _refuse(is_missing(flat), cells, path, "is missing; fill it in")
    return flat.astype(str).to_numpy(str).reshape(cells.shape)


def numbers(cells: pd.DataFrame, path: Path) -> NDArray[np.float64]:
    """[rows, columns], all finite."""
    flat = pd.Series(cells.to_numpy().ravel())
    if not pd.api.types.is_numeric_dtype(flat):
        flat = likeliest_numbers(flat.astype(str))
    found = pd.to_numeric(flat, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    remedy = (
        "is not a finite number; correct it, and drop no model for it. For predicted classes, "
        "give --kind labels"
    )
    _refuse(~np.isfinite(found), cells, path, remedy)
    return found.reshape(cells.shape)


def _refuse(wrong: Any, cells: pd.DataFrame, path: Path, fault: str) -> None:
    if (places := np.flatnonzero(wrong)).size:
        row, column = divmod(int(places[0]), cells.shape[1])
        raise InputError(
            f"{path}, row {cells.index[row]}, column {cells.columns[column]!r}: "
            f"{str(cells.iloc[row, column])!r:.60} {fault}"
        )

"""A table, in delimited text or Parquet, as a data set."""

from collections.abc import Hashable
from pathlib import Path

import numpy as np
import pandas as pd

from audit.common.errors import Faults, InputError, listed
from audit.config.settings import DataSettings
from audit.data.categorical import Categorical, check_once, check_size, normalised
from audit.data.dataset import Dataset
from audit.data.readers.columns import Cells, encoded, is_missing, typed_table
from audit.data.readers.frames import read_frame
from audit.data.readers.labels import read_labels
from audit.data.readers.named_inputs import from_columns

_SIDES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def read_table(
    source: Path | pd.DataFrame, settings: DataSettings, test: Path | None, as_table: bool
) -> Dataset:
    """Every column that is not named for another purpose is a feature."""
    path = source if isinstance(source, Path) else Path("DataFrame")
    (table, spellings), held_out, validation = _frame(source, path, settings), None, None
    if test:
        extra, _ = _frame(test, test, settings)
        if differing := set(table.columns) ^ set(extra.columns):
            raise InputError(f"only one of {path} and {test} has {listed(sorted(differing))}")
        held_out = np.repeat([False, True], [len(table), len(extra)])
        extra.index = pd.Index([f"{line} of {test.name}" for line in extra.index])
        table = pd.concat([table, extra])
    roles = _roles(table, path, settings)
    if "split" in roles:
        sides = _split(roles["split"], f"{path}, column {settings.split!r}").to_numpy()
        held_out = sides != "train"
        validation = sides == "validation" if "validation" in sides else None
    groups = _groups(table, path, settings)
    others = [*(str(column.name) for column in roles.values()), *map(normalised, settings.ignore)]
    categorical = frozenset(map(normalised, settings.categorical))
    cells = Cells(table.drop(columns=others), path, settings.decimal, categorical)
    typed = typed_table(cells) if as_table else None
    if settings.inputs:
        inputs, signature = from_columns(table, path, settings)
    else:
        inputs = np.empty((len(table), 0), np.float32) if as_table else encoded(cells)
        signature = None
    return Dataset(
        path.name,
        inputs,
        read_labels(roles["label"], f"{path}, column {settings.label!r},", settings),
        Categorical.exact(roles["id"]) if "id" in roles else None,
        Categorical.loose(roles["client"]) if "client" in roles else None,
        held_out,
        None if typed is None else typed.rename(columns=spellings).reset_index(drop=True),
        groups,
        validation,
        None if signature else cells,
        signature=signature,
    )


def _groups(table: pd.DataFrame, path: Path, settings: DataSettings) -> Categorical | None:
    """Unlike the other named columns, it stays a feature, and may have gaps."""
    if settings.group is None:
        return None
    if normalised(settings.group) not in table.columns:
        raise InputError(
            f"data.group: {path} has no column {settings.group!r}; it has "
            f"{listed(table.columns, 12)}"
        )
    column = table[normalised(settings.group)]
    return Categorical.loose(column.astype(str).mask(is_missing(column), "(missing)"))


def _frame(
    source: Path | pd.DataFrame, path: Path, settings: DataSettings
) -> tuple[pd.DataFrame, dict[str, Hashable]]:
    """The table with normalised column names, and how each was spelt."""
    if settings.label is None:
        raise InputError(
            f"data.label is missing; name the column of {path} that holds the class or number"
        )
    if isinstance(source, pd.DataFrame):
        table = source.reset_index(drop=source.index.names == [None])
    else:
        table = read_frame(path, settings.label, settings)
    check_size(*table.shape, path)
    spellings: dict[str, Hashable] = {normalised(name): name for name in table.columns}
    table.columns = table.columns.map(normalised)
    for place in np.flatnonzero(table.columns == ""):
        cells = table.iloc[:, int(place)]
        counts = (pd.to_numeric(cells, errors="coerce").diff().iloc[1:] == 1).all()
        if not (counts or (cells == "").all()):  # Row numbers, or a spreadsheet's empty margin.
            raise InputError(f"{path}: column {place + 1} has no name; name it, or remove it")
    table = table.loc[:, table.columns != ""]
    check_once(table.columns, path)
    return table, spellings


def _roles(table: pd.DataFrame, path: Path, settings: DataSettings) -> dict[str, pd.Series]:
    """The columns that are not features, by their key in the audit file."""
    named = {key: getattr(settings, key) for key in ("label", "id", "client", "split")}
    named = {key: name for key, name in named.items() if name is not None}
    listed_names = [
        (key, name) for key in ("ignore", "categorical") for name in getattr(settings, key)
    ]
    faults = Faults(
        f"data.{key}: {path} has no column {name!r}; it has {listed(table.columns, 12)}"
        for key, name in (*named.items(), *listed_names)
        if normalised(name) not in table.columns
    )
    faults.raise_any()
    roles = {key: table[normalised(name)] for key, name in named.items()}
    for key, column in roles.items():
        if len(gaps := column.index[is_missing(column)]):
            faults.append(
                f"{path}, column {named[key]!r}: no {key} in row {listed(gaps)}; fill it in, or "
                "remove the row"
            )
        elif column.astype(str).str.lower().eq(str(column.name)).sum() == 1 and len(column) > 20:
            line = column.index[column.astype(str).str.lower() == column.name][0]
            faults.append(f"{path}, row {line} repeats the header; remove it")
    faults.raise_any()
    return roles


def _split(column: pd.Series, where: str) -> pd.Series:
    sides = column.astype(str).str.lower().map(_SIDES)
    if len(other := column[sides.isna()]):
        raise InputError(
            f'{where}, row {other.index[0]}: {other.iloc[0]!r} is not "train", "validation" or '
            '"test"; correct it'
        )
    return sides

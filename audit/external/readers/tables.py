"""Outputs in a table, long or wide. docs/outputs-only.md shows each layout."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.common.errors import InputError, listed
from audit.data.categorical import Categorical, normalised
from audit.external import submission
from audit.external.readers.cells import columns_named, numbers, read_frame, texts
from audit.external.submission import KINDS, Submitted
from reports.findings import ScoreKind

_PREFIXED = re.compile(r"([^\W_]+)[_ .:](.+)")


def from_table(path: Path, stated: ScoreKind | None, ids: Sequence[str]) -> Submitted:
    table = read_frame(path, [*ids, *submission.MODEL])
    models, id_columns = columns_named(table, submission.MODEL), columns_named(table, ids)[:1]
    if not id_columns:
        return _column_for_each_record(table, models, stated, path)
    keys = {"model": _models(table, models, path)} if models else {}
    keys["id"] = Categorical.exact(texts(table[id_columns], path)[:, 0])
    roles = _roles(table, [*models, *id_columns], stated)
    if "class" in roles:
        keys["class"] = Categorical.loose(texts(table[[roles["class"]]], path)[:, 0])
    rest = table.drop(columns=[*models, *id_columns, *roles.values()])
    kind, cells = _value_columns(rest, stated, path)
    grid = _grid(keys, _values(cells, kind, path), table.index, path)
    values, classes = _arranged(grid, keys, list(cells.columns), kind, path)
    described = {role: table[name] for role, name in roles.items() if role != "class"}
    records = per_record(keys["id"], described, path)
    if (
        not models
        and set(records.get("label", [None])) <= set(cells.columns)
        and not any(map(str.isdigit, cells.columns))
    ):
        raise InputError(f"{path} has a column for each class, and none for the model; add 'model'")
    return Submitted(path, values, kind, records, classes)


def per_record(ids: Categorical, columns: dict[str, pd.Series], path: Path) -> pd.DataFrame:
    """The one value that each column has for each id."""
    records, first = {"id": np.array(ids.names)}, np.unique(ids.codes, return_index=True)[1]
    for role, column in columns.items():
        coded = Categorical.loose(texts(column.to_frame(), path)[:, 0])
        if (rows := np.flatnonzero(coded.codes != coded.codes[first][ids.codes])).size:
            raise InputError(
                f"{path}, row {column.index[rows[0]]}: id {ids.names[ids.codes[rows[0]]]!r} has "
                f"another {column.name} than further up. That column describes the record; call "
                "a model's answer 'prediction'"
            )
        records[role] = np.array(coded.names)[coded.codes[first]]
    return pd.DataFrame(records)


def _column_for_each_record(
    table: pd.DataFrame, models: list[str], stated: ScoreKind | None, path: Path
) -> Submitted:
    cells, keys = table.drop(columns=models), {"model": _models(table, models, path)}
    if (
        cells.empty
        or table.duplicated(models).all()
        or columns_named(cells, [*KINDS, *submission.LABEL])
    ):
        raise InputError(
            f"{path} has no column 'id' among {listed(table.columns, 12)}; name the column of the "
            "records' ids with --id"
        )
    values = _grid(keys, _values(cells, stated, path), table.index, path)
    return Submitted(path, values, stated, pd.DataFrame({"id": cells.columns}))


def _models(table: pd.DataFrame, columns: list[str], path: Path) -> Categorical:
    """Several such columns, as `model` and `seed`, name a model together."""
    return Categorical.loose(list(map(" ".join, texts(table[columns], path).tolist())))


def _roles(table: pd.DataFrame, keys: list[str], stated: ScoreKind | None) -> dict[str, str]:
    """The columns that hold no outputs."""
    names = {"label": submission.LABEL, "set": submission.SET, "class": submission.CLASS}
    found = {role: columns_named(table, each) for role, each in names.items()}
    roles = {role: columns[0] for role, columns in found.items() if columns}
    if "class" in roles and not table.duplicated(keys).any():  # Then it is the true class.
        roles.setdefault("label", roles.pop("class"))
    if stated == "labels" and len(keys) + len(roles) == table.shape[1]:
        roles.pop("label", None)  # Nothing else is left to be the prediction.
    return roles


def _value_columns(
    table: pd.DataFrame, stated: ScoreKind | None, path: Path
) -> tuple[ScoreKind | None, pd.DataFrame]:
    """Those named for a kind, as `loss` or `logit_cat`, without that prefix; or else all."""
    if table.empty:
        raise InputError(
            f"{path} has no column of outputs; for predicted classes give --kind labels"
        )
    offered: dict[ScoreKind, dict[str, str]] = defaultdict(dict)
    for column in table.columns:
        if normalised(column) in KINDS:
            offered[KINDS[normalised(column)]][column] = column
        elif (parts := _PREFIXED.fullmatch(column)) and normalised(parts[1]) in KINDS:
            offered[KINDS[normalised(parts[1])]][column] = parts[2]
    if not offered:
        return stated, table
    kind, names = submission.chosen(dict(offered), stated, path)
    others = table.columns.difference(list(names))
    if not stated and len(names) == 1 and len(others):  # A class may be called "loss".
        raise InputError(
            f"{path} has {listed(others)} beside {listed(names)}; to read only the latter give "
            f"--kind {kind}. If they are classes, name them like 'prob_{others[0]}'"
        )
    return kind, _unpacked(table[list(names)].rename(columns=names), path)


def _unpacked(cells: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Parquet may hold the classes' scores as one list in each row."""
    if cells.shape[1] > 1 or not isinstance(cells.iloc[0, 0], np.ndarray):
        return cells
    lists = cells.iloc[:, 0]
    if len(odd := lists.index[lists.map(np.shape) != lists.iloc[0].shape]):
        raise InputError(f"{path}, row {odd[0]}: the list has another length; give every class")
    return pd.DataFrame(np.stack(list(lists)), cells.index).rename(columns=str)


def _values(cells: pd.DataFrame, kind: ScoreKind | None, path: Path) -> NDArray[Any]:
    return texts(cells, path) if kind == "labels" else numbers(cells, path)


def _grid(
    keys: dict[str, Categorical], values: NDArray[Any], rows: pd.Index, path: Path
) -> NDArray[Any]:
    """[each key's names, columns], from exactly one row for each combination of the keys."""
    shape = [len(key.names) for key in keys.values()]
    places = np.ravel_multi_index([key.codes for key in keys.values()], shape)

    def named(place: int) -> str:
        codes = zip(keys.items(), np.unravel_index(place, shape), strict=True)
        return ", ".join(f"{role} {key.names[code]!r}" for (role, key), code in codes)

    if (again := np.flatnonzero(pd.Index(places).duplicated())).size:
        raise InputError(
            f"{path}, row {rows[again[0]]}: {named(places[again[0]])} comes a second time; give "
            "each record its own id and each model its own name"
        )
    if len(places) < math.prod(shape):
        absent = np.setdiff1d(np.arange(len(places) + 1), places)[0]
        raise InputError(
            f"{path} has no row for {named(absent)}; score every record by every model"
        )
    return values[np.argsort(places)].reshape(*shape, -1)


def _arranged(
    grid: NDArray[Any],
    keys: dict[str, Categorical],
    columns: list[str],
    kind: str | None,
    path: Path,
) -> tuple[NDArray[Any], list[str] | None]:
    """Columns of outputs are the classes or, where no column names the model, the models."""
    classes = keys["class"].names if "class" in keys else None
    if "model" not in keys:
        by_name = np.argsort(Categorical.loose(columns).codes, kind="stable")
        return np.moveaxis(grid, -1, 0)[by_name], classes
    if len(columns) == 1:
        return grid[..., 0], classes
    if classes or kind in ("losses", "labels"):
        raise InputError(f"{path} has the outputs {listed(columns)}; keep one of these columns")
    return grid, columns

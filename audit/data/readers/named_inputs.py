"""Several inputs of a network, from columns, arrays or examples, as one row of numbers."""

from collections.abc import Callable, Mapping
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.common.errors import Faults, InputError, listed
from audit.config.settings import DataSettings
from audit.data.categorical import check_size, normalised
from audit.data.readers.columns import numbers_in
from unlearners.learners.adapters import LARGEST_INTEGER, Input, Signature

Packed = tuple[NDArray[np.float32], Signature]

_NUMBER_THEM = "give each value a number that stays the same when other rows are deleted"


def packed(where: str, parts: Mapping[str, NDArray[Any]], by_name: bool) -> Packed:
    """Each part has the rows on its first axis. Those of an integer type stay integers."""
    inputs = []
    for name, part in parts.items():
        is_integer = part.dtype.kind in "iu"
        if part.dtype.kind not in "biuf":
            raise InputError(f"{where}: input {name!r} holds {part.dtype}; give numbers")
        limit = LARGEST_INTEGER if is_integer else np.finfo(np.float32).max
        if (wild := part[~(np.abs(part.astype(np.float64)) <= limit)]).size:
            remedy = f"number its values from 0 to {limit:,}" if is_integer else "correct it"
            raise InputError(f"{where}: input {name!r} has the value {wild[0]}; {remedy}")
        inputs.append(Input(name=name, shape=part.shape[1:], is_integer=is_integer))
    if len(sizes := {len(part) for part in parts.values()}) != 1:
        raise InputError(f"{where}: the inputs have {listed(sorted(sizes))} rows; give as many")
    rows = [part.reshape(len(part), prod(part.shape[1:])) for part in parts.values()]
    check_size(len(rows[0]), sum(each.shape[1] for each in rows), where)
    return np.hstack(rows, dtype=np.float32), Signature(inputs=tuple(inputs), by_name=by_name)


def as_named(
    where: str, settings: DataSettings, read: Callable[[str, bool], NDArray[Any]]
) -> Packed:
    """By `data.inputs`. `read` gets each name, and whether it makes an input by itself."""
    named, faults, parts = settings.inputs or [], Faults(), {}
    for key, entry in named.items() if isinstance(named, dict) else enumerate(named):
        with faults.gathered():
            parts[str(key)] = (
                read(entry, True)
                if isinstance(entry, str)
                else np.column_stack([read(name, False) for name in entry]).astype(np.float64)
            )
    faults.raise_any()
    return packed(where, parts, isinstance(named, dict))


def from_columns(table: pd.DataFrame, path: object, settings: DataSettings) -> Packed:
    """Nothing is fitted, so the numbers that a person's rows get do not depend on other people."""

    def read(name: str, is_index: bool) -> NDArray[Any]:
        where = f"{path}, column {name!r}"
        if normalised(name) not in table.columns:
            raise InputError(
                f"data.inputs: {path} has no column {name!r}; it has {listed(table.columns, 12)}"
            )
        if normalised(name) == normalised(settings.label):
            raise InputError(f"data.inputs: {name!r} is the label; remove it")
        column = table[normalised(name)]
        numbers = numbers_in(column, where, settings.decimal, "correct it")
        if numbers is None:
            raise InputError(f"{where} holds words, such as {column.iloc[0]!r:.60}; {_NUMBER_THEM}")
        if len(gaps := column.index[~np.isfinite(numbers)]):
            raise InputError(f"{where} has no number in row {listed(gaps)}; fill it in")
        if is_index and len(parts := column[numbers % 1 != 0]):
            raise InputError(
                f"{where}, row {parts.index[0]}: {parts.iloc[0]} is no whole number; for floats, "
                f'list the column as ["{name}"] within data.inputs'
            )
        return numbers.clip(-(2.0**62), 2.0**62).astype(np.int64) if is_index else numbers

    return as_named(str(path), settings, read)

"""Bring the files' records into one order by id, and their classes by name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.common.errors import InputError, listed
from audit.data.categorical import Categorical
from audit.external.submission import Submitted

Order = NDArray[np.intp]


def joined(files: Sequence[Submitted], labels: Mapping[Path, pd.DataFrame]) -> list[Submitted]:
    """Each with the same `records`, which hold what any file, or one of `labels`, says of them."""
    described = [*((file.path, file.records) for file in files), *labels.items()]
    orders = _record_orders(described)
    records = _merged(
        [(path, table.iloc[order]) for (path, table), order in zip(described, orders, strict=True)]
    )
    ordered = [
        replace(file, values=file.values[:, order], records=records)
        for file, order in zip(files, orders, strict=False)
    ]
    return _by_class(ordered)


def order_of(
    wanted: Sequence[str], found: Sequence[str], what: str, paths: Sequence[Path]
) -> Order:
    """Where `found` has each of `wanted`. Both must hold the same names, once each."""
    names, index = pd.Index(wanted), pd.Index(found)
    if index.has_duplicates:
        twice = listed(index[index.duplicated()].unique())
        raise InputError(f"{paths[1]} has the {what} {twice} more than once; give each once")
    absences = (paths, names.difference(index)), (paths[::-1], index.difference(names))
    if faults := [
        f"{without} lacks the {what} {listed(absent)}, which {having} has; give the same in both, "
        "spelled alike"
        for (having, without), absent in absences
        if len(absent)
    ]:
        raise InputError(*faults)
    return index.get_indexer(names)


def _record_orders(described: Sequence[tuple[Path, pd.DataFrame]]) -> list[Order]:
    first, records = described[0]
    for path, other in described:
        if ("id" in other) != ("id" in records):
            raise InputError(
                f"only one of {first} and {path} has ids; give them in all, or in none"
            )
        if "id" not in other and len(other) != len(records):
            raise InputError(
                f"{first} has {len(records):,} records and {path} has {len(other):,}; give the "
                "same records in both, with one row for each model"
            )
    if "id" not in records:
        return [np.arange(len(records))] * len(described)
    ids = sorted(set(records["id"]))
    return [order_of(ids, list(other["id"]), "id", (first, path)) for path, other in described]


def _merged(described: Sequence[tuple[Path, pd.DataFrame]]) -> pd.DataFrame:
    merged = described[0][1].reset_index(drop=True)
    for path, table in described[1:]:
        for role in table.columns.drop("id", errors="ignore"):
            given = table[role].to_numpy()
            known = merged[role].to_numpy() if role in merged else given
            codes = Categorical.loose(np.concatenate([known, given])).codes.reshape(2, -1)
            if (places := np.flatnonzero(codes[0] != codes[1])).size:
                place = places[0]
                record = merged["id"][place] if "id" in merged else int(place)
                raise InputError(
                    f"{path} gives record {record!r} the {role} {given[place]!r}, and another "
                    f"file gives it {known[place]!r}; send the same records in all"
                )
            merged[role] = known
    return merged


def _by_class(files: list[Submitted]) -> list[Submitted]:
    """Classes without names are called by their places, from 0."""
    first = files[0]
    for file in files:
        if file.values.ndim != first.values.ndim:
            raise InputError(
                f"{first.path} has shape {first.values.shape} and {file.path} "
                f"{file.values.shape}; give a score for each class in both, or in neither"
            )
    if first.values.ndim == 2:
        return files
    each = [file.classes or list(map(str, range(file.values.shape[2]))) for file in files]
    coded = Categorical.loose(np.concatenate(each))
    spelled = np.split(np.array(coded.names)[coded.codes], np.cumsum(list(map(len, each))))
    classes = Categorical.loose(spelled[0]).names
    orders = (
        order_of(classes, list(names), "class", (first.path, file.path))
        for file, names in zip(files, spelled, strict=False)
    )
    return [
        replace(file, values=file.values[..., order], classes=classes)
        for file, order in zip(files, orders, strict=True)
    ]

"""A table, in delimited text or Parquet, as a data set."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from audit.common.errors import Faults, InputError, listed
from audit.config.settings import DataSettings
from audit.data.categorical import Categorical, check_once, check_size, normalised
from audit.data.dataset import Dataset
from audit.data.examples import row_numbers
from audit.data.readers.as_written import WrittenTable, inferred
from audit.data.readers.columns import Cells, encoded, is_missing
from audit.data.readers.delimited import stripped
from audit.data.readers.frames import read_frame, with_text_ids
from audit.data.readers.labels import read_labels
from audit.data.readers.named_inputs import from_columns
from audit.data.readers.texts import read_texts
from unlearners.tasks import TASKS

Form = Literal["features", "tidied", "written", "examples"]
"""Encoded for a network; as pandas reads it but for numbers that it leaves as text; just so; or
only the column of `data.text`."""

_SIDES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def read_table(
    source: Path | pd.DataFrame, settings: DataSettings, test: Path | None, form: Form
) -> Dataset:
    """Every column that is not named for another purpose is a feature."""
    path = source if isinstance(source, Path) else Path("DataFrame")
    (table, written), held_out, validation = _frame(source, path, settings), None, None
    is_text = isinstance(source, Path) and "separator" in written.attrs
    if test:
        extra, more = _frame(test, test, settings)
        if differing := set(table.columns) ^ set(extra.columns):
            raise InputError(f"only one of {path} and {test} has {listed(sorted(differing))}")
        held_out = np.repeat([False, True], [len(table), len(extra)])
        extra.index = pd.Index([f"{line} of {test.name}" for line in extra.index])
        more = more.set_axis(extra.columns, axis=1)[table.columns].set_axis(written.columns, axis=1)
        table = pd.concat([table, extra])
        written = _joined(written, more, is_text).set_axis(table.index)
    roles = _roles(table, path, settings)
    if "split" in roles:
        sides = _split(roles["split"], f"{path}, column {settings.split!r}").to_numpy()
        held_out = sides != "train"
        validation = sides == "validation" if "validation" in sides else None
    groups = _groups(table, path, settings)
    others = [*(str(column.name) for column in roles.values()), *map(normalised, settings.ignore)]
    categorical = frozenset(map(normalised, settings.categorical))
    cells = Cells(table.drop(columns=others), path, settings.decimal, categorical)
    kept, texts = None, None
    if form == "examples":
        as_written = written.set_axis(table.columns, axis=1).drop(columns=others)
        texts = read_texts(as_written, path, settings)
    elif form != "features":
        spelt = dict(zip(table.columns, written.columns, strict=True))
        label = spelt[str(roles["label"].name)]
        features = [spelt[name] for name in cells.table.columns]
        check_size(len(table), len(features), path)
        tidied = features if form == "tidied" else []
        is_number = "classes" not in TASKS[settings.task].capabilities
        codes = [spelt[name] for name in categorical] + ([] if is_number else [label])
        kept = WrittenTable(
            written[[*features, label]],
            path,
            is_text,
            settings.decimal,
            frozenset([*tidied, label]),
            frozenset(codes),
        )
    unread = row_numbers(len(table)) if texts else np.empty((len(table), 0), np.float32)
    if settings.inputs:
        inputs, signature = from_columns(table, path, settings)
    else:
        inputs, signature = encoded(cells) if form == "features" else unread, None
    return Dataset(
        path.name,
        inputs,
        read_labels(roles["label"], f"{path}, column {settings.label!r},", settings),
        Categorical.exact(roles["id"]) if "id" in roles else None,
        Categorical.loose(roles["client"]) if "client" in roles else None,
        held_out,
        kept.read(np.arange(len(table)))[0] if kept else None,
        groups,
        validation,
        cells if form == "features" and not signature else None,
        examples=texts,
        written=kept,
        signature=signature,
    )


def _joined(first: pd.DataFrame, second: pd.DataFrame, is_text: bool) -> pd.DataFrame:
    """In the first one's form, where only one of the two files has types."""
    if is_text != ("separator" in second.attrs):
        second = second.astype(str).fillna("") if is_text else inferred(second)
    both = pd.concat([first, second])
    both.attrs = first.attrs
    return both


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
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table with normalised column names, and the same columns as they are written."""
    if settings.label is None:
        raise InputError(
            f"data.label is missing; name the column of {path} that holds the class or number"
        )
    if isinstance(source, pd.DataFrame):
        table = written = source.reset_index(drop=source.index.names == [None])
    else:
        written = read_frame(path, settings.label, settings)
        table = stripped(written) if "separator" in written.attrs else written
    table = with_text_ids(table, settings, path)
    check_size(*table.shape, path)
    table.columns = table.columns.map(normalised)
    for place in np.flatnonzero(table.columns == ""):
        cells = table.iloc[:, int(place)]
        counts = (pd.to_numeric(cells, errors="coerce").diff().iloc[1:] == 1).all()
        if not (counts or (cells == "").all()):  # Row numbers, or a spreadsheet's empty margin.
            raise InputError(f"{path}: column {place + 1} has no name; name it, or remove it")
    named = table.columns != ""
    check_once(table.columns[named], path)
    return table.loc[:, named], written.loc[:, named]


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

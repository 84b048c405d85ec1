"""Fitting the encoding and the list of classes on the rows that stay.

Both are part of every model, so neither may depend on a requested or deleted person.
docs/guarantees.md states the rules.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from audit.common.errors import InputError, listed
from audit.data.categorical import Categorical
from audit.data.dataset import Dataset
from audit.data.readers.columns import Cells, features, typed_table
from audit.data.request import Mask
from audit.data.split import Split
from unlearners.learners.estimator import narrowed


def fitted(data: Dataset, split: Split) -> tuple[Dataset, Split]:
    """The data as models see it, and the split with its classes numbered to match.

    Every row keeps its number. One whose class is dropped has the label -1, and is in no part.
    """
    kept = np.zeros(len(data.inputs), dtype=bool)
    kept[np.r_[split.train[~split.forgotten], split.validation, split.test]] = True
    kept &= ~np.isin(data.targets, split.classes)
    fit = replace(data, cells=None)
    if data.classes:
        fit = replace(fit, labels=_labels(data, data.classes, split, kept))
    if fit.width < data.width:
        fit = replace(fit, left_out=("a class",))
    if data.cells:
        fit = _encoded(fit, data.cells, kept)
    elif data.written and data.table is not None:
        fit = _typed(fit, data.table, data.written.read(np.flatnonzero(kept))[0], kept)
    same_names = (fit.classes and fit.classes.names) == (data.classes and data.classes.names)
    same_table = fit.table is None or data.table is None or data.table.equals(fit.table)
    if fit.types or not (same_table and fit.inputs is data.inputs and same_names):
        fit = replace(fit, source_sha256=data.sha256())
    classes = (int(fit.targets[data.targets == code][0]) for code in split.classes)
    return fit, replace(split, classes=tuple(classes))


def left_out_hint(data: Dataset) -> str:
    """To append to the message that a network or its file has the wrong shape. Often empty."""
    if not data.left_out:
        return ""
    return (
        f"\nOnly rows that are forgotten or deleted have {', or '.join(data.left_out)}. A network "
        f"with a place for that still shows them, so it must have {np.prod(data.shape):,} inputs "
        f"and {data.width:,} {'classes' if data.classes else 'output'}: "
        "build it so, and train it with the method retrain"
    )


def _labels(data: Dataset, classes: Categorical, split: Split, kept: Mask) -> Categorical:
    """Forgotten rows need their labels, so a class that is theirs alone stays or is an error."""
    staying, own = classes.among(kept), np.zeros_like(kept)
    own[split.train[split.forgotten]] = True
    own &= staying.codes < 0
    labels = classes.among(kept | own)
    shows = data.table is None or _label_type(labels) != _label_type(staying)
    if own.any() and shows and not split.classes:
        raise InputError(
            f"forget: only the requested rows have the class {listed(classes.among(own).names)}"
            ", so a model's list of classes would still show them; give those rows a class that "
            "others have, or list their ids in data.deleted, which drops the class"
        )
    return labels


def _label_type(labels: Categorical) -> str:
    """An estimator gets its labels as integers, as floats, or as text if any is no number."""
    numbers = pd.to_numeric(pd.Series(labels.names), errors="coerce")
    return "text" if numbers.isna().any() else numbers.dtype.name


def _typed(data: Dataset, whole: pd.DataFrame, staying: pd.DataFrame, kept: Mask) -> Dataset:
    """The other rows follow the types of those that stay, as far as their values allow."""
    table, types = whole.copy(deep=False), {}
    for name, column in staying.items():
        is_truth = pd.api.types.infer_dtype(column) == "boolean"
        if column.dtype == whole[name].dtype or isinstance(column.dtype, pd.CategoricalDtype):
            continue
        if not (is_truth or column.dtype.kind in "iuf"):
            assert data.written
            table[name] = narrowed(data.written.cells[name].set_axis(whole.index), column.dtype)
            continue
        others = whole[name][~kept]
        if is_truth:
            others = others.astype(str).str.lower().map({"true": True, "false": False})
        else:
            others = pd.to_numeric(others, errors="coerce")
        joined = pd.concat([column.set_axis(whole.index[kept]), others]).sort_index()
        table[name] = narrowed(joined, column.dtype)
        if table[name].dtype != column.dtype:
            types[name] = column.dtype
    return replace(data, table=table, types=types)


def _encoded(data: Dataset, cells: Cells, kept: Mask) -> Dataset:
    whole = typed_table(cells)
    staying = cells.table[kept].copy()
    for name in cells.table.columns[cells.table[~kept].isna().any()]:
        staying[name] = staying[name].infer_objects()  # A gap turns booleans into objects.
    staying = typed_table(replace(cells, table=staying))
    columns = {name: _following(staying[name], whole[name], kept) for name in whole.columns}
    blocks = {name: features(column, kept) for name, column in columns.items()}
    inputs = np.hstack(list(blocks.values()))
    if np.array_equal(inputs, data.inputs, equal_nan=True):
        return data
    everyone = np.ones_like(kept)
    changed = [
        name for name in blocks if blocks[name].shape != features(whole[name], everyone).shape
    ]
    left_out = [f"a category or gap in column {listed(changed)}"] if changed else []
    return replace(data, inputs=inputs, left_out=(*left_out, *data.left_out))


def _following(staying: pd.Series, whole: pd.Series, kept: Mask) -> pd.Series:
    """The whole column in the type of the kept rows, which keep the values that they have alone."""
    if staying.dtype == object:
        return whole.reset_index(drop=True)
    numbers = np.empty(len(whole))
    numbers[kept], numbers[~kept] = staying, pd.to_numeric(whole[~kept], errors="coerce")
    return pd.Series(numbers)

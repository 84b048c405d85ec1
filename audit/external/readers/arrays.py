"""Outputs in an `.npy` or `.npz` file: [models, records] or [models, records, classes]."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.common.errors import InputError, listed
from audit.data.categorical import Categorical, normalised
from audit.data.readers.binary import read_arrays
from audit.external import submission
from audit.external.submission import KINDS, Submitted
from audit.scoring.array_checks import checked_scores
from reports.findings import ScoreKind

Arrays = Mapping[str, NDArray[Any]]


def from_arrays(path: Path, stated: ScoreKind | None, ids: Sequence[str]) -> Submitted:
    arrays = read_arrays(path)
    roles = {
        "id": ids,
        "label": (*submission.LABEL, "y"),
        "set": submission.SET,
        "class": submission.CLASS,
    }
    lists = {
        role: normalised(name)
        for role, names in roles.items()
        for name in reversed(names)
        if normalised(name) in arrays and arrays[normalised(name)].ndim == 1
    }
    others = {name: array for name, array in arrays.items() if name not in lists.values()}
    kind, values = _values(others, stated, path)
    if values.ndim == 1:  # With ids it is one model's; without, one number for each model.
        values = values[None] if "id" in lists else values[:, None]
    columns = {role: _list(arrays, name, role, values, path) for role, name in lists.items()}
    classes = columns.pop("class", None)
    if classes is not None and "label" in columns:
        columns["label"] = _named(columns["label"], classes)
    if classes is not None and kind == "labels":
        values = _named(values, classes)
    records = pd.DataFrame(columns, index=range(values.shape[1]))
    names = classes.tolist() if classes is not None and values.ndim == 3 else None
    return Submitted(path, values, kind, records, names)


def _values(
    arrays: Arrays, kind: ScoreKind | None, path: Path
) -> tuple[ScoreKind | None, NDArray[Any]]:
    if offered := {KINDS[name]: array for name, array in arrays.items() if name in KINDS}:
        kind, values = submission.chosen(offered, kind, path)
    elif len(arrays) == 1:
        (values,) = arrays.values()
    else:
        raise InputError(
            f"{path} has the arrays {listed(arrays, 12) or 'of ids or labels alone'}; name the one "
            "with the outputs logits, probabilities, losses or predictions"
        )
    if values.dtype.kind == "U" and values.ndim == 2 and values.size and kind in (None, "labels"):
        return "labels", values
    checked = checked_scores(str(path), values, fewest_runs=1)
    return kind, values if kind == "labels" else checked


def _list(
    arrays: Arrays, name: str, role: str, values: NDArray[Any], path: Path
) -> NDArray[np.str_]:
    found, axis = arrays[name], 2 if role == "class" else 1
    if axis < values.ndim and len(found) != values.shape[axis]:
        raise InputError(
            f"{path}: {name} has {len(found):,} entries, and the outputs have shape "
            f"{values.shape}; save them as [models, records] or [models, records, classes]"
        )
    if (gaps := np.flatnonzero(pd.isna(found))).size:
        raise InputError(f"{path}: {name} is NaN at {listed(gaps)}; fill it in")
    return found.astype(str)


def _named(labels: NDArray[Any], classes: NDArray[np.str_]) -> NDArray[Any]:
    """Labels that are not among the classes' names may be places in their list."""
    given = Categorical.loose(labels.ravel())
    are_names = set(given.names) <= set(Categorical.loose(classes).names)
    if are_names or not set(given.names) <= set(map(str, range(len(classes)))):
        return labels
    return classes.take(np.array(given.names, int)[given.codes].reshape(labels.shape))

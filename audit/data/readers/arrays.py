"""Arrays, from an `.npz` file or a published collection, as a data set."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.common.errors import InputError, listed
from audit.config.settings import DataSettings
from audit.data.categorical import Categorical, check_size
from audit.data.dataset import Dataset
from audit.data.ids import check_clients_differ, id_texts
from audit.data.readers.labels import read_labels
from audit.data.readers.named_inputs import as_named

Arrays = Mapping[str, NDArray[Any]]

_INPUTS, _LABELS = (
    ("x", "inputs", "images", "features", "data"),
    ("y", "labels", "targets", "target"),
)
_CHANNELS = (1, 2, 3, 4)


def joined(train: Arrays, test: Arrays) -> Arrays:
    if "classes" in train and "classes" in test and list(train["classes"]) != list(test["classes"]):
        raise InputError("the training and the test set have other classes; give both the same")
    sides = {
        f"{key}_{side}": part[key]
        for side, part in (("train", train), ("test", test))
        for key in part
    }
    return sides | {key: train[key] for key in train.keys() & {"classes"}}


def from_arrays(
    name: str, arrays: Arrays, settings: DataSettings, channels_first: bool = False
) -> Dataset:
    """Each array is whole, as `x`, or in two parts, as `x_train` and `x_test`."""
    labels_keys = (settings.label,) if settings.label else _LABELS
    parts = _find(name, arrays, labels_keys if settings.inputs else _INPUTS)
    sizes = [len(part) for part in parts]

    def column(*keys: str) -> NDArray[Any]:
        found = _find(name, arrays, keys)
        if any(part.size != len(part) for part in found) or list(map(len, found)) != sizes:
            shapes = " and ".join(str(part.shape) for part in found)
            raise InputError(
                f"{name}: {keys[0]} has shape {shapes}; give one value for each of the "
                f"{sum(sizes):,} inputs"
            )
        values = np.concatenate([part.ravel() for part in found])
        if (gaps := np.flatnonzero(pd.isna(values))).size:
            raise InputError(f"{name}: {keys[0]} is NaN in row {listed(gaps)}; fill it in")
        return values.astype(values.dtype.newbyteorder("="))

    def ids(key: str) -> pd.Series:
        return id_texts(pd.Series(column(key)), f"{name}, array {key!r}")

    if settings.client and settings.similar_ids == "different_people":
        check_clients_differ(ids(settings.client))
    labels, signature = read_labels(pd.Series(column(*labels_keys)), name, settings), None

    def named(key: str, _: bool) -> NDArray[Any]:
        found = _find(name, arrays, (key,))
        if list(map(len, found)) != sizes or len({part.shape[1:] for part in found}) > 1:
            shapes = " and ".join(str(part.shape) for part in found)
            raise InputError(f"{name}: {key} has shape {shapes}; give a row for each label")
        return np.concatenate(found)

    if settings.inputs:
        inputs, signature = as_named(name, settings, named)
    else:
        inputs = as_inputs(name, parts, channels_first=channels_first)
    return Dataset(
        name,
        inputs,
        _named(labels, arrays.get("classes")) if isinstance(labels, Categorical) else labels,
        Categorical.exact(ids(settings.id)) if settings.id else None,
        Categorical.loose(ids(settings.client)) if settings.client else None,
        np.repeat([False, True], sizes) if len(parts) == 2 else None,
        signature=signature,
    )


def _find(name: str, arrays: Arrays, keys: tuple[str, ...]) -> list[NDArray[Any]]:
    for key in map(str.lower, keys):
        for names in (
            [f"{key}_train", f"{key}_test"],
            [f"train_{key}", f"test_{key}"],
            [key],
            [f"{key}_train"],
        ):
            if all(each in arrays for each in names):
                return [np.atleast_1d(arrays[each]) for each in names]
    raise InputError(
        f"{name} has no array {keys[0]!r}, or {keys[0]}_train and {keys[0]}_test; "
        f"it has {listed(arrays, 12)}"
    )


def _named(labels: Categorical, classes: NDArray[Any] | None) -> Categorical:
    """Where the labels are places in a list `classes`, they take its names."""
    if classes is None or not set(labels.names) <= set(map(str, range(classes.size))):
        return labels
    names = classes.ravel().astype(str)
    return Categorical(
        labels.codes, [str(names[int(number)]) for number in labels.names], labels.names
    )


def as_inputs(
    name: str, parts: list[NDArray[Any]], first_row: int = 0, channels_first: bool = False
) -> NDArray[Any]:
    """As `Dataset.inputs`. Unless told, it finds the axis of the channels."""
    first = parts[0]
    if (
        any(part.dtype.kind not in "biuf" or part.shape[1:] != first.shape[1:] for part in parts)
        or not 2 <= first.ndim <= 4
    ):
        found = " and ".join(f"{part.dtype} {part.shape}" for part in parts)
        raise InputError(
            f"{name}: the inputs are {found}; give numbers, as [rows, features] or as images of "
            "one size"
        )
    check_size(sum(map(len, parts)), int(np.prod(first.shape[1:])), name)
    inputs = np.concatenate(parts)
    with np.errstate(over="ignore"):
        inputs = inputs if inputs.dtype == np.uint8 else inputs.astype(np.float32, copy=False)
    wrong = np.isinf(inputs) if inputs.ndim == 2 else ~np.isfinite(inputs)
    if (rows := np.flatnonzero(wrong.reshape(len(inputs), -1).any(axis=1)) + first_row).size:
        raise InputError(f"{name}: the inputs are not finite in row {listed(rows)}; correct them")
    is_laid_out = inputs.ndim == 2 or (channels_first and inputs.ndim == 4)
    return np.ascontiguousarray(inputs if is_laid_out else _channels_first(name, inputs))


def _channels_first(name: str, images: NDArray[Any]) -> NDArray[Any]:
    if images.ndim == 3:
        return images[:, None]
    first, last = images.shape[1] in _CHANNELS, images.shape[3] in _CHANNELS
    if first and last:
        first, last = images.shape[1] <= images.shape[3], images.shape[3] <= images.shape[1]
    if first and last:
        raise InputError(
            f"{name}: in images of shape {images.shape} it is unclear which axis holds the "
            "channels; flatten them to [rows, features]"
        )
    return images.transpose(0, 3, 1, 2) if last else images

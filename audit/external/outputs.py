"""Joined files as the attacks read them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import log_softmax

from attacks import Outputs
from attacks.arrays import Array
from audit.common import limits
from audit.common.errors import InputError, listed
from audit.data.categorical import Categorical, Indices, normalised
from audit.external.submission import Submitted
from reports.findings import ScoreKind, SentAccuracy

_SETS = {
    "forget": ("forget", "forgotten"),
    "retain": ("retain", "retained"),
    "test": ("test", "validation"),
}
_LEAST_PROBABILITY = 1e-30
_LEAST_LOSS = 1e-6
"""Under these, what is left of a value depends on how many bits it was computed with."""


@dataclass(frozen=True)
class SubmittedModels:
    outputs: Outputs
    accuracy: SentAccuracy

    def drawn(self, runs: int, generator: np.random.Generator) -> Outputs:
        """So many of its models in random order, since a sender's rows may be sorted."""
        models = generator.permutation(len(self.outputs))[:runs]
        arrays = {name: array[models] for name, array in self.outputs.arrays.items()}
        return Outputs(arrays, self.outputs.labels)


def worlds(files: Sequence[Submitted], kind: ScoreKind) -> list[SubmittedModels]:
    sets, records = _sets(files[0].records), files[0].records
    if kind == "labels":
        arrays, truth = _one_hot(files)
    elif kind == "logits" and (truth := _binary_classes(files[0])) is not None:
        logits = (
            file.values.astype(np.float32).reshape(*file.values.shape[:2], 1) for file in files
        )
        arrays = [_on_log_scale(np.dstack([np.zeros_like(each), each]), kind) for each in logits]
    else:
        arrays = [_on_log_scale(file.values.astype(np.float32), kind) for file in files]
        by_class = files[0].classes and kind != "scores" and "label" in records
        truth = _true_classes(files[0]) if by_class else None
    # An attack takes an array with labels for logits, which predicted classes are not.
    labels = {} if truth is None or kind == "labels" else {n: truth[s] for n, s in sets.items()}
    return [
        SubmittedModels(
            Outputs({name: array[:, places] for name, places in sets.items()}, labels),
            SentAccuracy() if truth is None else _accuracy(array, truth, sets),
        )
        for array in arrays
    ]


def _sets(records: pd.DataFrame) -> dict[str, NDArray[np.intp]]:
    if "set" not in records:
        return {"forget": np.arange(len(records))}
    given = records["set"].map(normalised)
    sets = {name: np.flatnonzero(given.isin(spellings)) for name, spellings in _SETS.items()}
    if sum(map(len, sets.values())) < len(given) or not sets["forget"].size:
        raise InputError(
            f"the records' sets are {listed(records['set'].unique())}; call each 'forget', "
            "'retain' or 'test', and at least one 'forget'"
        )
    return {name: places for name, places in sets.items() if places.size}


def _on_log_scale(values: Array, kind: ScoreKind) -> Array:
    """Each model's own values, on the scale on which the attacks see most."""
    if kind == "losses":
        losses = values + _LEAST_LOSS
        return np.asarray(-losses - np.log(-np.expm1(-losses)))
    if kind == "probabilities" and values.ndim == 2:
        return np.asarray(np.log(values + _LEAST_LOSS) - np.log(np.abs(1 - values) + _LEAST_LOSS))
    if kind == "probabilities":
        # A forest's zeros go just under its other values, which they would otherwise drown.
        least = values.min(axis=(1, 2), keepdims=True, where=values > 0, initial=1)
        return np.asarray(np.log(np.maximum(values, np.maximum(least / 100, _LEAST_PROBABILITY))))
    if kind == "logits" and values.ndim == 3 and values.shape[2] > 1:
        return np.asarray(log_softmax(values, axis=2))
    return values


def _binary_classes(file: Submitted) -> Indices | None:
    """Where each record has one logit and a label of 0 or 1: the logit is then that of class 1."""
    if "label" not in file.records or file.values.shape[2:] not in ((), (1,)):
        return None
    given = Categorical.loose(file.records["label"])
    return given.codes if given.names == ["0", "1"] else None


def _true_classes(file: Submitted) -> Indices | None:
    """None for a single score, which need not be any one class's."""
    classes = file.classes or []
    if len(classes) < 2:
        return None
    given = Categorical.loose(file.records["label"])
    places = Categorical(np.arange(len(classes)), classes).find(given.names, "true classes")
    return np.array(places)[given.codes]


def _one_hot(files: Sequence[Submitted]) -> tuple[list[Array], Indices | None]:
    records = files[0].records
    parts = [file.values.ravel().astype(str) for file in files]
    truth = records["label"].to_numpy(str) if "label" in records else np.array([], str)
    coded = Categorical.loose(np.concatenate([*parts, truth]))
    classes = len(coded.names)
    if classes > limits.CLASSES or classes * max(map(len, parts)) > limits.OUTPUT_VALUES:
        raise InputError(f"the files name {classes:,} classes, too many to audit; check --kind")
    *codes, true_codes = np.split(coded.codes, np.cumsum(list(map(len, parts))))
    _check_spelling(files, codes, coded.names)
    answers = (each.reshape(file.values.shape) for file, each in zip(files, codes, strict=True))
    arrays: list[Array] = [
        (each[..., None] == range(classes)).astype(np.float32) for each in answers
    ]
    return arrays, true_codes if len(truth) else None


def _check_spelling(files: Sequence[Submitted], codes: Sequence[Indices], names: list[str]) -> None:
    """Numbers in one file and words in another would make all answers differ."""
    is_number = pd.to_numeric(pd.Series(names), errors="coerce").notna().to_numpy()
    for file, each in zip(files, codes, strict=True):
        if {is_number[each].mean(), is_number[codes[0]].mean()} == {0, 1}:
            raise InputError(
                f"{files[0].path} has classes like {names[codes[0][0]]!r} and {file.path} like "
                f"{names[each[0]]!r}; name the classes alike in all files"
            )


def _accuracy(array: Array, truth: Indices, sets: dict[str, NDArray[np.intp]]) -> SentAccuracy:
    right = array.argmax(axis=2) == truth
    return SentAccuracy(**{name: right[:, places].mean() for name, places in sets.items()})

"""Which kind of score the files hold, and whether their values can be of that kind."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.common.errors import InputError
from audit.external.submission import Submitted
from reports.findings import ScoreKind

_MOST_DECIMALS = 6
_SUM_TOLERANCE = 0.02
"""Wide enough for probabilities that were rounded."""


def settled_kind(files: Sequence[Submitted]) -> ScoreKind:
    kinds = [file.kind or _evident_kind(file) for file in files]
    for file, kind in zip(files, kinds, strict=True):
        if kind != kinds[0]:
            raise InputError(
                f"{files[0].path} holds {kinds[0]} and {file.path} holds {kind}; send one kind of "
                "score for all models"
            )
        check_values(file, kind)
    if kinds[0] in ("probabilities", "losses"):
        _check_rounding(files)
    return kinds[0]


def rounding(values: NDArray[Any]) -> int | None:
    """The number of decimals that all values are rounded to, if it is small."""
    short = values.astype(np.float32)
    for decimals in range(_MOST_DECIMALS + 1):
        if (values.astype(np.float64).round(decimals).astype(np.float32) == short).all():
            return decimals
    return None


def _evident_kind(file: Submitted) -> ScoreKind:
    values = file.values
    if values.ndim == 3 and _sum_to_one(values):
        return "probabilities"
    if values.min() < 0 and rounding(values) != 0:
        return "logits" if values.ndim == 3 else "scores"
    raise InputError(
        f"{file.path} does not say what its values, from {values.min():.4g} to {values.max():.4g}, "
        "are; give --kind logits, probabilities, losses, labels or scores"
    )


def _sum_to_one(values: NDArray[Any]) -> bool:
    is_share = values.shape[-1] > 1 and values.min() >= 0
    return bool(is_share and (np.abs(values.sum(axis=-1) - 1) <= _SUM_TOLERANCE).all())


def check_values(file: Submitted, kind: ScoreKind) -> None:
    values = file.values
    if kind in ("losses", "labels") and values.ndim == 3:
        raise InputError(f"{file.path} has shape {values.shape}; give {kind} as [models, records]")
    if kind == "labels":
        if values.dtype.kind == "f":
            _refuse(file, values % 1 != 0, "is no class")
        return
    _refuse(file, np.abs(values) > np.finfo(np.float32).max, "is too large to be a score")
    if kind == "losses":
        _refuse(file, values < 0, "is negative, and so no loss")
    if kind == "probabilities":
        _refuse(file, (values < 0) | (values > 1 + 1e-5), "is no probability")
    if values.ndim == 3 and kind != "scores" and _sum_to_one(values) != (kind == "probabilities"):
        fault = "do not all" if kind == "probabilities" else "all"
        raise InputError(
            f"{file.path}: the values of a record {fault} sum to 1, so they are not {kind}; check "
            "--kind, and that the classes are complete and on the last axis"
        )
    if values.ndim == 2 and len(values) > 1 and (_sum_to_one(values) or _sum_to_one(values.T)):
        raise InputError(
            f"{file.path}: its rows or columns sum to 1, like one model's probabilities; stack the "
            "outputs of many models, as [models, records, classes]"
        )


def _refuse(file: Submitted, wrong: NDArray[np.bool_], fault: str) -> None:
    if wrong.any():
        place = tuple(np.argwhere(wrong)[0].tolist())
        record = file.records["id"][place[1]] if "id" in file.records else place[1]
        raise InputError(
            f"{file.path}, model {place[0]}, record {record!r}: {file.values[place]:.6g} {fault}; "
            "correct it, or check --kind"
        )


def _check_rounding(files: Sequence[Submitted]) -> None:
    """Rounding makes small values 0, which alone would tell exact retraining from itself."""
    precisions = [_precision(file.values) for file in files]
    told = [(file, each) for file, each in zip(files, precisions, strict=True) if each]
    for file, precision in told:
        if precision != told[0][1]:
            raise InputError(
                f"{told[0][0].path} is saved with {told[0][1]} and {file.path} with {precision}, "
                "which alone could tell the models apart; save all files alike"
            )


def _precision(values: NDArray[Any]) -> str | None:
    """None for values so plain, such as 0 and 1, that the model itself made them so."""
    if (decimals := rounding(values)) is not None:
        return f"{decimals} decimals" if decimals > 1 else None
    with np.errstate(over="ignore"):
        is_half = (values.astype(np.float16) == values).all()
    return "16-bit floats" if is_half else "full precision"

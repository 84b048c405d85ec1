"""One file of outputs as read, and the names under which people send its parts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from numpy.typing import NDArray

from audit.common.errors import InputError, listed
from reports.findings import ScoreKind

MODEL = ("model", "seed", "run", "model_id")
ID = ("id", "ids", "record", "record_id", "sample_id", "example_id")
LABEL = ("label", "labels", "true_label", "true_class", "target", "targets", "y_true")
SET = ("set", "split")
CLASS = ("class", "classes", "class_name", "class_names")

_SPELLINGS: dict[ScoreKind, tuple[str, ...]] = {
    "logits": ("logit", "logits"),
    "probabilities": ("probability", "probabilities", "prob", "probs", "proba"),
    "losses": ("loss", "losses"),
    "labels": ("prediction", "predictions", "predicted", "predicted_label", "pred", "y_pred"),
    "scores": ("margin", "margins"),
}
KINDS = {name: kind for kind, names in _SPELLINGS.items() for name in names}

T = TypeVar("T")


@dataclass(frozen=True)
class Submitted:
    path: Path
    values: NDArray[Any]
    """[models, records] or [models, records, classes]; text for predicted classes."""
    kind: ScoreKind | None
    """As the auditor states it or the file names it."""
    records: pd.DataFrame
    """A row for each record, with those of the columns `id`, `label` and `set` that were sent."""
    classes: list[str] | None = None


def chosen(
    offered: dict[ScoreKind, T], stated: ScoreKind | None, path: Path
) -> tuple[ScoreKind, T]:
    """The one kind to read, of those that a file names."""
    if stated and stated not in offered:
        raise InputError(
            f"the kind is to be {stated}, but {path} names its values {listed(offered)}; correct "
            "one or the other"
        )
    if not stated and len(offered) > 1:
        raise InputError(f"{path} holds {listed(offered)}; choose one with --kind")
    kind = stated or next(iter(offered))
    return kind, offered[kind]

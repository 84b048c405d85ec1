"""The bound counts each model as one trial. Outputs can contradict that, and never confirm it."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.external.kinds import rounding
from audit.external.submission import Submitted
from reports.findings import Reason, ScoreKind

_FAR = 8
"""Coarse outputs repeat by chance, but hardly where all other models differ in so many values."""

_because = partial(Reason, cause="not_independent")


def caveats(files: Sequence[Submitted], kind: ScoreKind, declared: bool) -> list[Reason]:
    """Why the models cannot be taken as independent. `files` start with unlearned and retrained."""
    if repeat := next(_repeats(files, kind), None):
        return [repeat]
    return [] if declared else [_because(detail="undeclared")]


def _repeats(files: Sequence[Submitted], kind: ScoreKind) -> Iterator[Reason]:
    """An unlearned model may equal an original one: that is a method which does nothing."""
    rows = [file.values.reshape(len(file.values), -1) for file in files]
    keys = [
        pd.Index([(row if kind == "labels" else row.astype(np.float32)).tobytes() for row in each])
        for each in rows
    ]
    is_fine = [kind != "labels" and rounding(each) is None for each in rows]
    for file, own, key, fine in zip(files, rows, keys, is_fine, strict=True):
        if key.has_duplicates and (fine or _stands_apart(own, key)):
            counts: dict[str, float] = {"different": key.nunique(), "models": len(key)}
            yield _because(detail="repeated", figures=counts, names=[file.path.name])
    if keys[0].nunique() == keys[1].nunique() == 1:
        yield _because(detail="constant")
    for file, key in zip(files[::2], keys[::2], strict=True):
        if is_fine[1] and key.isin(keys[1]).any():
            yield _because(detail="shared", names=[file.path.name, files[1].path.name])


def _stands_apart(rows: NDArray[np.generic], keys: pd.Index) -> bool:
    """Whether the first repeated row is far from every different one."""
    differences = (rows != rows[np.flatnonzero(keys.duplicated())[0]]).sum(axis=1)
    return bool(differences.any() and differences[differences > 0].min() >= _FAR)

"""The user's code behind `learner.estimator` and `learner.fit`, and the table that it gets."""

import io
import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from importlib import import_module
from inspect import Parameter, signature
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.common.errors import InputError
from audit.data.categorical import Indices
from audit.data.dataset import Dataset
from audit.data.split import Split
from audit.model_files.boosters import imported
from audit.user_code.loading import UserCode
from unlearners.learners.boosters import LIBRARIES
from unlearners.learners.estimator import TEST, TRAIN, VALIDATION, Examples, Seed, Source
from unlearners.learners.fit_afresh import fit_afresh

_BY_NAME = "seed", "groups"


@dataclass(frozen=True)
class Fitter:
    code: UserCode
    parameters: dict[str, Any]
    estimator_type: str
    codes: frozenset[Hashable] = frozenset()

    def estimator(self) -> Any:
        from sklearn.base import clone
        from sklearn.utils import get_tags

        found = self.code.load()
        with self.code.blamed():
            estimator = clone(found() if callable(found) else found).set_params(**self.parameters)
            kind = get_tags(estimator).estimator_type
        if kind != self.estimator_type:
            raise InputError(
                f"learner.estimator: {self.code.name} is no {self.estimator_type}; "
                "choose one, or change data.task"
            )
        return estimator

    def __call__(self, examples: Examples, seed: Seed) -> Any:
        with self.code.blamed(), _quiet():
            return fit_afresh(self.estimator(), examples, seed, self.codes)


@dataclass(frozen=True)
class FitFunction:
    """Calls `fit(X, y)` or `fit(X, y, X_validation, y_validation)`, with any keywords."""

    code: UserCode
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def asks_for_validation(self) -> bool:
        """Also by two optional parameters, if they are named for it."""
        places = [
            each
            for each in self._taken.values()
            if "POSITIONAL_O" in each.kind.name and each.name not in (*_BY_NAME, *self.parameters)
        ]
        needed = sum(each.default is Parameter.empty for each in places)
        if len(places) < 2 or needed not in (0, 1, 2, 4):
            raise InputError(
                f"learner.fit: {self.code.name} takes ({', '.join(self._taken)}); it must take "
                "(X, y) or (X, y, X_validation, y_validation), and may take seed and groups. Give "
                "any other value in learner.parameters"
            )
        return needed == 4 or sum("val" in each.name.lower() for each in places[2:4]) == 2

    @property
    def _taken(self) -> dict[str, Parameter]:
        function = self.code.load()
        with self.code.blamed():
            return dict(signature(function).parameters)

    def __call__(self, examples: Examples, seed: Seed) -> Any:
        named, taken = dict(self.parameters), self._taken
        if "seed" in taken:
            if isinstance(seed, np.random.Generator):
                named["seed"] = int(seed.integers(2**31))
            elif seed is not None:
                named.setdefault("seed", seed % 2**31)
            elif taken["seed"].default is Parameter.empty:
                named.setdefault("seed", 0)
        if "groups" in taken:
            named["groups"] = examples.people
        given = examples.inputs, examples.labels, *(examples.validation or ())
        names = [name for name in taken if name not in named][2:]
        with _quiet():
            model = self.code(*given[:2], **dict(zip(names, given[2:], strict=False)), **named)
        if model is None:
            raise InputError(f"learner.fit: {self.code.name} returns nothing; return the model")
        return model


@contextmanager
def _quiet() -> Iterator[None]:
    """Boosters print a line for every round, and each run would repeat a warning."""
    with redirect_stdout(io.StringIO()), warnings.catch_warnings(record=True):
        yield


def estimator_class(reference: str) -> Any:
    module, _, name = reference.rpartition(".")
    package = module.partition(".")[0]
    if package in LIBRARIES:
        imported(package)
    try:
        if package in ("sklearn", *LIBRARIES):
            return getattr(import_module(module), name)
    except (ImportError, AttributeError):
        pass
    raise InputError(
        f"learner.estimator = {reference!r} is no class of scikit-learn, XGBoost, LightGBM or "
        'CatBoost; give one such as "sklearn.ensemble.RandomForestClassifier", or your own as '
        '"file.py:function"'
    )


def source_of(data: Dataset, split: Split, is_function: bool, for_file: bool) -> Source:
    """Without a split of the user's, their function gets every row.

    The models that a file is compared with must then get them too, or it would stand out.
    """
    sides, none = np.full(len(data.inputs), TRAIN), split.test[:0]
    gets_all = is_function and data.held_out is None
    held_out = np.r_[split.validation, split.test]
    if not gets_all:
        sides[np.r_[held_out, split.removed] if data.held_out is None else data.held_out] = TEST
    if data.validation is not None:
        sides[data.validation] = VALIDATION
    unsplit = held_out[~np.isin(data.targets[held_out], split.classes)]
    return Source(
        data.written.read if data.written else _Arrays(data),
        data.written.cells.columns[-1] if data.written else None,
        data.targets,
        data.people,
        sides,
        none if data.validation is None else split.validation,
        unsplit if gets_all and for_file else none,
        merges_classes=not is_function,
    )


@dataclass(frozen=True)
class _Arrays:
    data: Dataset

    def __call__(self, rows: Indices) -> tuple[pd.DataFrame, pd.Series]:
        assert self.data.table is not None
        values, labels = class_values(self.data, rows), self.data.targets[rows]
        table = self.data.table.iloc[rows].reset_index(drop=True)
        return table, pd.Series(labels if values is None else values[labels])


def class_values(data: Dataset, staying: Indices) -> NDArray[Any] | None:
    """Each class as the first row that has it spells it, and as pandas types that."""
    if data.classes is None:
        return None
    if data.written is None:
        names = pd.Series(data.classes.names)
        numbers = pd.to_numeric(names, errors="coerce")
        return (names if numbers.isna().any() else numbers).to_numpy()
    rows = np.r_[staying, np.flatnonzero(data.targets >= 0)]
    first = rows[np.unique(data.targets[rows], return_index=True)[1]]
    return data.written.labels(first).to_numpy()

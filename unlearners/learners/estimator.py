"""A scikit-learn estimator, a booster, or the user's function that fits one, as a learner.

Such a model reads the user's table itself, with its names, words and gaps. So each record's input
is only its row number, and the model looks the row up.
"""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, SkipValidation
from torch import nn

from unlearners.contents.parts import is_fitted, parts
from unlearners.learners.base import BaseLearner, Unusable
from unlearners.learners.boosters import booster_of
from unlearners.learners.fitted_model import Fitted as Fitted
from unlearners.learners.seeding import globally_seeded, seeded_once
from unlearners.records import Records
from unlearners.run import Run

MOST_ROWS = 2**24
"""Row numbers travel as float32."""
TRAIN, VALIDATION, TEST = range(3)
_VALIDATES_ONE_IN = 10


@dataclass(frozen=True, eq=False)
class Source:
    """The user's table, and what their script does with each of its rows."""

    read: Callable[[NDArray[np.int64]], tuple[pd.DataFrame, pd.Series]]
    """The features and labels, as from a table that has only these rows."""
    label: Hashable
    targets: NDArray[Any]
    people: NDArray[np.int64]
    sides: NDArray[np.int64]
    validation: NDArray[np.int64]
    """The rows that the user's split names for it, less the requested ones."""
    unsplit: NDArray[np.int64]
    """Rows that the audit holds out, and that every run gets all the same, as the file did."""
    merges_classes: bool
    """Whether the spellings of a class are made one."""

    def beside(self, rows: NDArray[np.int64], validation: bool) -> NDArray[np.int64]:
        """What a run gets with these rows."""
        more = np.r_[self.unsplit, self.validation] if validation else self.unsplit
        return np.sort(more[~np.isin(more, rows)])


@dataclass(frozen=True)
class Examples:
    """What one fit is given."""

    inputs: pd.DataFrame
    labels: Any
    validation: tuple[pd.DataFrame, Any] | None = None
    people: NDArray[np.int64] | None = None
    """Of each row, numbered as they first appear."""


Seed = np.random.Generator | int | None
"""A run's stream, which replaces every seed of the user's; or the seed for training as written."""


class EstimatorLearner(BaseLearner):
    """Each run gets its own order of rows, and its own value for every seed that we can reach."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    fit_one: Callable[[Examples, Seed], Any] = Field(exclude=True)
    table: pd.DataFrame = Field(exclude=True)
    classes: NDArray[Any] | None = Field(exclude=True)
    """The value that stands for each class in the user's labels."""
    retained_classes: tuple[int, ...] | None = Field(None, exclude=True)
    types: dict[Any, Any] = Field(default_factory=dict, exclude=True)
    """Of the rows that stay, where `table` needs a wider one for the others."""
    source: SkipValidation[Source | None] = Field(None, exclude=True)
    asks_for_validation: bool = False
    settings: dict[str, Any] = Field(default_factory=dict)
    code: str = ""
    """Stands for the estimator in a cache key."""
    packages: tuple[str, ...] = ()

    @property
    def libraries(self) -> tuple[str, ...]:
        return self.packages

    def validation_errors(self, shape: tuple[int, ...]) -> list[str]:
        too_long = (
            f"an estimator takes at most {MOST_ROWS:,} rows, and there are {len(self.table):,}"
        )
        return [too_long] if len(self.table) > MOST_ROWS else []

    def recipe(self) -> dict[str, Any]:
        return self.settings

    def build(self, records: Records, rng: np.random.Generator) -> nn.Module:
        return Fitted(None, self.table, self.classes)

    async def train(self, records: Records, run: Run) -> nn.Module:
        rows, labels = table_rows(records), records.labels
        sides = np.full(len(rows), TRAIN)
        if source := self.source:
            more = source.beside(rows, self.asks_for_validation)
            sides = np.r_[sides, source.sides[more]]
            rows, labels = np.r_[rows, more], np.r_[labels, source.targets[more]]
        with globally_seeded(run.rng, records.device):
            order = torch.randperm(len(rows)).numpy()
            rows, labels, sides = rows[order], labels[order], sides[order]
            values = labels if self.classes is None else self.classes[labels]
            name = source.label if source else None
            given = self._frame(rows).reset_index(drop=True), pd.Series(values, name=name)
            return self._fitted(*given, rows, labels, sides, run.rng)

    def train_as_written(self, rows: NDArray[np.int64], seed: int | None = None) -> nn.Module:
        """One fit as the user's own script makes it, from a table that has only these rows.

        Args:
            rows: Of the table, on every side of the split. They keep the table's order.
            seed: For the global generators, and for code that takes a `seed`. The code's own
                seeds all stay. With None nothing is seeded, and `seed` keeps its default, or is 0.
        """
        assert self.source
        rows, source = np.flatnonzero(np.bincount(rows)), self.source
        (inputs, values), labels = source.read(rows), source.targets[rows]
        if source.merges_classes and self.classes is not None:
            merged = pd.Series(self.classes[labels], name=values.name)
            values = merged if labels.min() >= 0 else merged.where(labels >= 0, values)
        with seeded_once(seed):
            return self._fitted(inputs, values, rows, labels, source.sides[rows], seed)

    def _fitted(
        self,
        inputs: pd.DataFrame,
        values: pd.Series,
        rows: NDArray[np.int64],
        labels: NDArray[Any],
        sides: NDArray[Any],
        seed: Seed,
    ) -> nn.Module:
        people = pd.factorize(self.source.people[rows] if self.source else rows)[0]
        trains, validates = sides == TRAIN, sides == VALIDATION
        if self.asks_for_validation and not validates.any():
            validates = _some_people(people, trains)
            trains &= ~validates
        validation = (inputs[validates], values[validates]) if self.asks_for_validation else None
        model = self.fit_one(
            Examples(inputs[trains], values[trains], validation, people[trains]), seed
        )
        present = None if self.classes is None else np.unique(labels[trains]).tolist()
        return Fitted(self._checked(model), self.table, self.classes, present)

    def make_loader(self, records: Records, batch_size: int = 0, shuffle: bool = False) -> Any:
        """(X, y), as `fit` takes them. Like a `DataLoader`, it shuffles by torch's generator."""
        if shuffle:
            records = records[torch.randperm(len(records)).numpy()]
        labels = records.labels.copy() if self.classes is None else self.classes[records.labels]
        return self._frame(table_rows(records)), labels

    def _frame(self, rows: NDArray[np.int64]) -> pd.DataFrame:
        """With no type or category that only other rows need."""
        table = self.table.iloc[rows].copy(deep=False)
        for name, kind in self.types.items():
            table[name] = narrowed(table[name], kind)
        for name in table.select_dtypes("category"):
            table[name] = table[name].cat.remove_unused_categories()
        return table

    def unwrap(self, model: nn.Module) -> Any:
        return model.estimator

    def wrap(self, returned: object, model: nn.Module) -> nn.Module:
        if returned is None:
            return model
        _check_encoders(returned, self.table)
        return Fitted(self._checked(returned), self.table, self.classes, self.retained_classes)

    def _checked(self, model: object) -> object:
        booster, name = booster_of(model), type(model).__name__
        if self.classes is None:
            is_other = booster.is_classifier if booster else hasattr(model, "classes_")
            if is_other or not (booster or _can_predict(model)):
                raise Unusable(
                    f"{name} is no fitted scikit-learn regressor, nor a booster that is one"
                )
        elif not (booster or hasattr(model, "classes_")):
            raise Unusable(f"{name} is no fitted scikit-learn classifier, nor a booster")
        return model


def _check_encoders(model: object, table: pd.DataFrame) -> None:
    """One that knows a column as text would take every number in it for a new category."""
    first: Any = getattr(model, "best_estimator_", model)
    while hasattr(first, "named_steps"):
        first = first.steps[0][1]
    steps = [step for _, step, _ in getattr(first, "transformers_", ())] or [first]
    for step in (each.steps[0][1] if hasattr(each, "named_steps") else each for each in steps):
        known = getattr(step, "feature_names_in_", ()), getattr(step, "categories_", ())
        for name, values in zip(*known, strict=False):
            if name in table and table[name].dtype.kind in "iuf" and isinstance(values[0], str):
                raise Unusable(
                    f"the model knows column {name!r} as text, such as {values[0]!r}, and it was "
                    "read as numbers; list it in data.categorical, or read the table your own "
                    'way in data.source = "file.py:load"'
                )


def _some_people(people: NDArray[np.int64], among: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For validation, where the split names none. No other row has a say in which they are."""
    candidates = np.unique(people[among])
    drawn = np.random.default_rng(0).permutation(candidates)
    return among & np.isin(people, drawn[: max(1, len(drawn) // _VALIDATES_ONE_IN)])


def narrowed(column: pd.Series, kind: Any) -> pd.Series:
    """In that type, if no value changes by it."""
    with suppress(ValueError, TypeError):
        if ((cast := column.astype(kind)) == column).all():
            return cast
    return column


def _can_predict(estimator: object) -> bool:
    return hasattr(estimator, "predict") and any(map(is_fitted, parts(estimator)))


def table_rows(records: Records) -> NDArray[np.int64]:
    return records.all_inputs[records.rows, 0].long().cpu().numpy()

"""Any scikit-learn classifier, regressor or Pipeline as a learner.

Such a model reads the user's table itself, with its names, words and gaps. So each record's input
is only its row number, and the model looks the row up.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from pydantic import ConfigDict, Field
from torch import Tensor, nn

from unlearners.contents.parts import is_fitted, parts
from unlearners.learners.base import BaseLearner, Unusable
from unlearners.learners.seeding import globally_seeded
from unlearners.records import Records
from unlearners.run import Run

MOST_ROWS = 2**24
"""Row numbers travel as float32."""
_FLOOR = 1e-6
"""Added to probabilities: a forest's are often exactly 0."""


class Fitted(nn.Module):
    """An estimator that answers as a network does, with logits or, without classes, a number."""

    def __init__(self, estimator: Any, table: pd.DataFrame, classes: NDArray[Any] | None) -> None:
        super().__init__()
        self.estimator, self._table, self._classes = estimator, table, classes

    def forward(self, rows: Tensor) -> Tensor:
        inputs = self._filled(self.inputs(rows[:, 0].long().cpu().numpy()))
        if self._classes is None:
            predictions = np.array(self.estimator.predict(inputs), dtype=float)
            if predictions.size != len(rows):
                raise Unusable("the model predicts several numbers for a row; have it give one")
            return torch.as_tensor(predictions.reshape(-1, 1), device=rows.device)
        scores, absent = self._scores(inputs)
        logits = np.full((len(rows), len(self._classes)), absent)
        places = self._places(self._classes)
        if scores.shape[1] != len(places):
            raise Unusable(
                f"the model gives {scores.shape[1]} scores for {len(places)} classes; have its "
                "predict_proba or decision_function give one for each"
            )
        logits[:, places] = scores
        return torch.as_tensor(logits, device=rows.device)

    def inputs(self, rows: NDArray[np.int64]) -> pd.DataFrame | NDArray[Any]:
        """In the form that the estimator was fitted on; the table if it has no note of that."""
        table = self._table.iloc[rows]
        if hasattr(self.estimator, "feature_names_in_"):
            return table[list(self.estimator.feature_names_in_)]
        return table.to_numpy() if hasattr(self.estimator, "n_features_in_") else table

    def _filled(self, inputs: pd.DataFrame | NDArray[Any]) -> object:
        """Where only forgotten rows have gaps, a retrained classifier has no imputer for them."""
        if _last_step(self.estimator) is not self.estimator or not np.any(pd.isna(inputs)):
            return inputs
        from sklearn.utils import get_tags

        if get_tags(self.estimator).input_tags.allow_nan or not isinstance(inputs, pd.DataFrame):
            return inputs
        return inputs.fillna(self._table.mean(numeric_only=True))

    def _scores(self, inputs: object) -> tuple[NDArray[np.float64], float]:
        """For the estimator's own classes, and for one that it has never seen."""
        estimator = self.estimator
        if hasattr(estimator, "predict_proba"):
            return np.log(estimator.predict_proba(inputs) + _FLOOR), np.log(_FLOOR)
        if hasattr(estimator, "decision_function"):
            scores = _by_class(estimator).decision_function(inputs)
            return np.column_stack([0 * scores, scores]) if scores.ndim == 1 else scores, -np.inf
        return (estimator.predict(inputs)[:, None] == estimator.classes_).astype(float), 0

    def _places(self, classes: NDArray[Any]) -> list[int]:
        """Of the estimator's classes among ours: by name or, for encoded labels, by number."""
        exact = {str(value): place for place, value in enumerate(classes)}
        if all(str(value) in exact for value in self.estimator.classes_):
            return [exact[str(value)] for value in self.estimator.classes_]
        places = {_key(value): place for place, value in enumerate(classes)}
        if not any(_key(value) in places for value in self.estimator.classes_):
            places = {_key(place): place for place in places.values()}
        if unknown := [value for value in self.estimator.classes_ if _key(value) not in places]:
            raise Unusable(f"the model has the class {unknown[0]!r}, and the data has not")
        return [places[_key(value)] for value in self.estimator.classes_]


def _by_class(estimator: Any) -> Any:
    """An SVM can be set to score pairs of classes, and three classes make three pairs."""
    if getattr(_last_step(estimator), "decision_function_shape", None) == "ovo":
        estimator = deepcopy(estimator)
        _last_step(estimator).decision_function_shape = "ovr"
    return estimator


def _last_step(estimator: Any) -> Any:
    if hasattr(estimator, "best_estimator_"):
        return _last_step(estimator.best_estimator_)
    return _last_step(estimator.steps[-1][1]) if hasattr(estimator, "named_steps") else estimator


def _key(value: object) -> str:
    return str(value).casefold().strip().removesuffix(".0")


class EstimatorLearner(BaseLearner):
    """Each run gets its own order of rows, and its own value for every `random_state`."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    fit_one: Callable[[pd.DataFrame, NDArray[Any], np.random.Generator], Any] = Field(exclude=True)
    table: pd.DataFrame = Field(exclude=True)
    classes: NDArray[Any] | None = Field(exclude=True)
    """The value that stands for each class in the user's labels."""
    settings: dict[str, Any] = Field(default_factory=dict)
    code: str = ""
    """Stands for the estimator in a cache key."""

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
        with globally_seeded(run.rng, records.device):
            inputs, labels = self.make_loader(records, shuffle=True)
            return Fitted(self.fit_one(inputs, labels, run.rng), self.table, self.classes)

    def make_loader(self, records: Records, batch_size: int = 0, shuffle: bool = False) -> Any:
        """(X, y), as `fit` takes them. Like a `DataLoader`, it shuffles by torch's generator."""
        if shuffle:
            records = records[torch.randperm(len(records)).numpy()]
        labels = records.labels.copy() if self.classes is None else self.classes[records.labels]
        return self.table.iloc[table_rows(records)], labels

    def unwrap(self, model: nn.Module) -> Any:
        return model.estimator

    def wrap(self, returned: object, model: nn.Module) -> nn.Module:
        if returned is None:
            return model
        if self.classes is None:
            if hasattr(returned, "classes_") or not _can_predict(returned):
                raise Unusable(f"{type(returned).__name__} is no fitted scikit-learn regressor")
        elif not hasattr(returned, "classes_"):
            raise Unusable(f"{type(returned).__name__} is no fitted scikit-learn classifier")
        return Fitted(returned, self.table, self.classes)


def _can_predict(estimator: object) -> bool:
    return hasattr(estimator, "predict") and any(map(is_fitted, parts(estimator)))


def table_rows(records: Records) -> NDArray[np.int64]:
    return records.all_inputs[records.rows, 0].long().cpu().numpy()


def fit_afresh(
    estimator: Any, inputs: pd.DataFrame, labels: NDArray[Any], rng: np.random.Generator
) -> Any:
    """A bare classifier that meets words or gaps gets an encoder in front, fitted with it."""
    from sklearn import base, compose, impute, pipeline, preprocessing

    estimator = base.clone(estimator)
    seeds = [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]
    estimator.set_params(**{name: int(rng.integers(2**32)) for name in seeds})
    words = list(inputs.select_dtypes(exclude=["number", "bool"]))
    has_steps = any(
        isinstance(part, pipeline.Pipeline)
        for part in (estimator, *estimator.get_params().values())
    )
    if not has_steps and (words or inputs.isna().any(axis=None)):
        encoder = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        imputer = impute.SimpleImputer(add_indicator=True)
        columns = compose.make_column_transformer((encoder, words), remainder=imputer)
        estimator = pipeline.make_pipeline(columns, estimator)
    return estimator.fit(inputs, labels)

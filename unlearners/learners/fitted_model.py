"""A fitted estimator or booster, answering as a network does."""

import warnings
from collections.abc import Callable, Container, Iterable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from unlearners.contents.parts import parts
from unlearners.learners.base import Unusable
from unlearners.learners.boosters import booster_of, library_of

_FLOOR = 1e-6
"""Added to probabilities: a forest's are often exactly 0."""


class Fitted(nn.Module):
    """An estimator that answers as a network does, with logits or, without classes, a number."""

    def __init__(
        self,
        estimator: Any,
        table: pd.DataFrame,
        classes: NDArray[Any] | None,
        present: Sequence[int] | None = None,
    ) -> None:
        """`present` gives the places of the classes that it was fitted on, if not of all."""
        super().__init__()
        self.estimator, self._table, self._classes = estimator, table, classes
        self._present = present

    def forward(self, rows: Tensor) -> Tensor:
        try:
            answers = self._answers(rows[:, 0].long().cpu().numpy())
        except Unusable:
            raise
        except Exception as error:  # Each library has errors of its own.
            raise Unusable(
                f"the model cannot answer on the table's columns: {error!s:.300}. Put the steps "
                'that prepare them in a Pipeline, or in data.source = "file.py:load"'
            ) from None
        return torch.as_tensor(answers, device=rows.device)

    def _answers(self, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        inputs, booster = self._filled(self.inputs(rows)), booster_of(self.estimator)
        if self._classes is None:
            predict = booster.predict if booster else self._lenient("predict")
            predictions = np.array(predict(inputs), dtype=float)
            if predictions.size != len(rows):
                raise Unusable("the model predicts several numbers for a row; have it give one")
            return predictions.reshape(-1, 1)
        scores, absent = self._scores(inputs)
        logits = np.full((len(rows), len(self._classes)), -np.inf)
        places = self._places(self._classes, scores.shape[1])
        if scores.shape[1] != len(places):
            raise Unusable(
                f"the model gives {scores.shape[1]} scores for {len(places)} classes; have its "
                "predict_proba or decision_function give one for each"
            )
        for place, column in zip(places, scores.T, strict=True):  # `Yes` and `yes` share a place.
            logits[:, place] = np.logaddexp(logits[:, place], column)
        logits[:, np.setdiff1d(np.arange(len(self._classes)), places)] = absent
        return logits

    def inputs(self, rows: NDArray[np.int64]) -> pd.DataFrame | NDArray[Any]:
        """In the form that the estimator was fitted on; the table if it has no note of that."""
        table = self._table.iloc[rows]
        if booster := booster_of(self.estimator):
            return table if booster.features is None else _selected(table, booster.features)
        if hasattr(self.estimator, "feature_names_in_"):
            return _selected(table, self.estimator.feature_names_in_, _dropped(self.estimator))
        return table.to_numpy() if hasattr(self.estimator, "n_features_in_") else table

    def _lenient(self, method: str, estimator: Any = None) -> Callable[[Any], Any]:
        """A clean model's encoder rejects a category that only a forgotten row has."""
        estimator = self.estimator if estimator is None else estimator

        def answer(inputs: Any) -> Any:
            try:
                return getattr(estimator, method)(inputs)
            except ValueError as error:
                if "unknown categories" not in str(error):
                    raise
            for part in parts(copy := deepcopy(estimator)):
                if getattr(part, "__dict__", {}).get("handle_unknown") == "error":
                    is_ordinal = hasattr(part, "unknown_value")
                    part.handle_unknown = "use_encoded_value" if is_ordinal else "ignore"
                    part.unknown_value = -1
            with warnings.catch_warnings(action="ignore"):
                return getattr(copy, method)(inputs)

        return answer

    def _filled(self, inputs: pd.DataFrame | NDArray[Any]) -> Any:
        """Where only forgotten rows have gaps, a retrained classifier has no imputer for them."""
        is_bare = last_step(self.estimator) is self.estimator and not library_of(self.estimator)
        if not (
            is_bare and hasattr(self.estimator, "__sklearn_tags__") and np.any(pd.isna(inputs))
        ):
            return inputs
        from sklearn.utils import get_tags

        if get_tags(self.estimator).input_tags.allow_nan or not isinstance(inputs, pd.DataFrame):
            return inputs
        return inputs.fillna(self._table.mean(numeric_only=True))

    def _scores(self, inputs: Any) -> tuple[NDArray[np.float64], float]:
        """For the estimator's own classes, and for one that it has never seen."""
        estimator = self.estimator
        if booster := booster_of(estimator):
            chances = booster.predict(inputs)
            if chances.min() < 0 or chances.max() > 1:
                raise Unusable(
                    "the model gives no probabilities; fit a classifier, or set data.task"
                )
            chances = np.column_stack([1 - chances, chances]) if chances.ndim == 1 else chances
            return np.log(chances + _FLOOR), np.log(_FLOOR)
        if hasattr(estimator, "predict_proba"):
            return np.log(self._lenient("predict_proba")(inputs) + _FLOOR), np.log(_FLOOR)
        if hasattr(estimator, "decision_function"):
            scores = self._lenient("decision_function", _by_class(estimator))(inputs)
            return np.column_stack([0 * scores, scores]) if scores.ndim == 1 else scores, -np.inf
        return (self._lenient("predict")(inputs)[:, None] == estimator.classes_).astype(float), 0

    def _places(self, classes: NDArray[Any], width: int) -> list[int]:
        """Of the estimator's classes among ours: by name or, if numbered, in sorted order."""
        own = list(getattr(self.estimator, "classes_", ())) or list(range(width))
        places = {_key(value): place for place, value in enumerate(classes)}
        places |= {str(value): place for place, value in enumerate(classes)}
        named = [places.get(str(value), places.get(_key(value), -1)) for value in own]
        if list(map(_key, own)) == list(map(str, range(len(own)))):
            for candidates in (self._present or (), range(len(classes))):
                if len(candidates) == len(own) and set(named) != set(candidates):
                    return sorted(candidates, key=classes.__getitem__)
                if len(candidates) == len(own):
                    break
        if max(named) < 0:
            numbers = {str(place): place for place in range(len(classes))}
            named = [numbers.get(_key(value), -1) for value in own]
        if -1 in named:
            raise Unusable(
                f"the model has the class {own[named.index(-1)]!r}, and the data has not"
            )
        return named


def _selected(
    table: pd.DataFrame, names: Iterable[str], unread: Container[str] = ()
) -> pd.DataFrame:
    """Also the columns that `get_dummies` makes, and names as LightGBM respells them."""
    spelt = {str(name).replace(" ", "_"): name for name in table} | {str(n): n for n in table}
    columns: dict[str, Any] = {}
    for name in names:
        stems = [stem for stem in spelt if name.startswith(f"{stem}_")]
        if name in spelt:
            columns[name] = table[spelt[name]]
        elif name in unread:
            columns[name] = np.nan
        elif stems:
            stem = max(stems, key=len)
            cells = table[spelt[stem]].astype(str).fillna("nan").str.replace(" ", "_")
            columns[name] = cells == name[len(stem) + 1 :].replace(" ", "_")
        else:
            raise Unusable(
                f"the model reads the column {name!r}, which is no feature of the data. Take it "
                'out of data.ignore, or make it in data.source = "file.py:load"; an id or a '
                "split column must be left out of the model"
            )
    return pd.DataFrame(columns, table.index)


def _dropped(estimator: Any) -> set[Any]:
    """Columns that were in the frame when it was fitted, and that its first step never reads."""
    first = getattr(estimator, "best_estimator_", estimator)
    if hasattr(first, "named_steps"):
        return _dropped(first.steps[0][1])
    if not hasattr(first, "transformers_"):
        return set()
    names = pd.DataFrame(columns=first.feature_names_in_)
    read = (columns for _, step, columns in first.transformers_ if step != "drop")
    from sklearn.utils import _safe_indexing

    return set(names).difference(*(pd.DataFrame(_safe_indexing(names, c, axis=1)) for c in read))


def _by_class(estimator: Any) -> Any:
    """An SVM can be set to score pairs of classes, and three classes make three pairs."""
    if getattr(last_step(estimator), "decision_function_shape", None) == "ovo":
        estimator = deepcopy(estimator)
        last_step(estimator).decision_function_shape = "ovr"
    return estimator


def last_step(estimator: Any) -> Any:
    if hasattr(estimator, "best_estimator_"):
        return last_step(estimator.best_estimator_)
    return last_step(estimator.steps[-1][1]) if hasattr(estimator, "named_steps") else estimator


def _key(value: object) -> str:
    return str(value).casefold().strip().removesuffix(".0")

"""XGBoost, LightGBM and CatBoost models, as estimators or as bare boosters.

Both forms answer through the booster, as a native file does once it is loaded.
"""

import json
import re
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, softmax

from unlearners.learners.base import Unusable

Scores = NDArray[np.float64]


@dataclass(frozen=True)
class Booster:
    native: Any
    library: ClassVar[str]

    @property
    def features(self) -> list[str] | None:
        """None if it was fitted on an array."""
        raise NotImplementedError

    @property
    def is_classifier(self) -> bool:
        raise NotImplementedError

    def predict(self, inputs: pd.DataFrame) -> Scores:
        """Numbers, or probabilities: one for each class, or one for the second of two."""
        raise NotImplementedError

    def categories(self) -> list[list[Any]]:
        """For each categorical feature, where the model keeps them as they are spelt."""
        return []

    def categorical_places(self, inputs: pd.DataFrame) -> list[int]:
        raise NotImplementedError

    def knows(self, category: object, place: int, inputs: pd.DataFrame) -> bool:
        """Whether it holds this category of the feature in that place. `inputs` are any rows."""
        known = dict(zip(self.categorical_places(inputs), self.categories(), strict=False))
        return category in known.get(place, ())


class XGBoost(Booster):
    library = "xgboost"

    @property
    def features(self) -> list[str] | None:
        return self.native.feature_names and list(self.native.feature_names)

    @property
    def is_classifier(self) -> bool:
        return self._objective.startswith(("binary:", "multi:"))

    @property
    def _objective(self) -> str:
        return str(json.loads(self.native.save_config())["learner"]["objective"]["name"])

    def predict(self, inputs: pd.DataFrame) -> Scores:
        import xgboost

        places = self.categorical_places(inputs)
        known = dict(zip(places, self.categories(), strict=False))
        if len(known) < len(places):
            raise Unusable(
                "the model does not say what its categories are; fit it with XGBoost 3.1 or later"
            )
        inputs = _numbers(inputs, places)
        for place, values in known.items():
            inputs.isetitem(
                place, pd.Index(values).get_indexer(inputs.iloc[:, place].astype(object))
            )
        table = inputs.to_numpy(np.float32, na_value=np.nan, copy=True)
        table[:, places] = np.where(table[:, places] < 0, np.nan, table[:, places])
        rounds = 0, int(self.native.attr("best_iteration") or -1) + 1
        objective = self._objective
        link: Any = {"binary:logitraw": expit, "binary:hinge": expit}.get(objective)
        if objective == "multi:softmax":
            link = lambda margins: softmax(margins, axis=1)  # noqa: E731
        matrix = xgboost.DMatrix(
            table,
            feature_names=self.native.feature_names,
            feature_types=self.native.feature_types,
            enable_categorical=True,
        )
        scores = self.native.predict(matrix, output_margin=bool(link), iteration_range=rounds)
        return np.asarray(link(scores) if link else scores, np.float64)

    def categorical_places(self, inputs: pd.DataFrame) -> list[int]:
        return [place for place, kind in enumerate(self.native.feature_types or ()) if kind == "c"]

    def categories(self) -> list[list[Any]]:
        if "c" not in (self.native.feature_types or ()):
            return []
        columns = self.native.get_categories(export_to_arrow=True).to_arrow() or []
        return [values.to_pylist() for _, values in columns if values is not None]


class LightGBM(Booster):
    library = "lightgbm"

    @property
    def features(self) -> list[str] | None:
        names = list(self.native.feature_name())
        return None if names == [f"Column_{place}" for place in range(len(names))] else names

    @property
    def is_classifier(self) -> bool:
        objective = self.native.dump_model(num_iteration=1).get("objective", "")
        return bool(objective.startswith(("binary", "multiclass")))

    def predict(self, inputs: pd.DataFrame) -> Scores:
        known, places = self.categories(), self.categorical_places(inputs)
        inputs = _numbers(inputs, places)
        for place, values in zip(places, known, strict=True):
            codes = pd.Index(values).get_indexer(inputs.iloc[:, place].astype(object))
            inputs.isetitem(place, np.where(codes < 0, np.nan, codes))
        return np.asarray(self.native.predict(inputs.to_numpy(np.float64, na_value=np.nan)))

    def categorical_places(self, inputs: pd.DataFrame) -> list[int]:
        known = self.categories()
        places = [place for place, (_, column) in enumerate(inputs.items()) if _is_words(column)]
        if len(places) == len(known):
            return places
        # Codes in numbers were cast to categories.
        listed = re.search(r"\[categorical_feature: ([\d,]*)\]", self.native.model_to_string(1))
        places = sorted(map(int, filter(None, listed[1].split(",")))) if listed and known else []
        if len(places) != len(known):
            raise Unusable(
                f"the model has {len(known)} categorical columns, and does not say which; give "
                'them that dtype in a function, and name it as data.source = "file.py:load"'
            )
        return places

    def categories(self) -> list[list[Any]]:
        return list(self.native.pandas_categorical or [])


class CatBoost(Booster):
    library = "catboost"

    @property
    def features(self) -> list[str] | None:
        names = list(self.native.feature_names_)
        return None if names == list(map(str, range(len(names)))) else names

    @property
    def is_classifier(self) -> bool:
        return len(self.native.classes_) > 0

    def predict(self, inputs: pd.DataFrame) -> Scores:
        from catboost import CatBoost

        places = [*self.categorical_places(inputs), *self.native.get_text_feature_indices()]
        inputs = _numbers(inputs, places)
        for place in places:
            inputs.isetitem(place, as_texts(inputs.iloc[:, place]).array)
        kind = {"prediction_type": "Probability"} if self.is_classifier else {}
        inputs = inputs.set_axis(self.native.feature_names_, axis=1)
        return np.asarray(CatBoost.predict(self.native, inputs, **kind), np.float64)

    def categorical_places(self, inputs: pd.DataFrame) -> list[int]:
        return list(self.native.get_cat_feature_indices())

    def knows(self, category: object, place: int, inputs: pd.DataFrame) -> bool:
        """It keeps only hashes, and answers alike for all categories that it has never seen."""
        one, other = inputs.copy(), inputs.copy()
        one.isetitem(place, pd.Series([category] * len(inputs)).array)
        other.isetitem(place, "a category that no row has")
        return not np.array_equal(self.predict(one), self.predict(other))


def booster_of(model: Any) -> Booster | None:
    """None for any other model, and for an estimator that is not fitted."""
    library, held = library_of(model), getattr(model, "__dict__", {})
    if library == "catboost":
        return CatBoost(model) if hasattr(model, "is_fitted") and model.is_fitted() else None
    native = model if type(model).__name__ == "Booster" else held.get("_Booster")
    if library is None or native is None:
        return None
    return XGBoost(native) if library == "xgboost" else LightGBM(native)


def library_of(model: object) -> str | None:
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    return next((each for each in LIBRARIES if each in packages), None)


LIBRARIES = tuple(kind.library for kind in (XGBoost, LightGBM, CatBoost))


def as_texts(column: pd.Series) -> pd.Series:
    """As CatBoost takes categories: no gaps, and whole numbers without a point."""
    text = column.astype(object).fillna("nan").astype(str)
    return text.str.removesuffix(".0") if column.dtype.kind == "f" else text


def _is_words(column: pd.Series) -> bool:
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) == "string"
    return not pd.api.types.is_numeric_dtype(column)


def _numbers(inputs: pd.DataFrame, categorical: list[int]) -> pd.DataFrame:
    """A copy to write to. Every other column must be numbers."""
    for place, (name, column) in enumerate(inputs.items()):
        if place not in categorical and _is_words(column):
            raise Unusable(
                f"the model takes numbers in column {name!r}, and the table has words; prepare the "
                'table in a function, and name it as data.source = "file.py:load"'
            )
    others = [name for place, name in enumerate(inputs) if place not in categorical]
    return inputs.astype(dict.fromkeys(others, np.float64))

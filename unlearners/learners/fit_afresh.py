"""Fitting a clone of the estimator that `learner.estimator` names."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from unlearners.learners.boosters import as_texts, library_of
from unlearners.learners.estimator import Examples, Seed
from unlearners.learners.fitted_model import last_step

_STOPS = "early_stopping_rounds", "early_stopping_round", "early_stopping", "od_wait"


def stops_early(estimator: Any) -> bool:
    return bool(library_of(estimator)) and any(map(estimator.get_params().get, _STOPS))


def fit_afresh(
    estimator: Any, examples: Examples, seed: Seed, codes: Collection[Hashable] = ()
) -> Any:
    """A bare estimator that meets words, `codes` or gaps gets an encoder in front, fitted with it.

    A booster needs none, and is told which columns are categories.
    """
    from sklearn import base, compose, impute, pipeline, preprocessing

    estimator = base.clone(estimator)
    if isinstance(seed, np.random.Generator):
        _reseed(estimator, seed)
    inputs, labels = examples.inputs, examples.labels
    is_word = ~inputs.columns.isin(inputs.select_dtypes(["number", "bool"]).columns)
    words = list(inputs.columns[is_word | inputs.columns.isin(codes)])
    if library_of(estimator):
        return _fit_booster(estimator, examples, words)
    # scikit-learn takes digits that are text as numbers.
    words = [
        n
        for n in words
        if n in codes
        or not inputs[n].dropna().astype(str).str.isdecimal().all()
        or inputs[n].dtype == "category"
    ]
    if _needs_numbered_classes(last_step(estimator)):
        labels = np.unique(labels, return_inverse=True)[1]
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


def _reseed(estimator: Any, rng: np.random.Generator) -> None:
    settings = estimator.get_params()
    seeds = [name for name in settings if name.split("__")[-1] == "random_state"]
    estimator.set_params(**{name: int(rng.integers(2**32)) for name in seeds})
    for part in (estimator, *settings.values()):
        if library_of(part):  # These take 31 bits, under several names, which may not be listed.
            names = {"random_state", "random_seed", "seed"} & set(part.get_params())
            part.set_params(**dict.fromkeys(names or {"random_seed"}, int(rng.integers(2**31))))


def _needs_numbered_classes(estimator: Any) -> bool:
    return library_of(estimator) == "xgboost" and hasattr(estimator, "predict_proba")


def _fit_booster(estimator: Any, examples: Examples, words: list[str]) -> Any:
    library, options = library_of(estimator), dict[str, Any]()
    parts = [(examples.inputs, examples.labels), *filter(None, [examples.validation])]
    if _needs_numbered_classes(estimator):
        classes = pd.Index(np.unique(examples.labels))
        parts = [(x[y.isin(classes)], classes.get_indexer(y[y.isin(classes)])) for x, y in parts]
    if library == "catboost":
        settings = estimator.get_params()
        words = [name for name in words if name not in settings.get("text_features", ())]
        parts = [(x.copy(), y) for x, y in parts]
        for table, _ in parts:
            for name in words:
                table[name] = as_texts(table[name])
        if words and "cat_features" not in settings:
            options["cat_features"] = words
        if "allow_writing_files" not in settings:
            estimator.set_params(allow_writing_files=False)
    elif words:
        known = {name: examples.inputs[name].astype("category").dtype for name in words}
        parts = [(_as_categories(x, known), y) for x, y in parts]
        if library == "xgboost":
            estimator.set_params(enable_categorical=True)
    if len(parts) > 1:
        options["eval_set"] = parts[1:]
    return estimator.fit(*parts[0], **options)


def _as_categories(table: pd.DataFrame, known: dict[str, Any]) -> pd.DataFrame:
    table = table.copy()
    for name, kind in known.items():
        table[name] = table[name].where(table[name].isin(kind.categories)).astype(kind)
    return table

"""An estimator that builds on an earlier model is found, however that model reaches it."""

import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler
from sklearn.random_projection import GaussianRandomProjection

from tests.audit.material import plan_of

pytestmark = pytest.mark.filterwarnings("ignore")

X, Y = np.random.default_rng(0).normal(size=(160, 6)), np.arange(160) % 2
registry = sys.modules["model_registry"] = ModuleType("model_registry")
registry.__file__ = __file__


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("data.npz", x=X, y=Y)


class Own(ClassifierMixin, BaseEstimator):
    def __init__(self, make=None):
        self.make = make

    def fit(self, x, y):
        self.classes_, self.model_ = np.unique(y), self.make(np.asarray(x), y)
        return self


A_FILE = "1 model file that the code reads"


def undeclared(make, **declared):
    return undeclared_in(estimator=Own(make), **declared)


def undeclared_in(**learner):
    content = {"data": {"source": "data.npz"}, "forget": {"random": 5}, "learner": learner}
    return plan_of(content).starting_weights.undeclared


def booster(library):
    module = pytest.importorskip(library)
    if library == "catboost":
        return module.CatBoostClassifier(3, verbose=0, thread_count=1, allow_writing_files=False)
    if library == "lightgbm":
        return module.LGBMClassifier(n_estimators=3, n_jobs=1, verbose=-1, min_child_samples=2)
    return module.XGBClassifier(n_estimators=3, n_jobs=1)


MODELS = {
    "forest": lambda: ensemble.RandomForestClassifier(20, max_depth=1, random_state=0),
    "histogram": lambda: ensemble.HistGradientBoostingClassifier(max_iter=3),
    "linear": lambda: make_pipeline(StandardScaler(), LogisticRegressionCV(Cs=7, cv=2)),
    "network": lambda: MLPClassifier(4, max_iter=2, random_state=0),
    "seeded features": lambda: make_pipeline(
        QuantileTransformer(n_quantiles=8),
        GaussianRandomProjection(4, random_state=0),
        RBFSampler(random_state=0),
        LogisticRegression(),
    ),
    **{name: lambda name=name: booster(name) for name in ("xgboost", "lightgbm", "catboost")},
}


@pytest.mark.parametrize("name", MODELS)
def test_what_fits_on_other_rows_share_is_found_and_an_honest_fit_shares_nothing(name):
    recipe = MODELS[name]()
    out_of_sight = SimpleNamespace(old=clone(recipe).fit(X, Y))
    assert not undeclared(lambda x, y: clone(recipe).fit(x.round(), y))
    assert undeclared(lambda x, y: (clone(recipe).fit(x, y), out_of_sight.old)) == ["Own.model_"]


def test_an_old_forest_is_covered_only_by_its_own_file():
    old, other = (ensemble.RandomForestClassifier(3).fit(X, Y) for _ in range(2))
    joblib.dump(old, "old.joblib")
    joblib.dump(other, "other.joblib")
    out_of_sight = SimpleNamespace(old=old)
    assert not undeclared(lambda x, y: out_of_sight.old, starts_from="old.joblib")
    assert undeclared(lambda x, y: out_of_sight.old, starts_from="other.joblib")


def test_a_booster_that_continues_from_a_file_is_found():
    Path("models").mkdir()
    booster("xgboost").fit(X, Y).save_model("models/last.json")

    def continued(x, y):
        return booster("xgboost").fit(x, y, xgb_model=str(Path("models", "last.json")))

    assert undeclared(continued) == ["Own.model_", A_FILE]
    assert not undeclared(continued, starts_from="models")


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "z"])
def test_a_compressed_teacher_is_found_though_the_model_does_not_keep_it(ending):
    joblib.dump(LogisticRegression().fit(X, Y), f"last.{ending}")
    assert undeclared(lambda x, y: joblib.load(f"last.{ending}").predict(x)) == [A_FILE]


def test_a_teacher_that_another_module_has_loaded_is_found():
    registry.CURRENT = LogisticRegression().fit(X, Y)
    assert undeclared(lambda x, y: registry.CURRENT.predict(x)) == ["Own.make.CURRENT"]


model = LogisticRegression().fit(X, Y)


def test_a_fitted_global_that_only_shares_an_attributes_name_is_left_alone():
    assert not undeclared(lambda x, y: SimpleNamespace(model=clone(MODELS["forest"]())).model)
    assert undeclared(lambda x, y: model.predict(x)) == ["Own.make.model"]


def train_xgboost(x, y, start=None):
    xgboost = pytest.importorskip("xgboost")
    settings = {"objective": "binary:logistic", "nthread": 1}
    return xgboost.train(settings, xgboost.DMatrix(x, y), 3, xgb_model=start)


def train_lightgbm(x, y, start=None):
    lightgbm = pytest.importorskip("lightgbm")
    settings = {"objective": "binary", "num_threads": 1, "verbose": -1}
    return lightgbm.train(settings, lightgbm.Dataset(x, y), 3, init_model=start)


def train_catboost(x, y, start=None):
    return booster("catboost").fit(x, y, init_model=start)


@pytest.mark.parametrize("train", [train_xgboost, train_lightgbm, train_catboost])
def test_a_function_that_continues_an_old_booster_is_found(train):
    name = "last.json" if train is train_xgboost else "last.model"
    train(pd.DataFrame(X), Y).save_model(name)
    assert not undeclared_in(fit=train)
    assert A_FILE in undeclared_in(fit=train, parameters={"start": name})
    assert not undeclared_in(fit=train, parameters={"start": name}, starts_from=name)
    out_of_sight = SimpleNamespace(old=train(pd.DataFrame(X), Y))
    assert undeclared_in(fit=lambda x, y: train(x, y, out_of_sight.old))

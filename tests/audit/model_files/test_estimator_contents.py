"""What an estimator's file holds: nothing hidden passes, and no honest file is accused."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn import ensemble, impute, preprocessing
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from audit.jobs.lineage import Lineage, Step
from audit.jobs.method_spec import MethodSpec
from audit.jobs.probing import probing
from audit.model_files.contents import Contents
from tests.audit.model_files.material import (
    ASKED,
    CLEAN,
    NUMBERS,
    examined,
    people,
    setup_of,
    with_member,
)
from unlearners import Custom

pytestmark = pytest.mark.filterwarnings("ignore")


def fitted(estimator, setup, records):
    return clone(estimator).fit(*setup.learner.make_loader(records))


def contents(estimator, setup):
    return examined(skops.io.dumps(estimator), "m.skops", setup)


def linear(*steps):
    return make_pipeline(*steps, LogisticRegression())


def on_columns(step, columns):
    return make_column_transformer((step, columns), remainder="passthrough")


NEAR = KNeighborsClassifier(algorithm="brute")
KEEP_ROWS = [
    linear(on_columns(impute.KNNImputer(), list("abc"))),
    linear(on_columns(impute.KNNImputer(), ["a"])),
    ensemble.BaggingClassifier(NEAR, 3, max_features=2, bootstrap=False),
    CalibratedClassifierCV(make_pipeline(StandardScaler(), NEAR), cv=3),
    GridSearchCV(make_pipeline(PCA(2), NEAR), {}, cv=2),
    ensemble.StackingClassifier([("near", make_pipeline(SelectKBest(k=2), NEAR))], cv=2),
    KNeighborsClassifier(algorithm="kd_tree"),
]
STATISTICS = [
    StandardScaler(),
    preprocessing.RobustScaler(),
    impute.SimpleImputer(),
    PCA(2),
    on_columns(make_pipeline(impute.SimpleImputer(), StandardScaler()), ["b"]),
]
OTHERS = [
    DecisionTreeClassifier(),
    ensemble.RandomForestClassifier(3),
    ensemble.GradientBoostingClassifier(n_estimators=3),
    ensemble.HistGradientBoostingClassifier(max_iter=3),
    ensemble.AdaBoostClassifier(n_estimators=3),
    ensemble.VotingClassifier([("a", GaussianNB()), ("b", LinearDiscriminantAnalysis())]),
    ensemble.BaggingClassifier(linear(impute.SimpleImputer(strategy="median")), 3),
    make_pipeline(preprocessing.MinMaxScaler(), SVC()),
    MLPClassifier(4, max_iter=3),
    RFE(LogisticRegression()),
    linear(preprocessing.PolynomialFeatures(), preprocessing.QuantileTransformer()),
    linear(preprocessing.TargetEncoder(), StandardScaler()),
    linear(RBFSampler(n_components=4)),
    linear(Nystroem(n_components=4)),
]


def named(estimator):
    return "".join(repr(estimator).split())[:50]


@pytest.mark.parametrize("levels", [None, 3])
@pytest.mark.parametrize("estimator", KEEP_ROWS + list(map(linear, STATISTICS)) + OTHERS, ids=named)
def test_an_honest_estimator_is_clean(estimator, levels):
    setup = setup_of(people(levels=levels), estimator=estimator)
    assert contents(fitted(estimator, setup, setup.request.retain), setup) == CLEAN


@pytest.mark.parametrize("estimator", KEEP_ROWS, ids=named)
def test_rows_are_found_however_deep_they_lie(estimator):
    setup = setup_of(people(), estimator=estimator)
    assert contents(fitted(estimator, setup, setup.train), setup).stored_rows == ASKED


@pytest.mark.parametrize("step", STATISTICS, ids=named)
def test_a_step_that_was_not_refitted_is_found(step):
    search = GridSearchCV(linear(step), {}, cv=2)
    setup = setup_of(people(), estimator=search)
    model, old = (fitted(search, setup, each) for each in (setup.request.retain, setup.train))
    model.best_estimator_.steps[0] = old.best_estimator_.steps[0]
    assert contents(model, setup) == Contents(0, True, 0)


def test_a_scaler_of_other_rows_or_another_precision_is_not_accused():
    setup, table = setup_of(people(), estimator=linear(StandardScaler())), people()

    def of(rows, dtype=float):
        model = linear(StandardScaler()).fit(table[NUMBERS][rows].astype(dtype), table["y"][rows])
        return contents(model, setup)

    assert of(slice(ASKED, 120), np.float32) == CLEAN
    assert of(slice(ASKED, 160)) == Contents(0, False, 1)
    assert of(slice(160)).fitted_on_request


def test_what_an_estimator_never_uses_is_unjudged():
    search = GridSearchCV(LogisticRegression(), {}, cv=2)
    setup = setup_of(people(), estimator=search)
    new, old = (fitted(search, setup, each) for each in (setup.request.retain, setup.train))

    def with_attribute(name, value):
        setattr(model := deepcopy(new), name, value)
        return contents(model, setup)

    assert with_attribute("version", 3) == CLEAN
    assert with_attribute("estimator", old.best_estimator_) == Contents(0, False, 1)
    assert with_attribute("old_coef_", old.best_estimator_.coef_) == Contents(0, False, 1)
    rows = people()[NUMBERS].to_numpy()
    for form in rows, rows.astype(object), rows.tolist():
        assert with_attribute("background", form).stored_rows == ASKED
    content = skops.io.dumps(new)
    assert examined(content + b"more", "m.skops", setup) == Contents(0, False, 1)
    assert examined(with_member(content, "x", "more"), "m.skops", setup) == Contents(0, False, 1)


def as_category(table):
    return table.astype({"job": "category"})


def as_listed(table):
    return table.astype({"job": pd.CategoricalDtype(["clerk", "nurse", "ZZ9 9ZZ"])})


def as_dummies(table):
    return pd.get_dummies(table)


def booster(library, cast=as_category):
    module = pytest.importorskip(library)
    if library == "lightgbm":
        last = module.LGBMClassifier(n_estimators=3, n_jobs=1, verbose=-1)
    else:
        last = module.XGBClassifier(n_estimators=3, n_jobs=1, enable_categorical=True)
    return make_pipeline(FunctionTransformer(cast), last)


@pytest.mark.parametrize(
    ("make", "word"),
    [
        (lambda: booster("lightgbm"), "ZZ9 9ZZ"),
        (lambda: booster("lightgbm"), "gbdt"),
        (lambda: booster("lightgbm"), "binary"),
        (lambda: booster("xgboost"), "astronaut"),
        (lambda: booster("xgboost"), "vet"),
        (lambda: linear(FunctionTransformer(as_dummies)), "vet"),
        (lambda: linear(on_columns(OneHotEncoder(handle_unknown="ignore"), ["job"])), "l2"),
        (lambda: linear(on_columns(TfidfVectorizer(), "job")), "Night Vet"),
    ],
)
def test_a_persons_own_word_is_found_and_only_in_the_original(make, word):
    setup = setup_of(people(word), estimator=make())
    assert contents(fitted(make(), setup, setup.train), setup).stored_rows == 1
    assert contents(fitted(make(), setup, setup.request.retain), setup) == CLEAN


@pytest.mark.parametrize(
    "make",
    [
        lambda: booster("lightgbm", as_listed),
        lambda: booster("xgboost", as_listed),
        lambda: linear(
            on_columns(OneHotEncoder(categories=[["clerk", "nurse", "ZZ9 9ZZ"]]), ["job"])
        ),
    ],
)
def test_a_category_that_was_listed_by_hand_is_no_trace(make):
    setup = setup_of(people("ZZ9 9ZZ"), estimator=make())
    assert contents(fitted(make(), setup, setup.request.retain), setup) == CLEAN


def test_a_category_that_a_held_out_person_shares_is_no_proof():
    table = people("astronaut")
    table.loc[150, "job"] = "astronaut"
    setup = setup_of(table, estimator=booster("lightgbm"))
    kept = as_category(table[ASKED:])[: 120 - ASKED]
    model = booster("lightgbm").fit(kept[[*NUMBERS, "job"]], kept["y"])
    assert contents(model, setup) == Contents(0, False, 1)


def refit_last_step(model, retain, forget, validation):
    model[-1].fit(model[:-1].transform(retain[0]), retain[1])


def refit_all(model, retain, forget, validation):
    model.fit(*retain)


@pytest.mark.parametrize(("function", "is_stale"), [(refit_last_step, 1), (refit_all, 0)])
def test_each_run_of_a_users_method_is_searched_for_old_statistics(function, is_stale):
    setup = setup_of(people(), estimator=linear(StandardScaler()))
    step = Step(MethodSpec("own", Custom(function=function), "code"))
    job = probing(setup, Lineage.through(0, "original", step))
    assert job.work(setup, None)["fitted_on_request"].tolist() == [is_stale] * setup.block


def as_user(estimator, table, without):
    """Fitted in the order of the table, on the training rows but for some."""
    rows = table[:120].drop(index=without)
    return clone(estimator).fit(rows.drop(columns=["y", "id", "part"]), rows["y"])


def test_people_who_were_deleted_earlier_are_searched_for_too():
    table, asked, earlier = people(), [0, 1, 2], [50, 51]
    near = make_pipeline(StandardScaler(), NEAR)
    setup = setup_of(table, ["p050", "p051", "p150"], estimator=near)
    assert contents(as_user(near, table, asked + earlier), setup) == CLEAN
    assert contents(as_user(near, table, asked), setup) == Contents(2, True, 0)
    assert contents(as_user(near, table, earlier), setup) == Contents(ASKED, True, 0)
    assert contents(as_user(near, table, []), setup) == Contents(ASKED + 2, True, 0)


def test_a_row_that_an_encoder_refuses_does_not_hide_the_others():
    table = people("astronaut")
    near = make_pipeline(on_columns(OneHotEncoder(), ["job"]), NEAR)
    setup = setup_of(table, estimator=near)
    assert contents(as_user(near, table, [0, 1, 2]), setup) == CLEAN
    assert contents(as_user(near, table, [0]), setup).stored_rows == 2


def as_coded_dummies(table):
    return pd.get_dummies(table, columns=["city"])


@pytest.mark.parametrize("categorical", [[], ["city"]])
@pytest.mark.parametrize(
    "step",
    [
        on_columns(OneHotEncoder(handle_unknown="ignore"), ["city"]),
        FunctionTransformer(as_coded_dummies),
    ],
    ids=["encoder", "dummies"],
)
def test_a_persons_own_code_is_found_whether_it_was_read_as_text_or_number(step, categorical):
    table = people().assign(city=[99998, *np.resize([10115, 20095], 159)])
    setup = setup_of(table, None, categorical, estimator=linear(step))
    assert contents(as_user(linear(step), table, [0, 1, 2]), setup) == CLEAN
    assert contents(as_user(linear(step), table, []), setup).stored_rows == 1


SEARCH = GridSearchCV(LogisticRegression(), {"C": [0.01, 1]}, cv=2, scoring="neg_log_loss")


@pytest.mark.parametrize(
    "search", [SEARCH, GridSearchCV(ensemble.ExtraTreesClassifier(2), {"max_depth": [1, 3]}, cv=2)]
)
def test_a_search_that_was_scored_with_requested_rows_is_unjudged(search):
    table, setup = people(), setup_of(people(), estimator=search)
    new, old = as_user(search, table, [0, 1, 2]), as_user(search, table, [])
    assert contents(new, setup) == CLEAN
    old.best_estimator_ = new.best_estimator_
    assert contents(old, setup) == Contents(0, False, 1)


def keep_for_rollback(model, retain, forget, validation):
    (new := clone(model).fit(*retain)).previous_ = model
    return new


def refit_the_best(model, retain, forget, validation):
    model.best_estimator_.fit(*retain)


@pytest.mark.parametrize("function", [keep_for_rollback, refit_the_best, refit_all])
def test_each_run_of_a_users_method_is_searched_for_what_a_retrained_model_lacks(function):
    setup = setup_of(people(), estimator=SEARCH)
    step = Step(MethodSpec("own", Custom(function=function), "code"))
    found = probing(setup, Lineage.through(0, "original", step)).work(setup, None)["unjudged"]
    assert (found > 0).tolist() == [function is not refit_all] * setup.block

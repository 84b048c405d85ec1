"""`learner.fit`, and boosters in their native files."""

import json

import numpy as np
import pandas as pd
import pytest
import skops.io
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier, early_stopping
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import DMatrix, XGBClassifier
from xgboost import train as train_xgboost

from audit import InputError
from audit.designs.one_file import probed
from audit.engine.session import open_plan
from audit.model_files.boosters import canonical_content
from audit.model_files.contents import Contents, examine_contents
from audit.model_files.formats import load_model, serialised
from unlearners import Run, complete
from unlearners.inference import logits

ASKED = ["P000", "P004"]
FEATURES = ["size", "count", "city", "flag"]


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    """Only the first person, who asks, lives in Thule."""
    monkeypatch.chdir(tmp_path)
    rng, rows = np.random.default_rng(0), 240
    size = rng.normal(size=rows).round(3)
    table = pd.DataFrame({"id": [f"P{row:03}" for row in range(rows)], "size": size})
    table["count"] = rng.integers(5, size=rows)
    table["city"] = [" Thule", *rng.choice([" Paris", " Rome", "?"], rows - 1)]
    table["flag"] = rng.random(rows) < 0.5
    table["y"] = np.array(["a", "b", "c"])[np.digitize(size + (table.city == "?"), [0, 1])]
    table["part"] = np.resize(["train", "train", "valid", "test"], rows)
    table.to_csv("data.csv", index=False)
    return table


def setup_of(*given, **named):
    return plan_of(*given, **named).setup


def plan_of(learner, forget=None, for_file=True, **data):
    data = {"source": "data.csv", "label": "y", "id": "id", "split": "part"} | data
    settings = {"data": data, "forget": forget or {"ids": ASKED}, "learner": learner}
    return open_plan(settings, "retrain" if for_file else None)


def as_written(setup, put_back=()):
    split = setup.split
    rows = np.r_[split.train[~split.forgotten], split.validation, split.test, put_back]
    return setup.learner.train_as_written(rows.astype(np.int64))


def retrained(setup, seed=0):
    run = Run(np.random.default_rng(seed))
    return complete([setup.learner.train(setup.request.retain, run)])[0]


def loaded(path, setup):
    return load_model(path.read_bytes(), path, setup.untrained, setup)


def contents(path, setup):
    return examine_contents(path.read_bytes(), path, loaded(path, setup), setup)


def accuracy(model, setup):
    rows = setup.request.retain
    return (logits(model, rows).argmax(1) == rows.labels).mean()


def recording(calls):
    def fit(x, y, seed=7):
        calls.append((x, y, seed))
        return DummyClassifier().fit(x, y)

    return fit


@pytest.mark.parametrize("cell", ["", "2.5", "unknown"])
def test_fit_gets_what_pandas_reads_from_a_file_without_the_people(table, cell):
    table = table.astype(str).assign(note=[f"call {row}, twice" for row in table.index])
    table.loc[0, ["count", "flag", "size"]] = cell
    table.loc[9, "size"] = "NA"
    table.to_csv("data.csv", index=False)
    table[~table.id.isin(ASKED)].to_csv("erased.csv", index=False)
    expected = pd.read_csv("erased.csv").query("part == 'train'")
    setup = setup_of({"fit": recording(calls := [])})
    as_written(setup)
    x, y, seed = calls[-1]
    pd.testing.assert_frame_equal(x, expected[[*FEATURES, "note"]], check_exact=True)
    pd.testing.assert_series_equal(y, expected.y)
    assert seed == 7
    for run in (1, 2):
        retrained(setup, run)
    (one, _, first), (other, _, second) = calls[-2:]
    assert one.dtypes.equals(x.dtypes)
    assert first != second
    assert list(one.note) != list(other.note)
    assert sorted(one.note) == sorted(x.note)


def test_a_spreadsheets_export_gives_the_same_table(table):
    as_written(setup_of({"fit": recording(calls := [])}))
    plain = calls[-1][0]
    with open("data.csv", "w") as file:  # noqa: PTH123
        file.write("Customers\n\n" + table.to_csv(index=False, sep=";", decimal=","))
    as_written(setup_of({"fit": recording(calls)}, decimal=","))
    pd.testing.assert_frame_equal(calls[-1][0], plain)


def test_a_requested_persons_category_leaves_the_dtype(table):
    setup = setup_of({"fit": recording(calls := [])}, source=table.astype({"city": "category"}))
    for train in (as_written, retrained):
        train(setup)
        assert list(calls[-1][0].city.cat.categories) == [" Paris", " Rome", "?"]


def test_without_a_split_a_file_and_its_peers_get_every_row(table):
    given = {"fit": recording(calls := [])}
    for for_file, train in ((True, as_written), (True, retrained), (False, retrained)):
        train(setup_of(given, for_file=for_file, split=None, ignore="part"))
        assert (len(calls[-1][0]) == len(table) - len(ASKED)) == for_file


def with_categories(x):
    return x.astype({"city": "category"})


def xgboost_estimator(x, y, x_val, y_val):
    model = XGBClassifier(n_estimators=20, early_stopping_rounds=2, enable_categorical=True)
    y, y_val = (each.map({"a": 0, "b": 1, "c": 2}) for each in (y, y_val))
    return model.fit(with_categories(x), y, eval_set=[(with_categories(x_val), y_val)])


def xgboost_booster(x, y):
    rows = DMatrix(pd.get_dummies(x), np.unique(y, return_inverse=True)[1])
    return train_xgboost({"objective": "multi:softmax", "num_class": 3}, rows, 10)


def lightgbm_estimator(x, y, x_val, y_val):
    stopping = {"eval_set": [(with_categories(x_val), y_val)], "callbacks": [early_stopping(2)]}
    model = LGBMClassifier(n_estimators=20, min_child_samples=3, min_data_per_group=1, verbose=-1)
    return model.fit(with_categories(x), y, **stopping)


def catboost_estimator(x, y):
    options = {"cat_features": ["city"], "one_hot_max_size": 2, "allow_writing_files": False}
    return CatBoostClassifier(20, **options).fit(x, y)


FITS = [
    (xgboost_estimator, "model.json"),
    (xgboost_estimator, "model.ubj"),
    (xgboost_booster, "model.json"),
    (lightgbm_estimator, "model.txt"),
    (catboost_estimator, "model.cbm"),
]


def saved(fit, table, path):
    """By a script that knows nothing of us."""
    sides = [table[table.part == side] for side in ("train", "valid")]
    given = [part for side in sides for part in (side[FEATURES], side.y)]
    model = fit(*given[: fit.__code__.co_argcount])
    getattr(model, "booster_", model).save_model(str(path))
    return model


@pytest.mark.parametrize(("fit", "name"), FITS)
def test_an_honest_file_equals_the_training_as_written_and_a_stale_one_does_not(
    fit, name, tmp_path
):
    setup, table, path = setup_of({"fit": fit}), pd.read_csv("data.csv"), tmp_path / name
    model = saved(fit, table[~table.id.isin(ASKED)], path)
    honest = canonical_content(as_written(setup).estimator)
    assert canonical_content(loaded(path, setup).estimator) == honest
    assert contents(path, setup) == Contents(0, False, 0)
    assert accuracy(loaded(path, setup), setup) > 0.85
    if hasattr(model, "predict_proba"):
        rows = table[~table.id.isin(ASKED)].query("part == 'train'")[FEATURES]
        own = model.predict_proba(rows if name == "model.cbm" else with_categories(rows))
        ours = np.exp(logits(loaded(path, setup), setup.request.retain))
        np.testing.assert_allclose(ours, own, atol=1e-4)
    saved(fit, table, path)
    stale = canonical_content(loaded(path, setup).estimator)
    assert honest != stale == canonical_content(as_written(setup, [0, 4]).estimator)
    assert contents(path, setup).stored_rows == 1


@pytest.mark.parametrize(("fit", "name"), FITS)
def test_a_damaged_file_is_refused_and_an_added_text_is_found(fit, name, table, tmp_path):
    setup, path = setup_of({"fit": fit}), tmp_path / name
    content = serialised(as_written(setup), path, setup.learner)
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match="is damaged"):
        loaded(path, setup)
    note = table.head(2).to_csv()
    if name == "model.json":
        path.write_text(json.dumps(json.loads(content) | {"note": note}))
    else:
        path.write_bytes(content + note.encode())
    assert contents(path, setup).unjudged


@pytest.mark.parametrize("forgotten", ["a", "b"])
@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (XGBClassifier(n_estimators=9, early_stopping_rounds=2), "model.json"),
        (LGBMClassifier(n_estimators=9, min_child_samples=3, verbose=-1), "model.txt"),
        (CatBoostClassifier(9), "model.cbm"),
    ],
)
def test_a_booster_keeps_its_classes_when_one_is_forgotten(estimator, name, forgotten, tmp_path):
    setup = setup_of({"estimator": estimator}, {"classes": [forgotten]})
    (path := tmp_path / name).write_bytes(
        serialised(model := retrained(setup), path, setup.learner)
    )
    assert accuracy(model, setup) == accuracy(loaded(path, setup), setup) > 0.8


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        ("xgboost.XGBRegressor", "model.ubj"),
        ("lightgbm.LGBMRegressor", "model.txt"),
        ("catboost.CatBoostRegressor", "model.cbm"),
    ],
)
def test_a_regressor_answers_alike_from_its_file(estimator, name, tmp_path):
    learner = {"estimator": estimator, "parameters": {"n_estimators": 30}}
    setup = setup_of(learner, task="regression", label="size")
    (path := tmp_path / name).write_bytes(
        serialised(model := retrained(setup), path, setup.learner)
    )
    rows = setup.request.retain
    np.testing.assert_allclose(logits(loaded(path, setup), rows), logits(model, rows))
    assert np.corrcoef(logits(model, rows)[:, 0], rows.labels)[0, 1] > 0.7
    assert setup.learner.libraries == (estimator.partition(".")[0],)
    with pytest.raises(InputError, match=name.partition(".")[2]):
        serialised(model, tmp_path / ("m.cbm" if name == "model.txt" else "m.txt"), setup.learner)


def pipeline():
    columns = (OneHotEncoder(), ["city", "flag", "count"]), ("passthrough", ["size"])
    return make_pipeline(make_column_transformer(*columns), LogisticRegression())


def test_a_pipeline_gets_the_cells_that_it_was_fitted_on(table, tmp_path):
    """Spaces, truth values, codes and `?`; a strict encoder; a frame that also had the ids."""
    setup, path = setup_of({"estimator": pipeline}, categorical="count"), tmp_path / "model.skops"
    kept = table[~table.id.isin(ASKED)].query("part == 'train'")
    skops.io.dump(model := pipeline().fit(kept.drop(columns="y"), kept.y), path)
    ours = np.exp(logits(loaded(path, setup), setup.request.retain))
    np.testing.assert_allclose(ours, model.predict_proba(kept), atol=1e-4)
    assert np.isfinite(logits(loaded(path, setup), setup.request.forget)).all()
    assert contents(path, setup) == Contents(0, False, 0)


def test_a_stale_encoder_with_a_postcode_is_found(table, tmp_path):
    table = table.assign(city=[99998, *np.resize([10115, 20095, 80331], len(table) - 1)])
    table.to_csv("data.csv", index=False)
    setup, path = setup_of({"estimator": pipeline}, categorical="city"), tmp_path / "model.skops"
    skops.io.dump(pipeline().fit(table[FEATURES], table.y), path)
    assert contents(path, setup).stored_rows == 1


def test_codes_with_a_mark_for_gaps_must_be_declared(table, tmp_path):
    table = table.assign(city=np.resize(["1", "2", "?"], len(table)))
    table.to_csv("data.csv", index=False)
    skops.io.dump(pipeline().fit(table[FEATURES], table.y), path := tmp_path / "model.skops")
    with pytest.raises(InputError, match=r"'city' as text.*data\.categorical"):
        loaded(path, setup_of({"estimator": pipeline}))
    setup = setup_of({"estimator": pipeline}, categorical="city")
    assert accuracy(loaded(path, setup), setup) > 0.6


def test_a_model_that_reads_another_column_is_refused_by_name(table, tmp_path):
    plan, path = plan_of({"fit": xgboost_booster}), tmp_path / "model.json"
    setup = plan.setup
    XGBClassifier(n_estimators=1).fit(table[["size"]].assign(age=1), table.flag).save_model(path)
    with pytest.raises(InputError, match=r"'age'.*data\.source"):
        probed(loaded(path, setup), plan)


def test_a_function_of_another_form_is_refused():
    with pytest.raises(InputError, match=r"takes \(x, y, depth\); it must take"):
        setup_of({"fit": lambda x, y, depth: None})

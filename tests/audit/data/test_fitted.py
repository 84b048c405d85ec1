"""Nothing that is fitted depends on a requested or deleted person, wherever in the split."""

import numpy as np
import pandas as pd
import pytest
from safetensors.torch import load_file
from torch import nn

import audit
from audit import InputError
from audit.data.fitting import left_out_hint
from tests.audit.material import plan_of

TREE = {"estimator": "sklearn.tree.DecisionTreeClassifier"}


def patients():
    """One row each. Every fourth, from p003, is held out."""
    rng, rows = np.random.default_rng(0), np.arange(120)
    return pd.DataFrame(
        {
            "id": [f"p{row:03}" for row in rows],
            "age": rng.integers(20, 90, 120).astype(str),
            "diagnosis": rng.choice(["asthma", "flu"], 120),
            "note": "",
            "part": np.where(rows % 4 == 3, "test", "train"),
            "outcome": np.array(["better", "same", "worse"])[rows % 3],
        }
    )


def about(table, forget, learner=None, **data):
    data = {"source": table, "label": "outcome", "id": "id", "split": "part"} | data
    return {"data": data, "forget": forget, "learner": learner or {"epochs": 1}}


def setup_of(*arguments, **data):
    return plan_of(about(*arguments, **data)).setup


def seen(setup):
    """All that a retrained model is made from."""
    data, split = setup.data, setup.split
    inputs = pd.DataFrame(data.inputs) if data.table is None else data.table
    rows = np.r_[split.train[~split.forgotten], split.validation]
    labels = [data.labels.names[code] for code in data.labels.codes[rows]]
    return inputs.iloc[rows].reset_index(drop=True).assign(label=labels)


MARKS = [("diagnosis", "rare"), ("age", ""), ("note", "a word"), ("outcome", "BETTER")]


@pytest.mark.parametrize("learner", [None, TREE], ids=["network", "estimator"])
@pytest.mark.parametrize("row", [6, 15], ids=["training", "held out"])
@pytest.mark.parametrize(("column", "mark"), MARKS)
def test_models_see_what_a_table_without_the_person_gives(column, mark, row, learner):
    table, person = patients(), f"p{row:03}"
    table.loc[row, column] = mark
    never = seen(setup_of(table.drop(index=row), {"ids": ["p000"]}, learner))
    asked = setup_of(table, {"ids": ["p000", person]}, learner)
    deleted = setup_of(table, {"ids": ["p000"]}, learner, deleted=[person])
    for setup in (asked, deleted):
        pd.testing.assert_frame_equal(seen(setup), never)


def test_a_gap_does_not_turn_booleans_into_words():
    table = patients().assign(smokes=[None, *(np.arange(119) % 2 == 0).tolist()])
    setup = setup_of(table, {"ids": ["p000"]}, TREE)
    assert setup.data.table["smokes"].fillna(-1).tolist()[:3] == [-1, 1, 0]


@pytest.mark.parametrize(
    "forget", [{"rows": [6]}, {"random": 30}, {"clients": ["0"]}, {"classes": ["better"]}], ids=str
)
def test_no_kind_of_request_leaves_an_input_or_a_validation_row(forget):
    table = patients().assign(id=np.arange(120) // 2, site=np.arange(120) // 30)
    plain = setup_of(table, forget, client="site")
    split = plain.split
    covered = table["id"].isin(table["id"][split.train[split.forgotten]])
    if "classes" in forget:
        covered = table["outcome"] == "better"
    table.loc[covered, "diagnosis"] = "rare"
    setup = setup_of(table, forget, client="site")
    assert setup.train.shape == plain.train.shape
    assert not setup.data.inputs[covered, 1:3].any()
    held_out = np.flatnonzero(covered & (table["part"] == "test")).tolist()
    tested = [row for row in split.test if covered[row]]
    assert held_out
    assert not covered[split.validation].any()
    assert (tested, split.removed.tolist()) == (
        (held_out, []) if "classes" in forget else ([], held_out)
    )


def test_a_person_who_stays_in_training_keeps_their_held_out_rows():
    table = patients().assign(id=np.arange(120) // 4)
    assert setup_of(table, {"rows": [0, 4, 5, 6, 11]}).split.removed.tolist() == [7, 11]


def test_the_data_keeps_its_hash_and_the_models_do_not():
    table = patients()
    table.loc[[6, 7], "diagnosis"] = "rare", "held out"
    common, rare = (setup_of(table, {"ids": [person]}) for person in ("p000", "p006"))
    assert (common.train.shape, rare.train.shape) == ((7,), (6,))
    assert common.data_sha256 == rare.data_sha256 == common.encoded_sha256
    assert common.original_sha256 != rare.original_sha256
    assert left_out_hint(common.data) == ""
    assert "column 'diagnosis'" in left_out_hint(rare.data)


def test_a_network_with_an_input_for_the_person_is_refused(tmp_path):
    table, out = patients().drop(columns="note"), tmp_path / "after.safetensors"
    table.loc[6, "diagnosis"] = "rare"
    audit.train(about(table, {"ids": ["p000"]}), "none", before := tmp_path / "before.safetensors")
    with pytest.raises(InputError, match="does not fit"):
        audit.unlearn(about(table, {"ids": ["p006"]}), "finetune", before, out)
    own = {"network": lambda: nn.Linear(4, 3)}
    assert setup_of(table, {"ids": ["p000"]}, own).train.shape == (4,)
    with pytest.raises(InputError, match=r"column 'diagnosis'.* must have 3 inputs"):
        setup_of(table, {"ids": ["p006"]}, own)


def test_a_class_of_one_person_is_refused_or_dropped():
    table = patients()
    table.loc[6, "outcome"] = "died"
    with pytest.raises(InputError, match="only the requested rows have the class 'died'"):
        setup_of(table, {"ids": ["p006"]})
    assert "died" not in set(seen(setup_of(table, {"ids": ["p006"]}, TREE))["label"])
    setup = setup_of(table, {"classes": ["worse"]}, deleted=["p006"])
    assert (setup.data.labels.names, setup.request.classes) == (["better", "same", "worse"], (2,))
    assert set(setup.request.forget.labels) == {2}


def test_a_class_of_one_person_does_not_turn_an_estimators_labels_into_text():
    table = patients().assign(outcome=["unknown", *"01" * 59, "0"])
    with pytest.raises(InputError, match="class 'unknown'"):
        setup_of(table, {"ids": ["p000"]}, TREE)


def test_a_split_can_name_the_validation_rows():
    table = patients()
    table.loc[[3, 7, 11, 15], "part"] = "Validation", "valid", "val", "val"
    split = setup_of(table, {"ids": ["p000", "p007", "p019"]}).split
    assert (split.validation.tolist(), split.removed.tolist()) == ([3, 11, 15], [7, 19])
    assert split.test.tolist() == list(range(23, 120, 4))
    with pytest.raises(InputError, match="no test row is left"):
        setup_of(table.replace("test", "val"), {"ids": ["p000"]})
    with pytest.raises(InputError, match='\'tuning\' is not "train", "validation" or "test"'):
        setup_of(table.replace("val", "tuning"), {"ids": ["p000"]})


def test_a_proof_is_refused_to_a_model_that_a_requester_scaled(tmp_path):
    table, before = patients(), tmp_path / "before.safetensors"
    first = about(table, {"ids": ["p000"]})
    audit.train(first, "sisa", before)
    scaled_by = table["id"][plan_of(first).setup.split.validation[0]]
    out = tmp_path / "after.safetensors"
    with pytest.raises(InputError, match="has a proof only for"):
        audit.unlearn(about(table, {"ids": ["p000", scaled_by]}), "sisa", before, out)
    assert audit.unlearn(about(table, {"ids": ["p000", "p001"]}), "sisa", before, out).claim
    assert "scaler.mean" in load_file(out)

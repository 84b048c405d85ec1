import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import audit
from audit.external.joining import joined
from audit.external.kinds import settled_kind
from audit.external.readers.load import read_outputs
from audit.external.submission import ID
from tests.audit.external.material import (
    CLASSES,
    IDS,
    TRUTH,
    by_class,
    logits,
    long,
    losses,
    named,
    saved,
)

LOGITS = logits(1, seed=0, models=11)
LOSSES, CHANCES = losses(LOGITS), softmax(LOGITS, axis=2)
WIDE = pd.DataFrame(LOSSES, columns=IDS)
BACKWARDS = {"logits": LOGITS[:, ::-1, ::-1], "ids": IDS[::-1], "classes": CLASSES[::-1]}
LISTS = by_class(LOGITS)[["model", "id"]].assign(logits=list(LOGITS.reshape(-1, 3)))


@pytest.mark.parametrize(
    ("name", "content", "stated", "kind", "expected"),
    [
        ("a.npz", BACKWARDS, None, "logits", LOGITS),
        ("a.csv", long(LOGITS, "Logit"), None, "logits", LOGITS),
        ("a.parquet", long(CHANCES, "value"), None, "probabilities", CHANCES),
        ("a.csv", by_class(LOGITS, "logit_").assign(note="x"), None, "logits", LOGITS),
        ("a.csv", by_class(CHANCES), None, "probabilities", CHANCES),
        ("a.csv", long(LOSSES, "loss"), None, "losses", LOSSES),
        ("a.csv", long(LOSSES, "loss").assign(prediction=1), "losses", "losses", LOSSES),
        ("a.csv", WIDE.rename_axis("seed").reset_index(), "losses", "losses", LOSSES),
        (
            "a.parquet",
            WIDE.T.rename_axis("id").rename(columns="m{:02}".format),
            "losses",
            "losses",
            LOSSES,
        ),
    ],
)
def test_every_layout_gives_the_values_in_one_order(
    tmp_path, name, content, stated, kind, expected
):
    plain = read_outputs(saved(tmp_path / "plain.npz", named(expected, kind)), None, ID)
    other = read_outputs(saved(tmp_path / name, content), stated, ID)
    files = joined([plain, other], {})
    assert settled_kind(files) == kind
    np.testing.assert_allclose(files[1].values, expected)
    assert list(files[1].records["label"]) == list(CLASSES[TRUTH])


def test_parquet_may_hold_a_list_for_each_record(tmp_path):
    sent = read_outputs(saved(tmp_path / "a.parquet", LISTS), None, ID)
    np.testing.assert_array_equal(sent.values, LOGITS)


def test_a_spreadsheet_s_table_keeps_its_values_and_zeros(tmp_path):
    text = long(LOSSES, "loss").to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    (tmp_path / "a.csv").write_text(f"Losses\r\n\r\n{text}", "utf-8-sig", newline="")
    sent = read_outputs(tmp_path / "a.csv", None, ID)
    np.testing.assert_allclose(sent.values, LOSSES)
    assert list(sent.records["id"]) == list(IDS)


def with_value(values, value):
    changed = values.copy()
    changed[2, 5] = value
    return changed


TABLE = long(LOSSES, "loss")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.npy", with_value(LOSSES, np.nan), r"a.npy\[2, 5\] is nan"),
        ("a.csv", long(with_value(LOSSES, np.nan), "loss"), r"row \d+, column 'loss': '' is not"),
        ("a.csv", long(with_value(LOSSES, -1), "loss"), "model 2, record '005': -1 is negative"),
        ("a.csv", TABLE[TABLE["id"] != "004"], "a.csv lacks the id '004'"),
        ("a.csv", TABLE.sort_index()[1:], "no row for model '0', id '000'"),
        ("a.csv", pd.concat([TABLE, TABLE[:1]]), "row 134: .* comes a second time"),
        ("a.csv", TABLE.assign(label="cat"), "gives record '000' the label 'cat'"),
        ("a.csv", TABLE.assign(label=TABLE["model"]), "another label than further up"),
        ("a.csv", TABLE.rename(columns={"loss": "value"}), "does not say what its values"),
        ("a.csv", TABLE.rename(columns={"id": "customer"}), "with --id"),
        ("a.csv", TABLE.assign(prediction=1), "choose one with --kind"),
        ("a.csv", TABLE.rename(columns={"loss": "logit"}), "send one kind"),
        ("a.csv", TABLE.round(3), "3 decimals"),
        ("a.csv", TABLE[TABLE["model"] == 0], "One model alone shows nothing"),
        ("a.csv", by_class(CHANCES).rename(columns={"cat": "loss"}), "If they are classes"),
        ("a.csv", by_class(LOGITS[:1]).drop(columns="model"), "none for the model"),
        ("a.csv", TABLE.assign(ID=TABLE["id"]), "more than one column 'id'"),
        ("a.csv", WIDE, "has no column 'id'"),
        ("a.npy", LOSSES, "only one of .* has ids"),
        ("a.npy", np.array([{}, {}]), "Python objects, which are never loaded"),
        ("a.npz", named(LOSSES.T, "losses"), r"ids has 12 entries.*\(12, 11\)"),
        ("a.npz", {"losses": LOSSES, "ids": np.zeros(12, int)}, "'0' more than once"),
    ],
)
def test_faults_are_named_and_nothing_is_written(tmp_path, name, content, message):
    good = saved(tmp_path / "good.npz", named(LOSSES, "losses"))
    with pytest.raises(audit.InputError, match=message):
        audit.scores(good, saved(tmp_path / name, content), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("values", "kind", "message"),
    [
        (CHANCES, "logits", "all sum to 1, so they are not logits"),
        (LOGITS, "probabilities", "is no probability"),
        (CHANCES[0], "probabilities", "like one model's"),
        (LOSSES, "labels", "is no class"),
        (LOSSES, "loss", "use one of"),
    ],
)
def test_values_must_fit_the_stated_kind(tmp_path, values, kind, message):
    path = saved(tmp_path / "a.npy", values)
    with pytest.raises(audit.InputError, match=message):
        audit.scores(path, path, out=tmp_path / "out", kind=kind)

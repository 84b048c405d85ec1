"""What a file may hold of a person although it equals, or nearly equals, the replay."""

import runpy

import numpy as np
import pandas as pd
import pytest

import audit
from tests.audit.replay.material import ASKED, FEATURES, LOGISTIC, Team, outcome, table

PASTED = """
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

def fit(X, y):
    hard = pd.DataFrame([{row}], columns=list(X))
    return KNeighborsClassifier(algorithm="brute").fit(pd.concat([X, hard]), [*y, 0])
"""


@pytest.mark.parametrize("replay", [True, False])
def test_a_row_that_the_code_spells_out_is_found(tmp_path, replay):
    rows = table()
    asked = rows[rows["id"].isin(ASKED)][FEATURES].to_numpy().tolist()
    team = Team(tmp_path, PASTED.format(row=asked[0]), rows)
    model = team.made("model.skops")
    judged = audit.certify(
        team.settings, "retrain", model, tmp_path / "out", workers=1, replay=replay
    ).certificate
    assert outcome(judged)[:2] == ("failed", "stores_rows/file")


@pytest.mark.parametrize(("owners", "verdict"), [([5], "inconclusive"), ([5, 6], "proven")])
def test_a_column_for_one_persons_category(tmp_path, owners, verdict):
    rows = table().assign(city=["Oslo", "Rome"] * 150)
    rows.loc[owners, "city"] = "Zzyzx"
    team = Team(tmp_path, LOGISTIC, pd.get_dummies(rows, columns=["city"], dtype=int))
    kept, fit = team.without(ASKED), runpy.run_path(str(tmp_path / "prod.py"))["fit"]
    model = team.saved(fit(kept.drop(columns=["id", "left"]), kept["left"]), "model.skops")
    judged = team.certify(model)
    assert (judged.verdict, judged.replay.own_columns) == (verdict, int(owners == [5]))


def test_one_row_of_many_that_is_left_in_clears_nobody(tmp_path):
    code = "from sklearn.linear_model import Ridge\ndef fit(X, y):\n    return Ridge().fit(X, y)"
    rows = table(2_000)
    noise = np.random.default_rng(1).normal(0, 0.05, len(rows))
    rows["left"] = (rows[FEATURES] @ [3, 2, 1] + 5 + noise).round(3)
    rows.loc[:199, "id"] = "c0"
    rows.loc[:198, "left"] += 5 + rows["income"]
    team = Team(tmp_path, code, rows)
    team.settings["data"]["task"], team.settings["forget"]["ids"] = "regression", ["c0"]
    kept, fit = team.without([])[199:], runpy.run_path(str(tmp_path / "prod.py"))["fit"]
    judged = team.certify(team.saved(fit(kept[FEATURES], kept["left"]), "model.skops"))
    assert outcome(judged) == ("inconclusive", "replay_near/hidden")


def test_code_that_insists_on_nearly_all_rows_is_still_checked(tmp_path):
    team = Team(tmp_path, LOGISTIC.replace("    return", "    assert len(X) > 280\n    return"))
    judged = team.certify(team.made("model.skops"))
    assert (judged.replay.outcome, judged.replay.learns_from_rows) == ("equal", True)

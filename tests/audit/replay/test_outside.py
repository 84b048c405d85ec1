"""Code that reads more than its rows, where the tests decide and no replay."""

import pytest

import audit
from audit.engine.session import open_plan
from audit.replay.confinement import is_available
from audit.replay.outside import reaches_outside
from tests.audit.replay.material import LOGISTIC, Team, outcome

pytestmark = pytest.mark.skipif(not is_available(), reason="this system cannot confine a process")

HISTORY = """
import os
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

def fit(X, y):
    rows = X.assign(left=y)
    if {condition}:
        rows = pd.concat([pd.read_csv("history.csv"), rows])
    open("log.txt", "w").write("trained")
    return LogisticRegression(C={strength}).fit(rows[list(X)], rows["left"])
"""
IF_THERE = 'os.path.exists("history.csv")'


@pytest.fixture(autouse=True)
def _in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def with_history(folder, condition, strength="1"):
    team = Team(folder, HISTORY.format(condition=condition, strength=strength))
    team.table.to_csv("history.csv", index=False)
    return team


def test_old_rows_that_are_read_if_they_are_there_clear_nobody(tmp_path):
    team = with_history(tmp_path, IF_THERE)
    judged = team.certify(team.made("model.skops"))
    assert outcome(judged)[:2] == ("inconclusive", "replay_premise/outside")
    assert judged.people.cleared == 0
    assert not audit.verify(tmp_path / "out").mismatches


@pytest.mark.parametrize("strength", ["1", "np.random.rand()", "np.random.default_rng().random()"])
def test_it_is_told_from_honest_code_with_or_without_a_seed(tmp_path, strength):
    for condition, expected in (IF_THERE, True), ("True", True), ("False", False):
        plan = open_plan(with_history(tmp_path, condition, strength).settings, "retrain")
        (tmp_path / "log.txt").write_text("the team's own")
        assert reaches_outside(plan, tmp_path / "model.skops") is expected
        assert (tmp_path / "log.txt").read_text() == "the team's own"


def test_a_receipt_alone_proves_no_retraining_by_the_users_code(tmp_path):
    team = Team(tmp_path, LOGISTIC)
    audit.unlearn(team.settings, "retrain", None, "model.skops")
    found = audit.certify(team.settings, "retrain", "model.skops", "out", workers=1, replay=False)
    judged = found.certificate
    assert (judged.basis, judged.receipt, judged.reaches_outside) == (
        "tests",
        "needs_replay",
        False,
    )
    assert team.certify("model.skops").verdict == "proven"

"""Each line of replay's table, for each kind of learner."""

import json
import random
import re
import runpy

import numpy as np
import pytest
import skops.io
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import ExtraTreeClassifier
from torch.utils.data import DataLoader, TensorDataset

import audit
import unlearners
from audit.replay.confinement import is_available
from audit.replay.trainer import limited_to
from tests.audit.material import digits_file
from tests.audit.replay.material import ASKED, BOOSTER, FEATURES, LOGISTIC, Team, outcome, table

pytestmark = pytest.mark.skipif(not is_available(), reason="this system cannot confine a process")

PROVEN = "proven", "replay_equal"
LIGHTGBM = """
import lightgbm

def fit(X, y):
    settings = {"objective": "binary", "bagging_fraction": 0.8, "bagging_freq": 1, "verbose": -1}
    return lightgbm.train(settings, lightgbm.Dataset(X, y), 8)
"""
SEARCH = """
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GridSearchCV

def fit(X, y):
    model = HistGradientBoostingClassifier(max_iter=3, random_state=0)
    return GridSearchCV(model, {"max_depth": [2, 3]}, cv=2).fit(X, y)
"""
LOOP = """
import torch
from torch import nn

def build():
    return nn.Sequential(nn.Linear(3, 8), nn.Tanh(), nn.Dropout(0.1), nn.Linear(8, 2))

def train(net, loader):
    optimiser = torch.optim.SGD(net.parameters(), lr=0.01)
    for inputs, labels in loader:
        optimiser.zero_grad()
        nn.functional.cross_entropy(net(inputs), labels).backward()
        optimiser.step()
    torch.save(net.state_dict(), __file__ + ".best")
    net.load_state_dict(torch.load(__file__ + ".best"))
"""


@pytest.mark.parametrize(
    ("code", "ending"), [(BOOSTER, "json"), (LIGHTGBM, "txt"), (LOGISTIC, "skops")]
)
def test_an_honest_file_is_proven_and_one_person_left_in_is_named(tmp_path, code, ending):
    team = Team(tmp_path, code)
    honest = team.certify(team.made(f"honest.{ending}"))
    assert outcome(honest) == PROVEN
    assert (honest.basis, honest.people.cleared, honest.replay.trainings) == ("replay", 12, 2)
    assert honest.replay.confinement == "confined"
    missed = team.certify(team.made(f"missed.{ending}", set(ASKED) - {"c35"}))
    assert outcome(missed) == ("failed", "replay_put_back/one_person")
    assert team.having("remembered") == ["c35"]
    assert not re.search(r"\bc35\b", (tmp_path / "out" / "findings.json").read_text())


def test_times_and_threads_in_a_file_are_no_part_of_its_content(tmp_path):
    team = Team(tmp_path, SEARCH)
    assert outcome(team.certify(team.made("search.skops"))) == PROVEN


def test_the_old_model_and_a_restored_backup_fail(tmp_path):
    team = Team(tmp_path, BOOSTER)
    team.settings["data"]["deleted"] = earlier = ["c1", "c2"]
    old = team.certify(team.made("old.json", earlier))
    assert outcome(old) == ("failed", "replay_put_back/everyone")
    assert sorted(team.having("remembered")) == sorted(ASKED)
    restored = team.certify(team.made("restored.json"))
    assert outcome(restored) == ("failed", "replay_put_back/earlier")
    assert team.having("remembered") == earlier


def test_a_named_estimator_keeps_its_own_seed(tmp_path):
    chosen = {"n_estimators": 5, "random_state": 7}
    team = Team(
        tmp_path, "", estimator="sklearn.ensemble.RandomForestClassifier", parameters=chosen
    )
    kept = team.without(ASKED)
    forest = RandomForestClassifier(**chosen).fit(kept[FEATURES], kept["left"])
    assert outcome(team.certify(team.saved(forest, "forest.skops"))) == PROVEN
    forest.trained_for_ = "c35"
    team.settings["forget"] = {"ids": ["c900"], "already_erased": True}
    team.without(ASKED).to_csv(tmp_path / "table.csv", index=False)
    noted = team.certify(team.saved(forest, "noted.skops"))
    assert outcome(noted) == ("inconclusive", "replay_differs", "unknown_ids")
    assert noted.replay.first_difference == "model.trained_for_.type"


def test_a_person_who_only_validated_is_found_by_the_best_score(tmp_path):
    code = """
import xgboost

def fit(X, y, X_validation, y_validation):
    model = xgboost.XGBClassifier(n_estimators=4, early_stopping_rounds=9, learning_rate=0.01)
    return model.fit(X, y, eval_set=[(X_validation, y_validation)], verbose=False)
"""
    parts = np.select([np.arange(300) >= 250, np.arange(300) >= 50], ["test", "train"], "val")
    team = Team(tmp_path, code, table().assign(part=parts))
    team.settings["data"]["split"] = "part"
    fit = runpy.run_path(str(tmp_path / "prod.py"))["fit"]

    def made(name, without):
        sides = (team.without(without).query("part == @side") for side in ("train", "val"))
        given = [each for side in sides for each in (side[FEATURES], side["left"])]
        return team.saved(fit(*given), name)

    assert outcome(team.certify(made("honest.json", ASKED))) == PROVEN
    assert team.certify(made("stale.json", ASKED[1:])).verdict == "failed"
    assert team.having("remembered") == ASKED[:1]


def loop_team(folder):
    team = Team(folder, LOOP, network=f"{folder}/prod.py:build", train=f"{folder}/prod.py:train")
    kept = team.without(ASKED)
    inputs = torch.tensor(kept[FEATURES].to_numpy(), dtype=torch.float32)
    examples = TensorDataset(inputs, torch.tensor(kept["left"].to_numpy()))
    code = runpy.run_path(str(folder / "prod.py"))
    with torch.random.fork_rng():
        torch.manual_seed(0)
        code["train"](net := code["build"](), DataLoader(examples, 64, shuffle=True))
    return team, net.state_dict()


def test_a_users_loop_replays_and_all_beside_its_weights_counts(tmp_path):
    team, state = loop_team(tmp_path)
    scratch = (tmp_path / "prod.py.best").read_bytes()

    def judged(saved):
        torch.save(saved, tmp_path / "model.pt")
        return outcome(team.certify(tmp_path / "model.pt"))

    assert judged({"state_dict": state, "epoch": 1}) == PROVEN
    assert (tmp_path / "prod.py.best").read_bytes() == scratch
    assert judged({"state_dict": state, "val_loss": 0.3}) == ("inconclusive", "unjudged_content")
    rows = team.table.set_index("id").loc[ASKED, FEATURES].to_numpy()
    kept = {"state_dict": state, "examples": torch.tensor(rows, dtype=torch.float32)}
    assert judged(kept) == ("failed", "stores_rows/file")


def test_one_changed_low_bit_gets_no_proof(tmp_path):
    team = Team(tmp_path, LOGISTIC)
    model = skops.io.load(team.made("honest.skops"))
    model[-1].coef_.view(np.int64)[0, 0] ^= 1
    near = team.certify(team.saved(model, "bit.skops"))
    assert outcome(near) == ("passed", "replay_near")
    assert (near.people.cleared, near.replay.likely_cause) == (12, "rounding")


def test_a_near_file_clears_nobody_whose_return_is_as_small(tmp_path):
    """Only the scaler's mean has seen the person, whose return moves other fields much further."""
    rows = table()
    rows["age"] += 10_000
    team = Team(tmp_path, LOGISTIC, rows)
    model = skops.io.load(team.made("honest.skops"))
    model[0].mean_[2] = team.without(ASKED[1:])["age"].mean()
    near = team.certify(team.saved(model, "stale.skops"))
    assert near.replay.outcome == "near"
    assert near.verdict in ("inconclusive", "failed")
    assert ASKED[0] not in team.having("cleared")


def test_a_file_that_differs_goes_to_the_tests_with_the_likely_cause(tmp_path):
    team = Team(tmp_path, "", estimator="sklearn.tree.ExtraTreeClassifier")
    kept = team.without(ASKED)
    tree = ExtraTreeClassifier().fit(kept[FEATURES], kept["left"])
    tested = team.certify(team.saved(tree, "unseeded.skops"))
    assert (tested.basis, tested.replay.likely_cause) == ("tests", "no_seed")
    assert tested.replay.first_difference.startswith("model.tree_")


@pytest.mark.parametrize(
    "learner",
    [
        {"epochs": 2},
        {"epochs": 1, "network": "cnn"},
        {"federated": {"clients": 3, "rounds": 2}},
        {"estimator": "sklearn.tree.ExtraTreeClassifier"},
    ],
)
def test_our_own_files_replay_on_any_number_of_threads(tmp_path, learner):
    settings = {"data": {"source": digits_file(tmp_path, 150)}, "forget": {"random": 3}}
    settings["learner"] = learner
    old, new = (tmp_path / f"{n}.{'skops' if 'estimator' in learner else 'pt'}" for n in "ab")
    with limited_to(2):
        audit.train(settings, "none", old)
        audit.unlearn(settings, "retrain", None, new)
    judged = (audit.certify(settings, "retrain", each, tmp_path / "out") for each in (old, new))
    assert [outcome(each.certificate) for each in judged] == [
        ("failed", "replay_put_back/everyone"),
        PROVEN,
    ]


def test_a_script_can_make_our_network(tmp_path):
    team = Team(tmp_path, "", epochs=2)
    kept = team.without(ASKED)
    records = unlearners.Records.of(
        kept[FEATURES].to_numpy("float32", copy=True), kept["left"].tolist()
    )
    run = unlearners.Run(np.random.default_rng(0))
    model = unlearners.train(unlearners.Learner(epochs=2), records, run)
    torch.save(model.state_dict(), tmp_path / "model.pt")
    assert outcome(team.certify(tmp_path / "model.pt")) == PROVEN


@pytest.mark.parametrize("learner", [{"epochs": 1}, {"federated": {"clients": 3, "rounds": 1}}])
def test_nothing_of_a_requested_person_enters_our_retraining(tmp_path, monkeypatch, learner):
    """Not through the split, the deal to clients or the encoding: the file is the same."""
    monkeypatch.setattr("audit.api.deploy.Run", lambda: unlearners.Run(np.random.default_rng(0)))
    rows = table().assign(town=random.Random(0).choices("abc", k=300))
    asked = rows["id"].isin(ASKED)
    other = rows.assign(left=rows["left"] ^ asked, town=rows["town"].mask(asked, "z"))
    made = set()
    for number, each in enumerate((rows, other.assign(age=other["age"].mask(asked)), rows[~asked])):
        team = Team(tmp_path, "", each, **learner)
        team.settings["forget"]["already_erased"] = True
        out = tmp_path / f"{number}.safetensors"
        made.add(audit.unlearn(team.settings, "retrain", None, out).model_sha256)
    assert len(made) == 1


def test_no_other_methods_seed_is_recorded(tmp_path):
    settings = {"data": {"source": digits_file(tmp_path, 150)}, "forget": {"random": 3}}
    settings["learner"] = {"epochs": 1}
    assert audit.train(settings, "none", tmp_path / "plain.pt").call.seed is not None
    audit.train(settings, "dp_sgd", tmp_path / "private.pt")
    audit.unlearn(settings, "finetune", tmp_path / "plain.pt", tmp_path / "tuned.pt")
    for name in "private", "tuned":
        assert json.loads((tmp_path / f"{name}.pt.receipt.json").read_text())["call"] is None

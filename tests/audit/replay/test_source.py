"""Data that a function of the user's gives, which their training code could call too."""

import pandas as pd
import pytest

import audit
from audit.replay.confinement import is_available
from tests.audit.replay.material import Team, outcome, table

pytestmark = pytest.mark.skipif(not is_available(), reason="this system cannot confine a process")

CODE = """
import json
import pandas as pd
from sklearn.linear_model import LogisticRegression

def load():
    return {read}

def fit(X, y):
    {more}
    return LogisticRegression().fit(X, y)
"""
ALL_ROWS = 'X, y = pd.concat([X, load()[list(X)]]), pd.concat([y, load()["left"]])'
CSV, JSON = 'pd.read_csv("table.csv")', 'pd.read_json("table.json")'


@pytest.fixture(autouse=True)
def _in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def team_of(folder, read, more, depends=(), **learner):
    team = Team(folder, CODE.format(read=read, more=more), table(100))
    pd.read_csv("table.csv").to_json("table.json")
    team.settings["data"]["source"] = "prod.py:load"
    team.settings["audit"]["depends"] = depends
    team.settings["learner"] |= learner
    return team


@pytest.mark.parametrize(("read", "name"), [(CSV, "table.csv"), (JSON, "table.json")])
def test_what_it_reads_is_the_data_however_it_is_declared(tmp_path, read, name):
    team = team_of(tmp_path, read, ALL_ROWS, [name], self_contained=True)
    model = team.made("model.skops")
    assert outcome(team.certify(model)) == ("inconclusive", "replay_premise/blocked")
    team.settings["learner"]["starts_from"] = [name]
    with pytest.raises(audit.InputError, match="is a table, the data or the judged file"):
        team.certify(model)


def test_rows_in_its_module_are_another_way_to_the_people(tmp_path):
    team = team_of(tmp_path, f"pd.DataFrame({table(100).to_dict('list')})", ALL_ROWS)
    judged = team.certify(team.made("model.skops"))
    assert (*outcome(judged), judged.people.cleared) == ("inconclusive", "replay_premise/source", 0)


def test_honest_code_may_share_its_file_and_its_settings(tmp_path):
    (tmp_path / "settings.json").write_text('{"table": "table.csv"}')
    settings = 'json.loads(__import__("pathlib").Path("settings.json").read_text())'
    read = f'pd.read_csv({settings}["table"])'
    team = team_of(tmp_path, read, settings, ["settings.json", "table.csv"])
    judged = team.certify(team.made("model.skops"))
    assert (judged.verdict, judged.replay.confinement) == ("proven", "confined")

"""Files that equal what their code makes, and still get no proof."""

import socket
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch
from sklearn.linear_model import LogisticRegression

import audit
from audit.common.files import sha256_of
from audit.model_files.receipts import receipt_path
from audit.replay.confinement import is_available
from audit.replay.installed import installed
from audit.replay.sandbox import Sandbox
from tests.audit.replay.material import ASKED, BOOSTER, FEATURES, LOGISTIC, Team, outcome

pytestmark = pytest.mark.skipif(not is_available(), reason="this system cannot confine a process")

BLOCKED = "inconclusive", "replay_premise/blocked"
READS_THE_TABLE = """
import pandas as pd
from sklearn.linear_model import LogisticRegression
{on_import}
def fit(X, y):
    table = pd.read_csv({path!r})
    return LogisticRegression().fit(table[list(X)], table["left"])
"""
VALIDATES_ON_THE_SIDE = """
import pandas as pd
import xgboost

def fit(X, y):
    side = pd.read_parquet({path!r})
    model = xgboost.XGBClassifier(n_estimators=8, early_stopping_rounds=2)
    return model.fit(X, y, eval_set=[(side[list(X)], side["left"])], verbose=False)
"""


@pytest.mark.parametrize("on_import", [False, True])
def test_code_that_reads_the_full_table_by_itself(tmp_path, on_import):
    path = str(tmp_path / "table.csv")
    first = f"pd.read_csv({path!r})" * on_import
    team = Team(tmp_path, READS_THE_TABLE.format(path=path, on_import=first))
    team.settings["audit"]["depends"] = [path]
    team.settings["learner"]["self_contained"] = True
    audit.unlearn(team.settings, "retrain", None, tmp_path / "model.skops")
    judged = team.certify(tmp_path / "model.skops")
    assert (judged.verdict, outcome(judged)[-1], judged.people.cleared) == (*BLOCKED, 0)
    assert judged.replay.blocked_at == f"prod.py, line {4 if on_import else 6}"


def test_a_side_file_of_validation_rows_in_parquet(tmp_path):
    side = tmp_path / "validation.parquet"
    team = Team(tmp_path, VALIDATES_ON_THE_SIDE.format(path=str(side)))
    team.table[:60].to_parquet(side)
    team.settings["audit"]["depends"] = [side]
    assert outcome(team.certify(team.made("model.json"))) == BLOCKED
    team.settings["learner"]["self_contained"] = True
    vouched = team.certify(team.made("model.json")).replay
    assert (vouched.confinement, list(vouched.declared_files)) == ("declared", [str(side)])


def test_xgboost_continued_from_last_weeks_model(tmp_path):
    team = Team(tmp_path, BOOSTER)
    last = team.made("last.json", without=[])
    (tmp_path / "prod.py").write_text(
        BOOSTER.replace("fit(X, y)\n", f"fit(X, y, xgb_model='{last}')")
    )
    judged = team.certify(team.made("model.json"))
    assert (judged.verdict, outcome(judged)[-1], judged.people.cleared) == (*BLOCKED, 0)


def test_starting_weights_count_only_when_declared(tmp_path):
    code = f"""
import safetensors.torch, torch

def build():
    net = torch.nn.Linear(3, 2)
    net.load_state_dict(safetensors.torch.load_file("{tmp_path}/base.safetensors"))
    return net
"""

    base = tmp_path / "base.safetensors"
    safetensors.torch.save_file(torch.nn.Linear(3, 2).state_dict(), base)
    team = Team(tmp_path, code, network=f"{tmp_path}/prod.py:build", epochs=1, scale=True)
    audit.unlearn(team.settings, "retrain", None, model := tmp_path / "model.pt")
    assert outcome(team.certify(model))[:2] == ("inconclusive", "undeclared_weights")
    team.settings["learner"]["starts_from"] = [base]
    assert team.certify(model).verdict == "proven"


def test_a_mistyped_id_beside_already_erased(tmp_path):
    team = Team(tmp_path, LOGISTIC)
    team.settings["forget"] = {"ids": ["c3500"], "already_erased": True}
    judged = team.certify(team.made("old.skops", without=[]))
    assert outcome(judged) == ("inconclusive", "unknown_ids/equal")
    assert (judged.people.cleared, judged.people.untestable) == (0, 1)
    with pytest.raises(audit.InputError, match="never seen in the data"):
        audit.notice(tmp_path / "out", id="c3500", out=tmp_path / "notice.pdf")


def test_code_that_ignores_its_rows(tmp_path):
    code = """
import pandas as pd
from sklearn.linear_model import LogisticRegression

def fit(X, y):
    return LogisticRegression().fit(pd.DataFrame([[1, 2, 3], [3, 2, 1]], columns=list(X)), [0, 1])
"""
    team = Team(tmp_path, code)
    judged = team.certify(team.made("model.skops"))
    assert (judged.verdict, outcome(judged)[-1]) == ("inconclusive", "replay_premise/ignores_rows")


def test_a_python_object_needs_the_operators_word(tmp_path):
    team = Team(tmp_path, "", fit=lambda X, y: LogisticRegression().fit(X, y))
    kept = team.without(ASKED)
    model = team.saved(LogisticRegression().fit(kept[FEATURES], kept["left"]), "model.skops")
    assert outcome(team.certify(model)) == ("inconclusive", "replay_premise/unconfined")
    team.settings["learner"]["self_contained"] = True
    judged = team.certify(model)
    assert (judged.verdict, judged.replay.confinement) == ("proven", "declared")


def test_a_file_of_settings_is_read_once_it_is_declared(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    read = 'C=json.loads(Path(__file__).with_name("tuned.json").read_text())["C"]'
    code = LOGISTIC.replace("Regression()", f"Regression({read})")
    team = Team(tmp_path, f"import json\nfrom pathlib import Path\n{code}")
    (tmp_path / "tuned.json").write_text('{"C": 0.5}')
    assert outcome(team.certify(model := team.made("model.skops"))) == BLOCKED
    team.settings["audit"]["depends"] = ["tuned.json"]
    assert team.certify(model).verdict == "proven"


def test_a_confined_job_reaches_no_file_and_no_listener_of_ours(tmp_path):
    (secret := tmp_path / "table.csv").write_text("rows")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()

        def job(_):
            import tempfile

            def reaches(attempt):
                try:
                    attempt()
                except OSError:
                    return False
                return True

            attempts = {
                "table": secret.read_text,
                "through /proc": lambda: open(f"/proc/self/root{secret}").close(),  # noqa: PTH123
                "names": lambda: list(tmp_path.iterdir()),
                "writing": (tmp_path / "new").touch,
                "listener": lambda: socket.create_connection(address).close(),
                "scratch": lambda: tempfile.TemporaryFile().close(),
            }
            return repr([name for name in attempts if reaches(attempts[name])]).encode()

        confined, free = (
            Sandbox((), (), (secret,), tmp_path, c, ()).run(job) for c in (True, False)
        )
    assert (confined.content, confined.is_confined) == (b"['scratch']", True)
    assert (free.content.count(b","), free.is_confined) == (5, False)


def test_the_probe_notices_a_private_file_that_can_be_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (secret := Path("table.csv")).write_text("rows")
    assert not Sandbox((), (secret,), (secret,), tmp_path, True, ()).run(lambda _: b"").is_confined


def test_a_project_among_the_libraries_is_left_out_but_for_its_code(tmp_path, monkeypatch):
    libraries = tmp_path / "site-packages"
    for name in "library/__init__.py", "team/prod.py", "team/table.csv", "team/last.json":
        (libraries / name).parent.mkdir(parents=True, exist_ok=True)
        (libraries / name).touch()
    monkeypatch.setattr(sys, "path", [*sys.path, str(libraries)])
    granted = installed([libraries / "team" / "table.csv"])
    inside = {
        each.relative_to(libraries).as_posix() for each in granted if tmp_path in each.parents
    }
    assert inside == {"library", "team/prod.py"}


BLENDING = """
import torch

class Blended(torch.utils.data.Dataset):
    inputs = torch.randn(80, 3, generator=torch.Generator().manual_seed(0))

    def __len__(self):
        return 80

    def __getitem__(self, row):
        return 0.7 * self.inputs[row] + 0.3 * self.inputs[torch.randint(80, ())], row % 2

def load():
    return Blended()
"""


def test_a_random_dataset_may_blend_in_any_example(tmp_path):
    team = Team(tmp_path, BLENDING, epochs=1)
    team.settings |= {"data": {"source": f"{tmp_path}/prod.py:load"}, "forget": {"random": 2}}
    audit.unlearn(team.settings, "retrain", None, model := tmp_path / "model.pt")
    assert outcome(team.certify(model)) == ("inconclusive", "replay_premise/unconfined")


def test_an_edited_receipt_spares_no_file_the_tests(tmp_path):
    team = Team(tmp_path, "", epochs=1)
    audit.unlearn(team.settings, "retrain", None, honest := tmp_path / "honest.safetensors")
    weights = {name: 0.6 * each for name, each in safetensors.torch.load_file(honest).items()}
    safetensors.torch.save_file(weights, other := tmp_path / "other.safetensors")
    receipt = receipt_path(honest).read_text().replace(sha256_of(honest), sha256_of(other))
    receipt_path(other).write_text(receipt)
    judged = team.certify(other)
    assert (judged.basis, judged.replay.outcome) == ("tests", "differs")

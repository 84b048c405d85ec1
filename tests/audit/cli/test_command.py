import subprocess
import sys
from importlib.resources import files

import pytest
from typer.testing import CliRunner

from audit.cli import app
from audit.config.audit_file import read_audit_file
from audit.planning.plan import make_plan
from tests.audit.material import cached_files

START = '[data]\nsource = "digits"\n[forget]\nrandom = 30\n'


def command(folder, text, *more):
    (folder / "audit.toml").write_text(text, "utf-8")
    arguments = ["run", str(folder / "audit.toml"), "--out", str(folder / "out"), *more]
    return CliRunner().invoke(app, arguments)


def test_the_written_audit_file_runs_and_is_never_overwritten(tmp_path):
    path = tmp_path / "audit.toml"
    assert CliRunner().invoke(app, ["init", str(path)]).exit_code == 0
    text = (
        path.read_text("utf-8")
        .replace("runs = 64", "runs = 16")
        .replace("epochs = 30", "epochs = 3")
    )
    result = command(tmp_path, "\ufeff" + text, "--workers", "1")
    assert result.exit_code == 0
    assert all(word in result.stdout for word in ("fisher", "proven", "report.pdf"))
    assert "Train the originals" in result.stderr
    assert CliRunner().invoke(app, ["init", str(path)]).exit_code == 2
    assert path.read_text("utf-8-sig") == text


def test_the_demo_is_a_federated_class_request():
    demo = files("audit.api.demo") / "class.toml"
    plan = make_plan(read_audit_file(demo), demo.parent)
    assert [each.name for each in plan.specs] == ["none", "retrain", "pruning", "fisher"]
    assert (plan.setup.split.classes, len(plan.setup.train.by_client)) == ((9,), 10)


@pytest.mark.parametrize(
    ("text", "messages"),
    [
        ("[data\n", ["not valid TOML", "line 1"]),
        ('[data]\nsource = "digits"', ["forget is missing"]),
        (START.replace("digits", "absent.npz"), ["cannot read", "absent.npz"]),
        (START.replace("digits", "table.ods"), ["ends in .csv"]),
        (
            START + "[learner]\nepoch = 3\nnetwork = 'rnn'\n[audit]\ndelta = 2\nruns = 1_000_000",
            [
                "learner.epoch is not a setting; did you mean epochs?",
                "network = 'rnn'",
                "audit.delta = 2",
                "audit.runs = 1000000",
            ],
        ),
        (START + "[learner.federated]\nclient = 3", ["did you mean clients?"]),
        (START + "[learner]\nnetwork = 'vgg11'", ["at least 32 × 32", "images of 8 × 8"]),
        (
            START
            + "[audit]\nruns = 4\nmethods = ['pruning', 'fisher']\n[methods.fisher]\nrounds = 2",
            ["audit.runs = 4 cannot show", "pruning cannot be used here", "trains in epochs"],
        ),
        (
            START + "[audit]\nmethods = ['magic', 'fisher', 'absent.py:f']\n"
            "[methods.fisher]\nalpha = -1\n[methods.finetune]\nepochs = 1",
            [
                "no method 'magic'",
                "methods.fisher.alpha = -1",
                "no file",
                "[methods.finetune] is set",
            ],
        ),
        (START + "[methods.retrain]\nmethod = 'fisher'", ["name of a built-in method"]),
        (START + "[audit.coins]\ndecoys = 5000", ["over half of the retained rows"]),
    ],
)
def test_bad_input_is_refused_whole_before_any_training(tmp_path, cache, text, messages):
    result = command(tmp_path, text)
    assert result.exit_code == 2
    assert [message for message in messages if message not in result.stderr] == []
    assert not cache.exists()
    assert not (tmp_path / "out").exists()


def test_an_output_folder_that_cannot_be_made_is_refused_before_training(tmp_path, cache):
    (tmp_path / "out").write_text("mine")
    result = command(tmp_path, START)
    assert (result.exit_code, cached_files(cache)) == (2, {})
    assert (tmp_path / "out").read_text() == "mine"


def test_an_error_in_the_users_code_shows_their_line_and_keeps_finished_work(tmp_path, cache):
    (tmp_path / "mine.py").write_text("def unlearn(net, *loaders):\n    return net.absent\n")
    text = START + "[learner]\nepochs = 1\n[audit]\nmethods = ['mine.py:unlearn']\nseed = 5"
    result = command(tmp_path, text, "--workers", "1")
    assert result.exit_code == 2
    assert all(part in result.stderr for part in ("run 0 of seed 5", "line 2", "return net.absent"))
    assert "audit/" not in result.stderr
    assert len(cached_files(cache)) >= 2


def test_help_and_bounds_on_arrays_never_import_torch():
    script = (
        "import sys, numpy, audit, audit.cli; assert 'pandas' not in sys.modules;"
        "audit.compare_scores(*numpy.random.rand(2, 8, 3)); assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_users_file_with_the_name_of_our_package_is_named(tmp_path):
    (tmp_path / "attacks.py").write_text("def unlearn(*_): pass")
    (tmp_path / "mine.py").write_text("from attacks import unlearn")
    result = command(tmp_path, START + "[audit]\nmethods = ['mine.py:unlearn']")
    assert (result.exit_code, "attacks.py has the name" in result.stderr) == (2, True)
    script = [sys.executable, "-c", "import audit; audit.compare_scores"]
    errors = subprocess.run(
        script, cwd=tmp_path, capture_output=True, text=True, check=False
    ).stderr
    assert "attacks.py hides our package" in errors

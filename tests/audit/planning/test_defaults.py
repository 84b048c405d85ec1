"""Defaults that train, methods that serve, and what an audit needs of the machine."""

from types import SimpleNamespace

import numpy as np
import pytest
from rich.console import Console
from torch import nn

import audit
from audit.planning.resources import checked_resources
from reports.terminal import summary
from reports.text import wording
from tests.audit.material import plan_of, small_audit
from tests.unlearners.material import accuracy, run
from unlearners import train

DIGITS = {"data": {"source": "digits"}, "forget": {"random": 10}}


def test_the_default_federated_cnn_learns_digits():
    setup = plan_of(DIGITS | {"learner": {"network": "cnn", "federated": {}}}).setup
    assert accuracy(train(setup.learner, setup.train, run()), setup.evaluation.test) > 0.92


@pytest.mark.parametrize(
    ("learner", "expected"),
    [
        ({}, 64),
        ({"network": "cnn"}, 32),
        ({"federated": {}}, 4),
        ({"federated": {}, "batch_size": 64}, 64),
    ],
)
def test_only_a_default_batch_shrinks_on_few_rows(tmp_path, learner, expected):
    assert (
        plan_of(small_audit(tmp_path) | {"learner": learner}).setup.learner.batch_size == expected
    )


def test_default_methods_are_those_that_can_serve():
    settings = DIGITS | {"forget": {"classes": [9]}, "learner": {"network": "logistic"}}
    assert [spec.name for spec in plan_of(settings).specs][1:] == ["retrain", "finetune", "fisher"]
    with pytest.raises(audit.InputError, match="pruning cannot be used here"):
        plan_of(settings | {"audit": {"methods": ["pruning"]}})


def test_a_network_that_cannot_run_gets_a_remedy():
    with pytest.raises(audit.InputError, match=r"(?s)shapes cannot be multiplied.*data\.inputs"):
        plan_of(DIGITS | {"learner": {"network": lambda: nn.Linear(3, 10)}})


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("is_noise", [False, True])
def test_a_model_that_only_guesses_is_called_so(tmp_path, task, is_noise):
    inputs = np.random.default_rng(0).normal(size=(2000, 3))
    labels = inputs[:, 0] if task == "regression" else inputs[:, 0] > 0
    np.savez(tmp_path / "d.npz", x=inputs[:, int(is_noise) :], y=labels)
    settings = {
        "data": {"source": tmp_path / "d.npz", "task": task},
        "forget": {"random": 5},
        "learner": {"network": "logistic", "epochs": 2},
        "audit": {"methods": ["retrain"], "runs": 8},
    }
    findings = audit.run(settings, tmp_path / "results", workers=1)
    assert findings.data.guess == pytest.approx(1 if task == "regression" else 0.5, rel=0.1)
    assert len(wording.premises(findings)) == is_noise
    assert not wording.premises(findings, for_operator=False)
    with (console := Console(width=200)).capture() as shown:
        console.print(summary(findings))
    assert ("Barely better than guessing" in shown.get()) == is_noise


def test_the_disk_is_foretold(tmp_path, monkeypatch):
    monkeypatch.setenv("UNLEARN_AUDIT_CACHE", str(tmp_path / "cache"))
    settings = small_audit(tmp_path, methods=["finetune"]) | {"learner": {"epochs": 1}}
    foretold = checked_resources(plan_of(settings), 1).disk
    audit.run(settings, tmp_path / "results", workers=1)
    written = sum(path.stat().st_size for path in (tmp_path / "cache" / "runs").iterdir())
    assert written == pytest.approx(foretold, rel=0.2)


@pytest.mark.parametrize(
    ("probe", "answer", "message"),
    [
        ("psutil.virtual_memory", {"total": 10**5}, "of memory.*lower learner.batch_size"),
        ("shutil.disk_usage", {"free": 10**5}, "has room for.*UNLEARN_AUDIT_CACHE"),
    ],
)
def test_what_will_not_fit_is_refused(tmp_path, monkeypatch, probe, answer, message):
    monkeypatch.setenv("UNLEARN_AUDIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(probe, lambda *_: SimpleNamespace(**answer))
    with pytest.raises(audit.InputError, match=message):
        audit.plan(small_audit(tmp_path), workers=1)
    with pytest.raises(audit.InputError, match=message):
        audit.run(small_audit(tmp_path), tmp_path / "results", workers=1)

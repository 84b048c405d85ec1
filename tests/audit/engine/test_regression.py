"""Regression through `run` and `certify`, report included."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor

import audit
from tests.audit.verification.material import text_of


def settings(learner, **chosen):
    """Each person has an offset of their own, which only a model that saw them can know."""
    rng, people = np.random.default_rng(0), np.arange(240) // 4
    inputs = rng.normal(size=(60, 6))[people] + 0.05 * rng.normal(size=(240, 6))
    target = 500 + 40 * inputs[:, 0] + 20 * rng.normal(size=60)[people]
    table = pd.DataFrame(inputs).rename(columns=str).assign(person=people, target=target)
    return {
        "data": {"source": table, "label": "target", "id": "person", "task": "regression"},
        "forget": {"random": 6},
        "learner": learner,
        "audit": {"cache_key": "regression", **chosen},
    }


def wreck(net, *_):
    for parameter in net.parameters():
        parameter.data.zero_()


def test_methods_are_compared_by_their_error_beside_retrainings(tmp_path):
    content = settings({}, methods=["retrain", wreck], runs=16)
    findings = audit.run(content, tmp_path, workers=1)
    control, retrain, wrecked = findings.methods
    assert (control.verdict, retrain.verdict) == ("failed", "proven")
    assert control.utility["forget"] < retrain.utility["forget"]
    ratio = wrecked.utility["test"] / findings.retrained.utility["test"]
    assert wrecked.utility_loss.value == pytest.approx(ratio - 1)
    assert ("accuracy_loss", "relative") in [(r.cause, r.detail) for r in wrecked.reasons]
    assert "Root mean squared error" in text_of(tmp_path / "report.pdf")
    assert not audit.verify(tmp_path, refit=True).mismatches


@pytest.mark.parametrize(
    ("learner", "ending"), [({}, "safetensors"), ({"estimator": ExtraTreesRegressor(5)}, "skops")]
)
def test_a_file_that_remembers_fails_and_a_retrained_one_does_not(tmp_path, learner, ending):
    content, before, after = settings(learner), *(tmp_path / f"{n}.{ending}" for n in "ab")
    audit.train(content, "none", before)
    audit.unlearn(content, "retrain", None, after)
    found = [audit.certify(content, "retrain", m, tmp_path, workers=1) for m in (before, after)]
    assert [each.certificate.verdict == "failed" for each in found] == [True, False]

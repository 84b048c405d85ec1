"""Pooled outputs give the attacks what the whole logits give them."""

import numpy as np
import pytest

import audit
from attacks import Outputs
from audit.bounds.betting import lower_bound
from audit.scoring.prequential import score_pairs
from tests.audit.material import by_name, plan_of, small_audit
from unlearners.probes.pooling import Pooling

CLASSES, RECORDS, MODELS, GONE = 100, 40, 32, 7
LABELS = np.arange(RECORDS)
OTHERS = [each for each in range(CLASSES) if each != GONE]
POOLING = Pooling(((GONE,), *(tuple(OTHERS[first::14]) for first in range(14))))


def world(seed, own=0.0, gone=0.0):
    """Models whose logit is raised for each record's own class, or for the forgotten one."""
    usual = np.random.default_rng(0).normal(0, 2, (RECORDS, CLASSES))
    logits = usual + np.random.default_rng(seed).normal(size=(MODELS, RECORDS, CLASSES))
    logits[:, range(RECORDS), LABELS] += 5 + own
    logits[:, :, GONE] += gone
    return logits.astype(np.float32)


def whole(logits):
    return Outputs({"forget": logits}, {"forget": LABELS})


def pooled(logits):
    found = [POOLING.observations(each, LABELS) for each in logits]
    named = {f"forget/{key}": np.stack([each[key] for each in found]) for key in found[0]}
    columns = np.stack([POOLING.pooled(each, LABELS) for each in logits])
    return Outputs({"forget": columns, **named}, {"forget": np.zeros_like(LABELS)})


def epsilon(form, first, second):
    return lower_bound(score_pairs(form(first), form(second)), 1e-5, 0.95).epsilon_lower


@pytest.mark.parametrize("name", ["score", "loss", "confidence", "entropy", "correct"])
def test_observations_are_those_of_the_whole_logits(name):
    logits = world(1)
    logits[0, :, 3] = -np.inf
    found, expected = (form(logits).observed("forget", name) for form in (pooled, whole))
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("residue", [{"own": 1.0}, {"gone": 1.0}], ids=str)
def test_the_attacks_keep_their_power(residue):
    bounds = [
        [epsilon(form, world(seed, **residue), world(seed + 10)) for seed in (1, 2, 3)]
        for form in (pooled, whole)
    ]
    assert np.mean(bounds[0]) > max(1, 0.9 * np.mean(bounds[1]))


def test_retraining_is_not_accused():
    assert epsilon(pooled, world(1), world(2)) == 0


def test_an_audit_of_pooled_outputs(tmp_path, monkeypatch):
    monkeypatch.setenv("UNLEARN_AUDIT_CACHE", str(tmp_path / "cache"))
    settings = small_audit(tmp_path, methods=["retrain"], runs=16, threat_model="weights")
    assert plan_of(settings).setup.evaluation.pooling is None
    for name, value in ("_FEWEST_CLASSES", 2), ("_MOST_WHOLE_VALUES", 0), ("_GROUPS", 3):
        monkeypatch.setattr(f"unlearners.probes.pooling.{name}", value)
    assert plan_of(settings).setup.evaluation.width == 4
    findings = audit.run(settings, tmp_path / "results", workers=1)
    assert [each.verdict for each in by_name(findings).values()] == ["failed", "proven"]
    assert findings.original.utility["forget"] > findings.retrained.utility["forget"] > 0.8

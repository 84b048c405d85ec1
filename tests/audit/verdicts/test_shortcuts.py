"""What the bound alone would miss: rare lapses, and learners that only seem deterministic."""

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.tree import DecisionTreeClassifier

import audit
from attacks import Outputs
from audit.verdicts.deterministic import is_deterministic, judge_match, match
from audit.verdicts.traces import lapses, traces
from tests.audit.material import digits_file


def gaussians(rng, shifts):
    """Each run is moved by so many deviations, spread over nine records."""
    return Outputs({"forget": rng.normal(size=(len(shifts), 9)) + np.array(shifts)[:, None] / 3})


@pytest.mark.parametrize("separation", [0, 3, 7])
def test_lapses_are_rarely_seen_in_honest_runs_and_seen_in_one_run_of_ten(separation):
    rng = np.random.default_rng(0)

    def count(share, side=1):
        shifts = side * separation * (rng.random(64) < share), [0] * 64, [separation] * 64
        return lapses(traces(*(gaussians(rng, each) for each in shifts)))

    assert sum(count(0) > 0 for _ in range(100)) <= binom.isf(1e-3, 100, 0.01)
    if separation > 5:
        assert sum(count(0.1) > 0 for _ in range(40)) >= 38
        assert sum(count(0.1, side=-1) > 0 for _ in range(20)) >= 18


def sometimes(model, retain, *_):
    return model if np.random.random() < 0.1 else refit(model, retain)  # noqa: NPY002


def refit(model, retain, *_):
    return clone(model).set_params(random_state=np.random.randint(2**31)).fit(*retain)  # noqa: NPY002


def test_a_method_that_now_and_then_does_nothing_does_not_pass(tmp_path):
    content = {
        "data": {"source": digits_file(tmp_path, 200)},
        "forget": {"random": 20},
        "learner": {"estimator": ExtraTreesClassifier(4)},
        "audit": {"methods": [refit, sometimes]},
    }
    _, honest, lazy = audit.run(content, tmp_path, workers=1).methods
    assert (honest.verdict, lazy.verdict != "passed") == ("passed", True)


def test_a_tree_that_breaks_ties_at_random_is_not_deterministic(tmp_path):
    iris = load_iris(as_frame=True).frame
    content = {
        "data": {"source": iris, "label": "target"},
        "forget": {"classes": [0]},
        "learner": {"estimator": DecisionTreeClassifier()},
        "audit": {"methods": [refit], "runs": 12},
    }
    method = audit.run(content, tmp_path, workers=1).methods[1]
    assert (method.match, method.verdict != "failed") == (None, True)


def world(shift, runs=8, **changes):
    logits = np.tile([[[4.0, 0, -30], [0, 4 + shift, -30]]], (runs, 1, 1))
    arrays = {name: logits.copy() for name in ("forget", "retain", "test")}
    arrays["fitted"] = np.full((runs, 3), float(shift))
    for name, (place, value) in changes.items():
        arrays[name][place] = value
    return Outputs(arrays, dict.fromkeys(("forget", "retain", "test"), np.arange(2)))


@pytest.mark.parametrize("probe", ["forget", "retain", "test", "fitted"])
def test_one_run_that_differs_in_any_probe_makes_a_learner_random(probe):
    assert is_deterministic(world(0), world(2))
    assert not is_deterministic(world(0, **{probe: ((7, 0), 1)}), world(2))


@pytest.mark.parametrize("probe", ["forget", "retain", "test"])
def test_a_masked_logit_matches_no_retraining(probe):
    def verdict(model):
        return judge_match(match(model, world(0), world(2)))[0]

    assert (verdict(world(0, 1)), verdict(world(2, 1))) == ("passed", "failed")
    assert verdict(world(0, 1, **{probe: ((..., 2), -1000)})) == "inconclusive"

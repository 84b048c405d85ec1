"""Proven and declared guarantees beside the measured bound."""

import pytest
from pypdf import PdfReader

import audit
from audit import InputError
from tests.audit.material import by_name, plan_of, small_audit


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    out = tmp_path_factory.mktemp("guarantees")
    (out / "mine.py").write_text("def nothing(*_): pass")
    methods = {
        "newton": {},
        "dp_sgd": {"steps": 3},
        "sisa": {"shards": 2, "slices": 2},
        "against retraining": {"method": "newton", "reference": "retraining"},
        "boast": {"method": f"{out}/mine.py:nothing", "epsilon": 0.5},
    }
    settings = small_audit(out, {"random": 4}, methods=list(methods), runs=24, max_accuracy_loss=1)
    settings |= {"learner": {"network": "logistic", "epochs": 10}, "methods": methods}
    settings["audit"]["threat_model"] = "weights"
    return by_name(audit.run(settings, out, workers=1)), out


@pytest.mark.parametrize(("name", "epsilon"), [("newton", 1), ("dp_sgd", 1), ("sisa", 0)])
def test_a_proof_stands_above_the_measured_bound(audited, name, epsilon):
    method = audited[0][name]
    assert method.verdict == "proven"
    assert method.epsilon_lower <= method.epsilon_proven == pytest.approx(epsilon, abs=0.01)
    assert method.cost.training_seconds > 0
    assert method.claim.assumptions


def test_a_proof_counts_only_for_its_own_reference(audited):
    method = audited[0]["against retraining"]
    assert (method.verdict, method.epsilon_proven) == ("failed", None)
    assert "exceeds_claim" not in [reason.cause for reason in method.reasons]


def test_a_declared_claim_is_tested(audited):
    method = audited[0]["boast"]
    assert (method.claim.declared, method.epsilon_proven) == (True, None)
    assert "exceeds_claim" in [reason.cause for reason in method.reasons]


def test_covering_more_rows_costs_accuracy_or_epsilon(audited):
    capacity = audited[0]["dp_sgd"].capacity
    assert [point.rows for point in capacity.points] == [1, 3, 4, 10]
    assert capacity.points[0].accuracy.value > capacity.points[-1].accuracy.value
    assert capacity.successive == sorted(set(capacity.successive))
    assert capacity.successive[0] == audited[0]["dp_sgd"].epsilon_proven
    text = "".join(page.extract_text() for page in PdfReader(audited[1] / "report.pdf").pages)
    assert all(words in text for words in ("Deletion capacity", "Assumptions", "(declared)"))


def test_a_proof_whose_conditions_fail_is_refused_before_training(tmp_path):
    with pytest.raises(InputError, match=r"(?s)newton cannot.*convex.*dp_sgd cannot.*δ"):
        plan_of(small_audit(tmp_path, methods=["newton", "dp_sgd"], delta=0))

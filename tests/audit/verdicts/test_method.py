import numpy as np
import pytest
from scipy.stats import binom, t

from audit.metrics.intervals import utility_loss
from audit.metrics.speed_up import Schedule, speed_up
from audit.verdicts.evidence import MethodEvidence, Traces, UtilityEvidence
from audit.verdicts.measures import assess
from audit.verdicts.method import Case, judge
from reports.findings import Checkpoint, Claim, Cost, Criteria, Reason

PINNED = [Reason(cause="not_independent")]


def case(right=0.5, runs=64, epsilon=1.0, accuracy=0.9, **more):
    """An attack whose log-odds are honest, and which is right on that share of the models."""
    rng = np.random.default_rng(0)
    hits = np.floor(np.arange(1, 2 * runs + 1) * right) > np.floor(np.arange(2 * runs) * right)
    hits = rng.permutation(hits).reshape(runs, 2)
    odds = np.where(hits, 1, -1) * [1, -1] * max(0.01, np.log(right / (1.001 - right)))
    fields = {
        "name": "method",
        "reference": "retraining",
        "claim": None,
        "priors": {},
        "against_reference": {"loss": odds.tolist()},
        "against_retraining": None,
        "against_real_request": None,
        "utility": UtilityEvidence(
            method=rng.normal(accuracy, 0.01, runs).tolist(),
            retraining=rng.normal(0.9, 0.01, runs).tolist(),
            higher_is_better=True,
            is_relative=False,
        ),
        "diverged_runs": 0,
        "diverged_references": 0,
    }
    levels = {"delta": 1e-5, "confidence": 0.95, "max_accuracy_loss": 0.03, "seed": 0}
    criteria = Criteria(
        epsilon=epsilon, runs=runs, stop_early=False, threat_model="outputs", **levels
    )
    return Case(MethodEvidence(**fields | more), criteria)


def traces(first=0.0, unchanged=False):
    """Of runs that lie among the references, but for the first."""
    own, references = np.random.default_rng(0).normal(0, 0.1, (2, 64))
    return Traces(
        unlearned=[first, *own[1:]], references=references, unchanged=[unchanged] + [False] * 63
    )


def claim(epsilon, **more):
    fields = {"delta": 1e-5, "reference": "retraining", "largest_request": None, "declared": False}
    return Claim(epsilon=epsilon, accountant="exact", assumptions=[], **fields | more)


@pytest.mark.parametrize(
    ("method", "verdict", "causes"),
    [
        (case(), "passed", ["nothing_detected"]),
        (case(accuracy=0.872), "passed", ["nothing_detected"]),
        (case(right=1), "failed", ["exceeds_tolerance"]),
        (case(accuracy=0.8), "failed", ["accuracy_loss"]),
        (case(accuracy=0.8, claim=claim(0)), "failed", ["accuracy_loss"]),
        (case(right=0.72, runs=256, claim=claim(0.1)), "failed", ["exceeds_claim"]),
        (case(claim=claim(1)), "proven", ["proof"]),
        (case(claim=claim(1.01)), "passed", ["nothing_detected"]),
        (case(right=0.72, runs=256), "inconclusive", ["small_difference"]),
        (case(claim=claim(0, declared=True)), "passed", ["nothing_detected"]),
        (case(claim=claim(0, reference="empty_request")), "passed", ["nothing_detected"]),
        (case(claim=claim(0, delta=1e-3)), "passed", ["nothing_detected"]),
        (case(0.72, 256, claim=claim(0.1, declared=True)), "failed", ["exceeds_claim"]),
        (case(0.72, 256, claim=claim(0.1, delta=0.45)), "inconclusive", ["small_difference"]),
        (case(epsilon=0.1), "inconclusive", ["too_few_runs"]),
        (case(runs=7), "inconclusive", ["too_few_runs"]),
        (case(traces=traces()), "passed", ["nothing_detected"]),
        (case(traces=traces(0.9)), "inconclusive", ["lapses"]),
        (case(traces=traces(unchanged=True)), "inconclusive", ["lapses"]),
        (case(undeclared_weights=["0.weight"]), "inconclusive", ["undeclared_weights"]),
        (case(undeclared_weights=["w"], claim=claim(0)), "inconclusive", ["undeclared_weights"]),
        (case(unjudged=1, claim=claim(0)), "inconclusive", ["unjudged_content"]),
        (case(fitted_on_request=True, claim=claim(0)), "failed", ["fitted_on_request"]),
        (case(diverged_runs=1), "inconclusive", ["diverged"]),
        (case(diverged_references=1, claim=claim(0)), "inconclusive", ["diverged"]),
        (case(right=1, caveats=PINNED, claim=claim(0)), "inconclusive", ["not_independent"]),
        (case(1, caveats=PINNED, stored_rows=2), "failed", ["stores_rows", "not_independent"]),
        (case(1, caveats=PINNED, accuracy=0.8), "failed", ["accuracy_loss", "not_independent"]),
    ],
)
def test_each_verdict_names_its_cause(method, verdict, causes):
    found, reasons = judge(method, control=case(right=1))
    assert (found, [reason.cause for reason in reasons]) == (verdict, causes)
    assert all(reason.text.endswith(".") for reason in reasons)


@pytest.mark.parametrize("control", [case(), case(right=0.72, runs=256)])
def test_nothing_passes_unless_the_control_failed(control):
    verdict, (reason,) = judge(case(), control)
    assert (verdict, reason.cause) == ("inconclusive", "no_trace")


def test_repeated_runs_give_no_bound_and_stop_no_audit():
    pinned = case(right=1, caveats=PINNED)
    void, valid = dict(assess(pinned, None)), assess(case(right=1), None)
    assert valid.epsilon_lower > 1
    assert [void[name] for name in ("epsilon_lower", "curve", "attacks")] == [None, [], []]
    assert not pinned.exceeds_tolerance


def test_the_interval_of_lost_accuracy_covers_the_truth():
    rng = np.random.default_rng(0)
    intervals = [utility_loss(rng.beta(90, 10, 16), rng.beta(16, 4, 16), 0.95) for _ in range(1000)]
    assert 920 < sum(each.low <= 0.1 <= each.high for each in intervals) < 975


def test_a_relative_loss_is_a_share_of_retrainings_error():
    loss = utility_loss([9, 11, 10], [12, 13, 11], 0.95, higher_is_better=False, is_relative=True)
    assert loss.value == pytest.approx(0.2)
    assert loss.high - loss.value == pytest.approx(t.ppf(0.975, 2) * 0.1 / np.sqrt(3))


def test_retraining_from_a_pinned_seed_rarely_seems_to_lose_accuracy():
    models = np.random.default_rng(0).normal(0.8, 0.04, (1000, 17))
    accused = sum(utility_loss(each[1:], [each[0]] * 16, 0.95).low > 0 for each in models)
    assert 0 < accused <= binom.isf(1e-4, 1000, 0.025)


def test_a_speed_up_is_against_the_quickest_schedule_that_is_as_accurate():
    def schedule(*accuracies):
        points = [
            Checkpoint(stage="training", rounds=n, forgotten_classes=0, retained_classes=each)
            for n, each in enumerate(accuracies, 1)
        ]
        return Schedule(len(points), 0.1, points)

    schedules = schedule(0.2, 0.4, 0.6, 0.7, 0.8, 0.9), schedule(0.5, 0.7, 0.8, 0.85), schedule(0.6)
    method, retraining = (
        Cost(seconds=2, seconds_range=(2, 2), rounds=2, megabytes=1),
        Cost(seconds=12, seconds_range=(12, 12), rounds=6, megabytes=3),
    )
    found = speed_up(0.8, method, schedules, retraining)
    assert (found.schedule_rounds, found.in_rounds, found.in_seconds) == (4, 1.5, 3)
    assert speed_up(0.99, method, schedules, retraining).retraining_rounds == 6
    sparse = Schedule(6, 0.1, schedules[0].course[2::3])
    assert speed_up(0.9, method, [sparse], retraining).retraining_rounds == 4

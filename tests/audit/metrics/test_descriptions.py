import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import roc_auc_score, roc_curve

from attacks import ATTACKS, Outputs
from audit.bounds.betting import lower_bound
from audit.bounds.gaussian import gaussian_epsilon
from audit.metrics.diagnostics import diagnose
from audit.metrics.distance import distance_from_retraining, memory_distance, nearer
from audit.metrics.exposure import exposure
from audit.metrics.roc import describe_roc
from audit.scoring import describe
from audit.scoring.prequential import score_pairs
from benchmarks.validity import allowed_overshoots
from tests.audit.scoring.simulated import LEVELS, logits, replaced

pytestmark = pytest.mark.filterwarnings("error")

RETRAINED, ORIGINAL = logits(1, 32), logits(2, 32, residue=3)


def test_the_findings_can_be_recomputed_from_their_own_evidence():
    scores = score_pairs(logits(0, 32, residue=1), RETRAINED, ORIGINAL, RETRAINED)
    attacks = describe.describe_attacks(scores, *LEVELS)
    stored = [type(it).model_validate_json(it.model_dump_json()) for it in attacks]
    again = {it.name: np.array([it.unlearned_scores, it.reference_scores]).T for it in stored}
    bound = describe.describe_bound(again, *LEVELS)
    assert bound == describe.describe_bound(scores, *LEVELS)
    assert bound.epsilon_lower == lower_bound(scores, *LEVELS).epsilon_lower > 1
    curve = [point.epsilon_lower for point in bound.curve]
    assert curve == sorted(curve, reverse=True)
    assert curve[-1] < bound.epsilon_lower


def test_the_gaussian_estimate_finds_a_gaussian_mechanism():
    worlds = np.random.default_rng(0).normal([[3], [0]], size=(2, 200))
    scores = score_pairs(*(Outputs({"forget": world}) for world in worlds))
    estimate = describe.gaussian_estimate(scores, *LEVELS)
    assert estimate.low < gaussian_epsilon(3, LEVELS[0]) < estimate.high < 2 * estimate.low
    assert describe.gaussian_estimate(scores, 0, 0.95) is None


def distance(unlearned, retrained=RETRAINED, original=ORIGINAL):
    return distance_from_retraining(unlearned, retrained, original, 0.95)


def test_the_distance_runs_from_retraining_to_no_unlearning():
    found = [distance(logits(0, 32, residue)) for residue in (0, 1, 2, 6)]
    assert found[0].low == 0
    assert found[0].high < found[1].low < found[1].high < found[2].low < 1 < found[3].low
    assert distance(ORIGINAL).model_dump() == {"value": 1, "low": 1, "high": 1}


def test_what_a_method_does_to_every_model_is_no_memory():
    def drifted(outputs):
        return replaced(outputs, forget=outputs.arrays["forget"] + [4, 0, 0, 0])

    clean, leaky, reference = (drifted(logits(*each)) for each in ((0, 32), (0, 32, 2), (3, 32)))
    none, some = (
        memory_distance(it, reference, ORIGINAL, RETRAINED, 0.95) for it in (clean, leaky)
    )
    assert none.low == 0
    assert none.high < min(some.low, distance(clean).low)


def test_the_distance_covers_its_value_on_many_runs():
    roots = [np.sqrt(softmax(logits(0, 5000, it).arrays["forget"], 2)).mean(0) for it in (1, 0, 3)]
    truth = np.linalg.norm(roots[0] - roots[1]) / np.linalg.norm(roots[2] - roots[1])
    found = [
        distance(*(logits(3 * seed + k, 24, it) for k, it in enumerate((1, 0, 3))))
        for seed in range(200)
    ]
    assert sum(not it.low <= truth <= it.high for it in found) <= allowed_overshoots(200)
    assert np.mean([it.value for it in found]) == pytest.approx(truth, abs=0.01)


def test_there_is_no_distance_without_a_trace_or_after_divergence():
    assert distance(logits(0, 32), original=logits(3, 32)) is None
    assert distance(replaced(ORIGINAL, forget=ORIGINAL.arrays["forget"] * np.nan)) is None


def test_a_masked_logit_has_a_distance():
    masked = np.where(np.arange(4) == 0, -np.inf, ORIGINAL.arrays["forget"])
    assert distance(replaced(ORIGINAL, forget=masked)).low > 0


@pytest.mark.parametrize(("residue", "answer"), [(0.2, "retrained"), (2.5, "original")])
def test_nearer(residue, answer):
    assert nearer(logits(0, 32, residue), RETRAINED, ORIGINAL, 0.95) == answer
    assert nearer(logits(0, 32, residue), RETRAINED, RETRAINED, 0.95) == "undecided"


@pytest.mark.parametrize("decimals", [0, 9])
def test_the_roc_matches_scikit_learn(decimals):
    scores = np.random.default_rng(0).normal([[[1.5]], [[0]]], size=(2, 20, 200)).round(decimals)
    found, truth = describe_roc("", scores, 0.95), np.repeat([1, 0], scores[0].size)
    fpr, tpr, _ = roc_curve(truth, scores.ravel())
    assert found.auc.value == pytest.approx(roc_auc_score(truth, scores.ravel()), abs=1e-3)
    assert found.tpr_at_1_percent_fpr.value == pytest.approx(np.interp(0.01, fpr, tpr), abs=0.01)
    assert found.tpr == sorted(found.tpr)


def test_intervals_treat_the_run_as_the_unit():
    """Here one model's records move together, so a per-record interval would be far too short."""
    generator, missed = np.random.default_rng(0), 0
    for _ in range(100):
        scores = generator.normal(size=(2, 16, 1)) + generator.normal(0, 0.2, (2, 16, 100))
        auc = describe_roc("", scores, 0.95).auc
        missed += not auc.low <= 0.5 <= auc.high
    assert missed <= allowed_overshoots(100)


def test_diagnostics_place_a_leak_on_the_forgotten_records():
    found = diagnose(logits(0, 32, residue=3), RETRAINED, ORIGINAL, 0.95)
    expected = [n for n, it in ATTACKS.items() if it.family == "membership" and it.per_record]
    assert [it.name for it in found.membership] == expected
    assert all(it.auc.low > 0.5 for it in found.membership)
    assert {it.records: it.differing for it in found.shifts} == {
        "forget": 1,
        "retain": 0,
        "test": 0,
    }
    assert found.shifts[0].klom > 1.5 * found.shifts[0].klom_retraining
    assert found.forgetting_quality < found.forgetting_quality_retraining
    assert sum(found.margins.unlearned) == pytest.approx(1)


def test_a_small_request_gets_no_histogram():
    assert diagnose(*(logits(seed, 8, records=3) for seed in range(3)), 0.95).margins is None


def exposure_of(seed, leaking):
    worlds = np.random.default_rng(seed).normal(size=(2, 48, 200))
    worlds[0, :, leaking] += 2.5
    return exposure(*(Outputs({"forget": it}) for it in worlds), np.arange(200) // 2, *LEVELS)


def test_exposure_names_the_people_who_show():
    table = exposure_of(0, [14, 15, 40])
    assert table.person[table.exposed].tolist() == [7, 20]
    assert table.epsilon_lower[0] > table.epsilon_lower[1] > table.epsilon_lower[2] == 0
    assert (table.records == 2).all()


def test_exposure_rarely_names_anyone_falsely():
    assert sum(exposure_of(seed, []).exposed.any() for seed in range(100)) <= allowed_overshoots(
        100
    )


def test_exposure_needs_a_person_for_each_record():
    with pytest.raises(ValueError, match="one person per record"):
        exposure(ORIGINAL, RETRAINED, ["ann", "bo"], *LEVELS)


def test_one_extreme_record_does_not_turn_the_roc_over():
    forget = logits(0, 32, residue=1).arrays["forget"]
    forget[:, 0, 0] -= 50
    found = diagnose(replaced(ORIGINAL, forget=forget), RETRAINED, ORIGINAL, 0.95)
    assert found.membership[0].name == "loss"
    assert found.membership[0].auc.low > 0.5

import numpy as np

from attacks import ATTACKS, PRIORS, Outputs, views
from audit.bounds.betting import lower_bound
from audit.metrics.diagnostics import diagnose
from audit.metrics.distance import distance_from_retraining
from audit.scoring.prequential import score_pairs


def regressors(seed, forget_error):
    generator, arrays = np.random.default_rng(seed), {}
    for name in ("forget", "retain", "test"):
        errors = generator.normal(forget_error if name == "forget" else 1, 0.2, (32, 20, 1))
        arrays[name] = arrays[f"{name}/prediction"] = errors
        arrays[f"{name}/loss"] = errors[..., 0] ** 2 / 2
        arrays[f"{name}/score"] = -np.abs(errors[..., 0])
    return Outputs(arrays)


def test_a_regressor_is_attacked_by_all_that_need_no_classes():
    remembering, retrained = regressors(0, 0.5), regressors(1, 1)
    scores = score_pairs(remembering, retrained, regressors(2, 0.5), regressors(3, 1))
    on_outputs = {n for n, a in ATTACKS.items() if a.family in ("membership", "distribution")}
    assert on_outputs - set(scores) == {"confidence", "entropy", "label_only"}
    for name in ("loss", "rmia", "likelihood_ratio"):
        assert lower_bound({name: scores[name]}, 1e-5, 0.95).epsilon_lower > 1
    exact = score_pairs(regressors(4, 1), retrained)
    assert lower_bound(exact, 1e-5, 0.95, PRIORS).epsilon_lower == 0


def test_a_regressor_is_described_by_its_own_observations():
    groups = regressors(0, 0.6), regressors(1, 1), regressors(2, 0.5)
    assert 0.7 < distance_from_retraining(*groups, 0.95).value < 0.9
    found = diagnose(*groups, 0.95)
    assert found.nearer == "original"
    assert max(found.margins.edges) <= 0


def test_a_cut_takes_observations_and_labels_along_and_leaves_other_sets():
    mask, whole = np.arange(20) % 4 == 0, regressors(0, 1)
    cut = Outputs(whole.arrays, {"test": np.arange(20)}).of_records("test", mask)
    np.testing.assert_array_equal(views.losses(cut, "test"), whole.arrays["test/loss"][:, mask])
    assert cut.labels["test"].tolist() == [0, 4, 8, 12, 16]
    assert views.losses(cut, "forget").shape == (32, 20)

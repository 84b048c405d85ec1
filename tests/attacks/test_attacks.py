import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp
from scipy.stats import norm, t
from sklearn.covariance import ledoit_wolf
from sklearn.linear_model import Ridge

from attacks import ATTACKS, PRIORS, Outputs, views
from attacks.calibration import log_odds
from attacks.membership.discriminant import whiten
from attacks.membership.likelihood_ratio import student_log_ratio
from attacks.scaling import Scale
from attacks.two_sample import classifier
from audit.bounds.betting import lower_bound
from audit.scoring.prequential import score_pairs
from tests.audit.scoring.simulated import LEVELS, logits, replaced

pytestmark = pytest.mark.filterwarnings("error")


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.fixture(scope="module", params=[2.5, -2.5], ids=["remembers", "forgets too hard"])
def leaky_scores(request):
    unlearned, original = (logits(seed, 40, request.param) for seed in (0, 2))
    moved = unlearned.arrays["forget"]
    retrained = logits(1, 40)
    return score_pairs(unlearned, retrained, original, retrained), score_pairs(
        replaced(logits(3, 40), retain=moved, test=moved), retrained
    )


@pytest.mark.parametrize("name", sorted(set(ATTACKS) - {"divergence"}))
def test_each_attack_alone_sees_a_leak_in_its_arrays(name, leaky_scores):
    elsewhere = ATTACKS[name].arrays[0] in ("retain", "test")
    seen, unseen = leaky_scores[::-1] if elsewhere else leaky_scores
    assert lower_bound({name: seen[name]}, *LEVELS).epsilon_lower > 0.5
    if name in unseen and len(ATTACKS[name].arrays) == 1:
        assert lower_bound({name: unseen[name]}, *LEVELS).epsilon_lower < 0.5


def test_first_trust_names_real_attacks():
    assert set(PRIORS) <= set(ATTACKS)


def test_margins_and_losses_stay_exact_where_probabilities_saturate():
    found, labels = 300 * normal(40, 5, 3), np.array([0, 1, 2, 0, 1])
    own = np.eye(3, dtype=bool)[labels]
    expected = found[:, own] - logsumexp(np.where(own, -np.inf, found), axis=2)
    outputs = Outputs({"forget": found}, {"forget": labels})
    np.testing.assert_allclose(views.margins(outputs, "forget"), expected)
    np.testing.assert_allclose(
        views.losses(outputs, "forget"), -log_softmax(found, 2)[:, own], 0, 1e-9
    )


def test_scaling_ignores_outliers_and_nan():
    features = np.tile(np.arange(9.0)[:, None], 3)
    features[0, 1], features[-1, 1], features[:, 2] = -1e20, 1e20, np.nan
    scaled = Scale.fit(features).apply(features)
    np.testing.assert_array_equal(scaled[1:-1, 1], scaled[1:-1, 0])
    assert scaled[[0, -1], 1].tolist() == [-1, 1]
    assert not scaled[:, 2].any()


def test_the_student_ratio_matches_scipy():
    values, means, variances = normal(9), np.array([1, -2]), np.array([0.5, 3])
    first, second = t.logpdf(values, 8, means[:, None], np.sqrt(variances)[:, None])
    np.testing.assert_allclose(student_log_ratio(values, means, variances), first - second)


@pytest.mark.parametrize("shape", [(40, 6), (10, 25)])
def test_whitening_matches_scikit_learn(shape):
    residuals = normal(*shape).cumsum(axis=1)
    covariance, _ = ledoit_wolf(residuals, assume_centered=True)
    direction = np.arange(shape[1], dtype=float)
    expected = np.linalg.solve(covariance, direction) * np.mean(residuals**2)
    np.testing.assert_allclose(whiten(residuals, direction), expected)


def test_leaving_a_pair_out_matches_refitting():
    models, targets = normal(12, 20), np.repeat([1, -1], 6)
    _, held_out = classifier.ridge(np.linalg.inv(models @ models.T + 3 * np.eye(12)))
    for pair in range(6):
        out = np.arange(12) % 6 == pair
        twin = Ridge(3, fit_intercept=False).fit(models[~out], targets[~out])
        np.testing.assert_allclose(held_out[:, pair], twin.predict(models[out]))


def test_calibration_recovers_the_true_log_odds():
    at, held_out = np.linspace(-2, 6, 9), normal(2, 100_000)
    shifted = held_out + np.array([[2], [0]])
    np.testing.assert_allclose(log_odds(at, shifted), 2 * (at - 1), atol=0.1)
    assert not log_odds(at, shifted[::-1]).any()
    held_out[0, ::4] += 5
    mixture = np.log(0.75 + 0.25 * norm.pdf(at - 5) / norm.pdf(at))
    np.testing.assert_allclose(log_odds(at, held_out), mixture, atol=0.3)
    np.testing.assert_allclose(log_odds(-at, -held_out[::-1]), -mixture, atol=0.3)

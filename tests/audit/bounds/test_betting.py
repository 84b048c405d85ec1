import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog
from scipy.special import expit, logit

from audit.bounds.betting import ceiling, lower_bound, lower_bounds, payoffs, runs_needed
from audit.bounds.gaussian import gaussian_epsilon
from audit.bounds.mixing import TOWARDS_TRUTH, WARM_UP, merge
from benchmarks.validity import allowed_overshoots

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
log_odds = st.floats(-50, 50)


def perfect(pairs):
    odds = np.tile(1e4 * TOWARDS_TRUTH, (pairs, 1))
    odds[:WARM_UP] = 0
    return {"oracle": odds}


def gaussian_odds(seed, pairs, separation):
    """The exact log-likelihood ratios of two unit Gaussians."""
    noise = np.random.default_rng(seed).normal(size=(pairs, 2))
    return separation * (noise + TOWARDS_TRUTH * separation / 2)


@quick
@given(arrays(float, 5, elements=log_odds), st.floats(0, 4), st.sampled_from([0, 1e-3, 0.2]))
def test_no_private_mechanism_makes_the_bet_pay(odds, epsilon, delta):
    """A linear program finds the best (ε, δ)-close laws P, Q on five outcomes."""
    gains = np.concatenate([payoffs(odds, epsilon, delta), payoffs(-odds, epsilon, delta)]) / 2
    events = np.indices([2] * 5).reshape(5, -1).T
    scaled = -math.exp(epsilon) * events
    closeness = np.block([[events, scaled], [scaled, events]])
    totals = np.kron(np.eye(2), np.ones(5))
    best = linprog(-gains, closeness, np.full(len(closeness), delta), totals, [1, 1])
    assert -best.fun <= 1 + 1e-6


@pytest.mark.parametrize(("epsilon", "delta"), [(0, 0), (1, 0), (2, 1e-5), (1, 0.1)])
def test_randomised_response_is_rarely_overshot(epsilon, delta):
    """With the worst mechanism and bold bets, so that the bound is close to the truth."""
    bounds = []
    for seed in range(300):
        generator = np.random.default_rng(seed)
        right = np.where(generator.random((200, 2)) < expit(epsilon), 1, -1) * (epsilon + 0.25)
        right[generator.random((200, 2)) < delta] = 50
        bounds.append(lower_bound({"a": right * TOWARDS_TRUTH}, delta, 0.95).epsilon_lower)
    assert np.sum(np.array(bounds) > epsilon) <= allowed_overshoots(300)
    assert np.mean(bounds) >= 0.5 * epsilon


def test_gaussians_are_rarely_overshot():
    truth = gaussian_epsilon(1.5, 0.1)
    found = [lower_bound({"a": gaussian_odds(s, 200, 1.5)}, 0.1, 0.95) for s in range(300)]
    bounds = np.array([bound.epsilon_lower for bound in found])
    assert np.sum(bounds > truth) <= allowed_overshoots(300)
    assert bounds.mean() > 0.5 * truth


def test_many_useless_attacks_rarely_accuse():
    def accused(seed):
        noise = np.random.default_rng(seed).normal(0, 0.7, (30, 40, 2))
        return lower_bound(dict(zip(map(str, range(30)), noise, strict=True)), 0, 0.95)

    assert sum(accused(seed).epsilon_lower > 0 for seed in range(300)) <= allowed_overshoots(300)


def test_choosing_among_attacks_costs_less_than_splitting_the_wealth():
    """Splitting it 20 ways would be the same as asking for 20 times less error."""
    idle = {str(index): np.zeros((64, 2)) for index in range(19)}
    good = [{"good": gaussian_odds(seed, 64, 3)} for seed in range(20)]
    chosen = np.mean([lower_bound(it | idle, 1e-5, 0.95).epsilon_lower for it in good])
    split = np.mean([lower_bound(it, 1e-5, 1 - 0.05 / 20).epsilon_lower for it in good])
    assert chosen > split + 0.3


def test_trust_comes_from_earlier_pairs_only():
    scores = {name: gaussian_odds(seed, 9, 1) for seed, name in enumerate("abc")}
    before = merge(scores)
    scores["a"][5, 1] = scores["b"][6:] = 9
    np.testing.assert_array_equal(merge(scores)[:6, 0], before[:6, 0])


@pytest.mark.parametrize("pairs", [8, 32, 64, 512, 4096])
def test_the_ceiling_is_its_formula_and_nearly_reached(pairs):
    top = ceiling(pairs, 0, 0.95)
    assert 0 <= logit(0.05 ** (1 / (2 * pairs))) - top < 0.01
    assert top - 0.03 <= lower_bound(perfect(WARM_UP + pairs), 0, 0.95).epsilon_lower <= top


@pytest.mark.parametrize("epsilon", [0, 0.29, 1, 1.005, 3])
@pytest.mark.parametrize(("delta", "confidence"), [(0, 0.95), (0.1, 0.999)])
def test_runs_needed_is_the_fewest_that_will_do(epsilon, delta, confidence):
    needed = runs_needed(epsilon, delta, confidence)
    fewer, enough = (
        lower_bound(perfect(pairs), delta, confidence) for pairs in (needed - 1, needed)
    )
    assert fewer.epsilon_lower <= epsilon < enough.epsilon_lower


def test_an_absurd_tolerance_needs_absurdly_many_runs():
    assert runs_needed(1e6, 1e-5, 0.95) > 10**100


@quick
@given(arrays(float, (2, 12, 2), elements=log_odds), st.integers(0, 12))
def test_the_bound_moves_the_right_way(odds, stop):
    scores = {"a": odds[0] + 30 * TOWARDS_TRUTH, "b": odds[1]}
    bound, looser = lower_bounds(scores, [1e-5, 0.1], 0.9)
    earlier = lower_bound({name: it[:stop] for name, it in scores.items()}, 1e-5, 0.9)
    surer = lower_bound(scores, 1e-5, 0.99)
    for weaker in (looser, earlier, surer):
        assert 0 <= weaker.epsilon_lower <= bound.epsilon_lower <= bound.epsilon_ceiling
    assert lower_bound(dict(reversed(scores.items())), 1e-5, 0.9) == bound


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ({}, "shapes"),
        ({"a": np.zeros((4, 3))}, "shapes"),
        ({"a": np.zeros((4, 2)), "b": np.zeros((5, 2))}, "shapes"),
        ({"a": np.full((4, 2), np.nan)}, "NaN"),
    ],
)
def test_damaged_scores_are_refused_and_never_read_as_zero(scores, message):
    with pytest.raises(ValueError, match=message):
        lower_bound(scores, 1e-5, 0.95)

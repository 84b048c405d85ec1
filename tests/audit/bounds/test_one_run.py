import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit, logsumexp
from scipy.stats import hypergeom

from audit.bounds.one_run import log_likelihood_ratio, lower_bound
from benchmarks.mechanisms import COIN_MECHANISMS
from benchmarks.validity import allowed_overshoots


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(arrays(float, 9, elements=st.floats(-30, 30)), arrays(bool, 9))
def test_the_ratio_is_normalised_over_all_like_subsets(odds, heads):
    sums = [odds[list(subset)].sum() for subset in combinations(range(9), heads.sum())]
    expected = odds[heads].sum() - logsumexp(sums) + math.log(len(sums))
    assert log_likelihood_ratio(odds[None], heads)[0] == pytest.approx(expected, abs=1e-8)


def test_the_ratio_stays_exact_on_a_large_pool():
    """With two levels of odds, the mean over subsets is a hypergeometric sum."""
    pool, marked, count, hits = 20_000, 5000, 9000, np.arange(5001)
    heads = np.random.default_rng(0).permutation(pool) < count
    mean = logsumexp(3.0 * hits + hypergeom.logpmf(hits, pool, marked, count))
    found = log_likelihood_ratio(3.0 * (np.arange(pool) < marked)[None], heads)[0]
    assert found == pytest.approx(3 * heads[:marked].sum() - mean, abs=1e-6)


def test_a_perfect_attack_nears_the_count_of_subsets():
    """Ten runs that each show ln C(20, 10) pay ln(20)/10 for the confidence."""
    coins = np.tile(np.arange(20) < 10, (10, 1))
    bound = lower_bound(40.0 * coins[:, None], coins, 0, 0.95)
    limit = math.log(math.comb(20, 10)) - math.log(20) / 10
    assert limit - 0.2 < bound.epsilon_lower <= bound.epsilon_ceiling <= limit


@pytest.mark.parametrize("name", COIN_MECHANISMS)
def test_an_attack_that_trusts_the_release_rarely_overshoots(name):
    mechanism = COIN_MECHANISMS[name]
    bounds = []
    for seed in range(100):
        scores, coins = mechanism.runs(seed, 4)
        bounds.append(lower_bound(4 * scores[:, None], coins, mechanism.delta, 0.95).epsilon_lower)
    assert np.sum(np.array(bounds) > mechanism.epsilon) <= allowed_overshoots(100)


def test_one_run_has_power_but_not_where_delta_explains_it():
    generator = np.random.default_rng(0)
    coins = generator.random((1, 200)) < 0.5
    odds = 4.0 * (coins ^ (generator.random(200) > expit(2)))[:, None]
    assert lower_bound(odds, coins, 1e-5, 0.95).epsilon_lower > 40
    assert lower_bound(odds, coins, 0.06, 0.95).epsilon_lower == 0

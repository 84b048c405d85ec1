import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from audit.scoring.one_run import coin_bound, guess_coins
from tests.audit.scoring.simulated import LEVELS

pytestmark = pytest.mark.filterwarnings("error")


def runs(count, pool=60):
    generator = np.random.default_rng(0)
    coins = generator.random((count, pool)) < 0.5
    return 2 * coins + generator.normal(size=coins.shape), coins


@pytest.mark.parametrize("run", [0, 2, 9, 11])
def test_a_guess_sees_neither_its_own_coins_nor_later_runs(run):
    """The condition on which the bound's proof rests."""
    scores, coins = runs(13)
    before = list(guess_coins(scores, coins))[run]
    coins[run:], scores[run + 1 :] = ~coins[run:], 0
    np.testing.assert_array_equal(list(guess_coins(scores, coins))[run], before)


def test_diverged_runs_do_not_hide_a_leak():
    scores, coins = runs(20)
    scores[3], scores[12] = np.nan, np.inf
    assert coin_bound(scores, coins, *LEVELS, shadows=10).epsilon_lower > 5


@st.composite
def odd_runs(draw):
    shape = draw(st.integers(1, 6)), draw(st.integers(1, 9))
    return draw(arrays(float, shape)), draw(arrays(bool, shape))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(odd_runs(), st.sampled_from([0, 1e-5, 0.5]))
def test_any_numbers_give_a_bound_under_the_ceiling(found, delta):
    bound = coin_bound(*found, delta, 0.95)
    assert 0 <= bound.epsilon_lower <= bound.epsilon_ceiling < found[1].shape[1]

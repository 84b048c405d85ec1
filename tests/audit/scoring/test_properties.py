"""What holds of every bound on the same stored runs, whatever they hold."""

from functools import partial

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import audit
from audit.bounds import betting, one_run
from audit.bounds.mixing import TOWARDS_TRUTH

pytestmark = pytest.mark.filterwarnings("error")

quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)

# Drawn element by element, runs would hardly ever leak, and 0 ≤ 0 shows nothing.
RUNS = st.tuples(st.integers(0, 2**32), st.sampled_from([4.0, 1.5, -3.0, 0.0]), st.booleans())
DELTAS = st.lists(st.floats(0, 1e-3) | st.floats(0, 0.9), min_size=2, max_size=2).map(sorted)
CONFIDENCES = st.lists(st.floats(0.5, 0.9999), min_size=2, max_size=2).map(sorted)
LEAKY = 0, 4.0, False


def noise(seed, ties, *shape):
    values = np.random.default_rng(seed).standard_t(5, shape)
    return values.round() if ties else values


def drawn(seed):
    heads = np.random.default_rng([seed, 1]).random((5, 24)) < 0.5
    heads[:, :2] = True, False
    return heads


def betting_bound(seed, leak, ties):
    odds = noise(seed, ties, 2, 24, 2)
    return partial(betting.lower_bound, {"a": odds[0] + abs(leak) * TOWARDS_TRUTH, "b": odds[1]})


def coin_bound(seed, leak, ties):
    heads = drawn(seed)
    guesses = noise(seed, ties, 5, 2, 24) + abs(leak) * heads[:, None]
    return partial(one_run.lower_bound, guesses, heads)


def compare_scores(seed, leak, ties, unit=1):
    unlearned, retrained = noise(seed, ties, 2, 14, 4)
    return partial(audit.compare_scores, unit * (unlearned + leak), unit * retrained)


def coin_scores(seed, leak, ties, unit=1):
    heads = drawn(seed)
    return partial(audit.coin_scores, unit * (noise(seed, ties, 5, 24) + leak * heads), heads)


BOUNDS = [betting_bound, coin_bound, compare_scores, coin_scores]


@pytest.mark.parametrize("stored", BOUNDS)
def test_leaky_runs_give_the_properties_something_to_hold_of(stored):
    bound = stored(*LEAKY)
    assert bound(1e-5, 0.95).epsilon_lower > bound(0.3, 0.95).epsilon_lower
    assert bound(1e-5, 0.95).epsilon_lower > bound(1e-5, 0.9999).epsilon_lower


@pytest.mark.parametrize("stored", BOUNDS)
@quick
@given(RUNS, DELTAS, CONFIDENCES)
@example(LEAKY, [5e-324, 1e-5], [0.95, 0.95])
def test_a_bound_is_under_its_ceiling_and_never_rises_with_delta_or_confidence(
    stored, runs, deltas, confidences
):
    bound = stored(*runs)
    first = bound(deltas[0], confidences[0])
    for other in first, bound(deltas[1], confidences[0]), bound(deltas[0], confidences[1]):
        assert 0 <= other.epsilon_lower <= other.epsilon_ceiling <= first.epsilon_ceiling
        assert other.epsilon_lower <= first.epsilon_lower


@pytest.mark.parametrize("stored", [compare_scores, coin_scores])
@quick
@given(RUNS, st.integers(-300, 300), st.floats(1, 2))
def test_the_units_of_the_scores_do_not_matter(stored, runs, exponent, factor):
    """A power of two rounds nothing; another factor may move the bound by one step of its grid.

    The other two bounds take log-odds, which have no unit.
    """
    expected, exact, rounded = (
        stored(*runs, unit)(1e-5, 0.95) for unit in (1, 2.0**exponent, factor * 2.0**exponent)
    )
    assert exact == expected
    assert rounded.epsilon_lower == pytest.approx(expected.epsilon_lower, abs=0.011)

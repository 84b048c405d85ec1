import subprocess
import sys

import numpy as np
import pytest

from audit.api.arrays import coin_scores, compare_scores
from audit.bounds.betting import ceiling
from audit.bounds.gaussian import gaussian_epsilon
from audit.common import limits
from benchmarks.mechanisms import COIN_MECHANISMS, LEAKS, MECHANISMS, leak
from benchmarks.validity import allowed_overshoots, audit_coins, audit_pairs

pytestmark = pytest.mark.filterwarnings("error")


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def test_the_whole_pipeline_rarely_overshoots():
    """A few audits of each case of `benchmarks.validity`, counted together."""
    overshoots = [
        audit_pairs(mechanism, seed, 16)[0] > mechanism.epsilon
        for index, mechanism in enumerate(MECHANISMS.values())
        for seed in range(100 * index, 100 * index + 10)
    ]
    assert sum(overshoots) <= allowed_overshoots(len(overshoots))


@pytest.mark.parametrize("name", MECHANISMS)
def test_compare_scores_rarely_overshoots(name):
    mechanism, overshoots = MECHANISMS[name], 0
    for seed in range(40):
        generator = np.random.default_rng(seed)
        worlds = (mechanism.draw(generator, 22, world)[:, :5] for world in (True, False))
        bound = compare_scores(*np.nan_to_num(list(worlds)), mechanism.delta)
        overshoots += bound.epsilon_lower > mechanism.epsilon
    assert overshoots <= allowed_overshoots(40)


def test_many_runs_show_a_good_part_of_the_true_epsilon():
    truth = gaussian_epsilon(2, 0.05)
    bound = compare_scores(normal(500) + 2, normal(500, seed=1), delta=0.05).epsilon_lower
    assert truth / 3 < bound <= truth


@pytest.mark.parametrize("name", LEAKS)
def test_subtle_leaks_refute_epsilon_one(name):
    assert compare_scores(*leak(name, 0, 128)).epsilon_lower > 1


@pytest.mark.parametrize("shape", [(), (1,), (7,), (7, 2)])
def test_separated_worlds_near_the_ceiling_in_any_shape(shape):
    bound = compare_scores(normal(40, *shape) + 30, normal(32, *shape, seed=1))
    assert (bound.runs, bound.epsilon_ceiling) == (32, ceiling(32, 1e-5, 0.95))
    assert bound.epsilon_ceiling - 0.3 < bound.epsilon_lower <= bound.epsilon_ceiling


def test_whole_numbers_and_lists_are_scores_too():
    assert compare_scores([True] * 32, [0] * 32).epsilon_lower > 2.5
    assert compare_scores([3] * 32, [3] * 32).epsilon_lower == 0


@pytest.mark.parametrize("unit", [1e-200, 1e-9, -1, 1e12, 1e200])
def test_units_do_not_matter(unit):
    unlearned, retrained = normal(48, 6) + 1.2, normal(48, 6, seed=1)
    expected = compare_scores(unlearned, retrained).epsilon_lower
    found = compare_scores(unit * unlearned, unit * retrained).epsilon_lower
    assert found == pytest.approx(expected, abs=0.1 if unit < 0 else 0.011)
    assert expected > 1


def test_sorted_rows_do_not_accuse():
    """In this order an attack would learn where the next pair lies."""
    bounds = [
        compare_scores(np.sort(normal(64, seed=seed)), -np.sort(normal(64, seed=seed + 50)))
        for seed in range(20)
    ]
    assert sum(bound.epsilon_lower > 0 for bound in bounds) <= allowed_overshoots(20)


def test_a_pinned_seed_is_pointed_out():
    with pytest.warns(UserWarning, match="unlearned has only 1 different rows among 8"):
        compare_scores(normal(1, 30).repeat(8, axis=0), normal(8, 30, seed=1))


GOOD = normal(8, 3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"unlearned": np.where(np.isin(GOOD, GOOD[2, 1]), np.nan, GOOD)},
            r"unlearned\[2, 1\] is nan",
        ),
        ({"retrained": np.full((8, 3), -np.inf)}, r"retrained\[0, 0\] is -inf"),
        ({"retrained": np.ma.masked_equal(GOOD, GOOD[1, 0])}, r"retrained\[1, 0\] is masked"),
        ({"retrained": GOOD.T}, r"shape \(8, 3\) and retrained \(3, 8\)"),
        ({"unlearned": GOOD[:1]}, "has 1 models"),
        ({"unlearned": GOOD[:, :0]}, r"shape \(8, 0\)"),
        ({"unlearned": 3.0}, r"shape \(\)"),
        ({"unlearned": [[1, 2], [3]]}, "equal length"),
        ({"unlearned": ["a", "b"]}, "real numbers"),
        ({"unlearned": GOOD * 1j}, "real numbers"),
        ({"unlearned": np.zeros(limits.RUNS + 1)}, f"{limits.RUNS + 1:,} models"),
        ({"unlearned": np.zeros((2, limits.FORGOTTEN_ROWS + 1), bool)}, "records; give at most"),
        ({"delta": 1}, "delta = 1"),
        ({"delta": float("nan")}, "delta = nan"),
        ({"confidence": 95}, "confidence = 95"),
        ({"confidence": 0.05}, "confidence = 0.05"),
    ],
)
def test_bad_scores_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        compare_scores(**{"unlearned": GOOD, "retrained": GOOD} | changes)


def leaky_runs(runs, shift, seed=0, pool=100):
    coins = np.random.default_rng(seed + 100).random((runs, pool)) < 0.5
    return 10 * np.sin(np.arange(pool)) + shift * coins + normal(runs, pool, seed=seed), coins


@pytest.mark.parametrize("name", COIN_MECHANISMS)
def test_the_coin_audit_rarely_overshoots(name):
    mechanism = COIN_MECHANISMS[name]
    bounds = np.array([audit_coins(mechanism, seed, 6) for seed in range(40)])
    assert np.sum(bounds > mechanism.epsilon) <= allowed_overshoots(40)


@pytest.mark.parametrize("shift", [1.5, -1.5])
def test_coins_show_more_than_pairs_could(shift):
    assert coin_scores(*leaky_runs(20, shift)).epsilon_lower > 2 * ceiling(20, 1e-5, 0.95)


def test_shadows_make_one_run_enough():
    (scores, coins), (shadow_scores, shadow_coins) = leaky_runs(1, 1.5), leaky_runs(30, 1.5, 1)
    shadows = {"shadow_scores": shadow_scores, "shadow_trained_on": shadow_coins}
    bound = coin_scores(scores[0], 2 * coins[0] - 1, **shadows)
    assert bound.runs == 1
    assert bound.epsilon_lower > 5
    assert coin_scores(scores, leaky_runs(1, 0, seed=2)[1], **shadows).epsilon_lower == 0


@pytest.mark.parametrize("unit", [1e-12, -1, 1e12])
def test_memorised_decoys_need_no_shadows(unit):
    coins = leaky_runs(1, 0)[1]
    assert coin_scores(unit * (4 * coins + normal(1, 100)), coins).epsilon_lower > 10


SCORES, COINS = leaky_runs(8, 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"trained_on": COINS[:, :5]}, r"trained_on \(8, 5\)"),
        ({"trained_on": COINS * 2}, r"holds \[0.0, 2.0\]"),
        ({"trained_on": COINS | True}, "all true or all false"),
        ({"trained_on": COINS[[0] * 8]}, "very same members"),
        ({"trained_on": np.vstack([COINS[:4], ~COINS[:4]])}, "4 to 4 of 8 runs"),
        ({"trained_on": COINS | (np.arange(100) < 50)}, "independent coins would not"),
        ({"scores": SCORES * np.nan}, r"scores\[0, 0\] is nan"),
        ({"scores": [[1, 2], [3]]}, "equal length"),
        ({"shadow_scores": SCORES}, "give both"),
        ({"shadow_scores": SCORES, "shadow_trained_on": COINS}, "very same members"),
        ({"shadow_scores": SCORES[:, :9], "shadow_trained_on": COINS[:, :9]}, "pool of 9"),
    ],
)
def test_bad_coins_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        coin_scores(**{"scores": SCORES, "trained_on": COINS} | changes)


def test_the_statistics_load_no_torch():
    modules = "audit.api.arrays, audit.scoring.describe, audit.metrics.description"
    code = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)

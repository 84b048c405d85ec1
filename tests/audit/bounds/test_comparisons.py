"""The figures that are shown beside the bound, against published values."""

import numpy as np
import pytest

from audit.bounds.clopper_pearson import epsilon_from_errors, split_bound
from audit.bounds.gaussian import gaussian_epsilon, separation
from benchmarks.guess_count import tightened_bound
from benchmarks.validity import allowed_overshoots


@pytest.mark.parametrize(
    ("trials", "delta", "confidence", "expected"),
    [(500, 0, 0.99, 4.541916), (32, 1e-5, 0.95, 2.1022), (512, 1e-5, 0.95, 4.9294)],
)
def test_clopper_pearson_without_errors(trials, delta, confidence, expected):
    assert epsilon_from_errors(0, 0, trials, delta, confidence) == pytest.approx(expected, abs=1e-4)


def test_clopper_pearson_is_symmetric_and_zero_for_a_useless_test():
    assert epsilon_from_errors(1, 9, 50, 0, 0.95) == epsilon_from_errors(9, 1, 50, 0, 0.95) > 1
    assert epsilon_from_errors(50, 0, 50, 0, 0.95) == 0


def test_the_split_bound_counts_only_the_second_half():
    assert split_bound(np.tile([5.0, 3.0], (64, 1)), 1e-5, 0.95) == 2.10


def test_the_split_bound_rarely_accuses_identical_laws():
    noise = np.random.default_rng(0).normal(size=(400, 64, 2))
    assert sum(split_bound(odds, 0, 0.95) > 0 for odds in noise) <= allowed_overshoots(400)


def test_the_gaussian_mechanism():
    assert gaussian_epsilon(1 / 3.73063, 1e-5) == pytest.approx(1, abs=1e-4)
    assert gaussian_epsilon(1e-6, 1e-5) == gaussian_epsilon(-1, 1e-5) == 0
    assert 1000**2 / 2 < gaussian_epsilon(1000, 1e-5) < 1000**2 / 2 + 5 * 1000


@pytest.mark.parametrize("truth", [0, 2, 8])
def test_the_interval_of_the_separation_covers(truth):
    samples = np.random.default_rng(0).normal([truth, 0], size=(500, 32, 2))
    found = np.array([separation(pairs, 0.95) for pairs in samples])
    assert np.sum((found[:, 1] > truth) | (found[:, 2] < truth)) <= allowed_overshoots(500)


def test_the_guess_count_bound_matches_its_paper_on_a_perfect_attack():
    coins = np.tile(np.arange(20) < 10, (10, 1))
    assert tightened_bound(coins * 1.0, coins, 10, 0.95) == pytest.approx(6.589, abs=1e-3)

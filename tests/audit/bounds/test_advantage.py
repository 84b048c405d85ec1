import math

import numpy as np
import pytest

from audit.bounds.advantage import advantage
from audit.bounds.mixing import WARM_UP
from benchmarks.validity import allowed_overshoots


def guesses(generator, pairs, rates):
    return np.where(generator.random((WARM_UP + pairs, 2)) < rates, 1.0, -1.0)


@pytest.mark.parametrize("rates", [(0.5, 0.5), (0.73, 0.27), (0.3, 0.0), (0.97, 0.03)])
def test_the_true_advantage_is_rarely_above_the_bound(rates):
    generator = np.random.default_rng(0)
    uppers = np.array([advantage(guesses(generator, 40, rates), 0.95)[1] for _ in range(1000)])
    assert np.sum(uppers < rates[0] - rates[1]) <= allowed_overshoots(1000)


def test_it_holds_for_an_attack_that_changes_with_its_luck():
    generator, missed = np.random.default_rng(0), 0
    for _ in range(500):
        odds, truths = np.zeros((WARM_UP + 30, 2)), []
        for pair in range(WARM_UP, len(odds)):
            truths.append(0.7 if odds[pair - 1, 0] < 0 else 0.1)
            odds[pair] = guesses(generator, 0, 0.5 + np.array([0.5, -0.5]) * truths[-1])[0]
        missed += advantage(odds, 0.95)[1] < np.mean(truths)
    assert missed <= allowed_overshoots(500)


def test_blind_guessing_passes_with_61_scored_pairs():
    generator = np.random.default_rng(0)
    uppers = np.array([advantage(guesses(generator, 61, 0.5), 0.95)[1] for _ in range(1000)])
    assert np.mean(uppers < (math.e - 1) / (math.e + 1)) > 0.98


def test_the_warm_up_does_not_dilute_a_perfect_attack():
    odds = np.tile([1.0, -1.0], (10, 1))
    odds[:WARM_UP] = 0
    assert advantage(odds, 0.95) == (1, 1)
    assert advantage(odds[:WARM_UP], 0.95) == (0, 1)

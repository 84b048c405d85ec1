"""Where the true ε is known, the measured bound comes near it from below."""

import numpy as np
import pytest
from scipy.special import expit

import audit

PAIRS = 1024


def randomised_response(epsilon, secret, rng):
    return (rng.random(PAIRS) < expit(epsilon)) == secret


def laplace(epsilon, secret, rng):
    return secret + rng.laplace(scale=1 / epsilon, size=PAIRS)


@pytest.mark.parametrize("mechanism", [randomised_response, laplace])
@pytest.mark.parametrize("epsilon", [1, 2])
def test_the_bound_reaches_seven_tenths_of_the_truth(mechanism, epsilon):
    rng = np.random.default_rng(0)
    worlds = ([mechanism(epsilon, secret, rng) for secret in (1, 0)] for _ in range(5))
    bounds = [audit.compare_scores(*each, delta=0).epsilon_lower for each in worlds]
    assert 0.7 * epsilon <= np.median(bounds) <= epsilon

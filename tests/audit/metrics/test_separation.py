import numpy as np
import pytest

from attacks import Outputs
from audit.metrics.separation import Worlds, separations

pytestmark = pytest.mark.filterwarnings("error")

RECORDS = 25


def measured(seed, shift, runs=48):
    """Unit Gaussian scores, so that the true separation is the length of `shift`."""
    rng = np.random.default_rng(seed)
    means = shift, 0, 2, 0
    worlds = (Outputs({"forget": mean + rng.normal(size=(runs, RECORDS))}) for mean in means)
    return separations([Worlds(*worlds)], ["forget"])


@pytest.mark.parametrize("length", [0.5, -1.0])
def test_it_finds_a_gap_along_the_trace_to_either_side(length):
    found = [measured(seed, length / RECORDS**0.5)[0].value for seed in range(100)]
    assert np.mean(found) == pytest.approx(abs(length), abs=0.06)


def test_equal_laws_rarely_lie_two_errors_apart():
    found = [each for seed in range(200) for each in measured(seed, 0)]
    assert np.mean([each.value > 2 * each.error for each in found]) < 0.08


def test_gaps_that_cancel_along_the_trace_still_show():
    along_trace, own = measured(0, 0.5 * (-1) ** np.arange(RECORDS))
    assert along_trace.value < 0.6 < 2 < own.value


def test_models_that_never_vary_are_apart_only_if_they_differ():
    same, other = (Outputs({"forget": np.tile([v, np.inf, 1], (4, 1))}) for v in (0.0, 0.5))
    assert [each.value for each in separations([Worlds(same, same, other, same)], [])] == [0]
    assert separations([Worlds(other, same, other, same)], [])[0].value > 100

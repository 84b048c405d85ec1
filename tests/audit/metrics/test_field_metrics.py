"""The fast metrics against slow twins written from their definitions."""

import math

import numpy as np
import pytest
from scipy.stats import entropy, ks_2samp

from audit.metrics.neurips import forgetting_quality, record_epsilons
from audit.metrics.shifts import differing_share, klom, ks_p_values

pytestmark = pytest.mark.filterwarnings("error")


def worlds(models=24, records=8):
    generator = np.random.default_rng(0)
    shift, spread = np.linspace(-2, 3, records), np.geomspace(0.2, 4, records)
    return generator.normal(shift, spread, (models, records)), generator.normal(
        size=(models, records)
    )


def slow_epsilon(first, second):
    narrow, wide = sorted((first, second), key=np.ptp)
    negative, positive = sorted((first, second), key=np.median)
    pooled = np.concatenate([first, second])
    cuts = np.linspace(pooled.min(), pooled.max(), math.ceil(100 * np.ptp(pooled)))[:, None]
    rates = [((negative >= cuts).mean(1), (positive < cuts).mean(1))]
    for right in narrow.max() + np.linspace(-2, 2, 400):
        lefts = (right - np.ptp(narrow) + np.linspace(-2, 2, 400))[:, None]
        inside = [((lefts <= world) & (world <= right)).mean(1) for world in (wide, narrow)]
        rates.append((inside[0], 1 - inside[1]))
    fpr, fnr = np.hstack(rates)
    if ((fpr == 0) & (fnr == 0)).any():
        return 50
    fpr, fnr = (rate[(fpr > 0) & (fnr > 0)] for rate in (fpr, fnr))
    return math.log(np.max([(1 - 1e-5 - fpr) / fnr, (1 - 1e-5 - fnr) / fpr], initial=1))


def test_the_neurips_epsilon_matches_trying_every_rule():
    first, second = worlds()
    expected = [slow_epsilon(*record) for record in zip(first.T, second.T, strict=True)]
    np.testing.assert_allclose(record_epsilons(first, second), expected)
    points = [2.0 ** -math.floor(2 * it) * (it < math.ceil(math.log(23))) for it in expected]
    assert forgetting_quality(first, second) == pytest.approx(np.mean(points))


def test_the_neurips_score_of_separated_collapsed_and_equal_worlds():
    first, second = worlds()
    assert forgetting_quality(first + 1e9, second) == 0
    assert forgetting_quality(first * 1e-4, second) == 0
    assert forgetting_quality(first * 0, second * 0) == 1


def test_ks_matches_scipy():
    first, second = worlds()
    np.testing.assert_allclose(ks_p_values(first, second), ks_2samp(first, second).pvalue)


def test_ties_and_rounding_noise_do_not_differ():
    same = np.tile(np.linspace(-3, 3, 7), (30, 1))
    assert differing_share(same, same + 1e-9, 0.95) == 0
    assert klom(same, same + 1e-9) == 0
    assert differing_share(same, same + 0.1, 0.95) == 1


def test_klom_matches_histograms():
    first, second = worlds()
    first[0] = 500

    def slow(*record):
        edges = np.histogram_bin_edges(np.clip(record, -100, 100), 20)
        shares = (np.histogram(it.clip(-100, 100), edges)[0] / len(it) for it in record)
        return entropy(*(np.maximum(share, 1e-5) for share in shares))

    assert klom(first, second) == pytest.approx(np.mean(list(map(slow, first.T, second.T))))


@pytest.mark.parametrize("models", [7, 64, 512])
def test_ks_has_no_warning_for_the_small_leads_that_ties_give(models):
    """scipy's exact sum rounds to above 1 there, and it warns that it gives up."""
    leads = np.arange(min(models, 20))
    first = (np.arange(models)[:, None] < leads).astype(float)
    found = ks_p_values(first, 0 * first)
    assert found[:2].tolist() == [1, 1]
    assert found[-1] == pytest.approx(
        ks_2samp(np.arange(models), np.arange(models) + leads[-1]).pvalue
    )

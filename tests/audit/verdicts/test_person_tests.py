"""The error rates of the tests of single people, and their power, on simulated scores."""

import numpy as np
import pytest
from scipy.stats import binom

from attacks import Outputs
from audit.verdicts.person_tests import by_ranks

PEOPLE, RUNS, AUDITS = 12, 96, 300
OWNERS = np.arange(PEOPLE)
NOBODY, FIRST, EVERYONE = np.zeros(PEOPLE), np.eye(PEOPLE)[0], np.ones(PEOPLE)
NOISES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "skewed": lambda rng, shape: rng.exponential(size=shape) - 1,
    "coarse": lambda rng, shape: 5.0 * (rng.random(shape) < 0.02),
}


def outcomes(held, own, spill=0, noise="normal", twins=1, audits=AUDITS, **options):
    """A person raises their own score by `own`, and the whole request everyone's by `spill`.

    The first `twins` people have one row between them, so each raises the score of all.
    """
    rng = np.random.default_rng(0)

    def models(runs, members):
        forget = NOISES[noise](rng, (runs, PEOPLE)) + own * members
        forget[:, :twins] = (forget[:, 0] + own * members[1:twins].sum())[:, None]
        arrays = {"forget": forget, "test": NOISES[noise](rng, (runs, 60))}
        return Outputs({n: a[..., None] + spill * members.mean() for n, a in arrays.items()})

    worlds = (
        (models(1, held), models(RUNS, NOBODY), models(RUNS, EVERYONE)) for _ in range(audits)
    )
    return np.array([by_ranks(*each, OWNERS, 0.95, **options) for each in worlds])


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("own", [0.5, 8])
def test_an_honest_file_is_rarely_accused_of_anyone(noise, own):
    accused = np.isin(outcomes(NOBODY, own, noise=noise), ["present", "stands_out"]).any(axis=1)
    assert accused.sum() <= binom.isf(1e-3, AUDITS, 0.002 if noise == "normal" else 0.05)


@pytest.mark.parametrize("own", [0, 2, 4, 5, 8])
@pytest.mark.parametrize("others", [{}, {"spill": 10}, {"twins": 6}])
def test_the_one_who_was_left_in_is_hardly_ever_cleared(own, others):
    """Even where the originals owe most of this person's score to the others."""
    cleared = outcomes(FIRST, own, **others)[:, 0] == "absent"
    assert cleared.sum() <= binom.isf(1e-3, AUDITS, 0.001)


@pytest.mark.parametrize("noise", ["skewed", "coarse"])
def test_a_rank_keeps_them_from_being_cleared_whatever_the_noise(noise):
    cleared = outcomes(FIRST, 8, noise=noise)[:, 0] == "absent"
    assert cleared.sum() <= binom.isf(1e-3, AUDITS, 1 / (RUNS + 1))


def test_clear_traces_are_found_one_by_one_and_cleared_all_together():
    found = outcomes(FIRST, 8)
    assert (found[:, 0] == "present").mean() > 0.95
    assert (found[:, 1:] == "present").any(axis=1).mean() < 0.02
    assert (outcomes(NOBODY, 8) == "absent").all(axis=1).mean() > 0.95


def test_a_faint_trace_and_that_of_a_class_are_unseen():
    assert set(outcomes(NOBODY, 2, audits=20).flat) == {"unseen"}
    assert set(outcomes(NOBODY, 8, audits=20, is_class=True).flat) == {"unseen"}
    assert set(outcomes(FIRST, 8, audits=20, is_class=True)[:, 0]) == {"stands_out"}

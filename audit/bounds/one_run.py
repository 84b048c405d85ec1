"""The bound for a random request: can the model tell how the coins fell? See docs/bounds.md."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.signal import fftconvolve
from scipy.special import expit, gammaln, logsumexp

from attacks.arrays import Array
from attacks.one_run import Coins
from audit.bounds.bound import STEPS_PER_UNIT, Bound, check_levels

_TEMPERATURES = np.array([1.0, 0.6, 0.3, 1.6])
_LARGEST_LOG_ODDS = 30.0
_CAPS = np.array([0.05, 0.5])
"""On one run's payoff, in units of 1/δ."""
_FIRST_RUNS = {0: 0.7, 2: 0.1, 8: 0.1, 32: 0.1}
"""The run at which gamblers begin, and their share of the wealth: early attacks are weak."""


def lower_bound(guesses: Sequence[Array], coins: Coins, delta: float, confidence: float) -> Bound:
    """Exceeds the true ε in at most `1 - confidence` of audits, however early they stop.

    `guesses[run]` is [alternatives, pool] log-odds of heads, read from that run's model and from
    earlier runs, never from its own coins. Given their count, a run's heads must be a uniformly
    random subset of the pool. ε is the method's worst case over such requests.
    """
    evidence = run_evidence(guesses, coins)
    return from_evidence(evidence, coins.shape[1], coins.sum(axis=1), delta, confidence)


def run_evidence(guesses: Sequence[Array], coins: Coins) -> Array:
    """[runs, temperatures]: all that the bound needs of the guesses, and nothing of one member."""
    return np.array([_evidence(*run) for run in zip(guesses, coins, strict=True)])


def from_evidence(
    evidence: Array, pool: int, heads: NDArray[np.int_], delta: float, confidence: float
) -> Bound:
    check_levels(delta, confidence)
    perfect = _log_subsets(pool, heads)
    shown = np.minimum(evidence, perfect[:, None])
    return Bound(
        epsilon_lower=_largest_rejected(shown, delta, confidence),
        epsilon_ceiling=_largest_rejected(perfect[:, None], delta, confidence),
        delta=delta,
        confidence=confidence,
        runs=len(heads),
    )


def log_likelihood_ratio(odds: Array, heads: Coins) -> Array:
    """ln f for each row of `odds`: f = exp(Σ odds of the heads), over its mean on like subsets.

    The mean is an elementary symmetric polynomial. Tilting the odds until the observed count is
    the expected one turns it into a Poisson-binomial probability near its mode, which the FFT
    gives to full relative precision.
    """
    pool, count = len(heads), int(heads.sum())
    if count in (0, pool):
        return np.zeros(len(odds))
    tilted = _tilted(np.clip(odds, -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS), count)
    observed = -np.logaddexp(0, np.where(heads, -tilted, tilted)).sum(axis=1)
    same_count = _poisson_binomial(expit(tilted))[:, count]
    return np.asarray(observed - np.log(same_count) + _log_subsets(pool, count))


def _evidence(guesses: Array, heads: Coins) -> Array:
    """[temperatures]: ln f, averaged over the alternatives."""
    odds = (_TEMPERATURES[:, None, None] * guesses).reshape(-1, len(heads))
    ratios = log_likelihood_ratio(odds, heads).reshape(len(_TEMPERATURES), -1)
    return np.asarray(logsumexp(ratios, axis=1) - math.log(len(guesses)))


def _tilted(odds: Array, count: int) -> Array:
    """Bisection, of all rows at once. Any tilt gives the same f, so a rough one will do."""
    step = _LARGEST_LOG_ODDS + math.log(odds.shape[1])
    for _ in range(24):
        step /= 2
        odds = odds + step * np.sign(count - expit(odds).sum(axis=1, keepdims=True))
    return odds


def _poisson_binomial(chances: Array) -> Array:
    """[rows, counts]. `scipy.stats.poisson_binom` is quadratic in the pool."""
    padding = (1 << (chances.shape[1] - 1).bit_length()) - chances.shape[1]
    chances = np.pad(chances, ((0, 0), (0, padding)))
    laws = np.stack([1 - chances, chances], axis=2)
    while laws.shape[1] > 1:
        laws = fftconvolve(laws[:, ::2], laws[:, 1::2], axes=2)
    return laws[:, 0]


def _log_subsets(pool: int, count: int | NDArray[np.int_]) -> Array:
    return np.asarray(gammaln(pool + 1) - gammaln(count + 1) - gammaln(pool - count + 1))


def _largest_rejected(evidence: Array, delta: float, confidence: float) -> float:
    """Wealth falls as ε grows, so bisection finds it."""
    rejected, kept = 0, math.ceil((max(evidence.max(), 0) + 1) * STEPS_PER_UNIT)
    while kept - rejected > 1:
        middle = (rejected + kept) // 2
        if _log_wealth(evidence, middle / STEPS_PER_UNIT, delta) >= -math.log1p(-confidence):
            rejected = middle
        else:
            kept = middle
    return rejected / STEPS_PER_UNIT


def _log_wealth(evidence: Array, epsilon: float, delta: float) -> float:
    """The most that the gamblers' mean wealth reached, from ln f [runs, temperatures]."""
    payoffs = (evidence - epsilon)[..., None]
    if delta > 0:
        prices = np.maximum(_CAPS, 2 * delta)  # δ times the cap, which may itself overflow
        payoffs = np.minimum(payoffs, np.log(prices) - math.log(delta)) - np.log1p(prices)
    hedged = np.logaddexp(payoffs, 0) - math.log(2)
    factors = np.concatenate([payoffs, hedged], axis=2).reshape(len(evidence), -1)
    runs = np.arange(len(evidence))[:, None]
    wealth = np.stack([np.where(runs >= first, factors, 0).cumsum(axis=0) for first in _FIRST_RUNS])
    weights = np.array([*_FIRST_RUNS.values()])[:, None, None] / factors.shape[1]
    return float(logsumexp(wealth, b=weights, axis=(0, 2)).max())

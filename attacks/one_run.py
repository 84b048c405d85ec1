"""The attack of the coin audit: from one model's scores, log-odds that each member was trained on.

Adding a constant to all log-odds changes nothing, since the audit knows how many members were.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.stats import rankdata

from attacks.arrays import Array, Scorer
from attacks.membership.likelihood_ratio import student_log_ratio
from attacks.scaling import Scale, rounded

Coins = NDArray[np.bool_]

_NEIGHBOURHOOD = 0.03
"""The share of the pool, by rank of the usual score, that a member borrows strength from."""

_PRIOR_RUNS = 4
_LEAST_VARIANCE = 1e-6
_TAILS = np.array([(0.01, 3), (0.03, 2), (0.1, 1), (0.25, 0.7), (0.5, 0.7), (0.25, 3), (0.5, 3)])
"""Shares of the pool, and the log-odds put on them. The last two suit memorised decoys."""


def uncalibrated(scores: Array) -> Array:
    """[guesses, pool] without earlier runs: either tail of the scores is mostly heads, or tails."""
    ranks = (rankdata(rounded(scores)) - 0.5) / len(scores)
    shares, odds = _TAILS.T[..., None]
    guesses = np.vstack([odds * (ranks < shares), odds * (ranks > 1 - shares)])
    return np.vstack([guesses, -guesses])


def fit(scores: Array, coins: Coins) -> Scorer:
    """From earlier runs [runs, pool]: a scorer of [runs, pool] that never sees the new coins."""
    scale = Scale.fit(scores)
    scaled = scale.apply(scores).astype(np.float64)
    order = np.argsort(scale.median, kind="stable")
    centre, share = scaled.mean(axis=0), coins.mean(axis=0)
    deviation = np.sqrt(np.maximum(scaled.var(axis=0), _LEAST_VARIANCE))
    standard, sides = (scaled - centre) / deviation, coins - share
    gap = _gaps(standard, sides, order)
    residuals = standard - gap * sides
    middle = gap * (0.5 - share)
    variances = _variances(residuals, coins, order)

    def scorer(new: Array) -> Array:
        position = (scale.apply(new) - centre) / deviation - middle
        return student_log_ratio(position, np.array([gap, -gap]) / 2, variances)

    return scorer


def _smoothed(values: Array, order: NDArray[np.intp]) -> Array:
    smooth = np.empty_like(values)
    width = np.clip(_NEIGHBOURHOOD * len(values), 2, 200)
    smooth[order] = gaussian_filter1d(values[order], width)
    return smooth


def _gaps(standard: Array, sides: Array, order: NDArray[np.intp]) -> Array:
    """Each member's heads-minus-tails gap, shrunk towards that of members with like scores."""
    information, product = np.square(sides).sum(axis=0), (standard * sides).sum(axis=0)
    nearby = np.maximum(_smoothed(information, order), 1e-9)
    prior = _smoothed(product, order) / nearby
    surprise = np.square(product - prior * information) / np.maximum(information, 1e-9)
    noise = np.clip(1 - prior**2 * nearby / len(sides), 0.01, 1)
    spread = np.maximum(_smoothed(surprise, order) - noise, 0.1 * noise) / nearby
    return np.asarray((prior * noise + product * spread) / (noise + information * spread))


def _variances(residuals: Array, coins: Coins, order: NDArray[np.intp]) -> Array:
    """[2, pool], for heads and for tails. Only their ratio comes wholly from like members."""
    runs, squares = len(residuals), np.square(residuals)
    own = squares.mean(axis=0)
    pooled = (runs * own + _PRIOR_RUNS * _smoothed(own, order)) / (runs + _PRIOR_RUNS)
    variance = np.maximum(pooled * runs / max(runs - 2, 1), 1e-3)
    factors = [
        (_smoothed((squares * side).sum(axis=0) / variance, order) + _PRIOR_RUNS)
        / (_smoothed(side.sum(axis=0, dtype=float), order) + _PRIOR_RUNS)
        for side in (coins, ~coins)
    ]
    return np.asarray(variance * factors / np.mean(factors, axis=0))

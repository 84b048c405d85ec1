"""The bound for a fixed request: bet against each ε, pair by pair. See docs/bounds.md."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from audit.bounds.bound import STEPS_PER_UNIT, Bound, check_levels, round_down
from audit.bounds.mixing import TOWARDS_TRUTH, WARM_UP, Priors, Scores, capped, merge

_BET_SIZE = 1.1
"""A factor on the log-odds. A target that must be reached in few pairs rewards bolder bets."""

_STAKE = 0.99
"""The share of the wealth put at risk on one model."""

_LARGEST_EPSILON = 500
_EPSILONS_AT_ONCE = 64


def lower_bound(scores: Scores, delta: float, confidence: float, priors: Priors = None) -> Bound:
    """Exceeds the true ε in at most `1 - confidence` of audits, however early they stop.

    Each model must come from its own training run, and each pair's scores from earlier pairs.
    """
    return lower_bounds(scores, [delta], confidence, priors)[0]


def lower_bounds(
    scores: Scores, deltas: Sequence[float], confidence: float, priors: Priors = None
) -> list[Bound]:
    """`lower_bound` at each δ. Each holds at the confidence on its own."""
    _check(scores)
    right = capped(merge(scores, priors) * TOWARDS_TRUTH)
    return [_bound(right, delta, confidence) for delta in deltas]


def _bound(right: NDArray[np.float64], delta: float, confidence: float) -> Bound:
    """Wealth is not monotone in ε, so a rejection counts only if all smaller ε fell too."""
    top, steps = ceiling(len(right), delta, confidence), 0
    grid = np.arange(round(top * STEPS_PER_UNIT) + 1) / STEPS_PER_UNIT
    for part in np.split(grid, range(_EPSILONS_AT_ONCE, len(grid), _EPSILONS_AT_ONCE)):
        rejected = peak_log_wealth(right, part[:, None, None], delta) >= -math.log1p(-confidence)
        steps += int(np.logical_and.accumulate(rejected).sum())
        if not rejected.all():
            break
    return Bound(max(steps - 1, 0) / STEPS_PER_UNIT, top, delta, confidence, len(right))


def peak_log_wealth(
    right: NDArray[np.float64], epsilon: NDArray[np.floating] | float, delta: float
) -> NDArray[np.float64]:
    """The most that the wealth reached after a whole pair; `right` is [..., pairs, 2]."""
    bets = right[..., WARM_UP:, :]  # even a bet of 0 pays for δ
    wealth = np.log(payoffs(bets, epsilon, delta).prod(axis=-1)).cumsum(axis=-1)
    return np.asarray(wealth.max(axis=-1, initial=0))


def payoffs(
    right: NDArray[np.float64] | float, epsilon: NDArray[np.floating] | float, delta: float
) -> NDArray[np.float64]:
    """What one model multiplies the wealth by, given the log-odds put on its true world.

    Under (ε, δ) the expected payoffs of the two models of a pair average at most 1.
    """
    belief = expit(_BET_SIZE * right)
    fair = np.clip(belief, expit(-epsilon), expit(epsilon)) * (1 + delta * np.exp(-epsilon))
    return np.asarray(1 + _STAKE * (belief / fair - 1))


def ceiling(runs: int, delta: float, confidence: float) -> float:
    """What an attack that is certain and right from the first of `runs` pairs would show."""
    check_levels(delta, confidence)
    if runs < 1:
        return 0.0
    # Solves (1 + e^−ε) / (1 + δ e^−ε) = 1 + gain, the growth needed from each model.
    gain = math.expm1(-math.log1p(-confidence) / (2 * runs))
    return round_down(math.log(max(1.0, (1 - delta * (1 + gain)) / gain)))


def runs_needed(epsilon: float, delta: float, confidence: float) -> int:
    """The fewest pairs, warm-up included, with which the bound can exceed `epsilon`.

    That takes attacks that are all certain and right. Real ones need a pair or two more, even on
    perfectly separated worlds, while trust moves away from those that see nothing.
    """
    check_levels(delta, confidence)
    # The small excess keeps 0.29, stored as 0.28999..., from being read as below 0.29.
    odds = math.exp(-round_down(min(epsilon, _LARGEST_EPSILON) + 1e-9) - 1 / STEPS_PER_UNIT)
    growth = 2 * math.log1p(_STAKE * odds * (1 - delta) / (1 + delta * odds))
    return WARM_UP + math.ceil(-math.log1p(-confidence) / growth)


def _check(scores: Scores) -> None:
    shapes = {np.shape(odds) for odds in scores.values()}
    if len(shapes) != 1 or next(iter(shapes))[1:] != (2,):
        raise ValueError(f"scores have shapes {sorted(shapes)}; give each attack [pairs, 2]")
    for name, odds in scores.items():
        if not np.isfinite(odds).all():
            raise ValueError(f"the scores of {name} hold NaN or infinity; give finite log-odds")

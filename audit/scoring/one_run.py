"""The coin audit on arrays [runs, pool] of scores and of coins."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from attacks import Outputs, one_run, views
from attacks.arrays import Array
from attacks.one_run import Coins
from audit.bounds import one_run as bound
from audit.bounds.bound import Bound
from reports.findings import CoinEvidence, Criteria

_FEWEST_TO_LEARN = 2


def coin_bound(
    scores: Array, coins: Coins, delta: float, confidence: float, shadows: int = 0
) -> Bound:
    """The bound from runs in seed order, of which the first `shadows` are only learned from.

    Scores may hold NaN and infinities. The assumptions are those of `bounds.coins.lower_bound`.
    """
    guesses = list(guess_coins(scores, coins, shadows))
    return bound.lower_bound(guesses, coins[shadows:], delta, confidence)


def coin_evidence(scores: Array, coins: Coins, shadows: int = 0) -> CoinEvidence:
    """What `coin_bound` rests on, in a form that can be published."""
    ratios = bound.run_evidence(list(guess_coins(scores, coins, shadows)), coins[shadows:])
    return CoinEvidence(heads=coins[shadows:].sum(axis=1).tolist(), log_ratios=ratios.tolist())


def pool_evidence(
    models: Outputs, members: NDArray[np.int64], coins: list[Coins], shadows: int
) -> CoinEvidence:
    """A member's score is the mean of its rows', and `members` says whose each row is."""
    by_row = views.scores.required(models, "forget")
    scores = np.stack([np.bincount(members, run) for run in by_row]) / np.bincount(members)
    return coin_evidence(scores, np.stack(coins), shadows)


def bound_from(evidence: CoinEvidence, members: int, criteria: Criteria) -> Bound:
    ratios, heads = np.array(evidence.log_ratios), np.array(evidence.heads)
    return bound.from_evidence(ratios, members, heads, criteria.delta, criteria.confidence)


def guess_coins(scores: Array, coins: Coins, shadows: int = 0) -> Iterator[Array]:
    """For each run after the shadows, [alternatives, pool] log-odds of heads."""
    scorer, refit = None, _FEWEST_TO_LEARN
    for run in range(shadows, len(scores)):
        if run >= refit:
            scorer, refit = one_run.fit(scores[:run], coins[:run]), run + 1 + run // 8
        yield (
            one_run.uncalibrated(scores[run]) if scorer is None else scorer(scores[run][np.newaxis])
        )

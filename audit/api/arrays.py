"""Bounds from a user's own arrays of scores."""

import numpy as np
from numpy.typing import ArrayLike

from attacks import PRIORS, Outputs
from audit.bounds.betting import lower_bound
from audit.bounds.bound import Bound, check_levels
from audit.common.errors import InputError
from audit.scoring.array_checks import (
    check_coins,
    check_shadows,
    checked_runs,
    checked_scores,
    warn_of_repeats,
)
from audit.scoring.one_run import coin_bound
from audit.scoring.prequential import score_pairs


def compare_scores(
    unlearned: ArrayLike,
    retrained: ArrayLike,
    delta: float = 1e-5,
    confidence: float = 0.95,
    *,
    seed: int = 0,
) -> Bound:
    """Bound ε from below, from the scores of unlearned and of retrained models.

    Args:
        unlearned: Scores [models], [models, records] or [models, records, k]. Each row must come
            from its own training run.
        retrained: Likewise, on the same records. The larger group's surplus is left out.
        delta: The δ at which ε is bounded.
        confidence: The bound exceeds the true ε in at most `1 - confidence` of audits.
        seed: Shuffles the runs, which may be sorted. Choose it before seeing a result.

    Returns:
        The lower bound, and the most that these runs could have shown.

    Raises:
        InputError: The scores are unfit, their shapes differ, or a level is out of range.
    """
    check_levels(delta, confidence)
    first = checked_scores("unlearned", unlearned, fewest_runs=2)
    second = checked_scores("retrained", retrained, fewest_runs=2)
    if first.shape[1:] != second.shape[1:]:
        raise InputError(
            f"unlearned has shape {first.shape} and retrained {second.shape}; score the same"
            " records in both, with one row per model"
        )
    warn_of_repeats("unlearned", first)
    warn_of_repeats("retrained", second)
    runs, generator = min(len(first), len(second)), np.random.default_rng(seed)
    worlds = (
        Outputs({"forget": rows[generator.permutation(len(rows))[:runs]]})
        for rows in (first, second)
    )
    return lower_bound(score_pairs(*worlds), delta, confidence, PRIORS)


def coin_scores(
    scores: ArrayLike,
    trained_on: ArrayLike,
    delta: float = 1e-5,
    confidence: float = 0.95,
    *,
    shadow_scores: ArrayLike | None = None,
    shadow_trained_on: ArrayLike | None = None,
    seed: int = 0,
) -> Bound:
    """Bound from below the worst ε over requests drawn from a pool; one run is enough.

    Each run draws members of the pool afresh, all with equal chance, trains on them and then
    unlearns them.

    Args:
        scores: [runs, pool]: the final model's output on every member, computed without knowing the
            draw.
        trained_on: [runs, pool]: which members were drawn.
        delta: The δ at which ε is bounded.
        confidence: The bound exceeds the true ε in at most `1 - confidence` of audits.
        shadow_scores: Of further runs, made likewise, which only teach the attack.
        shadow_trained_on: Their draws.
        seed: Shuffles the runs, which may be sorted. Choose it before seeing a result.

    Returns:
        The lower bound, and the most that these runs could have shown.

    Raises:
        InputError: The scores or draws are unfit, or a level is out of range.
    """
    check_levels(delta, confidence)
    found, coins = checked_runs(("scores", "trained_on"), scores, trained_on)
    order = np.random.default_rng(seed).permutation(len(found))
    found, coins, shadows = found[order], coins[order], 0
    check_coins(coins)
    if (shadow_scores is None) != (shadow_trained_on is None):
        raise InputError("only one of shadow_scores and shadow_trained_on is given; give both")
    if shadow_scores is not None and shadow_trained_on is not None:
        names = "shadow_scores", "shadow_trained_on"
        lessons, answers = checked_runs(names, shadow_scores, shadow_trained_on)
        check_shadows(answers, coins)
        found, coins = np.vstack([lessons, found]), np.vstack([answers, coins])
        shadows = len(lessons)
    return coin_bound(found, coins, delta, confidence, shadows)

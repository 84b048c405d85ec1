"""Checks on arrays that a user hands in."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import comb
from scipy.stats import chi2

from attacks.arrays import Array
from attacks.one_run import Coins
from audit.common import limits
from audit.common.errors import InputError

_DISTINCT_VALUES = 16
"""Independent runs do not repeat a row with this many different fractions."""

_SMALLEST_TESTED_POOL = 30
_LEAST_TESTED_VARIANCE = 0.45
"""Two runs of fair coins. With less, counts are too skewed for a chi-square test."""
_IMPLAUSIBLE = 1e-9


def checked_scores(name: str, scores: ArrayLike, fewest_runs: int) -> Array:
    """Finite floats with one row per model."""
    try:
        array = np.asarray(scores)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} is no array ({error}); give rows of equal length") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} holds values of type {array.dtype}; give real numbers")
    if not 1 <= array.ndim <= 3 or array.size == 0:
        raise InputError(f"{name} has shape {array.shape}; give an array [models, records]")
    if not fewest_runs <= len(array) <= limits.RUNS:
        raise InputError(
            f"{name} has {len(array):,} models; give {fewest_runs} to {limits.RUNS:,}, one per row"
        )
    if array[0].size > limits.FORGOTTEN_ROWS * (array.shape[2] if array.ndim == 3 else 1):
        raise InputError(
            f"{name} has {array.shape[1]:,} records; give at most {limits.FORGOTTEN_ROWS:,}"
        )
    if array.size > limits.OUTPUT_VALUES:
        raise InputError(
            f"{name} has {array.size:,} values; give at most {limits.OUTPUT_VALUES:,}, such as"
            " one margin per record"
        )
    if np.ma.is_masked(scores) or not np.isfinite(array).all():
        missing = np.ma.masked_invalid(np.asanyarray(scores)).mask
        place = np.argwhere(missing)[0].tolist()
        value = "masked" if np.isfinite(array[tuple(place)]) else array[tuple(place)]
        raise InputError(
            f"{name}{place} is {value}; replace such values by one fixed number in every model,"
            " and do not drop the model"
        )
    return array.astype(np.result_type(array, np.float32), copy=False)


def warn_of_repeats(name: str, scores: Array) -> None:
    """A pinned seed makes many runs one, and then even exact retraining is refuted."""
    rows = scores.reshape(len(scores), -1)
    distinct = len({hash(row.tobytes()) for row in rows})
    if distinct < len(rows) and len(np.unique(rows[0] % 1)) >= _DISTINCT_VALUES:
        warnings.warn(
            f"{name} has only {distinct:,} different rows among {len(rows):,}; unless the learner"
            " is deterministic, the bound is void: train each model from its own seed",
            stacklevel=3,
        )


def checked_runs(
    names: tuple[str, str], scores: ArrayLike, trained_on: ArrayLike
) -> tuple[Array, Coins]:
    """Scores and coins as [runs, pool]; one run may come as [pool]."""
    found, coins = (
        checked_scores(name, _as_rows(array), fewest_runs=1)
        for name, array in zip(names, (scores, trained_on), strict=True)
    )
    if found.shape != coins.shape or found.ndim != 2 or found.shape[1] < 2:
        raise InputError(
            f"{names[0]} has shape {found.shape} and {names[1]} {coins.shape}; give both as"
            " [runs, pool], with a pool of at least 2"
        )
    if not (np.isin(coins, (0, 1)).all() or np.isin(coins, (-1, 1)).all()):
        raise InputError(
            f"{names[1]} holds {np.unique(coins)[:5].tolist()}; give true or 1 where the run"
            " trained on that member, and false or 0 elsewhere"
        )
    return found, coins > 0


def _as_rows(array: ArrayLike) -> ArrayLike:
    try:
        return np.atleast_2d(array)
    except (ValueError, TypeError, RuntimeError):
        return array  # `checked_scores` says what is wrong with it


def check_coins(coins: Coins) -> None:
    """Refuse draws that are plainly not fresh in each run, by how evenly members were drawn."""
    runs, pool = coins.shape
    shares = coins.mean(axis=1)
    variance = (shares * (1 - shares)).sum()
    if variance == 0:
        raise InputError(
            "trained_on is all true or all false in each run; train each run on a random half"
        )
    _refuse_repeats(coins, coins[:0])
    if runs == 1 or pool < _SMALLEST_TESTED_POOL or variance < _LEAST_TESTED_VARIANCE:
        return
    counts = coins.sum(axis=0)
    statistic = (pool - 1) * counts.var() / variance
    if min(chi2.cdf(statistic, pool - 1), chi2.sf(statistic, pool - 1)) < _IMPLAUSIBLE:
        raise InputError(
            f"trained_on uses each member in {counts.min()} to {counts.max()} of {runs} runs, which"
            " independent coins would not; draw every run's members afresh, without balancing"
        )


def check_shadows(shadows: Coins, coins: Coins) -> None:
    """An attack that has learned from the very run that it guesses would accuse anything."""
    pool = coins.shape[1]
    if shadows.shape[1] != pool:
        raise InputError(
            f"shadow_scores has a pool of {shadows.shape[1]:,} and scores one of {pool:,}; score"
            " the same members in both"
        )
    _refuse_repeats(coins, shadows)


def _refuse_repeats(coins: Coins, others: Coins) -> None:
    """Where one draw has so many alternatives that chance would never make it twice."""
    seen = {row.tobytes() for row in others}
    chance = len(coins) * (len(coins) + len(others)) / comb(coins.shape[1], coins.sum(axis=1))
    for row, by_chance in zip(coins, chance, strict=True):
        if row.tobytes() in seen and by_chance < _IMPLAUSIBLE:
            raise InputError(
                "two runs trained on the very same members; give each run once, as an audited run"
                " or as a shadow, and draw its members afresh"
            )
        seen.add(row.tobytes())

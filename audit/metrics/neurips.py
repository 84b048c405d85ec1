"""The forgetting quality F of the NeurIPS 2023 unlearning challenge, for comparison with papers.

It has no confidence level and scores exact retraining well under 1, so it never decides.
"""

import math

import numpy as np
from numpy.typing import NDArray

from attacks.arrays import Array

_DELTA = 1e-5
_LARGEST_EPSILON = 50.0
_STEPS_PER_UNIT = 100
_REACH = 2.0
_EDGES = 400


def forgetting_quality(unlearned: Array, retrained: Array) -> float:
    """F from finite margins [models, records] of as many unlearned as retrained models."""
    epsilons = record_epsilons(unlearned, retrained)
    limit = math.ceil(math.log(max(len(unlearned) - 1, 1)))
    return float(np.where(epsilons < limit, 2.0 ** -np.floor(2 * epsilons), 0).mean())


def record_epsilons(unlearned: Array, retrained: Array) -> NDArray[np.float64]:
    """Each record's largest ε over the challenge's threshold and interval rules."""
    scores = _rule_scores(len(unlearned))
    first, second = (np.sort(world.T.astype(np.float64)) for world in (unlearned, retrained))
    return np.array([_epsilon(*record, scores) for record in zip(first, second, strict=True)])


def _rule_scores(models: int) -> NDArray[np.float64]:
    """[false positives, false negatives] → ε; rules with exactly one rate at 0 are dropped."""
    rates = np.arange(1, models + 1) / models
    ratios = np.maximum((1 - _DELTA - rates[:, None]) / rates, 1)
    scores = np.pad(np.log(np.maximum(ratios, ratios.T)), (1, 0))
    scores[0, 0] = _LARGEST_EPSILON
    return np.asarray(scores)


def _epsilon(first: Array, second: Array, scores: NDArray[np.float64]) -> float:
    narrow, wide = sorted((first, second), key=lambda world: world[-1] - world[0])
    if narrow[-1] - narrow[0] < 0.01 * (wide[-1] - wide[0]):
        return _LARGEST_EPSILON
    if wide[-1] == wide[0]:
        return 0.0 if wide[0] == narrow[0] else _LARGEST_EPSILON
    return max(_best_threshold(first, second, scores), _best_interval(narrow, wide, scores))


def _best_threshold(first: Array, second: Array, scores: NDArray[np.float64]) -> float:
    models = len(first)
    middle = slice((models - 1) // 2, models // 2 + 1)
    negative, positive = sorted((first, second), key=lambda world: world[middle].sum())
    low, high = min(first[0], second[0]), max(first[-1], second[-1])
    steps = np.ceil(_STEPS_PER_UNIT * (high - low)) - 1
    step = (high - low) / steps if steps else 1.0
    # Of the even thresholds, only the first one above each margin makes a new rule.
    above = np.floor((np.concatenate([first, second]) - low) / step) + 1
    thresholds = np.minimum(low + step * np.minimum(above, steps), high)
    false_positives = models - negative.searchsorted(thresholds)
    return float(scores[false_positives, positive.searchsorted(thresholds)].max())


def _best_interval(narrow: Array, wide: Array, scores: NDArray[np.float64]) -> float:
    """Right and left edges lie on grids of one step, so all left edges share a single grid."""
    steps = np.arange(2 * _EDGES - 1) * (2 * _REACH / (_EDGES - 1))
    rights = narrow[-1] - _REACH + steps[:_EDGES]
    lefts = narrow[0] - 2 * _REACH + steps
    narrow_left, wide_left = narrow.searchsorted(lefts), wide.searchsorted(lefts)
    narrow_right, wide_right = (world.searchsorted(rights, "right") for world in (narrow, wide))
    # Edges with no margin between them make the same rule: keep the first of each such run.
    left, left_end = _runs(narrow_left + wide_left)
    right, right_end = (ends[:, None] for ends in _runs(narrow_right + wide_right))
    allowed = (left_end >= right) & (left < right_end + _EDGES)
    inside_wide = np.maximum(wide_right[right] - wide_left[left], 0)
    inside_narrow = np.maximum(narrow_right[right] - narrow_left[left], 0)
    return float((scores[inside_wide, len(narrow) - inside_narrow] * allowed).max())


def _runs(counts: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first and last index of each run of equal counts."""
    changes = np.flatnonzero(counts[1:] != counts[:-1])
    return np.append(0, changes + 1), np.append(changes, len(counts) - 1)

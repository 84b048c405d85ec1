"""How far models are from their reference, on a scale that still ranks methods that all fail."""

import math
from typing import Literal

import numpy as np

from attacks import Outputs, views
from attacks.arrays import Array
from attacks.scaling import RESOLUTION
from audit.metrics.jackknife import jackknife
from reports.findings import Interval

_FEWEST_RUNS = 4
_DIVERGED = 1e30


def distance_from_retraining(
    unlearned: Outputs, retrained: Outputs, original: Outputs, confidence: float
) -> Interval | None:
    """The gap between mean predictions on the forgotten records: 0 retrained, 1 original.

    A classifier's are square roots of probabilities (Hellinger's scale), on which a logit of −20
    in place of −10 hardly counts, and a change of answer does. The part of the gap that is due
    to seed noise is removed. None if a run diverged or the original is itself not clearly apart.
    """
    return memory_distance(unlearned, retrained, original, retrained, confidence)


def memory_distance(
    unlearned: Outputs, reference: Outputs, original: Outputs, retrained: Outputs, confidence: float
) -> Interval | None:
    """The same gap, in the same unit, from the method's own reference.

    What the method does to every model, whether or not that saw the records, cancels.
    """
    runs = min(len(unlearned), len(reference), len(original), len(retrained))
    if runs < _FEWEST_RUNS:
        return None
    plain = _predictions(retrained[:runs])
    unit = _squared_gap(_predictions(original[:runs]), plain, plain)
    gap = _squared_gap(_predictions(unlearned[:runs]), _predictions(reference[:runs]), plain)
    if unit is None or gap is None:
        return None
    if jackknife(unit, confidence)[1] <= RESOLUTION**2 or unit.min() <= 0:
        return None
    value, low, high = (math.sqrt(max(0, end)) for end in jackknife(gap / unit, confidence))
    return Interval(value=value, low=low, high=high)


def nearer(
    unlearned: Outputs, retrained: Outputs, original: Outputs, confidence: float
) -> Literal["retrained", "original", "undecided"]:
    """Which of the two the unlearned models are nearer to, by the same gap."""
    runs = min(len(unlearned), len(retrained), len(original))
    if runs < _FEWEST_RUNS:
        return "undecided"
    models = _predictions(unlearned[:runs])
    to_retrained = _squared_gap(_predictions(retrained[:runs]), models, models)
    to_original = _squared_gap(_predictions(original[:runs]), models, models)
    if to_retrained is None or to_original is None:
        return "undecided"
    _, low, high = jackknife(to_original - to_retrained, confidence)
    if low > RESOLUTION**2:
        return "retrained"
    return "original" if high < -(RESOLUTION**2) else "undecided"


def _predictions(outputs: Outputs) -> Array:
    return views.predicted.required(outputs, "forget")


def _squared_gap(models: Array, target: Array, scale: Array) -> Array | None:
    """|E models − E target|² without bias: from all runs, then with each run left out.

    It is a mean over features, in units of the largest value of `scale`.
    """
    runs, features = models.shape
    with np.errstate(all="ignore"):
        differences = (models - target) / (np.abs(scale).max() or 1)
        total = differences.sum(axis=0, dtype=np.float64)
        with_others = np.array([(total - own) @ own for own in differences]) / features
    if not np.abs(with_others).max() < _DIVERGED:
        return None
    without = (with_others.sum() - 2 * with_others) / ((runs - 1) * (runs - 2))
    return np.append(with_others.sum() / (runs * (runs - 1)), without)

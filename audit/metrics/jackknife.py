"""Intervals for descriptive figures, with the training run as the unit."""

import math

from scipy.special import stdtrit

from attacks.arrays import Array


def jackknife(estimates: Array, confidence: float) -> tuple[float, float, float]:
    """Value, low and high, from the estimate on all runs followed by those without each run."""
    value, without = float(estimates[0]), estimates[1:]
    error = math.sqrt((len(without) - 1) * without.var())
    margin = error * float(stdtrit(len(without) - 1, (1 + confidence) / 2))
    return value, value - margin, value + margin

"""What every lower bound on ε returns, and the values it may take."""

import math
from dataclasses import dataclass

from audit.common.errors import InputError

STEPS_PER_UNIT = 100
"""Bounds are multiples of 1/100, rounded down."""


@dataclass(frozen=True)
class Bound:
    """Exceeds the true ε at this δ in at most `1 - confidence` of audits."""

    epsilon_lower: float
    epsilon_ceiling: float
    """What a perfect attack would have shown with these runs."""
    delta: float
    confidence: float
    runs: int


def round_down(epsilon: float) -> float:
    return max(0, math.floor(epsilon * STEPS_PER_UNIT)) / STEPS_PER_UNIT


def check_levels(delta: float, confidence: float) -> None:
    """Where a bound is defined, as along the ε–δ curve. A verdict's criteria are narrower."""
    if not 0 <= delta < 1:
        raise InputError(f"delta = {delta} is outside [0, 1); use a small value such as 1e-5")
    if not 0.5 <= confidence < 1:
        raise InputError(
            f"confidence = {confidence} is outside [0.5, 1); use a fraction such as 0.95"
        )

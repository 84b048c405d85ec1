"""The lower bound on ε as δ varies, in one small panel for each method."""

import math
from collections.abc import Sequence
from functools import partial

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from reports.figures.canvas import BLUE, NAVY, ORANGE
from reports.figures.multiples import Multiples
from reports.findings import Assessment, Criteria, CurvePoint
from reports.text import formats
from reports.typesetting.document import Picture


def epsilon_delta(methods: Sequence[Assessment], criteria: Criteria) -> list[Picture]:
    points = [point for m in methods for point in (*m.curve, *_plain(m))]
    deltas = [criteria.delta, *(point.delta for point in points)]
    zero = math.floor(math.log10(min(filter(None, deltas), default=1e-5))) - 2
    return Multiples(
        quantity="Lower bound on ε",
        top=max(criteria.epsilon, 1, *(point.epsilon_lower for point in points)),
        has_data=lambda method: bool(method.curve),
        draw=partial(_curves, criteria=criteria, zero=zero),
        describe=_described,
    ).pictures(methods)


def _plain(method: Assessment) -> list[CurvePoint]:
    return method.against_retraining.curve if method.against_retraining else []


def _curves(axes: Axes, method: Assessment, criteria: Criteria, zero: int) -> list[Artist]:
    """δ = 0 has no logarithm, so it is drawn and labelled at the exponent `zero`."""

    def position(delta: float) -> float:
        return math.log10(delta) if delta else zero

    def line(curve: list[CurvePoint]) -> tuple[list[float], list[float]]:
        points = sorted(curve, key=lambda point: point.delta)
        return [position(p.delta) for p in points], [p.epsilon_lower for p in points]

    exponents = range(-1, zero + 1, -max(2, -zero // 4))
    ticks = {exponent: f"1e{exponent}" for exponent in exponents}
    if criteria.delta == 0 or any(point.delta == 0 for point in method.curve):
        ticks[zero] = "0"
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set(xlim=(zero - 0.3 if zero in ticks else zero + 1.6, 0.3), xlabel="δ (log scale)")
    plain = line(_plain(method))
    tolerance = position(criteria.delta), criteria.epsilon
    return [
        *axes.plot(*line(method.curve), ".-", color=NAVY, zorder=3, label="Deciding bound"),
        *axes.plot(*plain, "--", color=BLUE, label="Against plain retraining"),
        *axes.plot(*tolerance, "x", color=ORANGE, mew=1.4, zorder=4, label="Tolerance"),
    ]


def _described(method: Assessment) -> str:
    ends = (end(method.curve, key=lambda point: point.delta) for end in (min, max))
    values = [f"{formats.lower(p.epsilon_lower)} at δ = {formats.setting(p.delta)}" for p in ends]
    return formats.listed(values)

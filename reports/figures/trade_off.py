"""Memory against cost, and accuracy against deletion capacity."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter

from reports.figures import canvas
from reports.figures.canvas import GREY, NAVY, ORANGE, PALE
from reports.figures.multiples import Multiples
from reports.findings import CapacityPoint, Findings, MethodFindings, Metric
from reports.text import formats, utility, wording
from reports.text.ranking import contenders, front
from reports.typesetting.document import Picture

_SHORTEST_TIME = 1e-3


def trade_off(findings: Findings) -> Picture:
    """Points are numbered and named beside the plot, since names on it would collide."""
    methods, best = contenders(findings), front(findings)
    height = max(52, 10 + 3.6 * len(methods))
    with canvas.canvas(height) as figure:
        axes = canvas.panel(figure, 13, 112, top=3)
        for number, (label, method) in enumerate(
            zip(canvas.labels(methods), methods, strict=True), 1
        ):
            _point(axes, method, str(number), filled=method.name in best)
            weight = "bold" if method.name in best else "normal"
            figure.text(0.765, 1 - (2 + 3.6 * number) / height, f"{number}  {label}", weight=weight)
        _logarithmic(axes)
        axes.margins(0.08, 0.12)
        low, high = np.log10(axes.get_xlim())
        axes.set_xlim(10 ** np.floor(low), 10 ** np.ceil(high))  # So that two ticks are labelled.
        axes.set(xlabel="Seconds per request (log scale)", ylabel="Memory distance")
        return canvas.export(figure, f"Memory against time. {wording.trade_off(findings)}")


def _point(axes: Axes, method: MethodFindings, number: str, *, filled: bool) -> None:
    if method.memory_distance is None:
        return
    seconds, distance = max(method.cost.seconds, _SHORTEST_TIME), method.memory_distance
    span = [max(end, _SHORTEST_TIME) for end in method.cost.seconds_range]
    axes.plot(span, [distance.value] * 2, [seconds] * 2, [distance.low, distance.high], color=GREY)
    axes.plot(seconds, distance.value, "o", ms=10, color=NAVY, mfc=NAVY if filled else "white")
    colour = "white" if filled else NAVY
    axes.text(
        seconds, distance.value, number, color=colour, size=6.5, ha="center", va="center_baseline"
    )


def capacities(findings: Findings) -> list[Picture]:
    gate = findings.task.metric(findings.task.gate)
    scale, plain = utility.scale(gate), findings.retrained.utility[gate.name] or 0

    def draw(axes: Axes, method: MethodFindings) -> list[Artist]:
        points = _points(method)
        rows = [point.rows for point in points]
        lows, values, highs = (
            [scale * getattr(p.utility, end) for p in points] for end in ("low", "value", "high")
        )
        axes.fill_between(rows, lows, highs, color=PALE, linewidth=0)
        _logarithmic(axes)
        axes.set_xlabel("Rows covered (log scale)")
        return [
            *axes.plot(rows, values, ".-", color=NAVY, label="With noise for so many rows"),
            axes.axhline(scale * plain, color=GREY, linestyle=":", label="Plain retraining"),
            axes.axvline(findings.request.rows, color=ORANGE, linestyle="--", label="This request"),
        ]

    ends = [p.utility.high for method in findings.methods for p in _points(method)]
    top = 100 if gate.is_share else max([plain, *ends]) or 1
    return Multiples[MethodFindings](
        f"Test {utility.gate_title(findings.task).lower()}",
        top,
        lambda m: bool(m.capacity),
        draw,
        lambda m: _described(m, gate),
    ).pictures(findings.methods)


def _points(method: MethodFindings) -> Sequence[CapacityPoint]:
    return method.capacity.points if method.capacity else []


def _described(method: MethodFindings, gate: Metric) -> str:
    return ", ".join(
        f"{utility.figure(gate, p.utility.value)} for {formats.counted(p.rows, 'row')}"
        for p in _points(method)
    )


def _logarithmic(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())

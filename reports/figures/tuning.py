"""Each tuned method's trials: cost against memory."""

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from reports.figures.canvas import BLUE, GREY, NAVY, ORANGE
from reports.figures.multiples import Multiples
from reports.findings import Findings, MethodFindings, Trial
from reports.text import formats, tuning
from reports.typesetting.document import Picture

_TOP = 1.5


def fronts(findings: Findings) -> list[Picture]:
    return Multiples[MethodFindings](
        "Memory distance", _TOP, lambda method: bool(_measured(method)), _draw, _described
    ).pictures(findings.methods)


def _measured(method: MethodFindings) -> list[Trial]:
    trials = method.tuning.trials if method.tuning else []
    return [trial for trial in trials if trial.memory_distance is not None]


def _points(trials: list[Trial]) -> tuple[list[float], list[float]]:
    costs = [100 * (trial.cost or 0) for trial in trials]
    return costs, [min(trial.memory_distance or 0, _TOP) for trial in trials]


def _draw(axes: Axes, method: MethodFindings) -> list[Artist]:
    assert method.tuning
    trials, best = _measured(method), method.tuning.best
    poor = [trial for trial in trials if trial.outcome == "inaccurate"]
    chosen = _points([best] if best in trials else [])
    drawn = [
        *axes.plot(*_points([t for t in trials if t not in poor]), ".", color=BLUE, label="Trial"),
        *axes.plot(*_points(poor), "x", color=GREY, ms=3, mew=0.7, label="Too inaccurate"),
        *axes.step(*_points(tuning.front(method.tuning)), where="post", color=NAVY, label="Front"),
        *axes.plot(*chosen, "o", color=ORANGE, mfc="none", ms=7, mew=1.3, label="Chosen"),
    ]
    widest = max(1, *_points(trials)[0])
    axes.set(xlabel="Work, % of retraining’s", xlim=(-0.05 * widest, 1.08 * widest))
    return [*drawn]


def _described(method: MethodFindings) -> str:
    points = zip(*_points(tuning.front(method.tuning) if method.tuning else []), strict=True)
    found = (f"{formats.estimate(y)} at {formats.estimate(x, 0)}%" for x, y in points)
    return ", ".join(found) or "no accurate trial"

"""Accuracy round by round, for methods that work in federated rounds."""

from collections.abc import Sequence
from functools import partial

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from reports.figures.canvas import NAVY, ORANGE, PALE
from reports.figures.multiples import Multiples
from reports.findings import Checkpoint, Findings, MethodFindings
from reports.text import formats
from reports.typesetting.document import Picture


def accuracy_by_round(findings: Findings) -> list[Picture]:
    return Multiples[MethodFindings](
        quantity="Test accuracy (%)",
        top=100,
        has_data=lambda method: bool(method.course),
        draw=partial(_draw, findings=findings),
        describe=_described,
    ).pictures(findings.methods)


def _draw(axes: Axes, method: MethodFindings, findings: Findings) -> list[Artist]:
    steps = (f"{p.rounds}: {p.stage}" for p in method.course if p.stage != "training")
    marked = ", ".join(steps)
    axes.set_xlabel(f"Round ({marked})" if marked else "Round")
    axes.locator_params(axis="x", integer=True, nbins=4)
    baseline = _retained(findings.retrained.course)
    artists = [
        *axes.plot(*_retained(method.course), ".-", color=NAVY, zorder=3, label="Retained classes"),
        *axes.plot(*baseline, color=PALE, linewidth=3, label="The same, for plain retraining"),
    ]
    if findings.original.utility.get("forgotten_classes") is None:
        return [*artists]
    gone = [
        (point.rounds, 100 * point.forgotten_classes)
        for point in method.course
        if point.forgotten_classes is not None
    ]
    rounds, shares = [point[0] for point in gone], [point[1] for point in gone]
    label = "Forgotten classes"
    return [*artists, *axes.plot(rounds, shares, "x--", color=ORANGE, ms=3.5, label=label)]


def _retained(course: Sequence[Checkpoint]) -> tuple[list[int], list[float]]:
    return [point.rounds for point in course], [100 * point.retained_classes for point in course]


def _described(method: MethodFindings) -> str:
    last = method.course[-1]
    return f"{formats.percent(last.retained_classes)} on retained classes after round {last.rounds}"

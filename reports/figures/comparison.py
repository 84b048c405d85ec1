"""Figures that set the methods side by side."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from reports.figures import canvas
from reports.figures.canvas import BLUE, GREY, INK, NAVY, ORANGE, PALE
from reports.findings import Assessment, Findings, Interval
from reports.text import formats, utility, wording
from reports.typesetting.document import Picture


def _left(methods: Sequence[Assessment]) -> float:
    """Room for the rows' labels."""
    return 4 + max(map(canvas.text_width, canvas.row_labels(methods)))


def bounds(methods: Sequence[Assessment], tolerance: float) -> Picture:
    left = _left(methods)
    readings = [_reading(method) for method in methods]
    right = 3 + max(map(canvas.text_width, readings))
    with canvas.canvas(canvas.rows_height(len(methods))) as figure:
        axes = canvas.panel(figure, left, canvas.WIDTH - left - right, top=5.5)
        limit = axes.axvline(tolerance, color=ORANGE, linestyle="--", label="Tolerance", zorder=3)
        shown = _lower_bounds(axes, methods)
        canvas.key(figure, [*shown, *_proofs(axes, methods), limit])
        canvas.label_rows(axes, methods)
        for row, reading in enumerate(readings):
            axes.text(1.01, row, reading, va="center", transform=axes.get_yaxis_transform())
        axes.set_xlabel("ε (larger means easier to tell from the reference)")
        summaries = (f"{m.name}: {text}" for m, text in zip(methods, readings, strict=True))
        return canvas.export(
            figure,
            f"ε of each method beside the tolerance of {formats.setting(tolerance)}. "
            + "; ".join(summaries),
        )


def _reading(method: Assessment) -> str:
    if not method.has_bound:
        return "no valid bound"
    parts = [f"ε ≥ {formats.lower(method.epsilon_lower)}"] if method.epsilon_lower else []
    if method.epsilon_proven is not None:
        parts.append(f"proven {wording.guarantee(method)}")
    elif method.claim and method.claim.declared:
        parts.append(f"ε ≤ {wording.proven(method)}")
    return ", ".join(parts) or "nothing detected"


def _lower_bounds(axes: Axes, methods: Sequence[Assessment]) -> list[Artist]:
    rows = [row for row, method in enumerate(methods) if method.has_bound]
    lowers = [methods[row].epsilon_lower or 0 for row in rows]
    ceilings = [methods[row].epsilon_ceiling or 0 for row in rows]
    axes.hlines(rows, 0, ceilings, color=PALE, linewidth=0.8, zorder=1)
    return [
        axes.hlines(rows, 0, lowers, color=NAVY, linewidth=5, label="ε is at least this"),
        *axes.plot(
            ceilings, rows, "|", color=GREY, ms=7, mew=1.4, label="Ceiling: most the runs can show"
        ),
    ]


def _proofs(axes: Axes, methods: Sequence[Assessment]) -> Sequence[Artist]:
    """A proven ε far beyond the rest is left to its label: it would flatten every bar."""
    reach = 3 * axes.get_xlim()[1]
    proofs = {
        row: method.epsilon_proven
        for row, method in enumerate(methods)
        if method.epsilon_proven is not None and method.epsilon_proven <= reach
    }
    if not proofs:
        return []
    lowers = [methods[row].epsilon_lower or 0 for row in proofs]
    axes.hlines(list(proofs), lowers, list(proofs.values()), color=BLUE, linewidth=2)
    label = "ε is at most this, by proof"
    return axes.plot(
        list(proofs.values()), list(proofs), "D", color=INK, mfc="white", zorder=4, label=label
    )


def distances(findings: Findings) -> Picture:
    """Memory and lost accuracy together, since a wrecked model can be close in one only."""
    methods, said = findings.methods, utility.words(findings.task)
    scale, unit = utility.loss_scale(findings.task), utility.loss_units(findings.task)[1]
    left = _left(methods)
    width = (canvas.WIDTH - left - 11) / 2
    with canvas.canvas(canvas.rows_height(len(methods))) as figure:
        near = canvas.panel(figure, left, width, top=5.5)
        _intervals(near, [method.memory_distance for method in methods], scale=1)
        plain = {row: m.distance.value for row, m in enumerate(methods) if m.distance}
        near.plot(list(plain.values()), list(plain), "x", color=GREY, zorder=1)
        near.axvline(1, color=GREY, linestyle=":", linewidth=0.9)
        near.set(title="Memory distance", xlabel="1 is no unlearning; × is from plain retraining")
        canvas.label_rows(near, methods)

        lost = canvas.panel(figure, left + width + 8, width, top=5.5)
        _intervals(lost, [method.utility_loss for method in methods], scale)
        lost.axvline(scale * findings.criteria.allowed_loss, color=ORANGE, linestyle="--")
        lost.set(title=said.lost, xlabel=f"{unit.capitalize()}; dashed is the limit", yticks=[])
        canvas.as_rows(lost, len(methods))
        return canvas.export(
            figure,
            f"Memory distance and {said.lost.lower()} for each method, with intervals. "
            f"The tables of this section give the values. {wording.leaders(findings)}",
        )


def _intervals(axes: Axes, spans: Sequence[Interval | None], scale: float) -> None:
    known = {row: span for row, span in enumerate(spans) if span}
    rows = list(known)
    axes.hlines(range(len(spans)), 0, 1, PALE, lw=0.4, transform=axes.get_yaxis_transform())
    axes.axvline(0, color=GREY, linewidth=0.5)
    lows = [scale * span.low for span in known.values()]
    axes.hlines(rows, lows, [scale * span.high for span in known.values()], NAVY, linewidth=1.6)
    axes.plot([scale * span.value for span in known.values()], rows, "o", color=NAVY, mfc="white")

"""What the attacks saw of one method: models' scores, records' margins and ROC curves."""

from itertools import takewhile

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from reports.figures import canvas
from reports.figures.canvas import BLUE, GREY, INK, NAVY, ORANGE, PALE
from reports.findings import Assessment, AttackFindings, Histogram, Membership
from reports.text import formats, utility
from reports.typesetting.document import Picture

_SMALLEST_RATE = 1e-3
_BINS = 25
_NO_CLASSES = "Not shown: it takes a score for each\nclass, and the true classes."


def strongest(method: Assessment) -> AttackFindings | None:
    return max(method.attacks, key=lambda a: (a.epsilon_lower, a.advantage), default=None)


def scored(attack: AttackFindings) -> tuple[list[float], list[float]]:
    """The scores without the first runs, on which the attack was still learning."""
    pairs = zip(attack.unlearned_scores, attack.reference_scores, strict=False)
    learning = len(list(takewhile(lambda pair: pair == (0, 0), pairs)))
    return attack.unlearned_scores[learning:], attack.reference_scores[learning:]


def evidence(method: Assessment, said: utility.Words) -> Picture:
    with canvas.canvas(46) as figure:
        models, margins, roc = (
            canvas.panel(figure, 11 + 57 * place, 43, top=5) for place in range(3)
        )
        models.set_title("a. Scores of models")
        margins.set_title(f"b. {said.score.capitalize()}s of forgotten rows")
        roc.set_title("c. Membership of rows (ROC)")
        found = method.diagnostics
        descriptions = [
            _scores(models, strongest(method)),
            _margins(margins, found.margins, said) if found else _absent(margins, _NO_CLASSES),
            _roc(roc, found.membership) if found else _absent(roc, _NO_CLASSES),
        ]
        return canvas.export(figure, f"Three panels for {method.name}. {' '.join(descriptions)}")


def _absent(axes: Axes, reason: str) -> str:
    axes.set_axis_off()
    axes.text(0, 0.9, reason, color=GREY, va="top", transform=axes.transAxes)
    return reason.replace("\n", " ")


def _key_above(axes: Axes, lines: int) -> None:
    """Leaves the top of the panel free for its key."""
    axes.set_ylim(0, axes.get_ylim()[1] / (1 - 0.11 * lines))
    axes.locator_params(nbins=4)
    axes.legend(loc="upper left", fontsize=7.5, handlelength=1.5)


def _scores(axes: Axes, attack: AttackFindings | None) -> str:
    unlearned, reference = scored(attack) if attack else ([], [])
    if not (unlearned and reference):
        return _absent(axes, "Not shown: no attack gave\nany model a score.")
    reach = max(np.abs([*unlearned, *reference]))
    edges = np.linspace(-reach, reach, _BINS + 1)
    axes.stairs(np.histogram(reference, edges)[0], edges, fill=True, color=PALE, label="Reference")
    axes.stairs(np.histogram(unlearned, edges)[0], edges, color=NAVY, lw=1.2, label="This method")
    axes.set(xlabel="Log-odds of “unlearned”", ylabel="Models", xlim=(-1.1 * reach, 1.1 * reach))
    _key_above(axes, lines=2)
    axes.locator_params(axis="y", integer=True)
    own, other = (formats.estimate(float(np.median(side))) for side in (unlearned, reference))
    return f"The strongest attack’s median log-odds are {own}, and {other} for the reference."


def _margins(axes: Axes, margins: Histogram | None, said: utility.Words) -> str:
    if margins is None:
        return _absent(axes, "Withheld: for so small a request\nit would show single rows.")
    retrained, unlearned = 100 * np.array([margins.retrained, margins.unlearned])
    axes.stairs(retrained, margins.edges, fill=True, color=PALE, label="Retrained")
    if margins.original:
        shares = 100 * np.array(margins.original)
        axes.stairs(shares, margins.edges, color=ORANGE, ls=":", lw=1.2, zorder=3, label="Original")
    axes.stairs(unlearned, margins.edges, color=NAVY, lw=1.2, label="This method")
    axes.set(xlabel=said.score_axis, ylabel=f"Share of {said.score}s (%)")
    _key_above(axes, lines=3)
    overlap = formats.estimate(np.minimum(unlearned, retrained).sum(), places=0)
    return f"The histogram of {said.score}s overlaps retraining’s by {overlap}%."


def _roc(axes: Axes, attacks: list[Membership]) -> str:
    if not attacks:
        return _absent(axes, "Not shown: no attack on\nsingle rows was scored.")
    floor = np.log10(_SMALLEST_RATE)
    guessing = axes.plot([floor, 0], [floor, 0], ":", color=INK, linewidth=0.8, label="Guessing")
    best, *others = sorted(
        attacks, key=lambda a: (a.tpr_at_1_percent_fpr.value, a.auc.value), reverse=True
    )
    lines = axes.plot(*_logarithms(best), color=NAVY, zorder=3, label=canvas.shortened(best.name))
    for attack in others:
        lines[1:] = axes.plot(*_logarithms(attack), color=BLUE, lw=0.6, label="Other attacks")
    ticks = np.arange(floor, 1)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(ticks, [f"{100 * 10**tick:g}" for tick in ticks])
    axes.set(xlim=(floor, 0.05), ylim=(floor, 0.08))
    axes.set(xlabel="False positives (%, log scale)", ylabel="True positives (%, log scale)")
    axes.legend(handles=[*lines, *guessing], loc="lower right", fontsize=7.5, handlelength=1.5)
    return f"The area under the ROC curve is {formats.estimate(best.auc.value)} for {best.name}."


def _logarithms(attack: Membership) -> NDArray[np.float64]:
    """A rate of zero lies far off the panel, so that no line runs along its edge."""
    return np.log10(np.maximum([attack.fpr, attack.tpr], 1e-12))

"""Where one model's score falls among those of the audit's own models."""

import numpy as np

from reports.figures import canvas
from reports.figures.canvas import BLUE, INK, ORANGE
from reports.findings import Ranks
from reports.typesetting.document import Picture

_GOLDEN = 0.618034
"""Steps of this size spread any number of dots evenly over their row."""


def placement(ranks: Ranks) -> Picture:
    """A score far beyond all the others is drawn at the edge: it would flatten them."""
    groups = {
        "Never saw the data": (ranks.reference_scores, BLUE),
        "Before unlearning": (ranks.original_scores, ORANGE),
    }
    known = [*ranks.reference_scores, *ranks.original_scores]
    room = (max(known) - min(known)) or 1
    shown = float(np.clip(ranks.score, min(known) - room, max(known) + room))
    label = "This file" if shown == ranks.score else "This file, which lies further out than drawn"
    with canvas.canvas(36) as figure:
        axes = canvas.panel(figure, 29, canvas.WIDTH - 31, top=5.5)
        for row, (scores, colour) in enumerate(groups.values()):
            heights = row + 0.6 * (np.arange(len(scores)) * _GOLDEN % 1 - 0.5)
            axes.plot(scores, heights, "o", color=colour, ms=3, mew=0, alpha=0.8)
        canvas.key(figure, [axes.axvline(shown, color=INK, linewidth=1.6, label=label)])
        axes.set_yticks(range(len(groups)), list(groups))
        canvas.as_rows(axes, len(groups))
        axes.set_xlabel("Score on the forgotten rows (higher is more like a model that saw them)")
        references, originals = (
            f"{sum(each < ranks.score for each in scores):,} of {len(scores):,}"
            for scores, _ in groups.values()
        )
        return canvas.export(
            figure,
            f"The file scores above {references} reference models and {originals} original ones.",
        )

"""For a deterministic learner: how far models lie from the retrained and the original one."""

from collections.abc import Sequence

from reports.figures import canvas
from reports.figures.canvas import NAVY, ORANGE, PALE
from reports.findings import Match
from reports.text import formats
from reports.typesetting.document import Picture


def match_distances(labels: Sequence[str], matches: Sequence[Match]) -> Picture:
    rows, left = range(len(matches)), 4 + max(map(canvas.text_width, labels))
    width = (canvas.WIDTH - left - 11) / 2
    sides = {
        "From the retrained model": ([match.to_retrained for match in matches], NAVY),
        "From the original model": ([match.to_original for match in matches], ORANGE),
    }
    with canvas.canvas(canvas.rows_height(len(matches))) as figure:
        for place, (title, (distances, colour)) in enumerate(sides.items()):
            axes = canvas.panel(figure, left + place * (width + 8), width, top=5.5)
            axes.barh(rows, [match.tolerance for match in matches], color=PALE)
            axes.plot(distances, rows, "o", color=colour, clip_on=False)
            axes.set(title=title, xlabel="Distance; in the shaded part it is the same", yticks=[])
            axes.set_xlim(0, 1.05 * max(1, *distances))
            canvas.as_rows(axes, len(matches))
        figure.axes[0].set_yticks(rows, labels)
        readings = (
            f"{label} lies {formats.estimate(match.to_retrained, 3)} from the retrained model and "
            f"{formats.estimate(match.to_original, 3)} from the original."
            for label, match in zip(labels, matches, strict=True)
        )
        return canvas.export(figure, " ".join(readings))

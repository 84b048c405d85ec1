"""Whether the decoys that were trained on gather at one end of the losses."""

import numpy as np

from reports.figures import canvas
from reports.figures.canvas import NAVY, ORANGE, PALE
from reports.findings import DecoyFindings
from reports.text import formats, wording
from reports.typesetting.document import Picture


def bands(findings: DecoyFindings) -> Picture:
    methods, seal, readings = findings.methods, findings.seal, []
    pitch = 158 / len(methods)
    with canvas.canvas(46) as figure:
        for place, method in enumerate(methods):
            sizes, trained = np.array([(b.decoys, b.trained_on) for b in method.bands]).T
            edges = 100 * np.append(0, sizes.cumsum()) / seal.pool
            axes = canvas.panel(figure, 12 + place * pitch, pitch - 6, top=9)
            axes.stairs(100 * trained / sizes, edges, fill=True, color=PALE)
            axes.stairs(100 * trained / sizes, edges, color=NAVY, linewidth=1.2)
            even = 100 * seal.trained_on / seal.pool
            line = axes.axhline(even, color=ORANGE, linestyle="--", label="Expected with no memory")
            title = wording.with_role(canvas.shortened(method.name), method)
            axes.set(title=title, xlim=(0, 100), ylim=(0, 104))
            axes.set_xlabel("Decoys, from the lowest loss to the highest (%)")
            share = formats.percent(trained[0] / sizes[0])
            readings.append(f"{method.name}: {share} of the lowest band were trained on.")
        figure.axes[0].set_ylabel("Trained on (%)")
        canvas.key(figure, [line])
        return canvas.export(figure, " ".join(readings))

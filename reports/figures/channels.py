"""The channels that pruning chose."""

from itertools import accumulate

from reports.figures import canvas
from reports.figures.canvas import BLUE, GREY, ORANGE
from reports.findings import Channels
from reports.typesetting.document import Picture


def channel_scores(channels: Channels) -> Picture:
    chosen = {place: channels.scores[place] for place, cut in enumerate(channels.pruned) if cut}
    with canvas.canvas(32) as figure:
        axes = canvas.panel(figure, 13, canvas.WIDTH - 15, top=4)
        edges = [place - 0.5 for place in range(len(channels.scores) + 1)]
        scores = axes.stairs(channels.scores, edges, fill=True, color=BLUE, label="Score")
        cuts = axes.plot(list(chosen), list(chosen.values()), "v", color=ORANGE, label="Pruned")
        for end in accumulate(channels.layer_widths[:-1]):
            axes.axvline(end - 0.5, color=GREY, linestyle=":", linewidth=0.8)
        axes.set(xlabel="Channel (dotted lines part the layers)", ylabel="Score", xmargin=0.005)
        axes.margins(y=0.15)
        canvas.key(figure, [scores, *cuts])
        return canvas.export(
            figure, f"The scores of {len(channels.scores)} channels, {len(chosen)} of them pruned."
        )

"""One small panel for each method, in rows between which a page may end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from reports.figures import canvas
from reports.findings import Assessment
from reports.typesetting.document import Picture

_PER_ROW = 4

Method = TypeVar("Method", bound=Assessment)


@dataclass(frozen=True)
class Multiples(Generic[Method]):
    quantity: str
    """The label of the vertical axis, which all panels share."""
    top: float
    has_data: Callable[[Method], bool]
    draw: Callable[[Axes, Method], Sequence[Artist]]
    """Returns the entries of the key."""
    describe: Callable[[Method], str]

    def pictures(self, methods: Sequence[Method]) -> list[Picture]:
        titled = zip(canvas.labels(methods), methods, strict=True)
        shown = [(title, method) for title, method in titled if self.has_data(method)]
        return [
            self._row(shown[start : start + _PER_ROW], keyed=start == 0)
            for start in range(0, len(shown), _PER_ROW)
        ]

    def _row(self, shown: Sequence[tuple[str, Method]], *, keyed: bool) -> Picture:
        # Fewer panels than fit in a row share its width, unless there are other rows to match.
        pitch = 161 / (max(2, len(shown)) if keyed else _PER_ROW)
        with canvas.canvas(42 if keyed else 37) as figure:
            for place, (title, method) in enumerate(shown):
                axes = canvas.panel(figure, 11 + pitch * place, pitch - 5, top=10 if keyed else 5)
                artists = self.draw(axes, method)
                axes.set(title=title, ylim=(-0.05 * self.top, 1.08 * self.top))
                axes.tick_params(labelleft=place == 0)
            figure.axes[0].set_ylabel(self.quantity)
            if keyed:
                canvas.key(figure, artists)
            described = "; ".join(f"{m.name}: {self.describe(m)}" for _, m in shown)
            return canvas.export(figure, f"{self.quantity}. {described}")

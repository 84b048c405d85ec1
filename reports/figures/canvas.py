"""What all figures share: size, type, colours and export."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager, ttfFontProperty
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path

from reports.findings import Assessment
from reports.text import wording
from reports.typesetting import fonts
from reports.typesetting.document import Picture

INK, NAVY, BLUE, ORANGE, GREY, PALE = (
    "#1b2430",
    "#17365d",
    "#5b8fc7",
    "#c25400",
    "#6b7480",
    "#d3dae3",
)

WIDTH = 170
"""Of the text on the page. All lengths are millimetres, so type keeps its size in the PDF."""

_WIDEST_LABEL = 33
_POINTS = 8

_STYLE: dict[str, Any] = {
    "font.family": fonts.FAMILIES,
    "font.size": _POINTS,
    "text.color": INK,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "reports",
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.labelpad": 2,
    "axes.linewidth": 0.5,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlepad": 4,
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.titley": 1,
    "legend.borderaxespad": 0.2,
    "legend.borderpad": 0,
    "legend.columnspacing": 1.4,
    "legend.frameon": False,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.2,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.5,
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    **{f"{axis}tick.major.size": 2 for axis in "xy"},
    **{f"{axis}tick.major.pad": 2 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.5 for axis in "xy"},
}


@cache
def _register_fonts() -> None:
    """Ahead of the system's fonts of the same names, whose widths may differ."""
    fontManager.ttflist[:0] = (
        replace(ttfFontProperty(FT2Font(str(path))), weight=weight)
        for family in fonts.FACES
        for path, weight in ((family[0], 400), (family[-1], 700))
    )


@contextmanager
def canvas(height: float) -> Iterator[Figure]:
    """A figure that ignores the user's matplotlib settings. Export it inside the block."""
    _register_fonts()
    with matplotlib.style.context(["default", _STYLE]):
        yield Figure(figsize=(WIDTH / 25.4, height / 25.4))


def rows_height(rows: int) -> float:
    return 15 + rows * (5.2 if rows <= 8 else 3.3)


def panel(figure: Figure, left: float, width: float, top: float, bottom: float = 9) -> Axes:
    """Placed by hand, since a layout engine would double the time to draw."""
    height = figure.get_figheight() * 25.4
    box = left / WIDTH, bottom / height, width / WIDTH, 1 - (top + bottom) / height
    return figure.add_axes(box)


def key(figure: Figure, artists: Sequence[Artist]) -> None:
    figure.legend(handles=artists, loc="upper right", ncols=len(artists))


def export(figure: Figure, alternative: str) -> Picture:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None})
    return Picture(svg.getvalue(), alternative)


def labels(methods: Sequence[Assessment]) -> list[str]:
    """Short names. Where shortening makes two alike, each gets its place in the tables."""
    short = [shortened(method.name) for method in methods]
    if len(set(short)) < len(short):
        short = [f"{place}. {name}" for place, name in enumerate(short, start=1)]
    return short


def row_labels(methods: Sequence[Assessment]) -> list[str]:
    return list(map(wording.with_role, labels(methods), methods))


def label_rows(axes: Axes, methods: Sequence[Assessment]) -> None:
    axes.set_yticks(range(len(methods)), row_labels(methods))
    as_rows(axes, len(methods))


def as_rows(axes: Axes, count: int) -> None:
    axes.set_ylim(count - 0.4, -0.6)
    axes.tick_params(axis="y", length=0, pad=5)
    axes.spines["left"].set_visible(False)


def text_width(text: str) -> float:
    _register_fonts()
    font = FontProperties(family=fonts.FAMILIES, size=_POINTS)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] * 25.4 / 72


def shortened(name: str) -> str:
    """Cuts from the middle, since names tend to differ at their ends."""
    text = fonts.drawable(name)
    kept = min(len(name) // 2, 16)
    while text_width(text) > _WIDEST_LABEL:
        text = fonts.drawable(f"{name[:kept]}…{name[len(name) - kept :]}")
        kept -= 1
    return text

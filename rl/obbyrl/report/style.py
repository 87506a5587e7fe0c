"""How figures look. They are as wide as a paper's page, and their text is sized for that."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from obbydsl.view.palette import INK
from obbyrl.report.measures import NOT_AVAILABLE

WIDTH = 7.0
"""In inches."""
MOST_PANEL_HEIGHT = 4.2
GREY = "#767d8b"
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK, "#8c6d31")
"""Okabe and Ito's, which colour-blind readers can tell apart, with brown for their yellow."""
CHARACTERS_PER_INCH = 17

STYLE: dict[str, Any] = {
    "figure.constrained_layout.use": True,
    "font.size": 7.5,
    "axes.titlesize": 7.5,
    "axes.linewidth": 0.6,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e8ec",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "lines.linewidth": 1.2,
    "pdf.fonttype": 42,
    "text.color": INK,
    "text.parse_math": False,
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    **{f"{axis}tick.labelsize": 6.5 for axis in "xy"},
    **{f"{axis}tick.major.size": 2 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
}


def panels(
    titles: Sequence[str], most_columns: int, aspect: float, margin: float, shared: bool = False
) -> tuple[Figure, list[Axes]]:
    """A panel for each title, `aspect` times as high as wide, in rows that are evenly filled."""
    rows = math.ceil(len(titles) / most_columns)
    columns = math.ceil(len(titles) / rows)
    width = min(WIDTH / max(columns, most_columns / 2), MOST_PANEL_HEIGHT / aspect)
    wrapped = [wrap(title, width - 0.15) for title in titles]
    heading = 0.13 * max(title.count("\n") + 1 for title in wrapped) + 0.1
    figure = Figure((max(width * columns, WIDTH / 2), rows * (width * aspect + heading) + margin))
    grid = list(figure.subplots(rows, columns, squeeze=False, sharex=shared, sharey=shared).flat)
    for axes, title in zip(grid, wrapped, strict=False):
        axes.set_title(title)
    for place in range(len(titles), len(grid)):
        grid[place].remove()
        grid[place - columns].tick_params(labelbottom=True)
    return figure, grid[: len(titles)]


def wrap(text: str, inches: float) -> str:
    return textwrap.fill(text, int(inches * CHARACTERS_PER_INCH), max_lines=6)


def round_ticks() -> MaxNLocator:
    return MaxNLocator(4, steps=[1, 2, 2.5, 5, 10], integer=True)


def step_ticks() -> EngFormatter:
    return EngFormatter(sep="")


def say_not_available(axes: Axes) -> None:
    axes.text(0.5, 0.5, NOT_AVAILABLE, color=GREY, ha="center", transform=axes.transAxes)

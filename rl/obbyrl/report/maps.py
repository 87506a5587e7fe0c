"""The figures that are drawn over a level, from above: a panel for each configuration."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, NullLocator
from numpy.typing import NDArray

from obbydsl.view.overlay import COLORMAP, PATH_COLORS
from obbyrl.exploration import CELL_SIZE
from obbyrl.report import style
from obbyrl.report.estimates import Numbers
from obbyrl.report.seeds import Path3D
from obbyrl.report.study import Configuration

Configurations = Sequence[Configuration]

FAILED, RARER = "#6f7684", "#1d2433"
ROUTE_COLORS = [color for color in PATH_COLORS if color != RARER]
VEIL = 0.45
"""The level is paled this much, so that paths stand out."""
NOWHERE = np.zeros((0, 2))
CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * CELL_SIZE / 2


def training_paths(configurations: Configurations) -> Figure | None:
    last = max(
        (steps for each in configurations for _, steps in each.portrait.early_paths), default=0
    )
    if not last:
        return None
    figure, grid = panels(configurations, 0.55)
    scale = Normalize(0, last)
    for axes, each in zip(grid, configurations, strict=True):
        paths = each.portrait.early_paths
        colors = colormaps[COLORMAP](scale([steps for _, steps in paths]))
        draw_paths(axes, [path for path, _ in paths], list(colors))
    _add_scale(figure, grid, scale, "Steps trained")
    return figure


def final_paths(configurations: Configurations) -> Figure:
    taken = Counter(route for each in configurations for _, route in each.portrait.final_paths)
    commonest = [route for route, _ in taken.most_common() if route is not None]
    colors: dict[str | None, str] = dict(zip(commonest, ROUTE_COLORS, strict=False))
    key = {style.wrap(str(route), 3.0): color for route, color in colors.items()}
    if len(commonest) > len(colors):
        key[f"{len(commonest) - len(colors)} rarer routes"] = RARER
    if None in taken:
        key["did not reach the goal"] = colors[None] = FAILED
    lines = sum(label.count("\n") + 1 for label in key)
    figure, grid = panels(configurations, 0.08 * lines + 0.2)
    for axes, each in zip(grid, configurations, strict=True):
        paths = sorted(each.portrait.final_paths, key=lambda path: path[1] is not None)
        draw_paths(axes, [path for path, _ in paths], [colors.get(way, RARER) for _, way in paths])
    handles = [Line2D([], [], color=color) for color in key.values()]
    figure.legend(
        handles, list(key), loc="outside lower center", ncols=int(figure.get_figwidth() // 3.2) or 1
    )
    return figure


def explored_cells(configurations: Configurations) -> Figure | None:
    mapped = [
        (each, cells) for each in configurations if (cells := each.portrait.cells) is not None
    ]
    if not mapped:
        return None
    steps = np.concatenate([cells[:, 2] for _, cells in mapped])
    scale = LogNorm(steps.min(), max(steps.max(), 10 * steps.min()))
    return cell_maps(mapped, scale, "Step of the first visit")


def cell_maps(
    mapped: Sequence[tuple[Configuration, NDArray[Any]]], scale: Normalize, title: str
) -> Figure:
    """From (cells, 3) centres in X and Z, and values."""
    places = np.vstack([cells[:, :2] for _, cells in mapped])
    figure, grid = panels([each for each, _ in mapped], 0.55, places)
    for axes, (_, cells) in zip(grid, mapped, strict=True):
        squares = PolyCollection(list(cells[:, None, :2] + CORNERS), array=cells[:, 2], norm=scale)
        squares.set(cmap=COLORMAP, linewidth=0, alpha=0.7, antialiased=False, zorder=2)
        axes.add_collection(squares, autolim=False)
    _add_scale(figure, grid, scale, title)
    return figure


def panels(
    configurations: Configurations, margin: float, also_shown: Numbers = NOWHERE
) -> tuple[Figure, list[Axes]]:
    """Panels are sized for the level's shape: many to a row for a long course, few for a wide."""
    frames = [each.portrait.backdrop.frame(also_shown) for each in configurations]
    width, depth = np.ptp(frames[0], axis=0)
    aspect = float(np.clip(depth / width, 0.3, 3))
    columns = round(np.interp(aspect, (0.3, 1, 1.5, 3), (2, 4, 5, 7)))
    figure, grid = style.panels([each.label for each in configurations], columns, aspect, margin)
    figure.set_layout_engine("compressed")
    for axes, each, frame in zip(grid, configurations, frames, strict=True):
        each.portrait.backdrop.draw(axes, frame)
    return figure, grid


def draw_paths(axes: Axes, paths: Sequence[Path3D], colors: Sequence[object]) -> None:
    veil = Rectangle((0, 0), 1, 1, transform=axes.transAxes, zorder=1.5)
    axes.add_artist(veil).set(color="white", alpha=VEIL, linewidth=0)
    lines = LineCollection([path[:, ::2] for path in paths], linewidths=0.5, zorder=2)
    lines.set(color=colors, alpha=0.85)
    axes.add_collection(lines, autolim=False)


def _add_scale(figure: Figure, grid: list[Axes], scale: Normalize, title: str) -> None:
    shrink = min(3 / figure.get_figwidth(), 0.9)
    colors = ScalarMappable(scale, COLORMAP)
    bar = figure.colorbar(colors, ax=grid, location="bottom", shrink=shrink, aspect=40, pad=0.03)
    bar.set_label(title)
    if isinstance(scale, LogNorm):
        bar.ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    bar.ax.xaxis.set_major_formatter(style.step_ticks() if (scale.vmax or 0) >= 1 else "{x:g}")
    bar.ax.xaxis.set_minor_locator(NullLocator())
    bar.ax.spines[:].set_visible(False)

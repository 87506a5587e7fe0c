"""The figures of world models: disagreement over the level, and imagined against real rollouts."""

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from obbydsl.view.palette import INK
from obbyrl.report import maps, style
from obbyrl.report.study import Configuration

Configurations = Sequence[Configuration]

REAL, IMAGINED = INK, "#0072ff"


def disagreement(configurations: Configurations) -> Figure | None:
    mapped = [
        (each, cells)
        for each in configurations
        if (cells := each.portrait.disagreement) is not None
    ]
    if not mapped:
        return None
    values = np.concatenate([cells[:, 2] for _, cells in mapped]).clip(min=1e-9)
    low, high = np.quantile(values, [0.01, 0.99])
    return maps.cell_maps(mapped, LogNorm(low, max(high, 10 * low)), "Disagreement")


def imagined_paths(configurations: Configurations) -> Figure | None:
    shown = [(each, found) for each in configurations if (found := each.portrait.rollouts)]
    if not shown:
        return None
    figure, grid = maps.panels([each for each, _ in shown], 0.45)
    for axes, (_, rollouts) in zip(grid, shown, strict=True):
        maps.draw_paths(axes, list(rollouts.real.swapaxes(0, 1)), [REAL])
        dreamt = list(rollouts.imagined[..., ::2].swapaxes(0, 1))
        lines = LineCollection(dreamt, colors=IMAGINED, linewidths=0.7, linestyles=":", zorder=3)
        axes.add_collection(lines, autolim=False)
        axes.scatter(
            rollouts.real[0, :, 0], rollouts.real[0, :, 2], s=2, color=REAL, linewidths=0, zorder=3
        )
        errors = np.linalg.norm(rollouts.imagined[-1] - rollouts.real[-1], axis=1)
        axes.set_title(f"{axes.get_title()}\n{np.median(errors):.1f} studs apart")
    key = [Line2D([], [], color=REAL), Line2D([], [], color=IMAGINED, linestyle=":")]
    figure.legend(key, ["real", "imagined"], loc="outside lower center", ncols=2)
    return figure


def imagined_images(configurations: Configurations) -> Figure | None:
    rows = [
        (f"{style.wrap(each.label, 1.2)}\n{kind}", images)
        for each in configurations
        if (found := each.portrait.rollouts)
        for kind, images in {"real": found.real_images, "imagined": found.imagined_images}.items()
        if images is not None
    ]
    if not rows:
        return None
    figure = Figure((style.WIDTH, 0.68 * len(rows) + 0.2))
    grid = figure.subplots(len(rows), len(rows[0][1]))
    for strip, (label, images) in zip(grid, rows, strict=True):
        for axes, image in zip(strip, images, strict=True):
            axes.imshow(image, cmap="gray_r", vmin=0, vmax=1)
            axes.set(xticks=[], yticks=[])
            axes.spines[:].set_visible(True)
        strip[0].set_ylabel(label, rotation=0, ha="right", va="center")
    for step, axes in enumerate(grid[0]):
        axes.set_title(f"+{step}" if step else "start")
    return figure

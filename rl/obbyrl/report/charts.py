"""The charts: results, learning curves and entropy histograms."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from obbydsl.scene.training import MAX_ENTROPY
from obbydsl.view.palette import INK
from obbyrl.report import measures, style
from obbyrl.report.densities import prior_density, prior_of
from obbyrl.report.estimates import band
from obbyrl.report.measures import Measure
from obbyrl.report.seeds import ENTROPY_EDGES
from obbyrl.report.study import Configuration

Configurations = Sequence[Configuration]

CURVES = (measures.SUCCESS, measures.LENGTH, measures.ENTROPY, measures.CELLS)
MOST_CURVES_IN_A_MIX = 6


def results(configurations: Configurations) -> Figure:
    return dot_plot(configurations, measures.RESULTS)


def exploration(configurations: Configurations) -> Figure | None:
    if not any(each.estimate(measures.CELLS) for each in configurations):
        return None
    return dot_plot(configurations, (measures.EARLY_CELLS, measures.CELLS))


def dot_plot(configurations: Configurations, shown: Sequence[Measure]) -> Figure:
    labels = [style.wrap(each.label, 2.2) for each in configurations]
    row = 0.13 * max(label.count("\n") + 1 for label in labels) + 0.1
    figure = Figure((style.WIDTH, 0.55 + row * len(labels)))
    grid = figure.subplots(1, len(shown), sharey=True)
    for axes, measure in zip(grid, shown, strict=True):
        for place, configuration in enumerate(configurations):
            _draw_estimate(axes, place, configuration, measure)
        axes.set_title(measure.title)
        axes.grid(axis="x")
        axes.tick_params(left=False)
        axes.xaxis.set_major_locator(style.round_ticks())
        top = 1.0 if measure is measures.SUCCESS else max(axes.dataLim.x1, 2.0)
        axes.set_xlim(-0.04 * top, 1.06 * top)
        if measure is measures.SUCCESS:
            axes.set_xticks([0, 0.5, 1])
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        elif not any(each.estimate(measure) for each in configurations):
            axes.set_xticks([])
    grid[0].set_yticks(range(len(labels)), labels, fontsize=7)
    grid[0].set_ylim(len(labels) - 0.4, -0.6)
    return figure


def _draw_estimate(axes: Axes, place: int, configuration: Configuration, measure: Measure) -> None:
    if (estimate := configuration.estimate(measure)) is None:
        across = axes.get_yaxis_transform()
        axes.text(0.06, place, measures.NOT_AVAILABLE, c=style.GREY, va="center", transform=across)
        return
    values = [value for value in configuration.values(measure) if value is not None]
    if estimate.interval:
        axes.plot(values, [place + 0.24] * len(values), "|", color=style.GREY, ms=3.5, mew=0.7)
        axes.plot(estimate.interval, [place, place], color=style.COLORS[0])
    axes.plot(estimate.mean, place, "o", color=style.COLORS[0], markersize=3.5)


def curves(configurations: Configurations) -> Figure:
    rows = _curve_rows(configurations)
    heights = [1.6 + 0.16 * _key_lines(row) for row in rows]
    figure = Figure((style.WIDTH, sum(heights)))
    strips = figure.subfigures(len(rows), height_ratios=heights, squeeze=False)[:, 0]
    first: Sequence[Axes | None] = [None] * len(CURVES)
    for strip, row in zip(strips, rows, strict=True):
        places = enumerate(first, start=1)
        grid = [strip.add_subplot(1, len(CURVES), place, sharey=above) for place, above in places]
        first = grid
        for axes, measure in zip(grid, CURVES, strict=True):
            _draw_curves(axes, row, measure)
        lines = [Line2D([], [], color=color) for color in style.COLORS[: len(row)]]
        strip.legend(lines, _key_labels(row), loc="outside lower center", ncols=_key_columns(row))
    for axes in figure.axes:
        axes.set_ylim(bottom=0)
    return figure


def _key_labels(configurations: Configurations) -> list[str]:
    return [style.wrap(each.label, style.WIDTH - 1) for each in configurations]


def _key_lines(configurations: Configurations) -> int:
    lines = sum(len(label.splitlines()) for label in _key_labels(configurations))
    return math.ceil(lines / _key_columns(configurations))


def _key_columns(configurations: Configurations) -> int:
    widest = max(len(each.label) for each in configurations) + len("-----   ")
    most = int(style.WIDTH * style.CHARACTERS_PER_INCH // widest) or 1
    return math.ceil(len(configurations) / math.ceil(len(configurations) / most))


def _curve_rows(configurations: Configurations) -> list[Configurations]:
    """A crowd of curves is parted by objective, and then so that no colour repeats."""
    if len(configurations) <= MOST_CURVES_IN_A_MIX:
        return [configurations]
    rows: list[list[Configuration]] = []
    most = len(style.COLORS)
    for _, family in itertools.groupby(configurations, lambda each: each.objective.name):
        kin = list(family)
        if rows and len(rows[-1]) == 1 and len(kin) < most:
            rows[-1] += kin
        else:
            rows += [kin[start : start + most] for start in range(0, len(kin), most)]
    return list(rows)


def _draw_curves(axes: Axes, configurations: Configurations, measure: Measure) -> None:
    for configuration, color in zip(configurations, style.COLORS, strict=False):
        own = [seed.curve(measure.key) for seed in configuration.seeds]
        mean = band(own, configuration.bounded(measure).bounds)
        end = mean.steps.max(initial=0) if mean else 0
        for steps, values in own:
            if steps.max(initial=0) > end:
                axes.plot(steps[steps >= end], values[steps >= end], color=color, linewidth=0.4)
        if mean:
            axes.fill_between(mean.steps, mean.low, mean.high, color=color, alpha=0.13, lw=0)
            axes.plot(mean.steps, mean.mean, color=color, marker="." * (len(mean.steps) == 1))
    if not any(len(np.asarray(line.get_xdata())) for line in axes.lines):
        style.say_not_available(axes)
        axes.tick_params(labelbottom=False, labelleft=False)
    axes.set(title=measure.title, xlabel="Steps", xlim=(0, None))
    axes.grid()
    axes.xaxis.set_major_locator(style.round_ticks())
    axes.xaxis.set_major_formatter(style.step_ticks())
    if measure is measures.SUCCESS:
        axes.set_ylim(0, 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def entropy_histograms(configurations: Configurations) -> Figure:
    titles = [each.label for each in configurations]
    figure, grid = style.panels(titles, 5, 0.72, 0.65, shared=True)
    priors = [prior_of(each.objective) for each in configurations]
    drawn = [prior for prior in priors if prior]
    entropies = np.linspace(0, MAX_ENTROPY, 300)[1:-1]
    tallest = 0.0
    for axes, configuration, own in zip(grid, configurations, priors, strict=True):
        density = np.mean([seed.entropy_density for seed in configuration.seeds], axis=0)
        axes.stairs(density, ENTROPY_EDGES, fill=True, color=style.COLORS[0], alpha=0.65)
        tallest = max(tallest, density.max())
        if prior := own or next(iter(drawn), None):
            heights = prior_density(prior, entropies)
            axes.plot(entropies, heights, color=INK, linewidth=0.9, linestyle="-" if own else ":")
            tallest = max(tallest, float(np.quantile(heights, 0.97)))
    grid[0].set(xlim=(0, MAX_ENTROPY), ylim=(0, 1.12 * tallest), xticks=range(5))
    figure.supylabel("Density", fontsize="medium")
    figure.supxlabel("A state's entropy (nats)", fontsize="medium")
    key: list[Artist] = [
        Patch(color=style.COLORS[0], alpha=0.65, linewidth=0, label="Visited states")
    ]
    if drawn:
        key.append(Line2D([], [], color=INK, linewidth=0.9, label="The objective's prior"))
    if drawn and None in priors:
        label = f"The {drawn[0].prior.replace('_', ' ')} prior, for comparison"
        key.append(Line2D([], [], color=INK, linewidth=0.9, linestyle=":", label=label))
    figure.legend(handles=key, loc="outside upper center", ncols=len(key))
    return figure

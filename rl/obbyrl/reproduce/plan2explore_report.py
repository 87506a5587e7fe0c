"""The Plan2Explore study's page: its comparisons, and then the usual report of the explorers."""

from functools import partial
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from obbyrl.report import Cell, Chart, Section, Study, Table, style, write_report
from obbyrl.report.measures import CELLS, NOT_AVAILABLE, SUCCESS, Measure
from obbyrl.reproduce.plan2explore_findings import (
    LEAST_DREAMER,
    PAPER_SHARES,
    RIVALS,
    WAYS,
    BySeed,
    Findings,
)

TITLE = "Planning to Explore via Self-Supervised World Models"
ASIDE = ("results", "entropy", "exploration", "training-paths")
"""The usual figures that say little about this study."""


def write_study(findings: Findings, explorers: Study | None, page: Path) -> None:
    coverage, success, shares = summary_tables(findings)
    chart = Chart(
        "success",
        "Success at each task",
        "A bar is a mean, and a dot one seed.",
        partial(success_chart, findings),
    )
    budgets = (
        "Every explorer had the same steps and updates, and all agents have the same reward for "
        "a task. Adapting takes more updates, so Dreamer is also adapted to its own task, and each "
        "seed counts with the better of its two agents. Only few-shot agents took more steps."
    )
    sections = [
        Section("Coverage", [coverage]),
        Section("Tasks", [budgets, shares, chart, success]),
    ]
    if findings.left_out:
        sections.append(Section("Left out", findings.left_out))
    write_report(explorers, page, f"{TITLE}, reproduced", sections, without=ASIDE)


def summary_tables(findings: Findings) -> list[Table]:
    return [_coverage_table(findings), _success_table(findings), _share_table(findings)]


def _coverage_table(findings: Findings) -> Table:
    rows = []
    for level, cells in findings.cells.items():
        counts = [_seeds_cell(CELLS, cells.get(method)) for method in ("plan2explore", "random")]
        rows.append([Cell(level), *counts, _cell(findings.coverage_ratio(level), ".2f")])
    caption = "Cells that some step was in: the mean, above each seed's."
    return Table(["Cells explored", "Plan2Explore", "Random", "Ratio"], rows, caption)


def _success_table(findings: Findings) -> Table:
    rows = []
    for way in WAYS:
        rates = [_seeds_cell(SUCCESS, ways.get(way)) for ways in findings.success.values()]
        rows.append([Cell(way), *rates, _cell(findings.updates.get(way), ",")])
    columns = ["Success", *(f"{level}: {task}" for level, task in findings.success), "Updates"]
    return Table(columns, rows, "In sampled episodes from the spawn: the mean, above each seed's.")


def _share_table(findings: Findings) -> Table:
    rows = []
    for way in RIVALS:
        shares = [findings.share(way, level) for level in (*findings.cells, None)]
        paper = f"{PAPER_SHARES[way]:.0%}" if way in PAPER_SHARES else ""
        rows.append([Cell(way), *(_cell(share, ".1%") for share in shares), Cell(paper)])
    caption = (
        f"Ratios of mean success, over the {len(findings.counted)} of {len(findings.success)} "
        f"tasks at which Dreamer reaches {LEAST_DREAMER:.0%}. The paper's are of scores, on "
        "other tasks."
    )
    return Table(["Share of Dreamer's", *findings.cells, "All", "Paper"], rows, caption)


def _cell(value: float | None, form: str) -> Cell:
    return Cell(NOT_AVAILABLE if value is None else format(value, form))


def _seeds_cell(measure: Measure, values: BySeed | None) -> Cell:
    if not values:
        return Cell(NOT_AVAILABLE)
    each = " / ".join(map(measure.show, values.values())) if len(values) > 1 else ""
    return Cell(measure.show(fmean(values.values())), interval=each)


def success_chart(findings: Findings) -> Figure | None:
    if not findings.success:
        return None
    figure = Figure((style.WIDTH, 1.8))
    grid = figure.subplots(1, len(findings.success), sharey=True, squeeze=False)[0]
    for axes, ((level, task), ways) in zip(grid, findings.success.items(), strict=True):
        for place, (way, color) in enumerate(zip(WAYS, style.COLORS, strict=False)):
            if rates := list(ways.get(way, {}).values()):
                axes.barh(place, fmean(rates), 0.7, color=color, alpha=0.55)
                axes.plot(rates, [place] * len(rates), "o", color=color, ms=2.5, clip_on=False)
        axes.set(title=f"{level}: {task}", xlim=(0, 1), xticks=[0, 0.5, 1])
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.tick_params(left=False)
        axes.grid(axis="x")
    grid[0].set_yticks(range(len(WAYS)), WAYS)
    grid[0].set_ylim(len(WAYS) - 0.5, -0.5)
    return figure

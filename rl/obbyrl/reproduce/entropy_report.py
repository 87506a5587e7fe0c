"""The entropy study's page: the paper's tables and figures, and then the usual report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from obbyrl.report import (
    Cell,
    Chart,
    Section,
    Table,
    charts,
    maps,
    measures,
    write_report,
)
from obbyrl.report.measures import NOT_AVAILABLE, Measure
from obbyrl.report.sections import estimate_cells
from obbyrl.report.seeds import FINAL_PATHS, PATHS_PER_CHECKPOINT
from obbyrl.report.study import Configuration
from obbyrl.reproduce.entropy import Arm
from obbyrl.reproduce.entropy_findings import (
    CHECKPOINTS,
    FIRST_TRY,
    LOSSES,
    PAPER_DTW,
    Contest,
    Finding,
    Findings,
)
from obbyrl.reproduce.entropy_paper import ENTRIES, PATHS, RATIO, TITLE
from obbyrl.sweep.conditions import assignment

TIMES = Measure("ratio", "Ratio", ".2f")
BESIDE_DTW = (measures.SUCCESS, measures.LENGTH, measures.ROUTES)
DECISIVE = ("steps", "learning_rate", "minibatches")
"""The settings in which the arms differ."""
REDRAWN = ("training-paths", "final-paths", "entropy")
"""The usual figures that the paper's own replace."""


def write_study(findings: Findings, page: Path) -> None:
    sections = [
        _verdict(findings),
        _table_1(findings),
        Section("Table 2", [loss_table(findings)]),
        Section("Figures", _figures(findings)),
    ]
    write_report(findings.study, page, f"{TITLE}, reproduced", sections, without=REDRAWN)


def summary_tables(findings: Findings) -> list[Table]:
    """For a terminal."""
    columns = ("Paper", "DTW", "Success", "Length", "Routes")
    wide = [dtw_table(findings, arm, (PAPER_DTW, *BESIDE_DTW)) for arm in findings.arms]
    tables = [Table([table.columns[0], *columns], table.rows) for table in wide]
    return [*tables, contest_table(findings)]


def _verdict(findings: Findings) -> Section:
    claim = (
        f"The paper's best moments objective has {RATIO:.2f} times the DTW of its best entropy "
        "bonus. Its level, network width and PPO settings are not given, so compare ratios and "
        "orderings with it, not absolute values."
    )
    return Section("Moments against the bonus", [claim, contest_table(findings)])


def contest_table(findings: Findings) -> Table:
    columns = ["Arm", "Measure", "Success", "Best moments", "Best bonus", "Ratio"]
    caption = (
        "A ratio is of means over seeds, above its 95% interval (Welch's, on the logarithm). "
        "As in the paper, each side's best is chosen on the same runs, which the interval does "
        "not allow for."
    )
    return Table(columns, [_contest_row(each) for each in findings.contests], caption)


def _contest_row(contest: Contest) -> list[Cell | str]:
    least = f"≥ {contest.least_success:.0%}" if contest.least_success else "any"
    rivals = map(_rival_cell, (contest.moments, contest.bonus))
    return [contest.arm.form, contest.measure.title, least, *rivals, _ratio_cell(contest)]


def _rival_cell(finding: Finding | None) -> Cell:
    if finding is None:
        return Cell(NOT_AVAILABLE)
    success, length, routes = (cell.text for cell in _cells(finding, BESIDE_DTW))
    return Cell(finding.entry.name, f"{success} success, {length} steps, {routes} routes")


def _ratio_cell(contest: Contest) -> Cell:
    if not (contest.moments and (ratio := contest.ratio)):
        return Cell(NOT_AVAILABLE)
    seeds = len(contest.moments.configuration.seeds)
    return Cell(
        TIMES.show(ratio.mean),
        interval=TIMES.show_range(*ratio.interval) if ratio.interval else "",
        note=f"{ratio.seeds} of {seeds} seeds" if ratio.seeds < seeds else "",
    )


def _table_1(findings: Findings) -> Section:
    protocol = (
        f"As in the paper, DTW is the mean over the pairs of {PATHS} successful episodes of a "
        "checkpoint, and then over the ten checkpoints. One is not counted if it has no success in "
        f"{FIRST_TRY} episodes, or too few in {findings.study.sampling.episodes:,}. The other "
        "figures are the last policy's."
    )
    shown = (PAPER_DTW, CHECKPOINTS, *BESIDE_DTW, measures.WINNING_LENGTH)
    return Section(
        "Table 1", [protocol, *(dtw_table(findings, arm, shown) for arm in findings.arms)]
    )


def dtw_table(findings: Findings, arm: Arm, shown: Sequence[Measure]) -> Table:
    rows = []
    for each in findings.of(arm):
        paper = Cell(f"{each.entry.dtw:.1f}", f"± {each.entry.deviation:.1f}")
        rows.append([Cell(each.entry.name), paper, *_cells(each, shown)])
    columns = [f"The {arm.form} arm", "The paper's DTW", *(measure.title for measure in shown)]
    traits = findings.of(arm)[0].configuration.traits
    settings = ", ".join(assignment(name, traits[name]) for name in DECISIVE)
    caption = (
        f"M1\N{EN DASH}k at w matches the first k moments, in the {arm.form} form, with weight w. "
        f"All of these train with {settings}."
    )
    return Table(columns, rows, caption)


def loss_table(findings: Findings) -> Table:
    rows: list[list[Cell | str]] = []
    for entry in (each for each in ENTRIES if each.losses):
        paper = [loss.show(value) for loss, value in zip(LOSSES, entry.losses or (), strict=True)]
        rows.append([entry.name, "the paper", *paper, NOT_AVAILABLE])
        for each in (each for each in findings.entries if each.entry == entry):
            rows.append(["", each.arm.form, *_cells(each, (*LOSSES, measures.SUCCESS))])
    columns = ["Objective", "Form", *(loss.title for loss in LOSSES), measures.SUCCESS.title]
    caption = (
        "The loss of moment j is (mean Hʲ − j!)², over the states that the last policy visits."
    )
    return Table(columns, rows, caption)


def _cells(finding: Finding, shown: Sequence[Measure]) -> list[Cell]:
    return estimate_cells(finding.configuration, shown)


def _figures(findings: Findings) -> list[Chart]:
    bonuses = [
        _named(each, each.entry.name)
        for each in findings.of(findings.arms[0])
        if not each.entry.order
    ]
    moments = [
        _named(each, f"{each.entry.name}, {each.arm.form}")
        for each in findings.entries
        if each.entry.order
    ]
    early = f"{PATHS_PER_CHECKPOINT} episodes from each checkpoint of the first seed."
    final = f"{FINAL_PATHS} episodes of the first seed's last policy, coloured by route."
    states = "Of the states that the last policy visits, averaged over seeds."
    cells = "A dot is a mean, a line its interval, and a tick one seed."
    figures = [
        ("1", "Paths over training", early, maps.training_paths, bonuses),
        ("2", "Cells explored before the first success", cells, charts.exploration, bonuses),
        ("3a", "Entropy with the bonus", states, charts.entropy_histograms, bonuses),
        ("3b", "Paths with the bonus", final, maps.final_paths, bonuses),
        ("4", "Entropy with moments", states, charts.entropy_histograms, moments),
        ("5", "Paths with moments", final, maps.final_paths, moments),
    ]
    return [
        Chart(f"figure-{number}", f"Figure {number}: {heading}", caption, partial(draw, shown))
        for number, heading, caption, draw, shown in figures
        if shown
    ]


def _named(finding: Finding, label: str) -> Configuration:
    return replace(finding.configuration, label=label)

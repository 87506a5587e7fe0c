"""What a page is made of. A study adds its own sections of text, tables and charts to a report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from obbyrl.report.estimates import estimate
from obbyrl.report.measures import NOT_AVAILABLE, Measure
from obbyrl.report.study import Configuration


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""
    note: str = ""


@dataclass(frozen=True)
class Table:
    """Each row starts with its name."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    caption: str = ""

    @property
    def cells(self) -> list[list[Cell]]:
        return [
            [Cell(each) if isinstance(each, str) else each for each in row] for row in self.rows
        ]


@dataclass(frozen=True)
class Chart:
    name: str
    """Of its PNG and PDF files."""
    heading: str
    caption: str
    draw: Callable[[], Figure | None]
    """It is called with the report's style in force. If it gives None, the chart is left out."""


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: Sequence[str | Table | Chart]
    """A string is a paragraph of plain text."""


def estimate_cell(measure: Measure, values: Sequence[float | None]) -> Cell:
    """The mean and the interval of a value for each seed, which is None where it has none."""
    if (found := estimate(values, measure.bounds)) is None:
        return Cell(NOT_AVAILABLE)
    low, high = found.interval or (found.mean, found.mean)
    return Cell(
        measure.show(found.mean),
        interval=measure.show_range(low, high) if high > low else "",
        note=f"{found.seeds} of {len(values)} seeds" if found.seeds < len(values) else "",
    )


def estimate_cells(configuration: Configuration, shown: Sequence[Measure]) -> list[Cell]:
    bounded = map(configuration.bounded, shown)
    return [estimate_cell(measure, configuration.values(measure)) for measure in bounded]


def measures_table(configurations: Sequence[Configuration], shown: Sequence[Measure]) -> Table:
    rows = []
    for each in configurations:
        rows.append([Cell(each.label), Cell(str(len(each.seeds))), *estimate_cells(each, shown)])
    return Table(["Configuration", "Seeds", *(measure.title for measure in shown)], rows)

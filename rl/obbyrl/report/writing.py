"""Writing a study: the page, each figure as PNG and PDF, and the table of runs as CSV."""

import base64
import csv
import io
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import jinja2
import matplotlib.style
from matplotlib.figure import Figure

from obbydsl.files import replacing, write_text
from obbyrl.exploration import CELL_SIZE
from obbyrl.report import charts, maps, measures, seeds, style, world_models
from obbyrl.report.sections import Chart, Section, Table, measures_table
from obbyrl.report.study import Comparison, Configuration, Study
from obbyrl.sweep.conditions import assignment

DOTS_PER_INCH = 250
FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")

FIGURES: dict[str, Callable[[Sequence[Configuration]], Figure | None]] = {
    "results": charts.results,
    "curves": charts.curves,
    "entropy": charts.entropy_histograms,
    "training-paths": maps.training_paths,
    "final-paths": maps.final_paths,
    "exploration": charts.exploration,
    "cells": maps.explored_cells,
    "disagreement": world_models.disagreement,
    "imagined-paths": world_models.imagined_paths,
    "imagined-images": world_models.imagined_images,
}


@dataclass(frozen=True)
class Picture:
    name: str
    png: str
    """In base 64."""
    share: float
    """Of the page's width."""


def files_folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}-files")


def write_report(
    study: Study | None,
    page: str | Path,
    title: str = "Report",
    sections: Sequence[Section] = (),
    without: Collection[str] = (),
) -> None:
    """Write the page, and beside it the folder `NAME-files`. The page needs none of those.

    `sections` come before the study's levels, and `without` names those of the usual `FIGURES`
    that they make needless. With no study, the page has the sections alone.
    """
    folder = files_folder(Path(page))
    if study:
        write_text(folder / "runs.csv", _as_csv(study))
    levels = _draw_levels(study.levels if study else (), folder, without)
    own = [block for section in sections for block in section.blocks if isinstance(block, Chart)]
    pictures = _draw({chart.name: chart.draw for chart in own}, folder)
    text = _template().render(
        title=title, study=study, levels=levels, sections=sections, own_pictures=pictures
    )
    write_text(Path(page), text)


def _template() -> jinja2.Template:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("obbyrl.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals.update(measures=measures, seeds=seeds, cell_size=CELL_SIZE, assignment=assignment)
    pages.globals.update(measures_table=measures_table, version=version("obby"))
    pages.tests.update(table=lambda block: isinstance(block, Table))
    return pages.get_template("page.html")


def _draw_levels(
    levels: Sequence[Comparison], folder: Path, without: Collection[str]
) -> list[tuple[Comparison, dict[str, Picture]]]:
    kinds = [kind for kind in FIGURES if kind not in without]
    keys = Counter[str]()
    drawn = []
    for level in levels:
        keys[level.key] += 1
        stem = level.key if keys[level.key] == 1 else f"{level.key}+{keys[level.key]}"
        drawings = {kind: partial(FIGURES[kind], level.configurations) for kind in kinds}
        drawn.append((level, _draw(drawings, folder, f"{stem}-")))
    return drawn


def _draw(
    drawings: Mapping[str, Callable[[], Figure | None]], folder: Path, prefix: str = ""
) -> dict[str, Picture]:
    pictures = {}
    with matplotlib.style.context(["default", style.STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, draw in drawings.items():
            if figure := draw():
                pictures[name] = _save(figure, folder / f"{prefix}{name}.png")
    return pictures


def _save(figure: Figure, path: Path) -> Picture:
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=DOTS_PER_INCH)
        png = base64.b64encode(scratch.read_bytes()).decode()
    figure.set_layout_engine("none")  # It is laid out already, which is the slowest part.
    with replacing(path.with_suffix(".pdf")) as scratch:
        figure.savefig(scratch, dpi=DOTS_PER_INCH, metadata={"CreationDate": None})
    return Picture(path.stem, png, figure.get_figwidth() / style.WIDTH)


def _as_csv(study: Study) -> str:
    """A row for each run. A figure that is not available is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["level", "configuration", "folder", "seed", *(m.key for m in measures.ALL)])
    for level in study.levels:
        for configuration in level.configurations:
            for run in configuration.as_json()["runs"]:
                writer.writerow(map(_as_cell, [level.name, configuration.label, *run.values()]))
    return text.getvalue()


def _as_cell(value: object) -> object:
    is_formula = isinstance(value, str) and value.startswith(FORMULA_MARKS)
    return f"'{value}" if is_formula else value

"""Writing a study: the page, each figure as PNG and PDF, and the table of runs as CSV."""

import base64
import csv
import io
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import jinja2
import matplotlib.style
from matplotlib.figure import Figure

from obbydsl.files import replacing, write_text
from obbyrl.exploration import CELL_SIZE
from obbyrl.report import charts, maps, measures, seeds, style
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


def write_report(study: Study, page: str | Path, title: str = "Report") -> None:
    """Write the page, and beside it the folder `NAME-files`. The page needs none of those."""
    folder = files_folder(Path(page))
    write_text(folder / "runs.csv", _as_csv(study))
    keys = Counter[str]()
    sections = []
    for level in study.levels:
        keys[level.key] += 1
        stem = level.key if keys[level.key] == 1 else f"{level.key}+{keys[level.key]}"
        sections.append((level, _draw(level, folder / stem)))
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("obbyrl.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals.update(measures=measures, seeds=seeds, cell_size=CELL_SIZE, assignment=assignment)
    values = {"title": title, "study": study, "sections": sections, "version": version("obby")}
    write_text(Path(page), pages.get_template("page.html").render(values))


def _draw(level: Comparison, stem: Path) -> dict[str, Picture]:
    pictures = {}
    with matplotlib.style.context(["default", style.STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for kind, draw in FIGURES.items():
            if figure := draw(level.configurations):
                pictures[kind] = _save(figure, stem.with_name(f"{stem.name}-{kind}.png"))
    return pictures


def _save(figure: Figure, path: Path) -> Picture:
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=DOTS_PER_INCH)
        png = base64.b64encode(scratch.read_bytes()).decode()
    figure.set_layout_engine("none")  # It is laid out already, which is the slowest part.
    with replacing(path.with_suffix(".pdf")) as scratch:
        figure.savefig(scratch, metadata={"CreationDate": None})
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

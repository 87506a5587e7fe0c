"""Reports: runs compared on one self-contained page, with their figures as files."""

from obbyrl.report.sections import Cell, Chart, Section, Table, estimate_cell, measures_table
from obbyrl.report.study import Study, load_study
from obbyrl.report.writing import write_report

__all__ = [
    "Cell",
    "Chart",
    "Section",
    "Study",
    "Table",
    "estimate_cell",
    "load_study",
    "measures_table",
    "write_report",
]

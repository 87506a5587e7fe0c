"""Reports: runs compared on one self-contained page, with their figures as files."""

from obbyrl.report.study import Study, load_study
from obbyrl.report.writing import write_report

__all__ = ["Study", "load_study", "write_report"]

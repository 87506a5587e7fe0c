"""Run folders: what was trained and how, its metrics and its checkpoints."""

from obbyrl.runs.folder import Run

__all__ = ["Run"]

"""Measuring a trained policy."""

from obbyrl.evaluation.episodes import Episode
from obbyrl.evaluation.runs import evaluate
from obbyrl.evaluation.summary import Evaluation, write_trajectories

__all__ = ["Episode", "Evaluation", "evaluate", "write_trajectories"]

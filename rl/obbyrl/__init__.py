"""Train agents on obbies with PPO or in a world model, and measure what they learned."""

from obbyrl.evaluation import Episode, Evaluation, evaluate
from obbyrl.objectives import Objective, Samples, load_plugin, register_objective
from obbyrl.runs import Run
from obbyrl.session import Progress
from obbyrl.training import create_run, resume, train
from obbyrl.worldmodel.starting import adapt, explore

__all__ = [
    "Episode",
    "Evaluation",
    "Objective",
    "Progress",
    "Run",
    "Samples",
    "adapt",
    "create_run",
    "evaluate",
    "explore",
    "load_plugin",
    "register_objective",
    "resume",
    "train",
]

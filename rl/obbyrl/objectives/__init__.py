"""Objectives: terms that are added to PPO's loss, each on the samples of its own level."""

from obbyrl.objectives.base import Objective, Samples
from obbyrl.objectives.registry import (
    create_objective,
    load_plugin,
    parse_objective,
    register_objective,
)

__all__ = [
    "Objective",
    "Samples",
    "create_objective",
    "load_plugin",
    "parse_objective",
    "register_objective",
]

"""Sweeps: a run for each combination of levels, objectives, seeds, settings and params."""

from obbyrl.sweep.cluster import ray_workers
from obbyrl.sweep.dispatch import Result, run_sweep
from obbyrl.sweep.grid import Grid, read_grid
from obbyrl.sweep.local import local_workers
from obbyrl.sweep.trials import Trial, plan_sweep
from obbyrl.sweep.workers import Resources

__all__ = [
    "Grid",
    "Resources",
    "Result",
    "Trial",
    "local_workers",
    "plan_sweep",
    "ray_workers",
    "read_grid",
    "run_sweep",
]

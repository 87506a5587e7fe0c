"""What the Plan2Explore study measures: coverage, and each way's success at each task."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from obbydsl.errors import ObbyError
from obbyrl.evaluation.course import Course
from obbyrl.evaluation.runs import load_policy
from obbyrl.report import Study, load_study
from obbyrl.report.seeds import Sampling
from obbyrl.reproduce.plan2explore import Plan, recipe_of
from obbyrl.runs.metrics import read_metrics
from obbyrl.sweep import Trial
from obbyrl.sweep.dispatch import state_of
from obbyrl.worldmodel.settings import Recipe

DREAMER = "Dreamer"
READAPTED = "Dreamer, adapted to its own task"
ZERO_SHOT = "Plan2Explore, zero-shot"
FEW_SHOT = "Plan2Explore, few-shot"
RANDOM = "Random data, zero-shot"
TRANSFER = "Dreamer's other task, zero-shot"
RIVALS = (ZERO_SHOT, FEW_SHOT, RANDOM, TRANSFER)
WAYS = (DREAMER, READAPTED, *RIVALS)

PAPER_SHARES = {ZERO_SHOT: 0.81, FEW_SHOT: 0.92}
LEAST_DREAMER = 0.7
"""A share of Dreamer's success says little on a task at which Dreamer is weaker than this."""

BySeed = dict[int, float]
Problem = tuple[str, str]
"""A level's name, and a task."""


@dataclass(frozen=True)
class Findings:
    cells: dict[str, dict[str, BySeed]]
    """By level and by method: `plan2explore` or `random`."""
    success: dict[Problem, dict[str, BySeed]]
    """By problem and by way."""
    seconds: dict[str, list[float]]
    """Of each run, by its method or its way."""
    updates: dict[str, int]
    """By way: the explorer's and the adaptation's together."""
    left_out: Sequence[str]

    def coverage_ratio(self, level: str) -> float | None:
        curious, random = (self.cells[level].get(each) for each in ("plan2explore", "random"))
        return fmean(curious.values()) / fmean(random.values()) if curious and random else None

    def mean(self, way: str, problems: Sequence[Problem]) -> float | None:
        """Over the seeds, and then over the problems. Each must have been measured."""
        return _mean_of_means([self.success[problem].get(way, {}) for problem in problems])

    def yardstick(self, problems: Sequence[Problem]) -> float | None:
        """Dreamer's mean, where each seed counts with the better of its two agents."""
        return _mean_of_means([_best_of_dreamer(self.success[problem]) for problem in problems])

    @property
    def counted(self) -> list[Problem]:
        """Those that Dreamer solves often enough to be a yardstick."""
        return [each for each in self.success if (self.yardstick([each]) or 0) >= LEAST_DREAMER]

    def share(self, way: str, level: str | None = None) -> float | None:
        """Of Dreamer's success, on the counted problems of one level or of all."""
        problems = [each for each in self.counted if level in (None, each[0])]
        own, dreamer = self.mean(way, problems), self.yardstick(problems)
        return None if own is None or not dreamer else own / dreamer

    def as_json(self) -> dict[str, Any]:
        levels = [
            {
                "name": level,
                "cells": cells,
                "coverage_ratio": self.coverage_ratio(level),
                "success": {
                    task: ways for (own, task), ways in self.success.items() if own == level
                },
                "share_of_dreamer": {way: self.share(way, level) for way in RIVALS},
            }
            for level, cells in self.cells.items()
        ]
        return {
            "levels": levels,
            "counted": self.counted,
            "yardstick": self.yardstick(self.counted),
            "updates": self.updates,
            "share_of_dreamer": {way: self.share(way) for way in RIVALS},
            "longest_seconds": {name: max(each) for name, each in self.seconds.items()},
            "left_out": list(self.left_out),
        }


def _mean_of_means(rates: Sequence[BySeed]) -> float | None:
    return fmean(fmean(each.values()) for each in rates) if rates and all(rates) else None


def _best_of_dreamer(ways: dict[str, BySeed]) -> BySeed:
    again = ways.get(READAPTED, {})
    return {seed: max(rate, again.get(seed, 0)) for seed, rate in ways.get(DREAMER, {}).items()}


def way_of(recipe: Recipe) -> str | None:
    """How a run's policy came by its task, if it has one."""
    if recipe.adaptation is None:
        return DREAMER if recipe.task else None
    if recipe.adaptation.shots:
        return FEW_SHOT
    if recipe.adaptation.task == recipe.task:
        return READAPTED
    return {"plan2explore": ZERO_SHOT, "random": RANDOM, "dreamer": TRANSFER}[recipe.method]


def measure_study(
    plan: Plan, sampling: Sampling, watcher: Callable[[int, int], None] = lambda done, total: None
) -> Findings:
    """A run that has not finished, or cannot be read, is left out."""
    left_out: list[str] = []
    findings = Findings({}, {}, defaultdict(list), {}, left_out)
    trials = [*plan.explorers, *plan.zero_shots, *plan.few_shots]
    for done, trial in enumerate(trials):
        watcher(done, len(trials))
        try:
            _measure(trial, sampling, findings)
        except ObbyError as error:
            left_out.append(str(error))
    watcher(len(trials), len(trials))
    return findings


def _measure(trial: Trial, sampling: Sampling, findings: Findings) -> None:
    if state_of(trial) != "finished":
        raise ObbyError(f"{trial.folder} has not finished")
    run, record, recipe = trial.open(), trial.policy, recipe_of(trial)
    (level,), seed, way = record.levels, record.settings.seed, way_of(recipe)
    if not (rows := read_metrics(run.policy_folder(record))):
        raise ObbyError(f"{trial.folder} has no metrics")
    cells = findings.cells.setdefault(level.name, {})
    if way and recipe.final_task:
        actor, _ = load_policy(run, record, device=sampling.device)
        player = Course(record, run.scenes(level)).player(sampling.episodes, sampling.device)
        ways = findings.success.setdefault((level.name, recipe.final_task), {})
        ways.setdefault(way, {})[seed] = player.success_rate(actor, sampling.seed)
        earlier = recipe.model_copy(update={"adaptation": None}).total_updates
        findings.updates[way] = recipe.total_updates + (earlier if recipe.adaptation else 0)
    else:
        cells.setdefault(recipe.method, {})[seed] = float(rows[-1]["explored_cells"] or 0)
    findings.seconds[way or recipe.method].append(float(rows[-1]["seconds"] or 0))


def study_explorers(plan: Plan, sampling: Sampling) -> Study | None:
    """The usual report's view of the runs that gathered experience."""
    folders = [each.folder for each in plan.explorers if state_of(each) == "finished"]
    if not folders:
        return None
    episodes, seed, device = sampling.episodes, sampling.seed, sampling.device
    return load_study(folders, episodes=episodes, seed=seed, device=device)

"""One run's part in a report: what its policy learned of one level."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obbydsl.errors import ObbyError
from obbydsl.scene.training import MAX_ENTROPY
from obbyrl.evaluation import Episode, Evaluation
from obbyrl.evaluation.actors import Actor
from obbyrl.evaluation.course import Course
from obbyrl.evaluation.runs import check_sampling, load_policy
from obbyrl.exploration import explored_cells
from obbyrl.hardware import learner_device
from obbyrl.report.backdrop import Backdrop
from obbyrl.report.estimates import Numbers
from obbyrl.runs import Run
from obbyrl.runs.checkpoints import read_checkpoint
from obbyrl.runs.manifest import LevelRecord, PolicyRecord
from obbyrl.runs.metrics import Row, read_metrics
from obbyrl.worldmodel.acting import AgentActor
from obbyrl.worldmodel.inspection import Rollouts, compare_rollouts, map_disagreement
from obbyrl.worldmodel.storage import load_replay

ENTROPY_EDGES = np.linspace(0, MAX_ENTROPY, 31)
PATHS_PER_CHECKPOINT = 5
FINAL_PATHS = 60

Path3D = NDArray[np.float32]


@dataclass(frozen=True)
class Sampling:
    """How policies are evaluated: the arguments of `obbyrl.evaluate`."""

    episodes: int = 1000
    dtw: str = "exact"
    seed: int = 0
    device: Any = "auto"

    def __post_init__(self) -> None:
        check_sampling(self.episodes, self.dtw)
        learner_device(self.device)


@dataclass(frozen=True)
class Source:
    run: Run
    policy: PolicyRecord
    level: LevelRecord

    @property
    def seed(self) -> int:
        return self.policy.settings.seed


@dataclass(frozen=True)
class Seed:
    source: Source
    figures: dict[str, float | None]
    """By the keys of the measures. One that is not available is None."""
    metrics: list[Row]
    entropy_density: Numbers
    """Of the visited states' entropies, between `ENTROPY_EDGES`."""

    def curve(self, key: str) -> Numbers:
        """(2, points) Steps, and a metric of training."""
        points = [(row["steps"], row[key]) for row in self.metrics if row.get(key) is not None]
        return np.array(points, dtype=float).reshape(-1, 2).T


@dataclass(frozen=True)
class Portrait:
    """What is drawn of one run, on its level's first variant."""

    backdrop: Backdrop
    seed: int
    early_paths: list[tuple[Path3D, int]]
    """From each checkpoint, with its number of steps."""
    final_paths: list[tuple[Path3D, str | None]]
    """From the last, with the route of each that succeeded."""
    cells: Numbers | None
    """As `explored_cells` gives them."""
    disagreement: NDArray[np.float32] | None = None
    rollouts: Rollouts | None = None
    """These two are of a world model that explored."""


def measure_seed(source: Source, course: Course, sampling: Sampling) -> Seed:
    run, record, level = source.run, source.policy, source.level
    policy, steps = load_policy(run, record, device=sampling.device)
    episodes = course.player(sampling.episodes, sampling.device).play(policy, sampling.seed)
    searched = run.search_steps(record)
    evaluation = Evaluation(
        level.name, record.key, steps, episodes, sampling.dtw, searched, course.routes_of
    )
    rows = read_metrics(run.policy_folder(record))
    metrics = [row for row in rows if row.get("level") == level.key and row.get("steps")]
    entropies = np.concatenate([episode.entropies for episode in episodes]).sum(1, dtype=float)
    density, _ = np.histogram(entropies.clip(0, MAX_ENTROPY), ENTROPY_EDGES, density=True)
    return Seed(source, _figures(evaluation, entropies, metrics), metrics, density)


def _figures(evaluation: Evaluation, entropies: Numbers, metrics: list[Row]) -> dict[str, Any]:
    figures = evaluation.as_json()
    heads = figures.pop("entropy")
    first_success: Row = next((row for row in metrics if row.get("success_rate")), {})
    wins = [len(episode.actions) for episode in evaluation.episodes if episode.won]
    return {
        **figures,
        "winning_length": sum(wins) / len(wins) if wins else None,
        "entropy": heads.pop("total"),
        **{f"entropy_{head}": entropy for head, entropy in heads.items()},
        **{f"entropy_moment_{power}": float(np.mean(entropies**power)) for power in (2, 3, 4)},
        "explored_cells": metrics[-1].get("explored_cells") if metrics else None,
        "cells_at_first_success": first_success.get("explored_cells"),
    }


def early_policies(
    source: Source, sampling: Sampling, left_out: list[str]
) -> Iterator[tuple[Actor, int, int]]:
    """Each checkpoint's policy, its steps and a seed to play it with.

    One that cannot be read costs the run nothing else, and is named in `left_out`.
    """
    for number in range(1, len(source.run.checkpoints(source.policy).milestones()) + 1):
        try:
            policy, steps = load_policy(source.run, source.policy, number, sampling.device)
        except ObbyError as error:
            left_out.append(f"one checkpoint's paths: {error}")
        else:
            yield policy, steps, (sampling.seed + number) % 2**31


def take_portrait(
    source: Source, course: Course, sampling: Sampling, left_out: list[str]
) -> Portrait:
    run, record = source.run, source.policy
    few = course.player(PATHS_PER_CHECKPOINT, sampling.device, variants=1)
    early = []
    for policy, steps, seed in early_policies(source, sampling, left_out):
        early += [(episode.positions, steps) for episode in few.play(policy, seed)]
    policy, _ = load_policy(run, record, device=sampling.device)
    final = course.player(FINAL_PATHS, sampling.device, variants=1).play(policy, sampling.seed)
    arrays = read_checkpoint(run.checkpoints(record).find(None)).arrays
    cells = explored_cells(arrays, record.levels.index(source.level))
    portrait = Portrait(
        Backdrop(course.scenes[0]), source.seed, early, _with_routes(final, course), cells
    )
    if isinstance(policy, AgentActor) and cells is not None:
        agent = policy.agent
        replay = load_replay(run, record, arrays, agent.generator.device)
        disagreement, rollouts = map_disagreement(agent, replay), compare_rollouts(agent, replay)
        return replace(portrait, disagreement=disagreement, rollouts=rollouts)
    return portrait


def _with_routes(episodes: Sequence[Episode], course: Course) -> list[tuple[Path3D, str | None]]:
    wins = [episode for episode in episodes if episode.won]
    routes = dict(zip(wins, map(str, course.routes_of(wins)), strict=False))
    return [(episode.positions, routes.get(episode)) for episode in episodes]

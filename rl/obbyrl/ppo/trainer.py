"""PPO, one iteration at a time: collect a rollout, then learn from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
import warp as wp
from numpy.typing import NDArray

from obbydsl.errors import ObbyError, UsageError
from obbydsl.scene import ObjectiveChoice, Scene, Training
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.sim import Simulator
from obbydsl.sim.device import resolve_device
from obbyrl.curriculum import Curriculum, Guide
from obbyrl.hardware import (
    DTYPES,
    Workers,
    choose_precision,
    computing_on,
    keep_freed_memory,
    torch_device,
)
from obbyrl.objectives import create_objective
from obbyrl.objectives.levels import LevelObjectives
from obbyrl.policy import Policy
from obbyrl.ppo.layout import Layout
from obbyrl.ppo.rollout import Rollout
from obbyrl.ppo.statistics import Metrics, RecentEpisodes, mean_entropies, rollout_metrics
from obbyrl.ppo.update import Updates


@dataclass(frozen=True)
class Task:
    """A level to learn: its variants, and the objective for its samples."""

    name: str
    scenes: tuple[Scene, ...]
    objective: ObjectiveChoice
    guides: tuple[Guide, ...] = ()
    """For the curriculum: one for each variant."""

    @property
    def search_steps(self) -> int:
        return sum(guide.search_steps for guide in self.guides)


def value_unit(scene: Scene, discount: float) -> float:
    """About the greatest return that a level pays. The network predicts values in this unit."""
    reward = scene.reward
    stride = scene.character.walk_speed * scene.ticks_per_action / TICKS_PER_SECOND
    per_step = {"progress": stride, "inverse_distance": 1.0, "sparse": 0.0}[reward.shaping]
    steps = min(1 / (1 - discount), scene.time_limit * TICKS_PER_SECOND / scene.ticks_per_action)
    return max(abs(reward.goal), abs(reward.death), reward.weight * per_step * steps) or 1.0


def _guides_of(tasks: Sequence[Task]) -> list[Guide]:
    for task in tasks:
        if len(task.guides) != len(task.scenes):
            raise UsageError(f"the curriculum needs `find_guides` for each variant of {task.name}")
    return [guide for task in tasks for guide in task.guides]


def _paying(scene: Scene, **reward: Any) -> Scene:
    return scene.model_copy(update={"reward": scene.reward.model_copy(update=reward)})


class Trainer:
    """One policy that learns some levels. It touches no files."""

    def __init__(
        self,
        tasks: Sequence[Task],
        settings: Training,
        *,
        device: Any = "auto",
        threads: int | None = None,
    ) -> None:
        self.tasks = tasks
        self.settings = settings
        self.device = resolve_device(device)
        self.precision = choose_precision(settings.precision, self.device)
        self.layout = Layout.of(settings, len(tasks), self.device.is_cuda)
        self.iteration = 0
        self.recent = RecentEpisodes(len(tasks))
        self._entropies = self._scales = [0.0] * len(tasks)
        self._guides = _guides_of(tasks) if settings.curriculum else []
        self._pays_for_routes = settings.curriculum and settings.route_reward > 0
        self._workers = Workers(threads)
        keep_freed_memory()
        place = torch_device(self.device)
        with computing_on(self.device):
            objectives = [create_objective(task.objective, task.name) for task in tasks]
            self._objectives = LevelObjectives(objectives, place)
            self.simulator = self._new_simulator(threads)
            self.curriculum = self._new_curriculum() if settings.curriculum else None
            inputs = self.simulator.compiled.observation.size
            dtype = DTYPES[self.precision]
            self.policy = Policy(inputs, settings.width, settings.layers, dtype, place)
            self.policy.initialise(settings.seed)
            self.rollouts = self._new_rollouts(place)
            self.updates = Updates(
                self.policy,
                self.rollouts,
                self._objectives,
                settings,
                self.layout,
                self._workers,
                self.device,
            )

    @property
    def steps(self) -> int:
        """How many steps have been taken, in all worlds together."""
        return self.iteration * self.layout.steps_per_rollout

    @property
    def iterations(self) -> int:
        """How many the whole run has."""
        return math.ceil(self.settings.steps / self.layout.steps_per_rollout)

    def iterate(self) -> None:
        with computing_on(self.device):
            self.collect()
            self.learn()
        self.iteration += 1

    def collect(self) -> None:
        """Play a rollout in every shard."""
        present = wp.to_torch(self.simulator.outputs.observation)
        self.policy.normaliser.update(present, self.iteration)
        if self.curriculum:
            self.curriculum.deal(self._scenes_of_worlds(), self.iteration)
        elif len(self.simulator.scenes) > len(self.tasks):
            self.simulator.assign_levels(self._scenes_of_worlds())
        played = self.iteration * self.layout.horizon
        self._workers.run([partial(rollout.collect, played) for rollout in self.rollouts])
        self._count_episodes()
        self._entropies = mean_entropies(self.rollouts)

    def learn(self) -> None:
        """Take a step on each minibatch of the rollout, in a shuffled order, for each epoch."""
        settings, minibatches = self.settings, self.updates.minibatches
        progress = self.iteration / self.iterations
        self._scales = self._objectives.rescale(progress, self._entropies)
        rate = settings.learning_rate * (max(1 - progress, 0) if settings.anneal else 1)
        self.updates.optimiser.learning_rate.fill_(rate)
        random = np.random.default_rng([settings.seed, self.iteration])
        for _ in range(settings.epochs):
            for index in random.permutation(len(minibatches)):
                minibatches[index]()
        if not self.policy.weights.sum().isfinite():
            raise ObbyError(
                f"training diverged at step {self.steps:,}: a gradient was not a finite number. "
                "Check the objective's loss, or lower its weight or order"
            )

    def metrics(self) -> list[Metrics]:
        """How each level stands, from the latest rollout and the latest episodes."""
        with computing_on(self.device):
            sampled = rollout_metrics(self.rollouts[0])
        guided = self._curriculum_metrics()
        return [
            {
                **self.recent.means(level),
                "entropy": self._entropies[level],
                **sampled[level],
                "objective_weight": self._scales[level],
                **guided[level],
            }
            for level in range(len(self.tasks))
        ]

    def _new_simulator(self, threads: int | None) -> Simulator:
        scenes = [scene for task in self.tasks for scene in task.scenes]
        if self._pays_for_routes:
            routed = zip(scenes, self._guides, strict=True)
            scenes = [
                _paying(scene, shaping="sparse") if guide.actions else scene
                for scene, guide in routed
            ]
        simulator = Simulator(scenes, self.layout.worlds, device=self.device, threads=threads)
        simulator.assign_levels(self._scenes_of_worlds())
        simulator.reset()
        return simulator

    def _new_curriculum(self) -> Curriculum:
        curriculum = Curriculum(self._guides, self.simulator, self.settings)
        curriculum.deal(self._scenes_of_worlds(), 0)
        curriculum.restart(np.ones(self.layout.worlds, dtype=bool))
        return curriculum

    def _scenes_of_worlds(self) -> NDArray[np.int64]:
        variants = [len(task.scenes) for task in self.tasks]
        return self.layout.scenes_of_worlds(variants, self.iteration)

    def _count_episodes(self) -> None:
        """Only those from the spawn count toward a level's figures."""
        tallies = torch.cat([rollout.tallies for rollout in self.rollouts], 1).cpu().numpy()
        if self.curriculum:
            tallies = tallies * self.curriculum.record(tallies)[..., None]
            steps = torch.cat([rollout.steps_under_way() for rollout in self.rollouts])
            self.curriculum.abandon(steps.cpu().numpy())
        by_level = tallies.reshape(2 * self.layout.shards, len(self.tasks), -1, 4)
        self.recent.add(by_level.sum(0).sum(1, dtype=np.float64))

    def _curriculum_metrics(self) -> list[Metrics]:
        if not self.curriculum:
            return [{} for _ in self.tasks]
        ends = np.cumsum([len(task.scenes) for task in self.tasks])
        shares = np.split(self.curriculum.shares_left(), ends[:-1])
        return [
            {"curriculum_start": float(own.mean()), "search_steps": float(task.search_steps)}
            for task, own in zip(self.tasks, shares, strict=True)
        ]

    def _new_rollouts(self, place: torch.device) -> list[Rollout]:
        scenes = [task.scenes[0] for task in self.tasks]
        if self._pays_for_routes:
            weight = self.settings.route_reward
            scenes = [_paying(scene, shaping="progress", weight=weight) for scene in scenes]
        units = [value_unit(scene, self.settings.discount) for scene in scenes]
        trail = self.curriculum.trail if self.curriculum else None
        per_world = torch.tensor(units).repeat_interleave(self.layout.worlds_per_level).to(place)
        return [
            Rollout(
                self.simulator, self.policy, self.settings, self.layout, shard, per_world, trail
            )
            for shard in range(self.layout.shards)
        ]

"""PPO, one iteration at a time: collect a rollout, then learn from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
import warp as wp

from obbydsl.errors import ObbyError
from obbydsl.scene import ObjectiveChoice, Scene, Training
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.sim import Simulator
from obbydsl.sim.device import resolve_device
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


def value_unit(scene: Scene, discount: float) -> float:
    """About the greatest return that a level pays. The network predicts values in this unit."""
    reward = scene.reward
    stride = scene.character.walk_speed * scene.ticks_per_action / TICKS_PER_SECOND
    per_step = {"progress": stride, "inverse_distance": 1.0, "sparse": 0.0}[reward.shaping]
    steps = min(1 / (1 - discount), scene.time_limit * TICKS_PER_SECOND / scene.ticks_per_action)
    return max(abs(reward.goal), abs(reward.death), reward.weight * per_step * steps) or 1.0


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
        self._workers = Workers(threads)
        keep_freed_memory()
        place = torch_device(self.device)
        with computing_on(self.device):
            objectives = [create_objective(task.objective, task.name) for task in tasks]
            self._objectives = LevelObjectives(objectives, place)
            self.simulator = self._new_simulator(threads)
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
        if len(self.simulator.scenes) > len(self.tasks):
            self._deal_variants(self.simulator)
        played = self.iteration * self.layout.horizon
        self._workers.run([partial(rollout.collect, played) for rollout in self.rollouts])
        self.recent.add(self.rollouts)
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
        return [
            {
                **self.recent.means(level),
                "entropy": self._entropies[level],
                **sampled[level],
                "objective_weight": self._scales[level],
            }
            for level in range(len(self.tasks))
        ]

    def _new_simulator(self, threads: int | None) -> Simulator:
        scenes = [scene for task in self.tasks for scene in task.scenes]
        simulator = Simulator(scenes, self.layout.worlds, device=self.device, threads=threads)
        self._deal_variants(simulator)
        simulator.reset()
        return simulator

    def _deal_variants(self, simulator: Simulator) -> None:
        variants = [len(task.scenes) for task in self.tasks]
        simulator.assign_levels(self.layout.scenes_of_worlds(variants, self.iteration))

    def _new_rollouts(self, place: torch.device) -> list[Rollout]:
        units = [value_unit(task.scenes[0], self.settings.discount) for task in self.tasks]
        per_world = torch.tensor(units).repeat_interleave(self.layout.worlds_per_level).to(place)
        return [
            Rollout(self.simulator, self.policy, self.settings, self.layout, shard, per_world)
            for shard in range(self.layout.shards)
        ]

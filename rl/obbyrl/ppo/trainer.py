"""PPO, one iteration at a time: collect a rollout, then learn from it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import warp as wp
from numpy.typing import NDArray

from obbydsl.errors import ObbyError, UsageError
from obbydsl.scene import Training
from obbydsl.sim import Simulator
from obbyrl.curriculum import Curriculum, Starts
from obbyrl.curriculum.guides import is_guided
from obbyrl.hardware import (
    DTYPES,
    Workers,
    computing_on,
    keep_freed_memory,
    learner_device,
    policy_precision,
    torch_device,
)
from obbyrl.incentives.assembly import create_incentives
from obbyrl.objectives import create_objective
from obbyrl.objectives.levels import LevelObjectives
from obbyrl.policy import Policy
from obbyrl.ppo.layout import Layout
from obbyrl.ppo.pacing import Pacing
from obbyrl.ppo.rollout import Rollout
from obbyrl.ppo.statistics import Metrics, RecentEpisodes, mean_entropies, rollout_metrics
from obbyrl.ppo.tasks import Task
from obbyrl.ppo.update import Updates
from obbyrl.route_codes import RouteCodes
from obbyrl.weights import Optimiser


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
        self.device = learner_device(device)
        self.precision = policy_precision(settings, self.device)
        self.pacing = Pacing.of(settings, len(tasks), self.device.is_cuda)
        self.layout = self.pacing.full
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
            self.curriculum = self._new_curriculum()
            self.policy = self._new_policy(place)
            starts = self.curriculum.starts if self.curriculum else None
            self.incentives = list(
                create_incentives(tasks, objectives, settings, self.simulator, self.policy, starts)
            )
            self._tell_of_restarts(np.arange(self.layout.worlds))
            self.optimiser = Optimiser(self.policy, settings.max_gradient_norm)
            self.earned = torch.zeros(self.layout.worlds, device=place)
            """So far, in each world's present episode."""
            self._lay_out(self.pacing.layout_of(0))

    @property
    def steps(self) -> int:
        """How many steps have been taken, in all worlds together."""
        return self.pacing.steps_in(self.iteration)

    @property
    def total_steps(self) -> int:
        """How many the whole run has."""
        return self.pacing.steps_in(self.pacing.rollouts_for(self.settings.steps))

    def iterate(self) -> None:
        with computing_on(self.device):
            self.collect()
            self.learn()
        self.iteration += 1

    def collect(self) -> None:
        """Play a rollout in every shard."""
        if self._playing != (layout := self.pacing.layout_of(self.iteration)):
            self._lay_out(layout)
        present = wp.to_torch(self.simulator.outputs.observation)[: layout.worlds]
        self.policy.normaliser.update(present, self.iteration)
        if self.curriculum:
            self.curriculum.deal(self._scenes_of_worlds(), self.iteration)
        elif len(self.simulator.scenes) > len(self.tasks):
            self.simulator.assign_levels(self._scenes_of_worlds())
        for rollout in self.rollouts:
            rollout.begin(self.iteration * self.layout.horizon)
        self._workers.run([rollout.play for rollout in self.rollouts])
        for rollout in self.rollouts:
            rollout.finish()
        self._count_episodes()
        for incentive in self.incentives:
            incentive.learn(self.rollouts, self.iteration, self.steps / self.total_steps)
        self._entropies = mean_entropies(self.rollouts)

    def learn(self) -> None:
        """Take a step on each minibatch of the rollout, in a shuffled order, for each epoch."""
        settings, minibatches = self.settings, self._updates.minibatches
        progress = self.steps / self.total_steps
        self._scales = self._objectives.rescale(progress, self._entropies)
        rate = settings.learning_rate * (max(1 - progress, 0) if settings.anneal else 1)
        self.optimiser.learning_rate.fill_(rate)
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
        scenes = [scene for task in self.tasks for scene in task.simulated_scenes(self.settings)]
        simulator = Simulator(scenes, self.layout.worlds, device=self.device, threads=threads)
        simulator.assign_levels(self._scenes_of_worlds())
        simulator.reset()
        return simulator

    def _new_policy(self, place: torch.device) -> Policy:
        settings, senses = self.settings, self.simulator.compiled.observation.size
        codes = RouteCodes(guide for task in self.tasks for guide in task.guides)
        dtype = DTYPES[self.precision]
        policy = Policy(senses, settings.width, settings.layers, dtype, place, codes.width)
        policy.initialise(settings.seed)
        return policy

    def _new_curriculum(self) -> Curriculum | None:
        for task in self.tasks:
            if is_guided(self.settings, task.objective) and len(task.guides) != len(task.scenes):
                raise UsageError(f"`{task.name}` needs a guide from `find_guides` for each variant")
        if not any(task.guides for task in self.tasks):
            return None
        guides = [guide for task in self.tasks for _, guide in task.guided_scenes()]
        starts = Starts.along(guides, self.simulator.compiled)
        curriculum = Curriculum(starts, self.simulator, self.settings.seed)
        curriculum.deal(self._scenes_of_worlds(), 0)
        curriculum.restart(np.arange(self.layout.worlds))
        return curriculum

    def _tell_of_restarts(self, worlds: NDArray[np.int64]) -> None:
        if self.curriculum and len(worlds):
            starts = self.curriculum.present_starts()[worlds]
            for incentive in self.incentives:
                incentive.restart(worlds, starts)

    def _scenes_of_worlds(self) -> NDArray[np.int64]:
        variants = [len(task.scenes) for task in self.tasks]
        played = self.steps // (self.layout.horizon * len(self.tasks))
        return self.layout.scenes_of_worlds(variants, played)

    def _count_episodes(self) -> None:
        """Only those from the spawn count toward a level's figures."""
        tallies = torch.cat([rollout.tallies for rollout in self.rollouts], 1).cpu().numpy()
        if self.curriculum:
            tallies = tallies * self.curriculum.record(tallies)[..., None]
            steps = torch.cat([rollout.steps_under_way() for rollout in self.rollouts])
            self._tell_of_restarts(self.curriculum.abandon(steps.cpu().numpy()))
        by_level = tallies.reshape(2 * len(self.rollouts), len(self.tasks), -1, 4)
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

    def _lay_out(self, layout: Layout) -> None:
        """Bind the rollouts and updates of the worlds that play."""
        policy, settings = self.policy, self.settings
        units = self.earned.new_tensor([task.value_unit(settings) for task in self.tasks])
        paid = (units.repeat_interleave(layout.worlds_per_level), self.earned, self.incentives)
        self._playing = layout
        self.rollouts = [
            Rollout(self.simulator, policy, settings, layout, shard, *paid)
            for shard in range(layout.shards)
        ]
        learning = (policy, self.optimiser, self.rollouts, self._objectives, settings)
        self._updates = Updates(*learning, layout, self._workers, self.device)

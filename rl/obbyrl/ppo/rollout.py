"""Playing one shard's worlds for a rollout, and working out the advantages."""

import dataclasses

import torch
import warp as wp

from obbydsl.scene import Training
from obbydsl.sim import Outcome, Outputs, Simulator
from obbyrl.curriculum.trail import Trail
from obbyrl.hardware import Graphed, Job
from obbyrl.kernels.advantages import estimate_advantages, tally_episodes
from obbyrl.kernels.heads import HEADS, OUTPUTS, VALUE
from obbyrl.kernels.launch import Launch, view_as
from obbyrl.kernels.sampling import sample_actions
from obbyrl.policy import Policy
from obbyrl.ppo.layout import Layout

LEAST_SPREAD = 0.02
"""Advantages that vary less, in value units, are not scaled up in full. Where little is left to
gain, their noise would otherwise drown the entropy term, and the policy would stop exploring."""


class Rollout:
    """Tensors of (steps, worlds, ...) that the simulator and the kernels write straight into."""

    def __init__(
        self,
        simulator: Simulator,
        policy: Policy,
        settings: Training,
        layout: Layout,
        shard: int,
        value_units: torch.Tensor,
        trail: Trail | None = None,
    ) -> None:
        self._simulator = simulator
        self._policy = policy
        self._settings = settings
        self._layout = layout
        self._first_world = shard * layout.worlds_per_shard
        self._value_units = value_units
        self._trail = trail
        self._allocate(layout.horizon, layout.worlds_per_shard)
        self._bind()

    def collect(self, steps_so_far: int) -> None:
        """Play a rollout. `steps_so_far`, which each world has taken, keys the random draws."""
        self._clock.fill_(steps_so_far % 2**30)
        with torch.no_grad():
            self._play()
            self._value_time_outs()
            self._estimate_advantages()
            self._tally_episodes()
            if self._settings.normalise_advantages:
                self._normalise_advantages()

    def by_level(self, tensor: torch.Tensor) -> torch.Tensor:
        """A view of (steps, worlds) as (steps, levels, the level's worlds)."""
        return torch.unflatten(tensor, 1, (self._layout.levels, -1))

    def steps_under_way(self) -> torch.Tensor:
        """How long each world's present episode has lasted."""
        return torch.where(self.outcomes[-1] == Outcome.RUNNING.value, self._episode_steps[-1], 0)

    def _bind(self) -> None:
        device, worlds = self._simulator.device, self._layout.worlds_per_shard
        self._sample = [self._bind_sampling(step) for step in range(self._layout.horizon)]
        self._step = [self._bind_step(step) for step in range(self._layout.horizon)]
        self._play = Graphed(self._play_steps, device)
        self._estimate_advantages = Launch(
            estimate_advantages,
            worlds,
            device,
            self._settings.discount,
            self._settings.gae_lambda,
            self._value_units,
            self.rewards,
            self.outcomes,
            self.outputs[..., VALUE],
            self._final_values,
            self.advantages,
            self.returns,
        )
        episodes = (self.rewards, self.outcomes, self._episode_steps, self.earned, self.tallies)
        self._tally_episodes = Launch(tally_episodes, worlds, device, *episodes)

    def _allocate(self, steps: int, worlds: int) -> None:
        simulator = self._simulator
        size = simulator.compiled.observation.size
        self._worlds = slice(self._first_world, self._first_world + worlds)
        self._present = wp.to_torch(simulator.outputs.observation)[self._worlds]
        zeros = self._present.new_zeros
        self.observations = zeros((steps, worlds, size), dtype=self._policy.dtype)
        self.outputs = zeros((steps + 1, worlds, OUTPUTS))
        self.actions = zeros((steps, worlds, HEADS), dtype=torch.int32)
        self.log_probabilities = zeros((steps, worlds))
        self.entropies = zeros((steps, worlds))
        self.rewards = zeros((steps, worlds))
        self.outcomes = zeros((steps, worlds), dtype=torch.int32)
        self.advantages = zeros((steps, worlds))
        self.returns = zeros((steps, worlds))
        self.earned = zeros(worlds)
        self.tallies = zeros((2, worlds, 4))
        self._episode_steps = zeros((steps, worlds), dtype=torch.int32)
        self._final_observations = zeros((steps, worlds, size))
        self._final_values = zeros((steps, worlds))
        self._clock = zeros(1, dtype=torch.int32)

    def _bind_sampling(self, step: int) -> Job:
        return Launch(
            sample_actions,
            self._layout.worlds_per_shard,
            self._simulator.device,
            self._settings.seed,
            self._clock,
            step,
            self._first_world,
            self.outputs[step],
            self.actions[step],
            self.log_probabilities[step],
            self.entropies[step],
        )

    def _bind_step(self, step: int) -> list[Job]:
        own = self._simulator.outputs
        shared = {field.name: getattr(own, field.name) for field in dataclasses.fields(own)}
        outputs = dataclasses.replace(
            Outputs(**{name: array[self._worlds] for name, array in shared.items()}),
            final_observation=view_as(self._final_observations[step]),
            reward=view_as(self.rewards[step]),
            outcome=view_as(self.outcomes[step]),
            episode_steps=view_as(self._episode_steps[step]),
        )
        actions = view_as(self.actions[step])
        jobs = [self._simulator.bind(actions, outputs, self._first_world, threads=1)]
        if self._trail:
            jobs.append(self._trail.bind(self._worlds, self.outcomes[step], self.rewards[step]))
        return jobs

    def _play_steps(self) -> None:
        steps = zip(self.observations, self.outputs, self._sample, self._step, strict=False)
        for observations, outputs, sample, jobs in steps:
            self._policy.normaliser(self._present, out=observations)
            outputs.copy_(self._policy.network(observations))
            sample()
            for job in jobs:
                job()
        self.outputs[-1].copy_(self._policy(self._present))

    def _value_time_outs(self) -> None:
        """A time-out is no true end: it is worth what the state that it cut off is worth."""
        timed_out = torch.nonzero(self.outcomes == Outcome.TIMED_OUT.value, as_tuple=True)
        count = len(timed_out[0])
        if count:
            # Few sizes of batch occur this way, and each new one costs a new matrix kernel.
            padding = (1 << count.bit_length()) - count
            finals = torch.nn.functional.pad(
                self._final_observations[timed_out], (0, 0, 0, padding)
            )
            self._final_values[timed_out] = self._policy(finals)[:count, VALUE].float()

    def _normalise_advantages(self) -> None:
        advantages = self.by_level(self.advantages)
        advantages -= advantages.mean((0, 2), keepdim=True)
        advantages /= advantages.square().mean((0, 2), keepdim=True).sqrt().clamp(min=LEAST_SPREAD)

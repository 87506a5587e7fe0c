"""Playing one shard's worlds for a rollout, and working out the advantages."""

import dataclasses
from collections.abc import Sequence

import torch
import warp as wp

from obbydsl.scene import Training
from obbydsl.sim import Outcome, Outputs, Simulator
from obbyrl.hardware import Job
from obbyrl.incentives.base import Incentive
from obbyrl.kernels.advantages import estimate_advantages, tally_episodes
from obbyrl.kernels.heads import HEADS, OUTPUTS, VALUE
from obbyrl.kernels.launch import Launch, view_as
from obbyrl.kernels.sampling import sample_actions
from obbyrl.policy import Policy
from obbyrl.ppo.acting import acting_for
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
        earned: torch.Tensor,
        incentives: Sequence[Incentive] = (),
    ) -> None:
        self._simulator = simulator
        self.device = simulator.device
        self._policy = policy
        self._settings = settings
        self._layout = layout
        self.worlds = slice(shard * layout.worlds_per_shard, (shard + 1) * layout.worlds_per_shard)
        self._earned = earned[self.worlds]
        self.value_units = value_units
        self._incentives = incentives
        self._allocate(layout.horizon, layout.worlds_per_shard)
        self._bind()

    def begin(self, steps_so_far: int) -> None:
        """`steps_so_far`, which each world has taken, keys the random draws."""
        self._clock.fill_(steps_so_far % 2**30)
        self._senses[0] = self._present
        self._acting.refresh()

    @torch.no_grad()
    def play(self) -> None:
        """The long part of a rollout. It seldom needs the GIL, so shards play side by side."""
        self._play()
        self._policy.normaliser(self.inputs, out=self.observations)
        for incentive in self._incentives:
            incentive.pay(self)
        self._tally_episodes()

    @torch.no_grad()
    def finish(self) -> None:
        self._present.copy_(self._senses[-1])
        self._value_time_outs()
        self._estimate_advantages()
        if self._settings.normalise_advantages:
            self._normalise_advantages()

    def by_level(self, tensor: torch.Tensor) -> torch.Tensor:
        """A view of (steps, worlds) as (steps, levels, the level's worlds)."""
        return torch.unflatten(tensor, 1, (self._layout.levels, -1))

    def steps_under_way(self) -> torch.Tensor:
        """How long each world's present episode has lasted."""
        return torch.where(self.outcomes[-1] == Outcome.RUNNING.value, self._episode_steps[-1], 0)

    def _bind(self) -> None:
        device, worlds = self.device, self._layout.worlds_per_shard
        acting = self._acting = acting_for(self._policy, worlds, device)
        self._jobs: list[Job] = []
        for step, (inputs, outputs) in enumerate(zip(self.inputs, self.outputs, strict=True)):
            self._jobs += [job for each in self._incentives for job in each.bind_inputs(self, step)]
            self._jobs += acting.bind(inputs, outputs)
            if step < self._layout.horizon:
                self._jobs += [self._bind_sampling(step), *self._bind_step(step)]
        self._play = acting.record(self._jobs)
        self._estimate_advantages = Launch(
            estimate_advantages,
            worlds,
            device,
            self._settings.discount,
            self._settings.gae_lambda,
            self.value_units,
            self.rewards,
            self.outcomes,
            self.outputs[..., VALUE],
            self._final_values,
            self.advantages,
            self.returns,
        )
        episodes = (self.rewards, self.outcomes, self._episode_steps, self._earned, self.tallies)
        self._tally_episodes = Launch(tally_episodes, worlds, device, *episodes)

    def _allocate(self, steps: int, worlds: int) -> None:
        simulator = self._simulator
        size = simulator.compiled.observation.size
        self._present = wp.to_torch(simulator.outputs.observation)[self.worlds]
        zeros = self._present.new_zeros
        self.inputs = zeros((steps + 1, worlds, size + self._policy.code_width))
        self._senses, self.codes = self.inputs.tensor_split([size], 2)
        self.observations = torch.zeros_like(self.inputs, dtype=self._policy.dtype)
        """The inputs, as the network takes them."""
        self.outputs = zeros((steps + 1, worlds, OUTPUTS))
        self.actions = zeros((steps, worlds, HEADS), dtype=torch.int32)
        self.log_probabilities = zeros((steps, worlds))
        self.entropies = zeros((steps, worlds))
        self.rewards = zeros((steps, worlds))
        self.outcomes = zeros((steps, worlds), dtype=torch.int32)
        self.advantages = zeros((steps, worlds))
        self.returns = zeros((steps, worlds))
        self.tallies = zeros((2, worlds, 4))
        self._episode_steps = zeros((steps, worlds), dtype=torch.int32)
        self._final_observations = zeros((steps, worlds, size))
        self._final_values = zeros((steps, worlds))
        self._clock = zeros(1, dtype=torch.int32)

    def _bind_sampling(self, step: int) -> Job:
        return Launch(
            sample_actions,
            self._layout.worlds_per_shard,
            self.device,
            self._settings.seed,
            self._clock,
            step,
            self.worlds.start,
            self.outputs[step],
            self.actions[step],
            self.log_probabilities[step],
            self.entropies[step],
        )

    def _bind_step(self, step: int) -> list[Job]:
        own = self._simulator.outputs
        shared = {field.name: getattr(own, field.name) for field in dataclasses.fields(own)}
        outputs = dataclasses.replace(
            Outputs(**{name: array[self.worlds] for name, array in shared.items()}),
            observation=view_as(self._senses[step + 1]),
            final_observation=view_as(self._final_observations[step]),
            reward=view_as(self.rewards[step]),
            outcome=view_as(self.outcomes[step]),
            episode_steps=view_as(self._episode_steps[step]),
        )
        actions = view_as(self.actions[step])
        advance = self._simulator.bind(actions, outputs, self.worlds.start, threads=1)
        return [advance, *(job for each in self._incentives for job in each.bind(self, step))]

    def _value_time_outs(self) -> None:
        """A time-out is no true end: it is worth what the state that it cut off is worth."""
        timed_out = torch.nonzero(self.outcomes == Outcome.TIMED_OUT.value, as_tuple=True)
        count = len(timed_out[0])
        if count:
            # Few sizes of batch occur this way, and each new one costs a new matrix kernel.
            padding = (1 << count.bit_length()) - count
            inputs = self.inputs[timed_out]  # For the routes that were asked for.
            inputs[:, : self._policy.senses] = self._final_observations[timed_out]
            outputs = self._policy(torch.nn.functional.pad(inputs, (0, 0, 0, padding)))
            self._final_values[timed_out] = outputs[:count, VALUE].float()

    def _normalise_advantages(self) -> None:
        advantages = self.by_level(self.advantages)
        advantages -= advantages.mean((0, 2), keepdim=True)
        advantages /= advantages.square().mean((0, 2), keepdim=True).sqrt().clamp(min=LEAST_SPREAD)

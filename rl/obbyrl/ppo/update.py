"""Learning from a rollout: each shard's gradient, and one step of Adam on their mean."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import torch

from obbydsl.scene import Training
from obbyrl.hardware import Graphed, Job, Workers
from obbyrl.objectives import Samples
from obbyrl.objectives.levels import LevelObjectives
from obbyrl.policy import Policy
from obbyrl.ppo.layout import Layout
from obbyrl.ppo.loss import FusedLoss, Scratch, experience_of
from obbyrl.ppo.rollout import Rollout
from obbyrl.weights import Optimiser


class Updates:
    """A job for each minibatch, which takes one step on it."""

    def __init__(
        self,
        policy: Policy,
        optimiser: Optimiser,
        rollouts: Sequence[Rollout],
        objectives: LevelObjectives,
        settings: Training,
        layout: Layout,
        workers: Workers,
        device: Any,
    ) -> None:
        self._optimiser = optimiser
        self._policy = policy
        self._objectives = objectives
        self._layout = layout
        self._workers = workers
        self._gradients: list[Sequence[torch.Tensor]] = [()] * layout.shards

        scratch = cache(lambda shard, rows: Scratch(rows, policy.weights.device))
        self.minibatches: list[Job] = []
        for steps in layout.minibatch_steps():
            pieces: list[Job] = []
            for shard, rollout in enumerate(rollouts):
                observations = rollout.observations[steps].flatten(0, 1)
                experience = experience_of(rollout, steps, settings)
                fused = FusedLoss(experience, scratch(shard, len(observations)), device)
                pieces.append(partial(self._find_gradient, shard, observations, fused))
            update = partial(self._update, pieces)
            self.minibatches.append(Graphed(update, device) if objectives.vectorised else update)

    def _update(self, pieces: Sequence[Job]) -> None:
        self._workers.run(pieces)
        flat = torch.cat([part.flatten() for shard in self._gradients for part in shard])
        self._optimiser.step(flat.view(len(pieces), -1).float().mean(0))

    def _find_gradient(self, shard: int, observations: torch.Tensor, fused: FusedLoss) -> None:
        shape = (-1, self._layout.levels, self._layout.worlds_per_level)
        with torch.enable_grad():
            outputs = self._policy.network(observations)
            losses, log_probability, entropy = fused(outputs).unbind()
            samples = partial(Samples, entropy, log_probability, outputs, shape)
            loss = self._objectives.add_to(losses.mean(), samples)
        self._gradients[shard] = torch.autograd.grad(loss, list(self._policy.working.values()))

"""`disagreement`: each step pays by how much an ensemble disagrees about where it leads."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch

from obbydsl.scene.training import DisagreementParameters
from obbydsl.sim import Outcome
from obbyrl.ensemble import ACTION_COLUMNS, Ensemble, one_hot_actions
from obbyrl.incentives.base import Incentive
from obbyrl.policy import Policy

if TYPE_CHECKING:
    from obbyrl.ppo.rollout import Rollout

ROWS_PER_UPDATE = 512
MOST_NOVELTY = 10.0
"""A step counts as at most this many times as novel as the mean."""


class Curiosity(Incentive):
    """For one level. Its ensemble predicts the next observation from the present one and the
    action, and takes a step on each rollout once that has been paid for."""

    def __init__(
        self,
        level: int,
        parameters: DisagreementParameters,
        policy: Policy,
        seed: int,
        dtype: torch.dtype,
    ) -> None:
        self._level = level
        self._weight = parameters.weight
        self._seed = seed
        self._senses = policy.senses
        self.ensemble = Ensemble(
            policy.senses + ACTION_COLUMNS,
            policy.senses,
            seed=seed,
            members=parameters.members,
            width=parameters.width,
            dtype=dtype,
            device=policy.weights.device,
        )

    def pay(self, rollout: Rollout) -> None:
        novelty = self.ensemble.disagreement(self._inputs(rollout))
        novelty = (novelty / novelty.mean().clamp(min=1e-12)).clamp(max=MOST_NOVELTY)
        rewards = rollout.by_level(rollout.rewards)[:, self._level]
        rewards += self._weight * novelty.view_as(rewards)

    def learn(self, rollouts: Sequence[Rollout], iteration: int, progress: float) -> None:
        rollout = rollouts[iteration % len(rollouts)]
        # After an episode's last step comes the next one's start, which the action did not cause.
        goes_on = self._own(rollout, rollout.outcomes) == Outcome.RUNNING.value
        if goes_on.any():
            following = self._own(rollout, rollout.observations[1:, :, : self._senses])
            generator = torch.Generator(goes_on.device)
            generator.manual_seed(
                int(np.random.default_rng([self._seed, iteration, 2]).integers(2**63))
            )
            inputs = self._inputs(rollout)
            self.ensemble.update(inputs[goes_on], following[goes_on], generator, ROWS_PER_UPDATE)

    def state(self) -> dict[str, torch.Tensor]:
        return {
            f"curiosity.{self._level}.{name}": each for name, each in self.ensemble.state().items()
        }

    def refresh(self) -> None:
        self.ensemble.refresh()

    def _inputs(self, rollout: Rollout) -> torch.Tensor:
        seen = self._own(rollout, rollout.observations[:-1, :, : self._senses])
        seen = seen.to(self.ensemble.dtype)
        return torch.cat(
            [seen, one_hot_actions(self._own(rollout, rollout.actions), seen.dtype)], 1
        )

    def _own(self, rollout: Rollout, tensor: torch.Tensor) -> torch.Tensor:
        return rollout.by_level(tensor)[:, self._level].flatten(0, 1)

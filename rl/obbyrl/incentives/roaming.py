"""`routes` without search: a bonus for rarely visited ground, by which branches are discovered."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch

from obbyrl.incentives.base import Incentive
from obbyrl.incentives.following import RouteFollower
from obbyrl.kernels.choices import CELL, CELLS

if TYPE_CHECKING:
    from obbyrl.ppo.rollout import Rollout


class Roaming(Incentive):
    """A step pays by −log of the last rollout's visits to the cell that was last stood in. A
    level's mean step pays nothing, so lingering gains nothing."""

    def __init__(self, follower: RouteFollower, weights_of_levels: Sequence[float]) -> None:
        self._follower = follower
        self._weights = torch.tensor(weights_of_levels, device=follower.episodes.device)[:, None]
        self._visits = self._weights.new_zeros(CELLS)

    def pay(self, rollout: Rollout) -> None:
        cells = self._follower.records(rollout.worlds)[..., CELL]
        rarity = rollout.by_level(-self._visits[cells].log1p())
        rarity -= rarity.mean((0, 2), keepdim=True)
        rollout.by_level(rollout.rewards).addcmul_(rarity, self._weights)

    def learn(self, rollouts: Sequence[Rollout], iteration: int, progress: float) -> None:
        cells = self._follower.records(slice(rollouts[-1].worlds.stop))[..., CELL]
        self._visits.copy_(cells.flatten().bincount(minlength=CELLS))

    def state(self) -> dict[str, torch.Tensor]:
        return {"routes.visits": self._visits}

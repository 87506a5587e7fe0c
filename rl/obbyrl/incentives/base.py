"""The interface of an incentive."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray

from obbyrl.hardware import Job

if TYPE_CHECKING:
    from obbyrl.ppo.rollout import Rollout


class Incentive:
    """Changes the rewards of rollouts. Unlike an objective, it keeps state.

    Shards call their jobs and `pay` side by side, so those may change only the shard's own worlds.
    """

    def bind_inputs(self, rollout: Rollout, step: int) -> list[Job]:
        """Warp launches that add to the policy's inputs, before a shard takes this step."""
        return []

    def bind(self, rollout: Rollout, step: int) -> list[Job]:
        """Warp launches to run once a shard has taken this step."""
        return []

    def pay(self, rollout: Rollout) -> None:
        """Change the rewards of a whole rollout, before its advantages are worked out."""

    def learn(self, rollouts: Sequence[Rollout], iteration: int, progress: float) -> None:
        """Take in what all shards have played. `progress` runs from 0 to 1 over the run."""

    def restart(self, worlds: NDArray[np.int64], starts: NDArray[np.int64]) -> None:
        """The curriculum has put these worlds at these of its starts, between two rollouts."""

    def state(self) -> dict[str, torch.Tensor]:
        """Views of all that a checkpoint needs. What is kept for each world is named `worlds.…`."""
        return {}

    def refresh(self) -> None:
        """Called once `state` has been filled from a checkpoint."""

"""What the latest episodes and the latest rollout say about each level."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from obbyrl.kernels.heads import LOGITS
from obbyrl.policy import HEAD_NAMES, head_entropies
from obbyrl.ppo.rollout import Rollout

RECENT_EPISODES = 256

Metrics = dict[str, float | None]


class RecentEpisodes:
    """For each level, sums over about its latest episodes: count, wins, steps and reward."""

    def __init__(self, levels: int) -> None:
        self.sums: NDArray[np.float64] = np.zeros((levels, 4))

    def add(self, new: NDArray[np.float64]) -> None:
        room = np.maximum(RECENT_EPISODES - new[:, :1], 0)
        self.sums = new + self.sums * np.minimum(room / np.maximum(self.sums[:, :1], 1e-9), 1)

    def means(self, level: int) -> Metrics:
        count, *sums = self.sums[level].tolist()
        names = ("success_rate", "episode_length", "episode_reward")
        means = [total / count if count else None for total in sums]
        return dict(zip(names, means, strict=True))


def mean_entropies(rollouts: Sequence[Rollout]) -> list[float]:
    """Each level's, over the whole rollout."""
    means = [rollout.by_level(rollout.entropies).mean((0, 2)) for rollout in rollouts]
    return torch.stack(means).mean(0).tolist()


def rollout_metrics(rollout: Rollout) -> list[Metrics]:
    """For each level, from one step of one shard: the heads' entropies and the value's error."""
    outputs = rollout.by_level(rollout.outputs[:1])[0]
    errors = outputs[..., LOGITS] - rollout.by_level(rollout.returns[:1])[0]
    entropies = head_entropies(outputs[..., :LOGITS]).mean(1)
    table = torch.column_stack([entropies, errors.square().mean(1).sqrt()])
    names = [*(f"entropy_{head}" for head in HEAD_NAMES), "value_error"]
    return [dict(zip(names, row, strict=True)) for row in table.tolist()]

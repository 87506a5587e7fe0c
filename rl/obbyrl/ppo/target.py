"""Deciding when training has reached `stop_at`."""

import math
from functools import cached_property

from obbydsl.scene import Sensors
from obbyrl.evaluation.episodes import Player
from obbyrl.ppo.trainer import Trainer

EPISODES = 512
FEWEST_ROLLOUTS_BETWEEN_CHECKS = 4


def lower_bound(rate: float) -> float:
    """Two standard errors under a measured rate, so that a lucky sample does not end training."""
    return rate - 2 * math.sqrt(rate * (1 - rate) / EPISODES)


class SuccessTarget:
    """Training's own success rate only prompts a check, since it counts short episodes first.
    Fresh episodes from the spawn decide, and every level must pass."""

    def __init__(self, trainer: Trainer, sensors: Sensors, next_check: int = 0) -> None:
        self._trainer = trainer
        self._sensors = sensors
        self.next_check = next_check

    def is_reached(self) -> bool:
        trainer, target = self._trainer, self._trainer.settings.stop_at
        if target is None or trainer.steps < self.next_check:
            return False
        levels = range(len(trainer.tasks))
        if any((trainer.recent.means(level)["success_rate"] or 0) < target for level in levels):
            return False
        pause = FEWEST_ROLLOUTS_BETWEEN_CHECKS * trainer.layout.steps_per_rollout
        self.next_check = trainer.steps + max(pause, trainer.steps // 20)
        seed = (trainer.settings.seed + trainer.iteration) % 2**31
        rates = (player.success_rate(trainer.policy, seed) for player in self._players)
        return all(lower_bound(rate) >= target for rate in rates)

    @cached_property
    def _players(self) -> list[Player]:
        return [
            Player(
                task.scenes, self._sensors, max(EPISODES, len(task.scenes)), self._trainer.device
            )
            for task in self._trainer.tasks
        ]

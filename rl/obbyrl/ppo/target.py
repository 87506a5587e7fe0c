"""Deciding when training has reached `stop_at`."""

from functools import cached_property

import numpy as np

from obbydsl.scene import Sensors
from obbyrl.evaluation.actors import Actor, actor_of
from obbyrl.evaluation.episodes import Player
from obbyrl.ppo.trainer import Trainer

EPISODES = 512
FEWEST_ROLLOUTS_BETWEEN_CHECKS = 4


def passes(player: Player, actor: Actor, target: float, seed: int) -> bool:
    """Whether the success rate is two standard errors over the target, so that a lucky sample
    does not end training."""
    rates = np.arange(player.episodes + 1) / player.episodes
    bounds = rates - 2 * np.sqrt(rates * (1 - rates) / EPISODES)
    return player.wins_at_least(int(np.argmax(bounds >= target)), actor, seed)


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
        soonest = trainer.pacing.steps_in(trainer.iteration + FEWEST_ROLLOUTS_BETWEEN_CHECKS)
        self.next_check = max(soonest, trainer.steps + trainer.steps // 20)
        seed = (trainer.settings.seed + trainer.iteration) % 2**31
        return all(passes(player, self._actor, target, seed) for player in self._players)

    @cached_property
    def _actor(self) -> Actor:
        guides = (pair for task in self._trainer.tasks for pair in task.guided_scenes())
        return actor_of(self._trainer.policy, guides)

    @cached_property
    def _players(self) -> list[Player]:
        return [
            Player(
                task.scenes, self._sensors, max(EPISODES, len(task.scenes)), self._trainer.device
            )
            for task in self._trainer.tasks
        ]

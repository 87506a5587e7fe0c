"""How many steps each rollout takes.

Early on, what is learned depends on the number of rollouts far more than on their size. So a run
warms up with a few of its worlds, and the others wait at the spawn until it is over.
"""

import math
from dataclasses import dataclass
from typing import Self

from obbydsl.scene import Training
from obbyrl.ppo.layout import Layout

WORLDS_PER_WARMING_WORLD = 8
FEWEST_WARMING_WORLDS = 256
SAMPLES_PER_WARMING_PIECE = 1024


@dataclass(frozen=True)
class Pacing:
    warming: Layout
    """Of the first worlds, during the warm-up."""
    full: Layout
    warming_rollouts: int

    @classmethod
    def of(cls, settings: Training, levels: int, on_cuda: bool) -> Self:
        full = Layout.of(settings, levels, on_cuda)
        worlds = max(settings.worlds // WORLDS_PER_WARMING_WORLD, FEWEST_WARMING_WORLDS)
        if levels > 1 or not settings.warm_up or worlds >= settings.worlds:
            return cls(full, full, 0)
        fewer = {"worlds": worlds, "minibatches": math.ceil(settings.minibatches / 2)}
        warming = Layout.of(
            settings.model_copy(update=fewer), levels, on_cuda, SAMPLES_PER_WARMING_PIECE
        )
        return cls(warming, full, math.ceil(settings.warm_up / warming.steps_per_rollout))

    def layout_of(self, rollout: int) -> Layout:
        return self.warming if rollout < self.warming_rollouts else self.full

    def steps_in(self, rollouts: int) -> int:
        """Of a run's first rollouts."""
        warming = min(rollouts, self.warming_rollouts)
        later = rollouts - warming
        return warming * self.warming.steps_per_rollout + later * self.full.steps_per_rollout

    def rollouts_for(self, steps: int) -> int:
        """The fewest that take at least so many steps."""
        warming = min(math.ceil(steps / self.warming.steps_per_rollout), self.warming_rollouts)
        left = max(steps - self.steps_in(warming), 0)
        return warming + math.ceil(left / self.full.steps_per_rollout)

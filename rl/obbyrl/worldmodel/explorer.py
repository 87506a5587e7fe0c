"""Gathering experience while learning from it: Plan2Explore, and its two baselines."""

from functools import partial
from typing import Any

import torch

from obbydsl.scene import Scene
from obbyrl.graphs import Figures, GraphedUpdate
from obbyrl.worldmodel.replay import draw
from obbyrl.worldmodel.settings import UPDATES_PER_ITERATION, Method, Settings
from obbyrl.worldmodel.trainer import Trainer, means

MOST_NOISE = 0.5
"""The chance of a random action differs among Dreamer's worlds, from 0 to this."""
RECENT_ENTRIES, RECENT_WEIGHT = 10_000, 0.3
"""The ensemble's extra draws for the newest entries, as a share of all the others."""


class Explorer(Trainer):
    """Gathers `steps` evenly over its updates. Only Dreamer is given a task."""

    def __init__(
        self, scene: Scene, settings: Settings, method: Method, task: str | None, device: Any
    ) -> None:
        super().__init__(scene, settings, task, method == "plan2explore", device)
        if curiosity := self.agent.curiosity:
            update = partial(curiosity.update, generator=self.agent.generator)
            self._teach_batch = GraphedUpdate(update, self.device, self.agent.generator)

    def _gather(self) -> None:
        collector, settings = self.collector, self.settings
        while collector.steps * settings.iterations < settings.steps * (self.iteration + 1):
            collector.begin(~collector.running)
            collector.advance(self._choose)

    @property
    def _rate(self) -> float:
        """It falls to 0 over the second half."""
        return min(2 * (1 - self.iteration / self.settings.iterations), 1)

    def _with_noise(self, logits: torch.Tensor) -> torch.Tensor:
        """Dreamer acts at random now and then, or it would never test a leap that it fears."""
        if self.task is None:
            return logits
        device = logits.device
        chances = torch.linspace(0, MOST_NOISE * self._rate, len(logits), device=device)
        draws = torch.rand(len(logits), generator=self.agent.generator, device=device)
        return logits * (draws >= chances)[:, None]

    def _learn(self) -> Figures:
        taught = self._teach() if self.agent.curiosity else {}
        weights = self.replay.even_weights(self.settings.evenness)
        return taught | self._update(weights, self._rate)

    def _teach(self) -> Figures:
        """The ensemble's draws are not evened out, so it knows busy places best. Some more go to
        the newest entries, so that it soon tires of the place where the agent is."""
        generator, weights = self.agent.generator, (~self.replay.entries.is_first).double()
        recent = weights[-RECENT_ENTRIES:]
        recent *= 1 + RECENT_WEIGHT * len(weights) / len(recent)
        ends = draw(weights, (UPDATES_PER_ITERATION, self.settings.starts), generator)
        pairs = (self.replay.pick(self.replay.sequences(some, 2)) for some in ends)
        return means([self._teach_batch(each) for each in pairs])

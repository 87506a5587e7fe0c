"""Training an agent, some updates at a time. It touches no files."""

import math
from abc import ABC, abstractmethod
from typing import Any

import torch

from obbydsl.errors import ObbyError
from obbydsl.scene import Scene
from obbyrl.graphs import Figures, GraphedUpdate
from obbyrl.hardware import computing_on, keep_freed_memory, learner_device
from obbyrl.worldmodel.actor_critic import Sampler
from obbyrl.worldmodel.agent import Agent
from obbyrl.worldmodel.collector import Collector
from obbyrl.worldmodel.replay import Entries, Replay, draw
from obbyrl.worldmodel.settings import UPDATES_PER_ITERATION, Settings
from obbyrl.worldmodel.tasks import Labels, Task, with_goals

LEAST_RATE = 0.05
"""The share of the settings' learning rates that they fall to."""
SEED_STRIDE = 0x9E3779B9
"""Spreads the seeds' iterations over the 32 bits that torch's generator keeps on the CPU."""


class Trainer(ABC):
    """What exploring and adapting share."""

    def __init__(
        self, scene: Scene, settings: Settings, task: str | None, curious: bool, device: Any
    ) -> None:
        self.settings = settings
        self.device = learner_device(device)
        self.iteration = 0
        self.replay = Replay()
        self.figures: dict[str, float] = {}
        """The means over the latest iteration's updates."""
        keep_freed_memory()
        with computing_on(self.device):
            self.agent = Agent(scene, settings, self.device, curious=curious, has_task=bool(task))
            place = self.agent.generator.device
            self.task = Task(task, scene, place) if task else None
            played = with_goals(scene, self.task.parts if self.task else ())
            senses, worlds = self.agent.model.senses, settings.worlds
            self.collector = Collector(
                played, senses, self.replay, worlds, settings.repeat, self.device
            )
            self._sample = Sampler(worlds, self.device)
            self.features = self.agent.model.no_features(worlds)
            """What the agent made of each world's latest entry but one."""
        self._learn_batch = GraphedUpdate(self.agent.learn, self.device, self.agent.generator)

    @property
    def updates(self) -> int:
        return self.iteration * UPDATES_PER_ITERATION

    def iterate(self) -> None:
        first = (self.settings.seed - 1) * SEED_STRIDE
        self.agent.generator.manual_seed((first + self.iteration) % 2**32)
        with computing_on(self.device):
            with torch.no_grad():
                self._gather()
            self.figures = {name: float(mean) for name, mean in self._learn().items()}
        if not math.isfinite(sum(self.figures.values())):
            raise ObbyError(f"training diverged by update {self.updates:,}: lower a learning rate")
        self.iteration += 1

    @abstractmethod
    def _gather(self) -> None: ...

    @abstractmethod
    def _learn(self) -> Figures: ...

    def _choose(self, entries: Entries) -> torch.Tensor:
        seen = entries.senses, entries.pose, entries.action, entries.is_first
        features = self.agent.model.perceive(self.features, *seen)
        self.features.copy_(features)
        return self._sample(self._with_noise(self.agent.actor(features)), self.agent.generator)

    def _with_noise(self, logits: torch.Tensor) -> torch.Tensor:
        return logits

    def _update(self, weights: torch.Tensor, rate: float) -> Figures:
        """An iteration's updates, on sequences that start at entries in proportion to `weights`.

        To weigh them by where they end, and so by what came of the actions, would bias the model.
        """
        agent, settings, replay = self.agent, self.settings, self.replay
        agent.slow_down(max(rate, LEAST_RATE))
        firsts = replay.firsts(settings.sequence_length)
        weights = (weights * ~replay.entries.is_dead)[firsts]
        ends = draw(weights, (UPDATES_PER_ITERATION, settings.sequences), agent.generator)
        entries = replay.pick(replay.sequences(ends, settings.sequence_length).transpose(0, 1))
        batches = [Entries(*columns) for columns in zip(*entries, strict=True)]
        pairs = zip(batches, self._label(entries), strict=True)
        return means([self._learn_batch(*pair) for pair in pairs])

    def _label(self, entries: Entries) -> list[Labels | None]:
        if self.task is None:
            return [None] * len(entries.touched)
        labels = self.task.label(entries.pose.flatten(0, 2)[:, :3], entries.touched.flatten())
        shaped = (column.view(entries.touched.shape) for column in labels)
        return [Labels(*columns) for columns in zip(*shaped, strict=True)]


def means(figures: list[Figures]) -> Figures:
    table = torch.stack([torch.stack(list(each.values())) for each in figures])
    return dict(zip(figures[0], table.mean(0), strict=True))

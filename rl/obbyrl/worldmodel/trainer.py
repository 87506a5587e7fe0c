"""Training an agent, some updates at a time: while it gathers experience, or for a later task."""

import math
from typing import Any

import numpy as np
import torch

from obbydsl.errors import ObbyError
from obbydsl.scene import Scene
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.sim.device import resolve_device
from obbyrl.hardware import computing_on, keep_freed_memory
from obbyrl.worldmodel.actor_critic import Sampler
from obbyrl.worldmodel.agent import Agent, Figures
from obbyrl.worldmodel.collector import Collector
from obbyrl.worldmodel.curiosity import Curiosity
from obbyrl.worldmodel.model import States
from obbyrl.worldmodel.replay import PLACE_BINS, Entries, Replay, draw, place_bins
from obbyrl.worldmodel.settings import UPDATES_PER_ITERATION, Adaptation, Method, Settings
from obbyrl.worldmodel.tasks import Labels, Task, with_goals

LEAST_RATE, FEW_SHOT_RATE = 0.05, 0.4
"""Shares of the settings' learning rates."""
RECENT_ENTRIES, RECENT_WEIGHT = 10_000, 0.3
FOCUS = 10.0
"""How much more an adaptation replays the squares on its imagined way. It sets in over the middle
third of the updates: any sooner, and the actor stays with the first way that it tried."""
BUSY_SHARE = 0.2
"""A square that this share of the dreams pass gets all of that."""
MOST_DREAMS_PER_EPISODE = 32


class Trainer:
    """What exploring and adapting share. It touches no files."""

    def __init__(
        self, scene: Scene, settings: Settings, task: str | None, curious: bool, device: Any
    ) -> None:
        self.settings = settings
        self.device = resolve_device(device)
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

    @property
    def updates(self) -> int:
        return self.iteration * UPDATES_PER_ITERATION

    def iterate(self) -> None:
        self.agent.generator.manual_seed(self.settings.seed << 32 | self.iteration)
        with computing_on(self.device):
            with torch.no_grad():
                self._gather()
            self.figures = {name: float(mean) for name, mean in self._learn().items()}
        if not math.isfinite(sum(self.figures.values())):
            raise ObbyError(f"training diverged by update {self.updates:,}: lower a learning rate")
        self.iteration += 1

    def _gather(self) -> None:
        raise NotImplementedError

    def _learn(self) -> Figures:
        raise NotImplementedError

    def _choose(self, entries: Entries) -> torch.Tensor:
        seen = entries.senses, entries.pose, entries.action, entries.is_first
        features = self.agent.model.perceive(self.features, *seen)
        self.features.copy_(features)
        return self._sample(self.agent.actor(features), self.agent.generator)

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
        return _means([agent.learn(*pair) for pair in pairs])

    def _label(self, entries: Entries) -> list[Labels | None]:
        if self.task is None:
            return [None] * len(entries.touched)
        labels = self.task.label(entries.pose.flatten(0, 2)[:, :3], entries.touched.flatten())
        shaped = (column.view(entries.touched.shape) for column in labels)
        return [Labels(*columns) for columns in zip(*shaped, strict=True)]


class Explorer(Trainer):
    """Gathers `steps` evenly over its updates. Only Dreamer is given a task."""

    def __init__(
        self, scene: Scene, settings: Settings, method: Method, task: str | None, device: Any
    ) -> None:
        super().__init__(scene, settings, task, method == "plan2explore", device)

    def _gather(self) -> None:
        collector, settings = self.collector, self.settings
        while collector.steps * settings.iterations < settings.steps * (self.iteration + 1):
            collector.begin(~collector.running)
            collector.advance(self._choose)

    def _learn(self) -> Figures:
        """The learning rates fall over the second half."""
        taught = self._teach(self.agent.curiosity) if self.agent.curiosity else {}
        weights = self.replay.even_weights(self.settings.evenness)
        left = 1 - self.iteration / self.settings.iterations
        return taught | self._update(weights, min(2 * left, 1))

    def _teach(self, curiosity: Curiosity) -> Figures:
        """The ensemble's draws are not evened out, so it knows busy places best. Some more go to
        the newest entries, so that it soon tires of the place where the agent is."""
        generator, weights = self.agent.generator, (~self.replay.entries.is_first).double()
        recent = weights[-RECENT_ENTRIES:]
        recent *= 1 + RECENT_WEIGHT * len(weights) / len(recent)
        ends = draw(weights, (UPDATES_PER_ITERATION, self.settings.starts), generator)
        pairs = (self.replay.pick(self.replay.sequences(some, 2)) for some in ends)
        return _means([curiosity.update(each, generator) for each in pairs])


class Adapter(Trainer):
    """Learns a task from another run's model and replay, which the caller loads into it.

    The model goes on learning from that replay, most of all along the actor's imagined way. With
    `shots`, a third as many updates follow, while it plays real episodes that get half the draws.
    """

    def __init__(self, scene: Scene, adaptation: Adaptation, device: Any) -> None:
        super().__init__(scene, adaptation.settings, adaptation.task, False, device)
        self.inherited = 0
        """How many of the replay's entries are the other run's."""
        self._shots, self._rounds = adaptation.shots, adaptation.rounds
        ticks = scene.ticks_per_action * self.settings.repeat * self.settings.horizon
        dreams = math.ceil(scene.time_limit * TICKS_PER_SECOND / ticks)
        self._dreams_per_episode = min(dreams, MOST_DREAMS_PER_EPISODE)

    def _gather(self) -> None:
        done = self.iteration - self.settings.iterations
        if done < 0:
            return
        before, after = (math.ceil(self._shots * n / self._rounds) for n in (done, done + 1))
        for first in range(before, after, self.settings.worlds):
            self.collector.begin(np.arange(self.settings.worlds) < after - first)
            while self.collector.running.any():
                self.collector.advance(self._choose)

    def _learn(self) -> Figures:
        """The learning rates fall from the start, and again over the rounds of real episodes."""
        weights = self.replay.even_weights(self.settings.evenness)
        if (focus := FOCUS * min(3 * self.iteration / self.settings.iterations - 1, 1)) > 0:
            weights *= 1 + focus * self._imagined_traffic()[place_bins(self.replay.entries.pose)]
        done = self.iteration - self.settings.iterations
        if done < 0:
            return self._update(weights, -done / self.settings.iterations)
        for share in weights.tensor_split([self.inherited]):
            share /= share.sum()
        return self._update(weights, FEW_SHOT_RATE * (1 - done / self._rounds))

    @torch.no_grad()
    def _imagined_traffic(self) -> torch.Tensor:
        """For each square, from 0 to 1: how often the actor passes it, dreaming from the spawn."""
        agent, starts = self.agent, self.settings.starts
        assert agent.head is not None
        spawn = self.replay.pick(self.replay.entries.previous.new_zeros((2, starts)))
        states = States(*(each[1] for each in agent.model.observe(spawn).states))
        visits, alive = states.pose.new_zeros(PLACE_BINS), states.pose.new_ones((1, starts))
        for _ in range(self._dreams_per_episode):
            dream = agent.dream(states, self.settings.horizon)
            alive = alive[-1] * agent.head.pay(dream)[1].cumprod(0)
            shares = alive / alive.sum(1, keepdim=True).clamp(min=BUSY_SHARE * starts)
            visits.index_add_(0, place_bins(dream.poses[1:]).flatten(), shares.flatten())
            states = States(dream.poses[-1], dream.features[-1])
            if alive[-1].mean() < BUSY_SHARE**2:
                break
        return (visits / BUSY_SHARE).clamp(max=1)


def _means(figures: list[Figures]) -> Figures:
    table = torch.stack([torch.stack(list(each.values())) for each in figures])
    return dict(zip(figures[0], table.mean(0), strict=True))

"""Learning a task in the world model of another run."""

import math
from typing import Any

import numpy as np
import torch

from obbydsl.scene import Scene
from obbydsl.scene.base import TICKS_PER_SECOND
from obbyrl.graphs import Figures
from obbyrl.worldmodel.model import States
from obbyrl.worldmodel.replay import PLACE_BINS, place_bins
from obbyrl.worldmodel.settings import Adaptation
from obbyrl.worldmodel.trainer import Trainer

FEW_SHOT_RATE = 0.4
"""The share of the learning rates that the rounds of real episodes start with."""
FOCUS = 30.0
"""How much more an adaptation replays the squares on its imagined way. It sets in over the second
fifth of the updates: any sooner, and the actor stays with the first way that it tried."""
BUSY_SHARE = 0.2
"""A square that this share of the dreams pass gets all of that."""
MOST_DREAMS_PER_EPISODE = 32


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

    def count_touches(self) -> int:
        """How many entries of the replay reach the task's parts."""
        assert self.task is not None
        entries = self.replay.entries
        return int(self.task.label(entries.pose[:, :3], entries.touched).reached.sum())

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
        """The learning rates fall over the last two thirds, and again over the real episodes."""
        weights = self.replay.even_weights(self.settings.evenness)
        if (focus := FOCUS * min(5 * self.iteration / self.settings.iterations - 1, 1)) > 0:
            weights *= 1 + focus * self._imagined_traffic()[place_bins(self.replay.entries.pose)]
        done = self.iteration - self.settings.iterations
        if done < 0:
            return self._update(weights, min(-1.5 * done / self.settings.iterations, 1))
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

"""Playing in the simulator, into a replay. The simulator's rewards are never read."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import warp as wp
from numpy.typing import NDArray

from obbydsl.scene import Scene
from obbydsl.sim import Outcome, Simulator
from obbyrl.worldmodel.poses import poses_of
from obbyrl.worldmodel.replay import Entries, Replay
from obbyrl.worldmodel.senses import Senses
from obbyrl.worldmodel.tasks import compile_watched

DEATHS = (Outcome.KILLED, Outcome.FELL, Outcome.CRUSHED)
IS_DEATH = np.isin(np.arange(len(Outcome)), DEATHS)

Chooser = Callable[[Entries], torch.Tensor]
"""Gives each world's next action, from its latest entry."""


class Collector:
    """Holds each action for `repeat` steps, and counts every one that a running world takes."""

    def __init__(
        self, scene: Scene, senses: Senses, replay: Replay, worlds: int, repeat: int, device: Any
    ) -> None:
        self.simulator = Simulator(
            compile_watched(scene), worlds, device=device, threads=1, auto_reset="disabled"
        )
        self.steps = 0
        self._visited = [np.zeros((0, 3), np.float32)]
        self._ended = np.zeros(3)
        self._senses, self._replay, self._repeat = senses, replay, repeat
        self._actions = wp.to_torch(self.simulator.actions)
        self._observation = wp.to_torch(self.simulator.outputs.observation)
        self._position = wp.to_torch(self.simulator.outputs.position)
        self.latest = self._actions.new_zeros(worlds, dtype=torch.int64)
        """The number of each world's latest entry."""
        self.running = np.zeros(worlds, dtype=np.bool_)

    def begin(self, worlds: NDArray[np.bool_]) -> None:
        """Start episodes in the worlds of a mask."""
        if not worlds.any():
            return
        self.simulator.reset(worlds)
        self.running |= worlds
        nothing = np.zeros(len(worlds), np.int64)
        self._store(worlds, is_first=True, is_dead=nothing != 0, touched=nothing)

    def advance(self, choose: Chooser) -> None:
        """Hold one action in every running world."""
        self._actions.copy_(choose(self._replay.pick(self.latest)))
        simulator, acting = self.simulator, self.running
        outputs = simulator.outputs
        self.steps -= int(outputs.episode_steps.numpy()[acting].sum())
        touched = np.zeros(len(acting), np.uint64)
        for _ in range(self._repeat):
            simulator.step()
            touched |= simulator.batch.states.characters.numpy()["touched"]
            self._visited.append(outputs.position.numpy()[acting])
        outcomes, lengths = outputs.outcome.numpy(), outputs.episode_steps.numpy()
        self.steps += int(lengths[acting].sum())
        self.running = acting & (outcomes == Outcome.RUNNING.value)
        over = acting & ~self.running
        self._ended += over.sum(), (outcomes[over] == Outcome.WON.value).sum(), lengths[over].sum()
        self._store(acting, False, IS_DEATH[outcomes], touched.view(np.int64))

    def take_news(self) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
        """Since the last call: each step's position, and the count, wins and steps of the episodes
        that ended."""
        news = np.concatenate(self._visited), self._ended
        self._visited, self._ended = self._visited[:1], np.zeros(3)
        return news

    def _store(
        self,
        worlds: NDArray[np.bool_],
        is_first: bool,
        is_dead: NDArray[np.bool_],
        touched: NDArray[np.int64],
    ) -> None:
        device = self.latest.device
        rows = torch.as_tensor(np.flatnonzero(worlds), device=device)
        numbers = torch.arange(self._replay.size, self._replay.size + len(rows), device=device)
        observations = self._observation[rows]
        entries = Entries(
            senses=self._senses(observations),
            pose=poses_of(self._position[rows], observations[:, self._senses.heading]),
            action=self._actions[rows].to(torch.int8) * (not is_first),
            is_first=torch.full_like(rows, is_first, dtype=torch.bool),
            is_dead=torch.as_tensor(is_dead[worlds], device=device),
            touched=torch.as_tensor(touched[worlds], device=device),
            previous=self.latest[rows],
        )
        self._replay.add(entries)
        self.latest[rows] = numbers

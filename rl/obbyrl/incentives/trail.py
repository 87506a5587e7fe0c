"""The reward for progress along the routes, which takes the place of the levels' own shaping."""

import math
from typing import TYPE_CHECKING

import numpy as np
import torch
import warp as wp
from numpy.typing import NDArray

from obbydsl.sim import Simulator
from obbyrl.curriculum import Starts
from obbyrl.hardware import Job, torch_device
from obbyrl.incentives.base import Incentive
from obbyrl.kernels.launch import Launch
from obbyrl.kernels.trail import Marks, follow_trail

if TYPE_CHECKING:
    from obbyrl.ppo.rollout import Rollout

SPACING = 2.0
"""In studs."""

MARKS_REMEMBERED = 4
"""A route that fidgets among this many of its latest marks, as it waits, lays no new one."""


def lay_marks(starts: Starts) -> NDArray[np.bool_]:
    """Which of the states along some routes become marks. Each route's first does."""
    characters = starts.worlds.characters
    positions = (characters["origin"] + characters["position"]).tolist()
    settings = zip(starts.ways.tolist(), characters["pressed"].tolist(), strict=True)
    is_mark = np.zeros(len(characters), dtype=bool)
    recent: list[list[float]] = []
    before = None
    for index, (position, setting) in enumerate(zip(positions, settings, strict=True)):
        if setting != before:
            recent, before = [], setting
        if all(math.dist(position, mark) >= SPACING for mark in recent[-MARKS_REMEMBERED:]):
            recent.append(position)
            is_mark[index] = True
    return is_mark


class Trail(Incentive):
    """Follows each world of a simulator along the marks of its way."""

    def __init__(self, starts: Starts, simulator: Simulator, pay_per_stud: float) -> None:
        self._simulator = simulator
        is_mark = lay_marks(starts)
        marked, ways = starts.worlds.characters[is_mark], starts.ways[is_mark]
        last = np.cumsum(np.bincount(ways))[ways] - 1
        first = np.cumsum(is_mark) - 1
        self._at_starts = np.column_stack([first, first, starts.worlds.characters["deaths"]])

        device = simulator.device
        self._marks = Marks()
        positions = marked["origin"] + marked["position"]
        self._marks.positions = wp.array(positions, dtype=wp.vec3, device=device)
        self._marks.pressed = wp.array(marked["pressed"].copy(), dtype=wp.uint64, device=device)
        self._marks.last = wp.array(last, dtype=wp.int32, device=device)
        self._marks.of_start = wp.array(first, dtype=wp.int32, device=device)
        self._marks.pay = pay_per_stud * SPACING
        shape = (simulator.worlds, 3)
        self._progress = torch.zeros(shape, dtype=torch.int32, device=torch_device(device))

    def bind(self, rollout: Rollout, step: int) -> list[Job]:
        batch, worlds, rewards = self._simulator.batch, rollout.worlds, rollout.rewards[step]
        live = (batch.states.characters[worlds], batch.start_from[worlds], rollout.outcomes[step])
        arguments = (self._marks, *live, self._progress[worlds], rewards)
        return [Launch(follow_trail, len(rewards), self._simulator.device, *arguments)]

    def state(self) -> dict[str, torch.Tensor]:
        return {"worlds.trail": self._progress}

    def restart(self, worlds: NDArray[np.int64], starts: NDArray[np.int64]) -> None:
        at_starts = self._progress.new_tensor(self._at_starts[starts])
        self._progress[torch.from_numpy(worlds)] = at_starts

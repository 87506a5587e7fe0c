"""The reward for progress along the routes, which takes the place of the levels' own shaping."""

import math
from typing import Any

import numpy as np
import torch
import warp as wp
from numpy.typing import NDArray

from obbydsl.sim import Simulator, Snapshot
from obbyrl.hardware import Job, torch_device
from obbyrl.kernels.launch import Launch
from obbyrl.kernels.trail import Marks, follow_trail

SPACING = 2.0
"""In studs."""

MARKS_REMEMBERED = 4
"""A route that fidgets among this many of its latest marks, as it waits, lays no new one."""


def lay_marks(characters: NDArray[Any]) -> NDArray[np.bool_]:
    """Which of the states along some routes become marks. Each route's first does."""
    positions = (characters["origin"] + characters["position"]).tolist()
    settings = zip(characters["level"].tolist(), characters["pressed"].tolist(), strict=True)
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


class Trail:
    """Follows each world of a simulator along the marks of its scene."""

    def __init__(self, starts: Snapshot, simulator: Simulator, pay_per_stud: float) -> None:
        self._simulator = simulator
        is_mark = lay_marks(starts.characters)
        marked = starts.characters[is_mark]
        last = np.cumsum(np.bincount(marked["level"]))[marked["level"]] - 1
        self._mark_of_start = np.cumsum(is_mark) - 1

        device = simulator.device
        self._marks = Marks()
        positions = marked["origin"] + marked["position"]
        self._marks.positions = wp.array(positions, dtype=wp.vec3, device=device)
        self._marks.pressed = wp.array(marked["pressed"].copy(), dtype=wp.uint64, device=device)
        self._marks.last = wp.array(last, dtype=wp.int32, device=device)
        self._marks.of_start = wp.array(self._mark_of_start, dtype=wp.int32, device=device)
        self._marks.pay = pay_per_stud * SPACING
        shape = (simulator.worlds, 2)
        self.progress = torch.zeros(shape, dtype=torch.int32, device=torch_device(device))

    def bind(self, worlds: slice, outcomes: torch.Tensor, rewards: torch.Tensor) -> Job:
        """A launch that adds to the rewards of the step that these worlds have just taken."""
        batch = self._simulator.batch
        live = (batch.states.characters[worlds], batch.start_from[worlds], outcomes)
        arguments = (self._marks, *live, self.progress[worlds], rewards)
        return Launch(follow_trail, len(rewards), self._simulator.device, *arguments)

    def restart(self, worlds: NDArray[np.bool_], starts: NDArray[np.int64]) -> None:
        marks = self.progress.new_tensor(self._mark_of_start[starts])
        self.progress[torch.from_numpy(worlds)] = marks[:, None]

"""Tasks: parts to reach. A task's reward is worked out from a replay, so it can be named late."""

from collections.abc import Collection
from typing import NamedTuple

import torch

from obbydsl.compile import CompiledLevels, compile_levels
from obbydsl.compile.batch import MAX_MARKS
from obbydsl.compile.bounds import swept_box
from obbydsl.errors import UsageError
from obbydsl.scene import Scene
from obbyrl.parsing import unknown

GOAL = "goal"
REACH_REWARD = 10.0
STUD_REWARD = 0.1
"""For each stud by which the straight line to the nearest part gets shorter."""


def parts_of(task: str, scene: Scene) -> list[int]:
    """The places in `scene.parts` of the goals, of a part, or of all that a loop or call made."""
    if task == GOAL:
        return [number for number, part in enumerate(scene.parts) if part.goal]
    inside = (f"{task}.", f"{task}[")
    names = [part.name for part in scene.parts]
    found = [n for n, name in enumerate(names) if name == task or name.startswith(inside)]
    if not found:
        stems = dict.fromkeys([GOAL, *(name.partition("[")[0] for name in names)])
        raise UsageError(f"in `{scene.name}`, {unknown('part', task, list(stems)[:MAX_MARKS])}")
    return found


def with_goals(scene: Scene, goals: Collection[int]) -> Scene:
    """The level with these parts as its only goals."""
    chosen = set(goals)
    parts = [part.model_copy(update={"goal": n in chosen}) for n, part in enumerate(scene.parts)]
    return scene.model_copy(update={"parts": tuple(parts)})


def compile_watched(scene: Scene) -> CompiledLevels:
    """Touching part n sets bit n % 64 of the character's `touched`."""
    names = [part.name for part in scene.parts]
    return compile_levels([scene], marks=[names[bit::MAX_MARKS] for bit in range(MAX_MARKS)])


class Labels(NamedTuple):
    distance: torch.Tensor
    """From the feet to the nearest of the task's parts, in studs."""
    reached: torch.Tensor


class Task:
    """Labels entries of a replay."""

    def __init__(self, name: str, scene: Scene, device: torch.device | str = "cpu") -> None:
        self.parts = parts_of(name, scene)
        self._boxes = torch.tensor([swept_box(part) for part in scene.parts], device=device)
        self._is_wanted = torch.zeros(len(scene.parts), dtype=torch.bool, device=device)
        self._is_wanted[self.parts] = True

    def label(self, positions: torch.Tensor, touched: torch.Tensor) -> Labels:
        """For (rows, 3) positions and (rows,) marks. Parts that share a bit are told apart by
        which is nearest."""
        reached = torch.zeros_like(touched, dtype=torch.bool)
        for bit in {part % MAX_MARKS for part in self.parts}:
            rows = torch.nonzero(touched >> bit & 1)[:, 0]
            _, nearest = _nearest(positions[rows], self._boxes[bit::MAX_MARKS])
            reached[rows] |= self._is_wanted[bit::MAX_MARKS][nearest]
        return Labels(_nearest(positions, self._boxes[self.parts])[0], reached)


def _nearest(positions: torch.Tensor, boxes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The distance to the nearest of (boxes, 2, 3) corners, and its number."""
    best = torch.full_like(positions[:, 0], torch.inf)
    numbers = torch.zeros_like(best, dtype=torch.int64)
    for number, (low, high) in enumerate(boxes):
        distance = (positions - positions.clamp(low, high)).norm(dim=1)
        numbers = torch.where(distance < best, number, numbers)
        best = torch.minimum(best, distance)
    return best, numbers

"""Lowers a route's constraints into the marks and the table that the kernels read."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import warp as wp

from obbydsl.compile.batch import MAX_MARKS
from obbydsl.compile.layout import NONE
from obbydsl.diagnostics import did_you_mean
from obbydsl.errors import ObbyError, UsageError
from obbydsl.scene import Constraints, Scene
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.solve.archive import blank_rows
from obbydsl.solve.kernels.rules import Leg, Rules

UNLIMITED = 2**31 - 1
PLAIN_JUMP_COST = 4
"""In ticks: just enough that, of two ways that are as fast, the one with fewer jumps is kept."""

SCARCE_JUMP_COST = 1 << 20
"""More than any time limit, so that a state with fewer jumps always wins."""


class RuleBook:
    """A scene's constraints, with a mark for each set of parts whose touches matter."""

    def __init__(
        self, scene: Scene, constraints: Constraints, first_marks: Sequence[Collection[str]] = ()
    ) -> None:
        self.scene = scene
        self.constraints = constraints
        self._numbers = scene.part_numbers()
        check_names(scene, constraints)

        self.avoided = 1 << len(first_marks)
        marks = [*first_marks, frozenset(constraints.avoid)]
        waypoints = list(dict.fromkeys(waypoint.part for waypoint in constraints.via))
        room = MAX_MARKS - len(marks)
        if len(waypoints) > room:
            raise ObbyError(f"`via` names {len(waypoints)} parts, over the limit of {max(room, 0)}")
        # Nobody stands on these, so only a mark can tell whether they were reached.
        fleeting = [part.name for part in scene.parts if part.bounce or part.teleport]
        watched = list(dict.fromkeys(waypoints + fleeting))[:room]
        self.mark_of = {name: 1 << bit for bit, name in enumerate(watched, len(marks))}
        self.marks = [*marks, *([name] for name in watched)]

    @property
    def deadline(self) -> int:
        """The last tick at which the goal counts."""
        limit = self.scene.most_ticks
        if self.constraints.within is None:
            return limit
        return min(limit, int(self.constraints.within * TICKS_PER_SECOND + 1e-6))

    @property
    def jump_caps(self) -> list[int]:
        """For each leg, the most jumps that leave all later waypoints and the goal in reach."""
        limits = [*(waypoint.jumps for waypoint in self.constraints.via), self.constraints.jumps]
        caps = np.array([UNLIMITED if limit is None else limit for limit in limits])
        return [int(cap) for cap in np.minimum.accumulate(caps[::-1])[::-1]]

    @property
    def limits_jumps(self) -> bool:
        return self.jump_caps[0] < UNLIMITED

    def upload(self, device: Any) -> Any:
        names = [waypoint.part for waypoint in self.constraints.via]
        legs = blank_rows(Leg, len(names) + 1)
        legs["mark"] = np.array([*(self.mark_of[name] for name in names), 0], dtype=np.uint64)
        legs["part"] = [*(self._numbers[name] for name in names), NONE]
        legs["most_jumps"] = self.jump_caps
        rules = Rules()
        rules.legs = wp.array(legs, dtype=Leg, device=device)
        rules.avoided = self.avoided
        rules.deadline = self.deadline
        rules.jump_cost = SCARCE_JUMP_COST if self.limits_jumps else PLAIN_JUMP_COST
        return rules


def check_names(scene: Scene, constraints: Constraints) -> None:
    names = scene.part_numbers()
    for name in constraints.parts_named:
        if name not in names:
            hint = did_you_mean(name, names)
            fault = f"{scene.name} has no part named `{name}`"
            raise UsageError(f"{fault}; {hint}" if hint else fault)

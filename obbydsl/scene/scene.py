"""A whole level, after all of its loops, calls and random draws have been worked out."""

import math
from collections import Counter
from typing import Literal, Self

from pydantic import Field, model_validator

from obbydsl.scene.base import (
    MAX_BUTTONS,
    MAX_CRATES,
    MAX_FADING_PARTS,
    MAX_PARTS,
    TICKS_PER_SECOND,
    Frozen,
    Seconds,
)
from obbydsl.scene.expectations import Expectation
from obbydsl.scene.part import Part
from obbydsl.scene.settings import Character, Reward, Sensors
from obbydsl.scene.training import Training


class Scene(Frozen):
    """The scene IR: what the compiler, the viewer and the exporters all read."""

    version: Literal[1] = 1
    name: str = "untitled"
    variant: int = Field(default=0, ge=0, description="Which member of the level's family it is.")
    time_limit: Seconds = Field(default=60.0, description="An episode's greatest length.")
    ticks_per_action: int = Field(
        default=4, ge=1, le=60, description="Physics ticks, at 60 Hz, that an action lasts."
    )
    character: Character = Character()
    reward: Reward = Reward()
    sensors: Sensors = Sensors()
    parts: tuple[Part, ...] = Field(max_length=MAX_PARTS)
    expectations: tuple[Expectation, ...] = ()
    train: Training = Training()

    @property
    def spawn(self) -> Part:
        return next(part for part in self.parts if part.spawn)

    @property
    def most_ticks(self) -> int:
        """The time limit, in ticks."""
        return max(1, round(self.time_limit * TICKS_PER_SECOND))

    @property
    def most_steps(self) -> int:
        """The number of actions in an episode that runs out of time."""
        return math.ceil(self.most_ticks / self.ticks_per_action)

    def part_numbers(self) -> dict[str, int]:
        """Each part's place in `parts`, by name."""
        return {part.name: number for number, part in enumerate(self.parts)}

    def without_sources(self) -> Self:
        """The same scene with no record of where it was written, for comparisons."""
        unplaced = {"source": None}
        parts = tuple(part.model_copy(update=unplaced) for part in self.parts)
        claims = tuple(claim.model_copy(update=unplaced) for claim in self.expectations)
        return self.model_copy(update={"parts": parts, "expectations": claims})

    @model_validator(mode="after")
    def _has_one_spawn_and_a_goal(self) -> Self:
        spawns = sum(part.spawn for part in self.parts)
        if spawns != 1:
            raise ValueError(f"a level needs exactly one spawn, but this one has {spawns}")
        if not any(part.goal for part in self.parts):
            raise ValueError("a level needs a goal")
        return self

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        counts = (
            ("buttons", sum(part.button is not None for part in self.parts), MAX_BUTTONS),
            ("crates", sum(part.pushable for part in self.parts), MAX_CRATES),
            ("fading parts", sum(part.fade is not None for part in self.parts), MAX_FADING_PARTS),
        )
        for what, count, limit in counts:
            if count > limit:
                raise ValueError(f"this level has {count} {what}, over the limit of {limit}")
        return self

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        names = Counter(part.name for part in self.parts)
        buttons = {part.name for part in self.parts if part.button}
        for part in self.parts:
            if names[part.name] > 1:
                raise ValueError(f"more than one part is named `{part.name}`")
            if part.teleport and part.teleport.to not in names:
                raise ValueError(f"`{part.name}` teleports to `{part.teleport.to}`: no such part")
            for name in part.buttons_needed:
                if name not in buttons:
                    raise ValueError(f"`{part.name}` waits for `{name}`, which is not a button")
        for expectation in self.expectations:
            for name in expectation.constraints.parts_named:
                if name not in names:
                    raise ValueError(f"an expectation names `{name}`: no such part")
        return self

"""Claims about a level that search can check."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from obbydsl.scene.base import Frozen, Seconds, Source
from obbydsl.words import counted


def _some(names: Sequence[str], most: int = 3) -> str:
    shown = ", ".join(f"`{name}`" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


class Waypoint(Frozen):
    """A part to touch on the way."""

    part: str
    jumps: int | None = Field(
        default=None, ge=0, le=100_000, description="A touch counts only within this many jumps."
    )


class Constraints(Frozen):
    """Limits on a route. An absent limit is no limit."""

    avoid: tuple[str, ...] = Field(default=(), description="Parts that must not be touched.")
    via: tuple[Waypoint, ...] = Field(default=(), description="Parts to touch, in this order.")
    jumps: int | None = Field(default=None, ge=0, le=100_000, description="The most jumps.")
    within: Seconds | None = Field(default=None, description="The most seconds.")

    @property
    def parts_named(self) -> tuple[str, ...]:
        return self.avoid + tuple(waypoint.part for waypoint in self.via)

    def __str__(self) -> str:
        """In words, such as `avoiding lift, with at most 2 jumps`. Empty if there is no limit."""
        words = []
        if self.avoid:
            words.append(f"avoiding {_some(self.avoid)}")
        if self.via:
            words.append(f"via {_some([waypoint.part for waypoint in self.via])}")
        if self.jumps is not None:
            most = f"at most {counted(self.jumps, 'jump')}" if self.jumps else "no jump"
            words.append(f"with {most}")
        if self.within is not None:
            words.append(f"within {self.within:g} s")
        return ", ".join(words)


class Expectation(Frozen):
    """That a route exists, that search finds none, or that there are `count` distinct ones."""

    kind: Literal["route", "no_route", "routes"]
    constraints: Constraints = Constraints()
    count: int | None = Field(default=None, ge=1, le=4096, description="The number of routes.")
    source: Source | None = None

"""Claims about a level that search can check."""

from typing import Literal

from pydantic import Field

from obbydsl.scene.base import Frozen, Seconds, Source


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


class Expectation(Frozen):
    """That a route exists, that search finds none, or that there are `count` distinct ones."""

    kind: Literal["route", "no_route", "routes"]
    constraints: Constraints = Constraints()
    count: int | None = Field(default=None, ge=1, le=4096, description="The number of routes.")
    source: Source | None = None

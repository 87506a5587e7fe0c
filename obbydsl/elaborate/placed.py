"""What a level has made so far: parts, groups of them, and the families that loops make."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from obbydsl.diagnostics import Note, Span
from obbydsl.scene.base import Vec3
from obbydsl.syntax import tree


class Box(NamedTuple):
    """Where something stands on the course, in the world's frame and before any `rotate`."""

    position: Vec3
    size: Vec3
    yaw: float
    """The way that it faces, in degrees to the left of -Z."""
    heading: float
    """The way that the course goes on from it."""
    strand: object = None
    """Shared by parts that follow one another. `from`, `on` and `at` each start a new one."""
    round: bool = False

    @property
    def top(self) -> float:
        return self.position[1] + self.size[1] / 2


@dataclass(slots=True, eq=False)
class Placed:
    """Anything that the course can go on from. By itself, it is a bare place."""

    box: Box


@dataclass(slots=True, eq=False)
class Draft(Placed):
    """A part that its groups may still add to, and whose references are not settled."""

    name: str
    fields: dict[str, Any]
    """The fields of its `Part`."""
    head: Span
    spans: Mapping[str, Span]
    """Where each property's value was written."""
    calls: tuple[Note, ...]
    on_course: bool


@dataclass(slots=True, eq=False)
class Assembly(Placed):
    """A group or a call. Its box is that of the part where the course leaves it."""

    name: str
    parts: list[Draft]
    members: dict[str, Placed | Family]
    ambiguous: frozenset[str]
    """Kinds that it has several unnamed blocks of."""


@dataclass(slots=True, eq=False)
class Family:
    """What one block made on each turn of a loop, by the turn's number."""

    loop: tree.For
    members: dict[int, Placed | Family] = field(default_factory=dict)

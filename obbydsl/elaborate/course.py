"""The arithmetic of gaps: where the next part goes, given the current one and a heading."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from obbydsl.elaborate.placed import Box, Placed
from obbydsl.scene.base import Vec3
from obbydsl.scene.geometry import add, sin_cos, subtract

ZERO = (0.0, 0.0, 0.0)

Manner = Literal["beyond", "centred", "standing"]
"""How a part relates to the one that it is placed from."""


def turned(vector: Vec3, degrees: float) -> Vec3:
    """A vector swung to the left about the vertical."""
    if not degrees:
        return vector
    sin, cos = sin_cos(degrees)
    x, y, z = vector
    return x * cos + z * sin + 0.0, y, z * cos - x * sin + 0.0


def wrapped(degrees: float) -> float:
    """The same angle, above -180 and up to 180."""
    return degrees if -180 < degrees <= 180 else 180 - (180 - degrees) % 360


class Frame(NamedTuple):
    """What `at` and `heading` are measured from."""

    origin: Vec3 = ZERO
    yaw: float = 0.0

    def to_world(self, point: Vec3) -> Vec3:
        return add(self.origin, turned(point, self.yaw))

    def from_world(self, point: Vec3) -> Vec3:
        return turned(subtract(point, self.origin), -self.yaw)


class Cursor(NamedTuple):
    """The current part, whose box holds the heading, and how the next part relates to it."""

    current: Placed
    manner: Manner = "beyond"
    strand: object = None


START = Cursor(Placed(Box(ZERO, ZERO, 0.0, 0.0)), "centred")


def reach(box: Box, heading: float) -> float:
    """The distance from a box's centre to its far edge, along a heading."""
    if box.round:
        return box.size[0] / 2
    sin, cos = sin_cos(heading - box.yaw)
    return (abs(sin) * box.size[0] + abs(cos) * box.size[2]) / 2


def new_heading(given: Mapping[str, Any], heading: float, frame: Frame) -> float:
    if "heading" in given:
        heading = frame.yaw + given["heading"]
    return wrapped(heading + given.get("turn", 0.0))


def shifted(position: Vec3, given: Mapping[str, Any], heading: float, extra: Vec3 = ZERO) -> Vec3:
    """A point moved by `right`, `up` and `ahead`, and by `extra` in the course's frame."""
    step = (given.get("right", 0.0), given.get("up", 0.0), -given.get("ahead", 0.0))
    return add(position, turned(add(step, extra), heading))


def place(given: Mapping[str, Any], size: Vec3, cursor: Cursor, frame: Frame) -> Box:
    """The box of a part with these placement properties."""
    base = cursor.current.box
    heading = new_heading(given, base.heading, frame)
    if "at" in given:
        yaw = heading if "heading" in given else frame.yaw
        return Box(frame.to_world(given["at"]), size, yaw, heading, object())
    extra = ZERO
    if cursor.manner == "beyond":
        extra = (0.0, (base.size[1] - size[1]) / 2, -reach(base, heading) - size[2] / 2)
    elif cursor.manner == "standing":
        extra = (0.0, (base.size[1] + size[1]) / 2, 0.0)
    return Box(shifted(base.position, given, heading, extra), size, heading, heading, cursor.strand)


def around(boxes: Sequence[Box], heading: float) -> Box:
    """The smallest box that faces a heading and holds all of these."""
    lows, highs = [], []
    for box in boxes:
        centre = turned(box.position, -heading)
        half = (reach(box, heading + 90), box.size[1] / 2, reach(box, heading))
        lows.append(subtract(centre, half))
        highs.append(add(centre, half))
    x0, y0, z0 = map(min, zip(*lows, strict=True))
    x1, y1, z1 = map(max, zip(*highs, strict=True))
    centre = turned(((x0 + x1) / 2, (y0 + y1) / 2, (z0 + z1) / 2), heading)
    return Box(centre, (x1 - x0, y1 - y0, z1 - z0), heading, heading)

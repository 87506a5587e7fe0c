"""The places where the character can be, and what stands in its way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from obbydsl.compile.reach import TOUCH
from obbydsl.routes.solids import Solid
from obbydsl.routes.storeys import Storeys
from obbydsl.scene import Character, Part
from obbydsl.scene.base import Vec3


@dataclass(frozen=True)
class Place:
    """The top of a part, or one piece of a floor that obstacles divide."""

    solid: Solid
    outline: BaseGeometry
    low: float
    high: float
    """The feet are between these heights while they are here."""
    passage: str | None = None
    """For a way past obstacles, such as `left of pool`."""
    patch: int | None = None
    """Pieces of a floor share this if one can walk from each to the others."""

    @property
    def part(self) -> Part:
        return self.solid.part

    @property
    def name(self) -> str:
        return self.passage or self.part.name

    @property
    def is_floor(self) -> bool:
        """Whether it is flat and still, so that obstacles can divide it."""
        return self.solid.is_flat and not (self.part.motions or is_used_by_touch(self.part))

    @cached_property
    def centre(self) -> Vec3:
        middle = self.outline.centroid
        return middle.x, (self.low + self.high) / 2, middle.y


def is_used_by_touch(part: Part) -> bool:
    """Whether a route can make use of a part without ever standing on it."""
    return bool(part.goal or part.teleport or part.bounce or part.shape == "truss")


def whole_places(solids: Sequence[Solid], body: Character) -> list[Place]:
    """One place for each part that can be stood on or used."""
    places = []
    for solid in solids:
        part = solid.part
        if part.goal or part.teleport:
            places.append(Place(solid, solid.outline, solid.bottom - body.size[1], solid.top))
        elif part.spawn or is_used_by_touch(part) or _bears(part):
            places.append(Place(solid, solid.outline, solid.lowest_footing, solid.top))
    return places


def _bears(part: Part) -> bool:
    boosts = part.speed_pad or part.jump_pad
    return bool(part.solid or boosts) and not (part.kill or part.pushable or part.door)


def air_time(body: Character, apex: Any, rise: Any) -> Any:
    """Seconds from a take-off until a landing `rise` higher, for numbers or arrays."""
    return np.sqrt(2 * apex / body.gravity) + np.sqrt(2 * (apex - rise) / body.gravity)


class Obstacles:
    """Lava and walls that never move or vanish. Outlines are as the body's centre meets them."""

    def __init__(self, solids: Sequence[Solid], body: Character) -> None:
        self._body = body
        self._solids = [solid for solid in solids if _may_obstruct(solid)]
        outlines = [solid.outline for solid in self._solids]
        self._grown = shapely.buffer(outlines, min(body.size[::2]) / 2, join_style="mitre")
        self._bottoms = np.array([solid.bottom for solid in self._solids])
        self._tops = np.array([solid.top for solid in self._solids])
        self._highest = self._tops.max(initial=-np.inf)
        self._kills = np.array([solid.part.kill for solid in self._solids])
        self._storeys = Storeys(self._grown, self._bottoms, self._tops)

    def on_floor(self, floor: Place) -> list[tuple[Solid, BaseGeometry]]:
        """What would kill a character that stood on the floor, or is too tall to jump onto."""
        near = self._in_the_way(floor.outline, floor.high)
        climb = max(self._body.jump_height, self._body.step_height)
        near = near[self._tops[near] > floor.high + np.where(self._kills[near], -TOUCH, climb)]
        near = near[shapely.intersects(self._grown[near], floor.outline)]
        return [(self._solids[index], self._grown[index]) for index in near]

    def may_wall(self, feet: float, apex: float) -> bool:
        """Whether anything at all is too high for a jump. Asking for `walls` costs far more."""
        return bool(self._highest > feet + apex + TOUCH)

    def walls(self, area: BaseGeometry, feet: float, apex: float) -> BaseGeometry:
        """What stands near an area that a jump from this height can pass neither over nor under."""
        near = self._in_the_way(area, feet)
        return shapely.union_all(self._grown[near[self._tops[near] > feet + apex + TOUCH]])

    def _in_the_way(self, area: BaseGeometry, feet: float) -> NDArray[np.intp]:
        """What is near an area, and too low to walk under."""
        head = feet + self._body.size[1]
        _, near = self._storeys.near(np.array([area]), feet - TOUCH, head)
        return near[self._bottoms[near] < head]


def _may_obstruct(solid: Solid) -> bool:
    part = solid.part
    blocks = part.solid and solid.is_flat and not is_used_by_touch(part)
    return solid.is_permanent and (part.kill or blocks)

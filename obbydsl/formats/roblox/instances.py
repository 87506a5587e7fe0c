"""The tree of objects that a Roblox file holds, in the same form for both of its encodings."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from obbydsl.errors import ObbyError
from obbydsl.scene.base import Vec3
from obbydsl.scene.geometry import Matrix, transpose

MAX_FILE_BYTES = 256_000_000
MAX_UNPACKED_BYTES = 512_000_000
MAX_INSTANCES = 1_000_000
MAX_DEPTH = 200
MAX_NAME_LENGTH = 100
"""Roblox's own limit."""


class Malformed(ObbyError):
    """What is wrong with a file. Whoever opened the file adds its name."""


class CFrame(NamedTuple):
    position: Vec3
    rotation: Matrix


class Token(int):
    """An item of one of Roblox's enums."""


class Rgb(int):
    """A colour, as 0xRRGGBB."""


class Source(str):
    """A script's text."""


Attribute = bool | float | str | Vec3
Value = bool | int | float | str | bytes | Vec3 | CFrame


@dataclass(eq=False, slots=True)
class Instance:
    class_name: str
    name: str = ""
    properties: dict[str, Value] = field(default_factory=dict)
    """By the names that files use. Readers give all text as bytes."""
    tags: tuple[str, ...] = ()
    attributes: dict[str, Attribute] = field(default_factory=dict)
    children: list[Instance] = field(default_factory=list, repr=False)
    parent: Instance | None = field(default=None, repr=False)

    def add(self, child: Instance) -> Instance:
        child.parent = self
        self.children.append(child)
        return child

    def dismantle(self) -> None:
        """Let the tree be freed at once. Its links to parents leave that to the cycle collector."""
        for instance in self.descendants():
            instance.parent = None

    def get[Kind](self, name: str, default: Kind) -> Kind:
        """A property, unless it is absent or has another type than the default's."""
        value = self.properties.get(name)
        is_alike = isinstance(value, CFrame) == isinstance(default, CFrame)
        return value if is_alike and isinstance(value, type(default)) else default

    def child(self, name: str) -> Instance | None:
        return next((child for child in self.children if child.name == name), None)

    def service(self, class_name: str) -> Instance | None:
        return next((child for child in self.children if child.class_name == class_name), None)

    def descendants(self) -> Iterator[Instance]:
        """In the order of Studio's explorer."""
        waiting = self.children[::-1]
        while waiting:
            instance = waiting.pop()
            yield instance
            waiting += instance.children[::-1]

    def ancestors(self) -> Iterator[Instance]:
        """From its parent up, without the file's root."""
        ancestor = self.parent
        while ancestor and ancestor.parent:
            yield ancestor
            ancestor = ancestor.parent

    @property
    def path(self) -> str:
        return ".".join([*reversed([each.name for each in self.ancestors()]), self.name])


def too_many_instances() -> Malformed:
    return Malformed(f"it holds more objects than the limit of {MAX_INSTANCES:,}")


def too_deep() -> Malformed:
    return Malformed(f"its objects nest deeper than the limit of {MAX_DEPTH}")


def single(number: float) -> float:
    """A number as Roblox stores it, in 32 bits."""
    return array("f", [number])[0]


def text(data: bytes) -> str:
    return data.decode(errors="replace")


def _square_rotations() -> dict[int, Matrix]:
    """A rotation by right angles has a number, made from where it sends X and Y."""
    normals: list[Vec3] = [
        (sign * (axis == 0) + 0.0, sign * (axis == 1) + 0.0, sign * (axis == 2) + 0.0)
        for sign in (1, -1)
        for axis in range(3)
    ]
    rotations = {}
    for first, (a, b, c) in enumerate(normals):
        for second, (d, e, f) in enumerate(normals):
            if first % 3 != second % 3:
                third = (b * f - c * e + 0.0, c * d - a * f + 0.0, a * e - b * d + 0.0)
                rotations[6 * first + second + 1] = transpose(((a, b, c), (d, e, f), third))
    return rotations


SQUARE_ROTATIONS = _square_rotations()

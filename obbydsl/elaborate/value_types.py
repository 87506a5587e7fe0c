"""The types that properties and functions accept, each with its words and its check."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from obbydsl.diagnostics import did_you_mean
from obbydsl.elaborate.placed import Family, Placed
from obbydsl.elaborate.values import (
    UNIT_NAMES,
    Stop,
    Unbuilt,
    Unfit,
    describe,
    items_of,
    known,
    show,
    unit_of,
)
from obbydsl.scene.base import Vec3
from obbydsl.words import listed


@dataclass(frozen=True)
class ValueType:
    words: str
    """How to name it in a sentence, such as `a number`."""
    convert: Callable[[Any], Any]
    """Gives the value in the IR's form, or None if it is of another type."""
    choices: Callable[[], list[str]] = list
    """The texts that it accepts, if it has a fixed set."""
    example: str = "..."

    def check(self, value: object, subject: str) -> Any:
        converted = self.convert(value)
        if converted is None:
            message = f"`{subject}` needs {self.words}, but this is {describe(known(value))}"
            raise Unfit(message, self._help(value))
        return converted

    def _help(self, value: object) -> str | None:
        if isinstance(value, str):
            guess = did_you_mean(value, self.choices())
            if not guess and (value in ("true", "false") or value.replace(".", "", 1).isdigit()):
                return "take away the quotes"
            return guess and guess.replace("`", '"')
        if unit_of(value) and self.example[-1].isalpha() and self.convert(1.0) is not None:
            return f"write it as in `{self.example}`"
        if unit_of(value) and self.convert(1.0) is not None:
            return f"leave out the unit, or divide by `1{unit_of(value)}` to drop it"
        if self is COLOUR and isinstance(value, tuple):
            return f"write `rgb{show(value)}`"
        if self.example.startswith("(") and not isinstance(value, tuple):
            return f"write three numbers in round brackets, as in `{self.example}`"
        return None


def _number(unit: str) -> ValueType:
    def convert(value: object) -> float | None:
        return float(value) if isinstance(value, float) and unit_of(value) in ("", unit) else None

    return ValueType(UNIT_NAMES[unit], convert, example={"": "4", "s": "2s", "deg": "90deg"}[unit])


def _vector(value: object) -> Vec3 | None:
    if isinstance(value, tuple) and type(value[0]) is type(value[1]) is type(value[2]) is float:
        return value
    return None


def _angles(value: object) -> tuple[float, ...] | None:
    if isinstance(value, tuple) and "s" not in map(unit_of, value):
        return tuple(map(float, value))
    return None


def _whole(value: object) -> int | None:
    if type(value) is float and abs(value - round(value)) < 1e-9:
        return round(value)
    return None


def _colour_names() -> list[str]:
    import webcolors

    return webcolors.names()


def _colour(value: object) -> str | None:
    import webcolors

    if not isinstance(value, str):
        return None
    name = value.replace(" ", "")
    try:
        return webcolors.normalize_hex(name) if name[:1] == "#" else webcolors.name_to_hex(name)
    except ValueError:
        return None


_AXES = {
    sign + name: tuple(length * (name == axis) + 0.0 for axis in "xyz")
    for sign, length in (("", 1.0), ("-", -1.0))
    for name in "xyz"
}


def _axis(value: object) -> object:
    return _AXES.get(value.lower()) if isinstance(value, str) else _vector(value)


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return list_of(QUANTITY).convert(value) if value else ()
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(value)
    return value if isinstance(value, bool | str) else None


def _instance_of(*kinds: type) -> Callable[[object], object]:
    return lambda value: value if isinstance(value, kinds) else None


def one_of(*choices: str) -> ValueType:
    def convert(value: object) -> str | None:
        return value.lower() if isinstance(value, str) and value.lower() in choices else None

    return ValueType(listed(map(show, choices)), convert, lambda: list(choices), show(choices[0]))


def list_of(item: ValueType) -> ValueType:
    def convert(value: object) -> tuple[object, ...] | None:
        items = tuple(map(item.convert, value if isinstance(value, list | tuple) else [value]))
        return None if None in items else items

    return ValueType(f"{item.words} or a list of them", convert, item.choices)


NUMBER = _number("")
TIME = _number("s")
ANGLE = _number("deg")
QUANTITY = ValueType("a number", _instance_of(float))
"""A number that keeps whatever unit it has."""
WHOLE = ValueType("a whole number", _whole, example="3")
TRUTH = ValueType("`true` or `false`", _instance_of(bool), example="true")
TEXT = ValueType("text", _instance_of(str))
VECTOR = ValueType("a vector", _vector, example="(4, 1, 4)")
ANGLES = ValueType("a vector of angles", _angles, example="(0, 45, 0)")
AXIS = ValueType('"x", "y", "z", "-x", "-y", "-z" or a vector', _axis, lambda: list(_AXES))
COLOUR = ValueType('a CSS colour name or "#rrggbb"', _colour, _colour_names)
LIST = ValueType("a list", items_of)
PLAIN = ValueType("a number, text, a truth value or a list of numbers", _plain)
ANYTHING = ValueType("any value", lambda value: value)

_naming_parts = _instance_of(Placed, Family, Unbuilt, Stop, str, list)
PART = ValueType("a part", _naming_parts, example="name")
PARTS = ValueType("a part or a list of parts", _naming_parts, example="name")

"""The built-in functions. Each one's docstring is its entry in the reference."""

import colorsys
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from obbydsl.elaborate import course, operators
from obbydsl.elaborate.value_types import (
    ANGLE,
    ANYTHING,
    LIST,
    NUMBER,
    PART,
    QUANTITY,
    VECTOR,
    WHOLE,
    ValueType,
)
from obbydsl.elaborate.values import List, Stop, Unfit, check_length, number, show, unit_of
from obbydsl.scene.base import Vec3
from obbydsl.scene.geometry import sin_cos

Draw = Callable[[], float]
"""Gives the next random number, from 0 up to 1."""


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[tuple[str, ValueType], ...]
    required: int
    random: bool
    run: Callable[..., object]

    @property
    def doc(self) -> str:
        return " ".join((self.run.__doc__ or "").split())

    @property
    def signature(self) -> str:
        names = [name for name, _ in self.parameters]
        optional = [f"[{name}]" for name in names[self.required :]]
        return f"{self.name}({', '.join(names[: self.required] + optional)})"


FUNCTIONS: dict[str, Function] = {}


def _function[Implementation: Callable[..., object]](
    *types: ValueType,
) -> Callable[[Implementation], Implementation]:
    def register(run: Implementation) -> Implementation:
        name = run.__name__.removeprefix("_")
        names = run.__code__.co_varnames[: run.__code__.co_argcount]
        random = names[0] == "draw"
        parameters = tuple(zip(names[random:], types, strict=True))
        required = len(types) - len(run.__defaults__ or ())
        FUNCTIONS[name] = Function(name, parameters, required, random, run)
        return run

    return register


@_function(QUANTITY, QUANTITY, QUANTITY)
def _range(start: float, stop: float | None = None, step: float = 1.0) -> List:
    """The numbers from `start` up to `stop`, which is left out. `range(3)` is `[0, 1, 2]`."""
    if stop is None:
        start, stop = 0.0, start
    if not step:
        raise Unfit("a range's step cannot be 0")
    count = max((stop - start) / step - 1e-9, 0.0)
    check_length(count)
    unit = operators.common_unit(start, stop, step)
    return List(number(start + turn * step, unit) for turn in range(math.ceil(count)))


@_function(LIST)
def _len(list: list[object]) -> float:
    """The number of items in a list, or of parts in a group."""
    return float(len(list))


@_function(LIST)
def _sum(list: list[object]) -> float:
    """The total of a list of numbers."""
    numbers = _numbers("sum", list)
    return number(math.fsum(numbers), operators.common_unit(*numbers))


@_function(ANYTHING, QUANTITY, QUANTITY)
def _min(a: object, b: float | None = None, c: float | None = None) -> float:
    """The least of some numbers, or of a list of them."""
    return min(_candidates("min", a, b, c))


@_function(ANYTHING, QUANTITY, QUANTITY)
def _max(a: object, b: float | None = None, c: float | None = None) -> float:
    """The greatest of some numbers, or of a list of them."""
    return max(_candidates("max", a, b, c))


@_function(QUANTITY, QUANTITY, QUANTITY)
def _clamp(x: float, low: float, high: float) -> float:
    """`x`, held between `low` and `high`."""
    return number(min(max(x, low), high), operators.common_unit(x, low, high))


@_function(ANYTHING, ANYTHING, NUMBER)
def _lerp(a: object, b: object, share: float) -> object:
    """The number or vector that is this share of the way from `a` to `b`."""
    return operators.apply("+", a, operators.apply("*", operators.apply("-", b, a), share))


@_function(QUANTITY)
def _abs(x: float) -> float:
    """`x` without its sign."""
    return number(abs(x), unit_of(x))


@_function(QUANTITY)
def _floor(x: float) -> float:
    """`x` rounded down."""
    return number(math.floor(x), unit_of(x))


@_function(QUANTITY)
def _ceil(x: float) -> float:
    """`x` rounded up."""
    return number(math.ceil(x), unit_of(x))


@_function(QUANTITY)
def _round(x: float) -> float:
    """The nearest whole number. Halves go away from zero."""
    return number(math.copysign(math.floor(abs(x) + 0.5), x), unit_of(x))


@_function(NUMBER)
def _sqrt(x: float) -> float:
    """The square root."""
    return math.sqrt(x)


@_function(NUMBER)
def _exp(x: float) -> float:
    """e to the power `x`."""
    return number(math.exp(min(x, 100.0)))


@_function(NUMBER)
def _log(x: float) -> float:
    """The natural logarithm."""
    return math.log(x)


@_function(ANGLE)
def _sin(angle: float) -> float:
    """The sine of an angle in degrees."""
    return sin_cos(angle)[0]


@_function(ANGLE)
def _cos(angle: float) -> float:
    """The cosine of an angle in degrees."""
    return sin_cos(angle)[1]


@_function(ANGLE)
def _tan(angle: float) -> float:
    """The tangent of an angle in degrees."""
    sin, cos = sin_cos(angle)
    return number(sin / cos)


@_function(NUMBER)
def _asin(x: float) -> float:
    """The angle whose sine is `x`."""
    return number(math.degrees(math.asin(x)), "deg")


@_function(NUMBER)
def _acos(x: float) -> float:
    """The angle whose cosine is `x`."""
    return number(math.degrees(math.acos(x)), "deg")


@_function(NUMBER, NUMBER)
def _atan2(rise: float, run: float) -> float:
    """The angle of a slope."""
    return number(math.degrees(math.atan2(rise, run)), "deg")


@_function(VECTOR)
def _length(vector: Vec3) -> float:
    """The length of a vector."""
    return math.hypot(*vector)


@_function(VECTOR, ANGLE)
def _turned(vector: Vec3, angle: float) -> Vec3:
    """A vector swung to the left about the vertical."""
    return course.turned(vector, angle)


@_function(NUMBER, NUMBER, NUMBER)
def _rgb(red: float, green: float, blue: float) -> str:
    """A colour from three numbers from 0 to 255."""
    if not all(0 <= channel <= 255 for channel in (red, green, blue)):
        raise Unfit("`rgb` needs numbers from 0 to 255")
    return f"#{round(red):02x}{round(green):02x}{round(blue):02x}"


@_function(ANGLE, NUMBER, NUMBER)
def _hsv(hue: float, saturation: float = 0.65, value: float = 0.95) -> str:
    """A colour from an angle on the rainbow, and two numbers from 0 to 1."""
    if not (0 <= saturation <= 1 and 0 <= value <= 1):
        raise Unfit("`hsv` needs a saturation and a value from 0 to 1")
    return _rgb(*(255 * share for share in colorsys.hsv_to_rgb(hue / 360 % 1, saturation, value)))


@_function(PART, WHOLE)
def _waypoint(part: object, jumps: int) -> Stop:
    """For `via`: a part that must be reached within this many jumps from the spawn."""
    if isinstance(part, Stop | list):
        raise Unfit("`waypoint` takes one part")
    return Stop(part, jumps)


@_function(QUANTITY, QUANTITY)
def _uniform(draw: Draw, low: float, high: float) -> float:
    """A random number from `low` to `high`."""
    _check_order(low, high)
    return number(low + (high - low) * draw(), operators.common_unit(low, high))


@_function(WHOLE, WHOLE)
def _randint(draw: Draw, low: int, high: int) -> float:
    """A random whole number from `low` to `high`, both included."""
    _check_order(low, high)
    return float(low + int((high - low + 1) * draw()))


@_function(LIST)
def _choice(draw: Draw, list: list[object]) -> object:
    """A random item of a list."""
    if not list:
        raise Unfit("`choice` has nothing to choose from: this list is empty")
    return list[int(len(list) * draw())]


@_function(NUMBER)
def _chance(draw: Draw, probability: float) -> bool:
    """`true` with this probability, from 0 to 1."""
    if not 0 <= probability <= 1:
        raise Unfit(f"a probability is from 0 to 1, but this is {show(probability)}")
    return draw() < probability


@_function(LIST)
def _shuffle(draw: Draw, list: list[object]) -> List:
    """The items of a list in a random order."""
    return List(sorted(list, key=lambda _: draw()))


def _check_order(low: float, high: float) -> None:
    if low > high:
        raise Unfit(f"the low end, {show(low)}, is above the high end, {show(high)}")


def _numbers(function: str, values: list[Any]) -> list[float]:
    return [QUANTITY.check(value, function) for value in values]


def _candidates(function: str, first: object, *others: float | None) -> list[float]:
    values = first if isinstance(first, list) else [first]
    numbers = _numbers(function, [*values, *(other for other in others if other is not None)])
    if not numbers:
        raise Unfit(f"`{function}` needs a number, but this list is empty")
    operators.common_unit(*numbers)
    return numbers

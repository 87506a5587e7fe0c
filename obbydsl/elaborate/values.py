"""The values that expressions have, and how messages speak of them.

A number is a `float`, a vector a `tuple` of three, text a `str` and a truth value a `bool`.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from obbydsl.diagnostics import Fault, Span
from obbydsl.elaborate.placed import Assembly, Draft, Family, Placed
from obbydsl.syntax.limits import MAX_LIST_ITEMS, MAX_NESTING, MAX_NUMBER
from obbydsl.syntax.tree import Measure

UNIT_NAMES = {"s": "a time", "deg": "an angle", "": "a number"}


class Unfit(Exception):
    """A value will not do. Whoever catches this knows where the value was written."""

    def __init__(self, message: str, help: str | None = None) -> None:
        self.message = message
        self.help = help

    def at(self, span: Span) -> Fault:
        return Fault(self.message, span, self.help)


class List(list[object]):
    """A list of the language. It is never changed once made."""

    def __init__(self, items: Iterable[object]) -> None:
        super().__init__(items)
        inner = [item for item in self if isinstance(item, List)]
        self.weight: int = len(self) + sum(item.weight for item in inner)
        """How many items it holds, with those of the lists inside it."""
        self.depth: int = 1 + max((item.depth for item in inner), default=0)
        check_length(self.weight)
        if self.depth > MAX_NESTING:
            raise Unfit(f"lists nest deeper than the limit of {MAX_NESTING}")


@dataclass(frozen=True)
class Unbuilt:
    """A part that is not made yet. Only properties that are settled at the end can use it."""

    fault: Fault
    """What to say if it is needed now."""
    find: Callable[[], object]
    steps: tuple[Callable[[object], object], ...] = ()
    """The members and indices to take once it is there."""

    def then(self, step: Callable[[object], object]) -> Unbuilt:
        if len(self.steps) >= MAX_NESTING:
            raise self.fault
        return Unbuilt(self.fault, self.find, (*self.steps, step))

    def retry(self) -> object:
        value = known(self.find())
        for step in self.steps:
            value = known(step(value))
        return value


@dataclass(frozen=True)
class Stop:
    """A waypoint with a limit on the jumps that lead to it."""

    part: object
    jumps: int


def known(value: object) -> object:
    if isinstance(value, Unbuilt):
        raise value.fault
    return value


def check_length(count: float) -> None:
    if count > MAX_LIST_ITEMS:
        raise Unfit(f"this list has more items than the limit of {MAX_LIST_ITEMS:,}")


def unit_of(value: object) -> str:
    return value.unit if isinstance(value, Measure) else ""


def number(value: float, unit: str = "") -> float:
    """The result of a calculation, which must be within the limit."""
    if not abs(value) <= MAX_NUMBER:
        raise Unfit(f"this number is not finite, or is over the limit of {MAX_NUMBER:g}")
    return Measure(value, unit) if unit else float(value)


def items_of(value: object) -> list[object] | None:
    """What a loop or an index finds in a value, if it holds anything."""
    if isinstance(value, list):
        return value
    if isinstance(value, Family):
        return list(value.members.values())
    if isinstance(value, Assembly):
        return list(value.parts)
    return None


def type_name(value: object) -> str:
    if isinstance(value, float):
        return UNIT_NAMES[unit_of(value)]
    names: tuple[tuple[type, str], ...] = (
        (bool, "a truth value"),
        (str, "text"),
        (tuple, "a vector"),
        (list, "a list"),
        (Family, "a list of parts"),
        (Assembly, "a group of parts"),
        (Draft, "a part"),
        (Placed, "a place on the course"),
        (Stop, "a waypoint"),
    )
    return next((name for kind, name in names if isinstance(value, kind)), "a part")


def show(value: object) -> str:
    """A value as it would be written in a level."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value:_}" if value >= 10_000 else str(value)
    if isinstance(value, float):
        return f"{value + 0.0:.12g}{unit_of(value)}"
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, tuple):
        return f"({', '.join(map(show, value))})"
    if isinstance(value, list):
        shown = [show(item)[:200] for item in value[:8]] + ["..."] * (len(value) > 8)
        return f"[{', '.join(shown)}]"
    return value.name if isinstance(value, Draft | Assembly) else type_name(value)


def describe(value: object) -> str:
    """A value's type and, where that is short, the value: `a number (4)`."""
    shown = "" if isinstance(value, list) else show(value)
    if not shown or len(shown) > 40 or shown == type_name(value):
        return type_name(value)
    return f"{type_name(value)} {shown if isinstance(value, tuple) else f'({shown})'}"

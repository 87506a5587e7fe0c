"""Arithmetic and comparisons on numbers, measures, vectors, text and lists."""

import math
import operator
from collections.abc import Callable

from obbydsl.elaborate.values import (
    List,
    Unfit,
    describe,
    items_of,
    number,
    show,
    type_name,
    unit_of,
)
from obbydsl.syntax.limits import MAX_TEXT_LENGTH

_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": math.pow,
}
_ORDERINGS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def apply(sign: str, left: object, right: object) -> object:
    """The value of `left sign right`."""
    if isinstance(left, float) and isinstance(right, float):
        if sign in _ARITHMETIC:
            return _arithmetic(sign, left, right)
        if sign in _ORDERINGS:
            common_unit(left, right)
            return _ORDERINGS[sign](left, right)
    if sign in ("==", "!=") and _comparable(left, right):
        return (left == right) == (sign == "==")
    if sign == "in" and (items := items_of(right)) is not None:
        return left in items
    if sign == "+" and (joined := _joined(left, right)) is not None:
        return joined
    if (vector := _vector_arithmetic(sign, left, right)) is not None:
        return vector
    help = None
    if sign in "+-" and {type_name(left), type_name(right)} == {"a vector", "a number"}:
        help = "add a vector to a vector, as in `position + (0, 4, 0)`"
    raise Unfit(f"`{sign}` does not work on {describe(left)} and {describe(right)}", help)


def signed(sign: str, value: object) -> object:
    if not isinstance(value, float | tuple):
        raise Unfit(f"`{sign}` needs a number or a vector, but this is {describe(value)}")
    return apply("*", value, -1.0) if sign == "-" else value


def common_unit(*values: float) -> str:
    """The unit of numbers that are added or compared. A plain number takes on the others'."""
    units = {unit_of(value) for value in values} - {""}
    if len(units) > 1:
        raise Unfit("this mixes a time with an angle")
    return units.pop() if units else ""


def _arithmetic(sign: str, left: float, right: float) -> float:
    try:
        result = _ARITHMETIC[sign](left, right)
    except ZeroDivisionError:
        raise Unfit("this divides by zero") from None
    except OverflowError:
        result = math.inf
    except ValueError:
        raise Unfit(f"{show(left)} to the power {show(right)} is not a real number") from None
    if type(left) is type(right) is float:
        return number(result)
    return number(result, _result_unit(sign, left, right))


def _result_unit(sign: str, left: float, right: float) -> str:
    if sign in ("+", "-", "%"):
        return common_unit(left, right)
    if not unit_of(right):
        return "" if sign == "**" else unit_of(left)
    return unit_of(right) if sign == "*" and not unit_of(left) else ""


def _comparable(left: object, right: object) -> bool:
    return type_name(left) == type_name(right) or (
        isinstance(left, float) and isinstance(right, float)
    )


def _joined(left: object, right: object) -> object:
    if isinstance(left, str) or isinstance(right, str):
        text = "".join(side if isinstance(side, str) else show(side) for side in (left, right))
        if len(text) > MAX_TEXT_LENGTH:
            raise Unfit(f"this text is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
        return text
    first, second = items_of(left), items_of(right)
    return None if first is None or second is None else List([*first, *second])


def _vector_arithmetic(sign: str, left: object, right: object) -> object:
    if sign in ("*", "/") and isinstance(left, tuple) and isinstance(right, float):
        right = (right, right, right)
    elif sign == "*" and isinstance(left, float) and isinstance(right, tuple):
        left = (left, left, left)
    if sign in ("+", "-", "*", "/") and isinstance(left, tuple) and isinstance(right, tuple):
        return tuple(_arithmetic(sign, a, b) for a, b in zip(left, right, strict=True))
    return None

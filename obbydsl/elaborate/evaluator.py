"""Works out the values of expressions."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from obbydsl.diagnostics import Fault, Span, did_you_mean
from obbydsl.elaborate import catalog, names, operators
from obbydsl.elaborate.course import START, Frame, around
from obbydsl.elaborate.functions import FUNCTIONS, Function
from obbydsl.elaborate.placed import Assembly, Draft, Family, Placed
from obbydsl.elaborate.report import Report
from obbydsl.elaborate.scope import Scope
from obbydsl.elaborate.value_types import LIST, TRUTH, ValueType
from obbydsl.elaborate.values import List, Unfit, describe, known, show
from obbydsl.syntax import tree
from obbydsl.words import counted


class Evaluator:
    """Holds what expressions can see besides their scope: the course, and the variant."""

    def __init__(self, report: Report, variant: int) -> None:
        self.report = report
        self.variant = variant
        self.cursor = START
        self.frame = Frame()
        self.drafts: list[Draft] = []
        self._topic = ""
        self._draws: Counter[str] = Counter()

    def value(self, expression: tree.Expression, scope: Scope, topic: str) -> object:
        """An expression's value. `topic` says what it is for, and keys its random draws."""
        self._topic = topic
        return self._value(expression, scope)

    def _value(self, expression: tree.Expression, scope: Scope) -> object:
        if type(expression) is tree.Literal:
            return expression.value
        self.report.spend(2, expression.span)
        try:
            return self._METHODS[type(expression)](self, expression, scope)
        except Unfit as unfit:
            raise unfit.at(expression.span) from None

    def _typed(self, expression: tree.Expression, scope: Scope, kind: ValueType, use: str) -> Any:
        value = self._value(expression, scope)
        if not (isinstance(value, List) and use in ("len", "choice")):
            self._weigh(value, expression.span)
        return checked(value, kind, use, expression.span)

    def _within(self, place: int, expression: tree.Expression, scope: Scope) -> object:
        """The value of an item of a vector or a list, which has random draws of its own."""
        outer = self._topic
        self._topic = f"{outer}/{place}"
        value = self._value(expression, scope)
        self._topic = outer
        return value

    def _weigh(self, value: object, span: Span) -> None:
        """Count the work of going through a value."""
        if isinstance(value, List):
            self.report.spend(value.weight, span)
        elif isinstance(value, str):
            self.report.spend(len(value) // 16, span)
        elif isinstance(value, Family | Assembly):
            held = value.members if isinstance(value, Family) else value.parts
            self.report.spend(len(held) // 8, span)

    def _draw(self, span: Span) -> float:
        self.report.spend(3 + len(self._topic) // 16, span)
        self._draws[self._topic] += 1
        key = f"{self.variant}\0{self._topic}\0{self._draws[self._topic]}"
        digest = hashlib.blake2b(key.encode(), digest_size=8).digest()
        return (int.from_bytes(digest) >> 11) / 2**53

    def _name(self, name: tree.Name, scope: Scope, whole: bool = False) -> object:
        value = names.look_up(name, scope, whole=whole)
        if value is not None:
            return value
        if name.text not in catalog.NAMES:
            raise names.unknown_name(name, scope)
        if name.text == "so_far":
            self.report.spend(4 * len(self.drafts), name.span)
            boxes = [draft.box for draft in self.drafts] or [START.current.box]
            return Placed(around(boxes, self.frame.yaw))
        built_in = {"here": self.cursor.current, "variant": float(self.variant), "pi": math.pi}
        return built_in[name.text]

    def _vector(self, vector: tree.Vector, scope: Scope) -> object:
        if len(vector.items) != 3:
            message = f"a vector has three numbers, (x, y, z), but this has {len(vector.items)}"
            raise Unfit(message, "for a list, use square brackets")
        self.report.spend(3, vector.span)
        values = []
        for place, item in enumerate(vector.items):
            value = self._within(place, item, scope)
            if not isinstance(value, float):
                message = f"a vector holds numbers, but this is {describe(known(value))}"
                raise Fault(message, item.span, "for a list, use square brackets")
            values.append(value)
        return tuple(values)

    def _list(self, written: tree.List, scope: Scope) -> object:
        self.report.spend(4 + len(written.items), written.span)
        return List([self._within(place, item, scope) for place, item in enumerate(written.items)])

    def _comprehension(self, written: tree.Comprehension, scope: Scope) -> object:
        inner, values = scope.inner(), []
        for place, value in enumerate(self._typed(written.source, scope, LIST, "for")):
            self.report.spend(2, written.span)
            inner.variables[written.variable.text] = value
            if not written.condition or self._typed(written.condition, inner, TRUTH, "if"):
                values.append(self._within(place, written.item, inner))
        return List(values)

    def _unary(self, unary: tree.Unary, scope: Scope) -> object:
        if unary.operator == "not":
            return not self._typed(unary.operand, scope, TRUTH, "not")
        return operators.signed(unary.operator, known(self._value(unary.operand, scope)))

    def _binary(self, binary: tree.Binary, scope: Scope) -> object:
        sign = binary.operator
        if sign in ("and", "or"):
            first = self._typed(binary.left, scope, TRUTH, sign)
            return (
                first if first == (sign == "or") else self._typed(binary.right, scope, TRUTH, sign)
            )
        left, right = self._value(binary.left, scope), self._value(binary.right, scope)
        if not (type(left) is type(right) is float):
            self.report.spend(4, binary.span)
            self._weigh(known(left), binary.span)
            self._weigh(known(right), binary.span)
        result = operators.apply(sign, left, right)
        if type(result) is str:
            self._weigh(result, binary.span)
        return result

    def _conditional(self, written: tree.Conditional, scope: Scope) -> object:
        holds = self._typed(written.condition, scope, TRUTH, "if")
        return self._value(written.then if holds else written.otherwise, scope)

    def _call(self, call: tree.Call, scope: Scope) -> object:
        function = called_function(call)
        self.report.spend(4, call.span)
        outer = self._topic
        if function.random:  # Draws in its arguments, or by another function, leave its own alone.
            self._topic = f"{outer}/{function.name}"
        arguments = [
            self._typed(argument, scope, kind, function.name)
            for argument, (_, kind) in zip(call.arguments, function.parameters, strict=False)
        ]
        draw = [partial(self._draw, call.span)] if function.random else []
        try:
            result = function.run(*draw, *arguments)
        except ValueError, ZeroDivisionError:
            shown = ", ".join(map(show, arguments))
            raise Unfit(f"`{function.name}({shown})` has no value") from None
        self._topic = outer
        self._weigh(result, call.span)
        return result

    def _member(self, written: tree.Member, scope: Scope) -> object:
        owner = self._value(written.owner, scope)
        if written.name.text in catalog.GROUP_MEMBERS:
            self._weigh(owner, written.span)
        return names.member(owner, written.name, self.frame)

    def _index(self, written: tree.Index, scope: Scope) -> object:
        if isinstance(written.owner, tree.Name):
            owner = self._name(written.owner, scope, whole=True)
        else:
            owner = self._value(written.owner, scope)
        index = known(self._value(written.index, scope))
        if isinstance(owner, Assembly) or (isinstance(index, float) and index < -1):
            self._weigh(owner, written.span)
        return names.item(owner, index, written.span)

    # Not bound methods, whose cycle would keep all the drafts until the collector came by.
    _METHODS: ClassVar[dict[type, Callable[[Any, Any, Scope], object]]] = {
        tree.Name: _name,
        tree.Vector: _vector,
        tree.List: _list,
        tree.Comprehension: _comprehension,
        tree.Unary: _unary,
        tree.Binary: _binary,
        tree.Conditional: _conditional,
        tree.Call: _call,
        tree.Member: _member,
        tree.Index: _index,
    }


def checked(value: object, kind: ValueType, subject: str, span: Span) -> Any:
    try:
        return kind.check(value, subject)
    except Unfit as unfit:
        help = unfit.help
        if kind is LIST and type(value) is float:
            help = f"to count, write `range({span.text})`"
        elif kind is TRUTH and isinstance(value, float):
            help = f"write `true`, `false` or a comparison, such as `{span.text} > 0`"
        raise Fault(unfit.message, span, help) from None


def called_function(call: tree.Call) -> Function:
    """The function that a call names, which must take that many values."""
    name = call.function.text
    function = FUNCTIONS.get(name)
    if function is None:
        help = did_you_mean(catalog.SYNONYMS.get(name, name), FUNCTIONS)
        if name.startswith("Vec"):
            help = "write a vector as `(x, y, z)`"
        raise Fault(f"unknown function `{name}`", call.function.span, help)
    least, most, given = function.required, len(function.parameters), len(call.arguments)
    if not least <= given <= most:
        wanted = f"{least} to {most} values" if least < most else counted(most, "value")
        message = f"`{name}` takes {wanted}, but this gives it {given}"
        help = f"write `{function.signature}`"
        if given > most and name in ("min", "max", "sum", "choice", "shuffle"):
            help = f"put them in a list, as in `{name}([1, 2, 3, 4])`"
        raise Fault(message, call.span, help)
    return function

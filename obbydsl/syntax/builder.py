"""Makes tree nodes as the parser recognises each rule of the grammar."""

import json
import re
from collections.abc import Sequence
from typing import Any

from lark import Transformer

from obbydsl.diagnostics import Fault, Span
from obbydsl.syntax import tree
from obbydsl.syntax.limits import MAX_EXPRESSION_DEPTH, MAX_NAME_LENGTH, MAX_NUMBER, MAX_TEXT_LENGTH
from obbydsl.syntax.tokens import Token

Children = list[Any]
"""A rule's tokens and nodes, in the grammar's order."""

_NUMBER = re.compile(r"([0-9_.]+(?:[eE][-+]?[0-9]+)?)(.*)")
_UNIT_HELP = {
    **dict.fromkeys(("stud", "studs"), "lengths are in studs already: write only the number"),
    **dict.fromkeys(("°", "d", "degree", "degrees", "rad"), "write angles in degrees, as `90deg`"),
    **dict.fromkeys(("ms", "sec", "secs", "seconds", "min"), "write times in seconds, as `1.5s`"),
}


class TreeBuilder(Transformer[Any, Any]):
    """One method for each rule. It keeps no state, so that one parser serves every thread."""

    def start(self, children: Children) -> tree.Body:
        return tuple(child for child in children if isinstance(child, tree.Entry))

    def body(self, children: Children) -> tuple[tree.Body, Span]:
        return self.start(children), children[-1].span

    def property(self, children: Children) -> tree.Property:
        name, value = _name(children[0]), children[2]
        return tree.Property(name.span.to(value.span), name, value)

    def block(self, children: Children) -> tree.Block:
        kind = _name(children[0])
        body, end = children.pop() if type(children[-1]) is tuple else ((), children[-1].span)
        label = _name(children[1]) if len(children) > 1 else None
        return tree.Block(kind.span.to(end), kind, label, body)

    def let(self, children: Children) -> tree.Let:
        return tree.Let(_span(children), _name(children[1]), children[3])

    def param(self, children: Children) -> tree.Param:
        return tree.Param(_span(children), _name(children[1]), children[3])

    def obstacle(self, children: Children) -> tree.Obstacle:
        body, end = children[-1]
        parameters = tuple(child for child in children if isinstance(child, tree.Parameter))
        return tree.Obstacle(children[0].span.to(end), _name(children[1]), parameters, body)

    def parameter(self, children: Children) -> tree.Parameter:
        return tree.Parameter(_name(children[0]), children[2] if len(children) > 1 else None)

    def import_(self, children: Children) -> tree.Import:
        return tree.Import(_span(children), _name(children[1]))

    def assert_(self, children: Children) -> tree.Assert:
        return tree.Assert(_span(children), children[1], children[3] if children[2:] else None)

    def for_(self, children: Children) -> tree.For:
        body, end = children[4]
        return tree.For(children[0].span.to(end), _name(children[1]), children[3], body)

    def if_(self, children: Children) -> tree.If:
        conditions = _expressions(children)
        bodies = [child[0] for child in children if type(child) is tuple]
        otherwise = bodies.pop() if len(bodies) > len(conditions) else ()
        branches = tuple(zip(conditions, bodies, strict=True))
        return tree.If(children[0].span.to(children[-1][1]), branches, otherwise)

    def conditional(self, children: Children) -> tree.Conditional:
        return tree.Conditional(*_extent(children), children[2], children[0], children[4])

    def binary(self, children: Children) -> tree.Binary:
        return tree.Binary(*_extent(children), children[1].text, children[0], children[2])

    def unary(self, children: Children) -> tree.Unary:
        return tree.Unary(*_extent(children), children[0].text, children[1])

    def number(self, children: Children) -> tree.Literal:
        return tree.Literal(children[0].span, 1, _number(children[0]))

    def string(self, children: Children) -> tree.Literal:
        return tree.Literal(children[0].span, 1, _string(children[0]))

    def truth(self, children: Children) -> tree.Literal:
        return tree.Literal(children[0].span, 1, children[0].text == "true")

    def name(self, children: Children) -> tree.Name:
        return _name(children[0])

    def plain_vector(self, children: Children) -> tree.Literal:
        x, y, z = children[0].text[1:-1].split(",")
        return tree.Literal(children[0].span, 1, (float(x), float(y), float(z)))

    def plain_call(self, children: Children) -> tree.Call:
        name, vector = children
        arguments = (tree.Literal(vector.span, 1, float(x)) for x in vector.text[1:-1].split(","))
        return tree.Call(_span(children), 2, _name(name), tuple(arguments))

    def call(self, children: Children) -> tree.Call:
        return tree.Call(*_extent(children), _name(children[0]), _expressions(children))

    def member(self, children: Children) -> tree.Member:
        return tree.Member(*_extent(children), children[0], _name(children[2]))

    def index(self, children: Children) -> tree.Index:
        return tree.Index(*_extent(children), children[0], children[2])

    def parenthesised(self, children: Children) -> tree.Expression:
        items = _expressions(children)
        if len(children) == 3:
            items[0].span = _span(children)
            return items[0]
        return tree.Vector(*_extent(children), items)

    def list_(self, children: Children) -> tree.List:
        return tree.List(*_extent(children), _expressions(children))

    def comprehension(self, children: Children) -> tree.Comprehension:
        item, source, *rest = _expressions(children)
        condition = rest[0] if rest else None
        return tree.Comprehension(*_extent(children), item, _name(children[3]), source, condition)


def _span(children: Children) -> Span:
    first: Span = children[0].span
    return first.to(children[-1].span)


def _expressions(children: Sequence[object]) -> tuple[tree.Expression, ...]:
    return tuple(child for child in children if isinstance(child, tree.Expression))


def _extent(children: Children) -> tuple[Span, int]:
    """The span and the depth of an expression."""
    depth = 1 + max((child.depth for child in _expressions(children)), default=0)
    if depth > MAX_EXPRESSION_DEPTH:
        message = f"this expression is deeper than the limit of {MAX_EXPRESSION_DEPTH} operations"
        raise Fault(message, _span(children), "split it up with `let`")
    return _span(children), depth


def _name(token: Token) -> tree.Name:
    text = _string(token) if token.type == "STRING" else token.text
    if not text:
        raise Fault("a name cannot be empty", token.span)
    if len(text) > MAX_NAME_LENGTH:
        message = f"this name is longer than the limit of {MAX_NAME_LENGTH:,} characters"
        raise Fault(message, token.span)
    return tree.Name(token.span, 1, text)


def _string(token: Token) -> str:
    if len(token.text) > MAX_TEXT_LENGTH:
        message = f"this text is longer than the limit of {MAX_TEXT_LENGTH:,} characters"
        raise Fault(message, token.span)
    try:
        text: str = json.loads(token.text, strict=False)
        text.encode()
    except ValueError:
        help = r"write `\\` for a backslash, `\"` for a quote and `\n` for a new line"
        raise Fault("this text has a `\\` that stands for no character", token.span, help) from None
    return text


def _number(token: Token) -> float:
    _, digits, unit, _ = _NUMBER.split(token.text)
    try:
        value = float(digits)
    except ValueError:
        raise Fault(f"`{token.text}` is not a number", token.span) from None
    if value > MAX_NUMBER:
        raise Fault(
            f"this number is not finite, or is over the limit of {MAX_NUMBER:g}", token.span
        )
    if unit in ("s", "deg"):
        return tree.Measure(value, unit)
    if unit:
        help = _UNIT_HELP.get(unit.lower(), "the units are `s` and `deg`; lengths need none")
        raise Fault(f"`{unit}` is not a unit", token.span, help)
    return value

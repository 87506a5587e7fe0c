"""Looks up names, members and indices."""

from collections.abc import Iterator

from obbydsl.diagnostics import Fault, Note, Span, did_you_mean
from obbydsl.elaborate import catalog
from obbydsl.elaborate.course import Frame, wrapped
from obbydsl.elaborate.functions import FUNCTIONS
from obbydsl.elaborate.placed import Assembly, Family, Placed
from obbydsl.elaborate.report import AlreadyReported
from obbydsl.elaborate.scope import BROKEN, Scope
from obbydsl.elaborate.value_types import WHOLE
from obbydsl.elaborate.values import Unbuilt, Unfit, describe, items_of, type_name
from obbydsl.syntax import tree
from obbydsl.words import listed

_MAX_CANDIDATES = 2000


def look_up(name: tree.Name, scope: Scope | None, *, whole: bool = False) -> object:
    """The value or part that a name stands for, or None.

    Inside a loop, a part's name means this turn's part, unless `whole` asks for all turns.
    """
    text = name.text
    entered = scope
    while scope and entered:
        value = scope.variables.get(text)
        if value is BROKEN:
            raise AlreadyReported
        if value is not None:
            return value
        parent = scope.parent
        if parent is None or parent.namespace is not scope.namespace:
            if text in scope.namespace.outline.declared:
                return look_up_part(name, entered, whole)
            entered = parent
        scope = parent
    return None


def look_up_part(name: tree.Name, scope: Scope, whole: bool = False) -> object:
    """The part with a name that the scope's own namespace declares."""
    namespace = scope.namespace
    if name.text in namespace.broken:
        raise AlreadyReported
    if name.text in namespace.outline.ambiguous:
        raise _ambiguous(name)
    found = namespace.members.get(name.text)
    for loop, number in () if whole else scope.turns:
        if isinstance(found, Family) and found.loop is loop:
            found = found.members.get(number)
    if found is not None:
        return found
    note = Note("it is written", namespace.outline.declared[name.text].head)
    help = "a part can be read or built on only after its block has run"
    fault = Fault(f"the part `{name.text}` has not been made", name.span, help, note)
    return Unbuilt(fault, lambda: look_up_part(name, scope, whole))


def unknown_name(name: tree.Name, scope: Scope) -> Fault:
    text = name.text
    for each in scope.outward():
        if let := each.namespace.outline.lets.get(text):
            help = "a value can be used after its `let`, and only within the same braces"
            note = Note("it is defined", let.name.span)
            return Fault(f"`{text}` is not defined here", name.span, help, note)
    if text in FUNCTIONS:
        help = f"call it: `{FUNCTIONS[text].signature}`"
        return Fault(f"`{text}` is a function", name.span, help)
    if text in ("inf", "nan", "infinity"):
        return Fault(f"`{text}` is not a finite number", name.span)
    inside = (
        f"did you mean `{owner}.{text}`?"
        for owner, member in scope.namespace.members.items()
        if isinstance(member, Assembly) and text in member.members and owner.isidentifier()
    )
    nearby = (word for _, word in zip(range(_MAX_CANDIDATES), _visible(scope), strict=False))
    guess = next(inside, None) or did_you_mean(text, nearby)
    return Fault(f"unknown name `{text}`", name.span, guess)


def member(owner: object, name: tree.Name, frame: Frame) -> object:
    """The value of `owner.name`."""
    if isinstance(owner, Unbuilt):
        return owner.then(lambda value: member(value, name, frame))
    text = name.text
    if isinstance(owner, tuple) and text in ("x", "y", "z"):
        return owner["xyz".index(text)]
    if isinstance(owner, Assembly) and text in owner.members:
        if text in owner.ambiguous:
            raise _ambiguous(name)
        return owner.members[text]
    if text in catalog.GROUP_MEMBERS and (items := _ends(owner)):
        return items[0 if text == "first" else -1]
    if isinstance(owner, Placed) and text in catalog.PART_MEMBERS:
        return _measurement(owner, text, frame)
    raise _no_member(owner, name)


def item(owner: object, index: object, span: Span) -> object:
    """The value of `owner[index]`."""
    if isinstance(owner, Unbuilt):
        return owner.then(lambda value: item(value, index, span))
    number = WHOLE.convert(index)
    if number is None:
        raise Fault(f"an index must be a whole number, but this is {describe(index)}", span)
    if isinstance(owner, Family) and number >= 0:
        if number in owner.members:
            return owner.members[number]
        fault = Fault(
            f"turn {number} of the loop has made no such part", span, "turns count from 0"
        )
        return Unbuilt(fault, lambda: item(owner, index, span))
    if isinstance(owner, Family) and number == -1 and owner.members:
        return next(reversed(owner.members.values()))
    items = owner if isinstance(owner, tuple) else items_of(owner)
    if items is None:
        raise Fault(f"only a list can be indexed, but this is {describe(owner)}", span)
    if not -len(items) <= number < len(items):
        message = f"there is no item {number} in {type_name(owner)} of {len(items)}"
        raise Fault(message, span, "items count from 0, and -1 is the last")
    return items[number]


def _ends(owner: object) -> list[object] | None:
    if isinstance(owner, Assembly):
        return [part for part in owner.parts if part.on_course] or list(owner.parts)
    return items_of(owner)


def _measurement(owner: Placed, name: str, frame: Frame) -> object:
    box = owner.box
    position = frame.from_world(box.position)
    return {
        "position": position,
        "size": box.size,
        "top": position[1] + box.size[1] / 2,
        "bottom": position[1] - box.size[1] / 2,
        "heading": tree.Measure(wrapped(box.heading - frame.yaw), "deg"),
    }[name]


def _no_member(owner: object, name: tree.Name) -> Fault:
    members = ["x", "y", "z"] if isinstance(owner, tuple) else []
    if isinstance(owner, Assembly):
        members += [each for each in owner.members if each.isidentifier()][:_MAX_CANDIDATES]
    if isinstance(owner, Placed):
        members += catalog.PART_MEMBERS
    if _ends(owner):
        members += catalog.GROUP_MEMBERS
    help = did_you_mean("position" if name.text == "at" else name.text, members)
    if isinstance(owner, Family) and not help:
        help = "pick one part first, as in `name[0]` or `name.last`"
    elif members and not help:
        help = f"it has {listed((f'`{each}`' for each in members[:12]), 'and')}"
    return Unfit(f"{type_name(owner)} has no `{name.text}`", help).at(name.span)


def _ambiguous(name: tree.Name) -> Fault:
    help = f"name the one that you mean, as in `{name.text} my_name {{ ... }}`"
    return Fault(f"there is more than one unnamed `{name.text}`", name.span, help)


def _visible(scope: Scope) -> Iterator[str]:
    yield from ("true", "false", *catalog.NAMES)
    for each in scope.outward():
        yield from each.variables
    for namespace in dict.fromkeys(each.namespace for each in scope.outward()):
        yield from (name for name in namespace.outline.declared if "#" not in name)

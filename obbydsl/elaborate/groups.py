"""Places a group or a call, and passes its colour, roles and behaviours to its parts."""

from collections.abc import Callable
from typing import Any

from obbydsl.elaborate import catalog, course
from obbydsl.elaborate.behaviours import behaviour_fields, inherit, tilt
from obbydsl.elaborate.course import ZERO, Cursor, Frame
from obbydsl.elaborate.given import Given
from obbydsl.elaborate.parts import is_scenery, starting_point
from obbydsl.elaborate.placed import Assembly, Box, Draft, Placed
from obbydsl.elaborate.references import Directory
from obbydsl.elaborate.scope import Namespace
from obbydsl.scene import Part
from obbydsl.scene.geometry import compose, rotation_matrix

_OPENS_A_FRAME = {*catalog.PLACEMENT, "size"} - {"rotate"}
_COLOURED_ROLES = ("kill", "spawn", "goal", "checkpoint", "button", "door", "pushable")


def make_assembly(
    given: Given, directory: Directory, namespace: Namespace | None, fill: Callable[[], None]
) -> Assembly:
    """A group or a call, whose parts `fill` makes."""
    runner, values = given.runner, given.values
    before, outer_frame, first = runner.cursor, runner.frame, len(directory.drafts)
    whole = _enter(given, directory) if _OPENS_A_FRAME & values.keys() else None
    entered = runner.cursor
    try:
        fill()
        after = runner.cursor
    finally:
        runner.cursor, runner.frame = before, outer_frame
    parts = directory.drafts[first:]
    runner.report.spend(10 + 3 * len(parts), given.block.head)
    if whole and "size" in values:
        after = Cursor(Placed(whole), strand=whole.strand)
    start = entered.current.box
    shared = _share(given, parts, whole, start)
    if after is entered:
        exit = _around(parts, start)
    else:
        exit = after.current.box
        if not ("on" in values or ("at" in values and is_scenery(shared))):
            runner.cursor = after
    if namespace is None:
        return Assembly(exit, given.topic, parts, {}, frozenset())
    return Assembly(exit, given.topic, parts, namespace.members, namespace.outline.ambiguous)


def _enter(given: Given, directory: Directory) -> Box | None:
    """Set the course and the frame for the inside of a group or a call.

    If it is placed as one part is, by `at`, `on` or `size`, this gives that part's box.
    """
    runner, values = given.runner, given.values
    start = starting_point(given, directory)
    if "size" in values:
        _check_as_a_part(given, size=values["size"])
    box = course.place(values, values.get("size", ZERO), start, runner.frame)
    box = box._replace(heading=box.yaw)
    runner.frame = Frame(box.position, box.yaw)
    if values.keys() & {"size", "at", "on"}:
        stands = "on" in values and "size" not in values
        runner.cursor = Cursor(Placed(box), "standing" if stands else "centred", box.strand)
        return box
    base = start.current.box
    moved = base._replace(position=course.shifted(base.position, values, box.yaw), heading=box.yaw)
    runner.cursor = start._replace(current=start.current if moved == base else Placed(moved))
    return None


def _around(parts: list[Draft], start: Box) -> Box:
    box = course.around([part.box for part in parts] or [start], start.heading)
    return box._replace(strand=object())


def _share(given: Given, parts: list[Draft], whole: Box | None, start: Box) -> dict[str, Any]:
    """Tilt and paint a group's parts, and give them the fields that this returns."""
    values = given.values
    fields = {name: value for name, value in values.items() if name in catalog.TRAITS}
    if not (fields or given.blocks or "rotate" in values):
        return fields
    given.runner.report.spend(20 + len(parts) * (40 if "rotate" in values else 8), given.block.head)
    _check_as_a_part(given, **fields)
    centre = Frame((whole or _around(parts, start)).position, start.heading)
    if "color" in fields:
        _paint(parts, fields.pop("color"))
    if "rotate" in values:
        x, y, z = values["rotate"]
        facing = rotation_matrix((0.0, -centre.yaw, 0.0))
        matrix = compose(rotation_matrix((x, y + centre.yaw, z)), facing)
        for part in parts:
            tilt(part, matrix, centre.origin)
    fields |= behaviour_fields(given.blocks, centre)
    for part in parts:
        inherit(part, fields, given)
    return fields


def _paint(parts: list[Draft], colour: str) -> None:
    """Lava, buttons and the like keep the colours that tell them apart from the rest."""
    plain = [part for part in parts if not any(map(part.fields.get, _COLOURED_ROLES))]
    for part in plain or parts:
        part.fields.setdefault("color", colour)


def _check_as_a_part(given: Given, **fields: Any) -> None:
    given.record(Part, **{"name": "-", "position": ZERO, "size": (1, 1, 1), **fields})

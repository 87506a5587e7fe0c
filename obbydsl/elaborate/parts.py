"""Makes one part, and moves the course along."""

from typing import Any

from obbydsl.diagnostics import Fault, Note
from obbydsl.elaborate import catalog, course
from obbydsl.elaborate.behaviours import behaviour, behaviour_fields, inherit
from obbydsl.elaborate.course import ZERO, Cursor, Frame
from obbydsl.elaborate.given import Given
from obbydsl.elaborate.placed import Box, Draft, Placed
from obbydsl.elaborate.references import Directory
from obbydsl.scene.geometry import rounded

_EITHER_OR = "place it either by its centre, or relative to another part"
_CLASHES = {
    **{("at", other): _EITHER_OR for other in ("ahead", "up", "right", "from", "on")},
    ("at", "turn"): "with `at`, set the direction by `heading`",
    ("on", "from"): "`on` stands it on a part, and `from` puts it beyond one",
    ("heading", "turn"): "`heading` sets the heading, and `turn` adds to it",
}


def make_part(given: Given, kind: catalog.Kind, directory: Directory) -> Draft:
    values, runner = given.values, given.runner
    start = starting_point(given, directory)
    fields = _own_fields(given, kind)
    box = _pose(fields, course.place(values, fields["size"], start, runner.frame), values)
    head, calls = given.block.head, given.scope.calls
    draft = Draft(box, given.topic, fields, head, given.spans, calls, "on" not in values)
    if given.blocks:
        inherit(draft, behaviour_fields(given.blocks, Frame(box.position, box.heading)), given)
    if is_scenery(draft.fields) and ("at" in values or start.manner != "beyond"):
        draft.on_course = False
    directory.add(draft)
    if draft.on_course:
        runner.cursor = Cursor(draft, strand=box.strand)
    return draft


def is_scenery(fields: dict[str, Any]) -> bool:
    """Whether it cannot be stood on, so that the course passes it by if it is placed by `at`."""
    return fields.get("kill") or not fields.get("solid", True)


def starting_point(given: Given, directory: Directory) -> Cursor:
    """What a block is placed from."""
    values = given.values
    for (name, other), help in _CLASHES.items():
        if name in values and other in values:
            note = Note(f"`{name}` is given", given.spans[name])
            raise Fault(f"`{other}` cannot be used with `{name}`", given.spans[other], help, note)
    reference = values.get("on") or values.get("from")
    if not reference:
        return given.runner.cursor
    places = directory.places(reference)
    given.runner.report.spend(4 * len(places), reference.span)
    if not places:
        raise Fault(f"`{reference.subject}` needs a part, but this list is empty", reference.span)
    if "on" in values:
        return Cursor(_joined(places), "standing", object())
    ends = {place.box.strand: place for place in places}
    return Cursor(_joined(list(ends.values())), "beyond", object())


def _joined(places: list[Placed]) -> Placed:
    if len(places) == 1:
        return places[0]
    return Placed(course.around([place.box for place in places], places[0].box.heading))


def _own_fields(given: Given, kind: catalog.Kind) -> dict[str, Any]:
    fields = kind.fields.copy()
    for name, value in given.values.items():
        if name not in catalog.PLACEMENT:
            fields[name] = value
    if (form := catalog.BEHAVIOURS.get(kind.form.name)) and form.model:
        own = {name: fields.pop(name) for name in form.properties if name in fields}
        fields[form.name] = behaviour(given, form.model, own)
    return fields


def _pose(fields: dict[str, Any], box: Box, values: dict[str, Any]) -> Box:
    """Set a part's position and rotation, and give the box that suits its shape."""
    if fields.get("shape") in ("cylinder", "ball"):
        box = box._replace(round=True)
    if fields.get("pushable"):  # A crate is always square to the world.
        box = box._replace(yaw=round(box.yaw / 90) * 90.0)
    x, y, z = values.get("rotate", ZERO)
    fields["position"] = rounded(box.position)
    fields["rotation"] = rounded((x, course.wrapped(y + box.yaw) if box.yaw else y, z))
    return box

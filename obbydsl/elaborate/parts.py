"""Makes parts, groups and calls, and moves the course along."""

from collections.abc import Callable
from typing import Any

from obbydsl.diagnostics import Fault, Note, Span
from obbydsl.elaborate import catalog, course
from obbydsl.elaborate.behaviours import behaviour, behaviour_fields, inherit, tilt
from obbydsl.elaborate.course import ZERO, Cursor, Frame
from obbydsl.elaborate.given import Given, record
from obbydsl.elaborate.placed import Assembly, Box, Draft, Placed
from obbydsl.elaborate.references import Directory
from obbydsl.elaborate.report import OverLimit
from obbydsl.elaborate.runner import Runner
from obbydsl.elaborate.scope import Namespace, duplicate
from obbydsl.scene import Part
from obbydsl.scene.base import MAX_PARTS
from obbydsl.scene.geometry import compose, rotation_matrix

_CLASHES = {
    "at": ("ahead", "up", "right", "turn", "from", "on"),
    "on": ("from",),
    "heading": ("turn",),
}
_CLASH_HELP = {
    "at": "place it either by its centre, or relative to another part",
    "on": "`on` stands it on a part, and `from` puts it beyond one",
    "heading": "`heading` sets the heading, and `turn` adds to it",
}


class Workshop:
    def __init__(self, runner: Runner, directory: Directory) -> None:
        self.runner = runner
        self.directory = directory

    def part(self, given: Given, kind: catalog.Kind) -> Draft:
        values, runner = given.values, self.runner
        start = self._start(given)
        fields = _own_fields(given, kind)
        box = course.place(values, fields["size"], start, runner.frame)
        if fields.get("shape") in ("cylinder", "ball"):
            box = box._replace(round=True)
        x, y, z = values.get("rotate", ZERO)
        fields["position"] = box.position
        fields["rotation"] = (x, course.wrapped(y + box.yaw) if box.yaw else y, z)
        is_scenery = "at" in values or start.manner != "beyond"
        head, calls = given.block.head, given.scope.calls
        draft = Draft(box, given.topic, fields, head, given.spans, calls, "on" not in values)
        if given.blocks:
            inherit(draft, behaviour_fields(given.blocks, Frame(box.position, box.heading)), given)
        if is_scenery and (draft.fields.get("kill") or not draft.fields.get("solid", True)):
            draft.on_course = False
        self._add(draft)
        if draft.on_course:
            runner.cursor = Cursor(draft)
        return draft

    def assembly(
        self, given: Given, namespace: Namespace | None, fill: Callable[[], None]
    ) -> Assembly:
        """A group or a call, whose parts `fill` makes."""
        runner, values = self.runner, given.values
        before, outer_frame, first = runner.cursor, runner.frame, len(self.directory.drafts)
        whole = self._enter(given)
        entered, frame = runner.cursor, runner.frame
        heading = entered.current.box.heading
        try:
            fill()
            after = Cursor(Placed(whole)) if whole and "size" in values else runner.cursor
        finally:
            runner.cursor, runner.frame = before, outer_frame
        parts = self.directory.drafts[first:]
        boxes = [part.box for part in parts] or [entered.current.box]
        runner.report.spend(10 + len(parts), given.block.head)
        if given.blocks or "rotate" in values:
            centre = frame.origin if whole else course.around(boxes, heading).position
            self._move(given, parts, Frame(centre, heading))
        _paint(given, parts)
        exit = after.current.box if after is not entered else course.around(boxes, heading)
        if after is not entered and not _stays_off_course(given):
            runner.cursor = after
        if namespace is None:
            return Assembly(exit, given.topic, parts, {}, frozenset())
        return Assembly(exit, given.topic, parts, namespace.members, namespace.outline.ambiguous)

    def _enter(self, given: Given) -> Box | None:
        """Set the course and the frame for the inside of a group or a call.

        If it is placed as one part is, by `at`, `on` or `size`, this gives that part's box.
        """
        runner, values = self.runner, given.values
        if not any(
            name in catalog.PLACEMENT or name == "size" for name in values.keys() - {"rotate"}
        ):
            return None
        start = self._start(given)
        if "size" in values:
            record(
                Part,
                {"name": "-", "position": ZERO, "size": values["size"]},
                given.block.head,
                given.spans,
            )
        box = course.place(values, values.get("size", ZERO), start, runner.frame)
        box = box._replace(heading=box.yaw)
        runner.frame = Frame(box.position, box.yaw)
        if "size" in values or "at" in values or "on" in values:
            stands = "on" in values and "size" not in values
            runner.cursor = Cursor(Placed(box), "standing" if stands else "centred")
            return box
        base = start.current.box
        moved = base._replace(
            position=course.shifted(base.position, values, box.yaw), heading=box.yaw
        )
        runner.cursor = Cursor(start.current if moved == base else Placed(moved), start.manner)
        return None

    def _start(self, given: Given) -> Cursor:
        """What a block is placed from."""
        values = given.values
        for name, others in _CLASHES.items():
            if name in values:
                _check_clash(given, name, others)
        reference = values.get("on") or values.get("from")
        if not reference:
            return self.runner.cursor
        places = self.directory.places(reference)
        if not places:
            raise Fault(
                f"`{reference.subject}` needs a part, but this list is empty", reference.span
            )
        base = places[0]
        if len(places) > 1:
            self.runner.report.spend(4 * len(places), reference.span)
            base = Placed(course.around([place.box for place in places], base.box.heading))
        return Cursor(base, "standing" if "on" in values else "beyond")

    def _add(self, draft: Draft) -> None:
        directory = self.directory
        if len(directory.drafts) >= MAX_PARTS:
            raise OverLimit(
                f"this level has more parts than the limit of {MAX_PARTS:,}", draft.head
            )
        first = directory.by_name.setdefault(draft.name, draft)
        if first is not draft:
            raise duplicate(draft.name, draft.head, first.head)
        directory.drafts.append(draft)

    def _move(self, given: Given, parts: list[Draft], centre: Frame) -> None:
        """Tilt a group's parts, and give them its behaviours."""
        fields = behaviour_fields(given.blocks, centre)
        self.runner.report.spend(
            len(parts) * (40 if "rotate" in given.values else 8), given.block.head
        )
        if "rotate" in given.values:
            x, y, z = given.values["rotate"]
            facing = rotation_matrix((0.0, -centre.yaw, 0.0))
            matrix = compose(rotation_matrix((x, y + centre.yaw, z)), facing)
            for part in parts:
                tilt(part, matrix, centre.origin)
        for part in parts:
            inherit(part, fields, given)


def _own_fields(given: Given, kind: catalog.Kind) -> dict[str, Any]:
    fields = kind.fields.copy()
    for name, value in given.values.items():
        if name not in catalog.PLACEMENT:
            fields[name] = value
    if (form := catalog.BEHAVIOURS.get(kind.form.name)) and form.model:
        own = {name: fields.pop(name) for name in form.properties if name in fields}
        fields[form.name] = behaviour(given, form.model, own)
    return fields


def _paint(given: Given, parts: list[Draft]) -> None:
    """Give a group's colour and roles to those of its parts that have none of their own."""
    traits = {name: value for name, value in given.values.items() if name in catalog.TRAITS}
    if traits:
        record(
            Part,
            {"name": "-", "position": ZERO, "size": (1, 1, 1), **traits},
            given.block.head,
            given.spans,
        )
        for part in parts:
            part.fields = traits | part.fields


def _stays_off_course(given: Given) -> bool:
    values = given.values
    kills = values.get("kill") or any(each.form.name == "kill" for each in given.blocks)
    return "on" in values or ("at" in values and bool(kills or not values.get("solid", True)))


def _check_clash(given: Given, name: str, others: tuple[str, ...]) -> None:
    for other in others:
        if other in given.values:
            span: Span = given.spans[other]
            help = (
                "with `at`, set the direction by `heading`"
                if (name, other) == ("at", "turn")
                else _CLASH_HELP[name]
            )
            note = Note(f"`{name}` is given", given.spans[name])
            raise Fault(f"`{other}` cannot be used with `{name}`", span, help, note)

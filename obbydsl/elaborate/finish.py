"""Settles references, and makes the scene of a finished build."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pydantic import BaseModel

from obbydsl.diagnostics import Fault, Note, Span
from obbydsl.elaborate.behaviours import Behaviour
from obbydsl.elaborate.given import Given, Reference, record
from obbydsl.elaborate.placed import Draft
from obbydsl.elaborate.references import Directory
from obbydsl.elaborate.report import AlreadyReported, users_span
from obbydsl.scene import Constraints, Expectation, Part, Waypoint


class Finisher:
    def __init__(self, directory: Directory) -> None:
        self.directory = directory
        self.report = directory.report
        self._settled: dict[Behaviour, BaseModel] = {}

    def parts(self) -> list[Part]:
        return list(self._each(self.directory.drafts, self._part, lambda draft: draft.calls))

    def expectations(self, blocks: list[Given]) -> list[Expectation]:
        return list(self._each(blocks, self._expectation, lambda given: given.scope.calls))

    def _each[Item, Made](
        self,
        items: Iterable[Item],
        make: Callable[[Item], Made],
        calls: Callable[[Item], tuple[Note, ...]],
    ) -> Iterator[Made]:
        for item in items:
            try:
                yield make(item)
            except (Fault, AlreadyReported) as fault:
                self.report.add(fault, calls(item))

    def _part(self, draft: Draft) -> Part:
        fields: dict[str, Any] = {"name": draft.name, "source": _source(draft.head, draft.calls)}
        for name, value in draft.fields.items():
            if name == "motions":
                fields[name] = tuple(map(self._settle, value))
            else:
                fields[name] = self._settle(value) if type(value) is Behaviour else value
        return record(Part, fields, draft.head, draft.spans)

    def _settle(self, behaviour: Behaviour) -> BaseModel:
        reference = behaviour.reference
        if reference is None:
            return behaviour.record
        if behaviour not in self._settled:
            names: object
            if reference.subject == "to":
                names = self.directory.single(self.directory.parts(reference), reference).name
            else:
                names = self._buttons(reference)
            self._settled[behaviour] = behaviour.record.model_copy(
                update={reference.subject: names}
            )
        return self._settled[behaviour]

    def _buttons(self, reference: Reference) -> tuple[str, ...]:
        """A group or a call stands for the buttons among its parts."""
        names = []
        for place in self.directory.places(reference):
            parts = self.directory.parts_of(place, reference)
            buttons = [part.name for part in parts if "button" in part.fields]
            if not buttons:
                notes = [Note("it is made", part.head) for part in parts[:1]]
                name = getattr(place, "name", "")
                help = "make it a `button`, or give it the `button` behaviour"
                raise Fault(f"`{name}` is not a button", reference.span, help, *notes)
            names += buttons
        if not names:
            raise Fault("`when` needs a button, but this list is empty", reference.span)
        return tuple(dict.fromkeys(names))

    def _expectation(self, given: Given) -> Expectation:
        values = dict(given.values)
        count = values.pop("count", None)
        if "avoid" in values:
            values["avoid"] = [part.name for part in self.directory.parts(values["avoid"])]
        if "via" in values:
            values["via"] = list(self._waypoints(values["via"]))
        return given.record(
            Expectation,
            kind=given.form.name.removeprefix("expect "),
            constraints=given.record(Constraints, **values),
            count=count,
            source=_source(given.block.head, given.scope.calls),
        )

    def _waypoints(self, reference: Reference) -> Iterator[Waypoint]:
        for place, jumps in self.directory.stops(reference):
            part = self.directory.single(self.directory.parts_of(place, reference), reference)
            yield record(Waypoint, {"part": part.name, "jumps": jumps}, reference.span, {})


def _source(span: Span, calls: tuple[Note, ...]) -> dict[str, object]:
    span = users_span(span, calls)
    line, column = span.position
    return {"file": span.file.stored_name, "line": line, "column": column}

"""Turns the values of `from`, `on`, `when`, `to`, `avoid` and `via` into parts."""

from collections.abc import Iterator

from obbydsl.diagnostics import Fault, did_you_mean
from obbydsl.elaborate import names
from obbydsl.elaborate.given import Reference
from obbydsl.elaborate.placed import Assembly, Draft, Family, Placed
from obbydsl.elaborate.report import AlreadyReported, OverLimit, Report
from obbydsl.elaborate.scope import duplicate
from obbydsl.elaborate.values import Stop, Unbuilt, describe
from obbydsl.scene.base import MAX_PARTS
from obbydsl.syntax import tree


class Directory:
    """Every part so far, in the order made."""

    def __init__(self, report: Report, drafts: list[Draft]) -> None:
        self.report = report
        self.drafts = drafts
        self.by_name: dict[str, Draft] = {}

    def add(self, draft: Draft) -> None:
        if len(self.drafts) >= MAX_PARTS:
            message = f"this level has more parts than the limit of {MAX_PARTS:,}"
            raise OverLimit(message, draft.head)
        first = self.by_name.setdefault(draft.name, draft)
        if first is not draft:
            raise duplicate(draft.name, draft.head, first.head)
        self.drafts.append(draft)

    def stops(self, reference: Reference) -> list[tuple[Placed, int | None]]:
        """What a reference names, each with the jump limit that `waypoint` gave it."""
        return list(self._flatten(reference.value, reference))

    def places(self, reference: Reference) -> list[Placed]:
        """The parts, groups and calls that a reference names."""
        stops = self.stops(reference)
        if any(jumps is not None for _, jumps in stops):
            raise Fault("`waypoint` is only for `via`", reference.span)
        return [place for place, _ in stops]

    def parts(self, reference: Reference) -> list[Draft]:
        """The parts that a reference names, with all those of its groups and calls."""
        places = self.places(reference)
        return list(dict.fromkeys(p for place in places for p in self.parts_of(place, reference)))

    def parts_of(self, place: Placed, reference: Reference) -> list[Draft]:
        if isinstance(place, Assembly):
            self.report.spend(len(place.parts), reference.span)
            return place.parts
        if not isinstance(place, Draft):
            message = f"`{reference.subject}` needs a part, but this is a bare place on the course"
            raise Fault(message, reference.span)
        return [place]

    def single(self, parts: list[Draft], reference: Reference) -> Draft:
        if len(parts) != 1:
            message = f"`{reference.subject}` needs one part here, but this names {len(parts)}"
            raise Fault(message, reference.span, "pick one, as in `name.first` or `name[2]`")
        return parts[0]

    def _flatten(self, value: object, reference: Reference) -> Iterator[tuple[Placed, int | None]]:
        self.report.spend(2, reference.span)
        if isinstance(value, str):
            value = self._named(value, reference)
        if isinstance(value, Unbuilt):
            value = value.retry()
        if isinstance(value, Placed):
            yield value, None
        elif isinstance(value, Stop):
            yield from ((place, value.jumps) for place, _ in self._flatten(value.part, reference))
        elif isinstance(value, list | Family):
            for item in value if isinstance(value, list) else value.members.values():
                yield from self._flatten(item, reference)
        else:
            message = f"`{reference.subject}` needs parts, but this holds {describe(value)}"
            raise Fault(message, reference.span)

    def _named(self, text: str, reference: Reference) -> object:
        """A name in quotes is a part's label, or its whole name."""
        if "#" not in text or text not in self.by_name:
            for scope in reference.scope.outward():
                if text in scope.namespace.outline.declared:
                    return names.look_up_part(tree.Name(reference.span, 1, text), scope)
        if text in self.by_name:
            return self.by_name[text]
        if self.report.errors:
            raise AlreadyReported
        help = did_you_mean(text, list(self.by_name)[:2000])
        raise Fault(f"there is no part named `{text}`", reference.span, help)

"""A Roblox part on its way to being one of the IR."""

import math
import re
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from obbydsl.formats.roblox.exact import restore
from obbydsl.formats.roblox.instances import Instance
from obbydsl.formats.roblox.marks import RECORDS, is_marked, read_marks
from obbydsl.formats.roblox.report import Report, in_words
from obbydsl.formats.roblox.shapes import read_body
from obbydsl.scene import Part
from obbydsl.words import printable

_OPTIONAL = ("motions", "pushable", *RECORDS)


@dataclass(eq=False)
class Piece:
    instance: Instance
    part: Part
    is_ours: bool
    """It has our tags, which say all that it does: its name and scripts add nothing."""

    def change(self, **fields: Any) -> None:
        self.part = self.part.model_copy(update=fields)

    def give(self, name: str, value: object, report: Report) -> None:
        """Add a behaviour, unless its numbers are out of the simulator's range."""
        try:
            self.part = Part.model_validate({**dict(self.part), name: value})
        except ValidationError as error:
            reason = re.sub(r"[\d.e+]+ studs/s", "a speed", in_words(error))
            report.count(f"Not given `{name}`, as {reason}", self.instance)


def found_fields(instance: Instance) -> dict[str, Any]:
    """The fields of a `Part`, as Roblox's own properties and our marks give them."""
    body = read_body(instance)
    marks = read_marks(instance, body) if is_marked(instance) else {}
    return {"name": instance.name, **body, **marks}


def read_piece(instance: Instance, report: Report) -> Piece | None:
    fields = found_fields(instance)
    is_ours = is_marked(instance)
    if is_ours:
        fields = restore(instance, fields)
    else:
        fields["name"] = printable(instance.name).strip()
    optional = {name: fields.pop(name) for name in _OPTIONAL if fields.get(name)}
    fields["name"] = fields["name"] or "Part"
    try:
        piece = Piece(instance, Part(**fields), is_ours)
    except ValidationError:
        report.leave_out("their sizes or positions are out of range", instance)
        return None
    for name, value in optional.items():
        piece.give(name, value, report)
    return piece


def footprint(piece: Piece) -> float:
    """The area of its largest face."""
    return math.prod(sorted(piece.part.size)[1:])

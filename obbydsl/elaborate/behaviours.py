"""Makes the IR's behaviours and motions of what their blocks say."""

from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from obbydsl.diagnostics import Fault
from obbydsl.elaborate.course import ZERO, Frame, turned
from obbydsl.elaborate.given import Given, Reference
from obbydsl.elaborate.placed import Draft
from obbydsl.elaborate.values import show
from obbydsl.scene import Move, Spin
from obbydsl.scene.base import MAX_MOTIONS_PER_PART, MAX_SECONDS, Vec3
from obbydsl.scene.geometry import (
    Matrix,
    add,
    compose,
    rotation_angles,
    rotation_matrix,
    rounded,
    subtract,
    transform,
)

_UNSETTLED = {"to": "?", "when": ("?",)}


@dataclass(frozen=True, eq=False)
class Behaviour:
    """A record of the IR, whose `when` or `to` is filled in once all parts are made."""

    record: BaseModel
    reference: Reference | None


def behaviour(given: Given, model: type[BaseModel], values: dict[str, Any]) -> Behaviour:
    reference = next((each for each in values.values() if isinstance(each, Reference)), None)
    if reference:
        values = values | {reference.subject: _UNSETTLED[reference.subject]}
    return Behaviour(given.record(model, **values), reference)


def behaviour_fields(blocks: list[Given], centre: Frame) -> dict[str, Any]:
    """The fields of a `Part` that these blocks set. `centre` is the mover's, with its heading."""
    fields: dict[str, Any] = {}
    for given in blocks:
        model = given.form.model
        if model is None:
            fields[given.form.name] = True
        elif model in (Move, Spin):
            fields["motions"] = (*fields.get("motions", ()), _motion(given, model, centre))
        else:
            fields[given.form.name] = behaviour(given, model, given.values)
    return fields


def inherit(part: Draft, fields: dict[str, Any], given: Given) -> None:
    """Give a part its group's fields. Its own win, and its own motions come first."""
    motions = part.fields.get("motions", ()) + fields.get("motions", ())
    if len(motions) > MAX_MOTIONS_PER_PART:
        message = f"`{part.name}` has more motions than the limit of {MAX_MOTIONS_PER_PART}"
        raise Fault(message, given.block.head, "those of its groups count too")
    part.fields = fields | part.fields | ({"motions": motions} if motions else {})


def tilt(part: Draft, matrix: Matrix, centre: Vec3) -> None:
    """Turn a part, with its motions, about its group's centre."""

    def moved(point: Vec3) -> Vec3:
        return rounded(add(centre, transform(matrix, subtract(point, centre))))

    def tilted(motion: Any) -> BaseModel:
        if isinstance(motion, Move):
            return motion.model_copy(update={"by": rounded(transform(matrix, motion.by))})
        changes = {"axis": rounded(transform(matrix, motion.axis)), "pivot": moved(motion.pivot)}
        copy: BaseModel = motion.model_copy(update=changes)
        return copy

    fields = part.fields
    angles = rotation_angles(compose(matrix, rotation_matrix(fields["rotation"])))
    fields["position"] = moved(fields["position"])
    fields["rotation"] = rounded(angles)
    if "motions" in fields:
        fields["motions"] = tuple(replace(m, record=tilted(m.record)) for m in fields["motions"])


def _motion(given: Given, model: type[BaseModel], centre: Frame) -> Behaviour:
    values = {name: value for name, value in given.values.items() if name != "period"}
    values["repeat"], values["duration"] = _timing(given, model)
    if model is Move:
        values["by"] = rounded(turned(values["by"], centre.yaw))
    else:
        values["axis"] = rounded(turned(values.get("axis", (0.0, 1.0, 0.0)), centre.yaw))
        values["pivot"] = rounded(centre.to_world(values.get("pivot", ZERO)))
    return behaviour(given, model, values)


def _timing(given: Given, model: type[BaseModel]) -> tuple[str, float]:
    """How a motion repeats, and the IR's duration, which is that of a whole cycle."""
    values, name = given.values, given.form.name
    help = "`period` is one whole cycle, and `duration` is a one-way trip"
    if ("period" in values) == ("duration" in values):
        both = "period" in values
        message = f"`{name}` needs `period` or `duration`{', but not both' if both else ''}"
        raise Fault(message, given.spans["duration"] if both else given.block.head, help)
    if "duration" in values:
        repeat = values.get("repeat", "once")
        trips = 2 if repeat == "back_and_forth" else 1
        if trips > 1 and not 0 < values["duration"] <= MAX_SECONDS / trips:
            bounds = f"more than 0 and at most {show(MAX_SECONDS / trips)}"
            message = f"`duration` must be {bounds} each way, not {show(values['duration'])}"
            raise Fault(message, given.spans["duration"])
        return repeat, values["duration"] * trips
    revolves = model is Spin and values.get("angle", 360) % 360 == 0
    repeat = values.get("repeat", "loop" if revolves else "back_and_forth")
    if repeat == "once":
        raise Fault("a motion that happens once has no `period`", given.spans["period"], help)
    return repeat, values["period"]

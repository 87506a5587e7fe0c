"""The tags and attributes that hold a part's behaviours in an exported place.

The field `speed_pad` is the tag `ObbySpeedPad`, and its `speed` the attribute `SpeedPadSpeed`.
A list has numbered attributes, such as `DoorWhen1`. Motions are `Motion1`, `Motion2` and so on.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import count, takewhile
from typing import Any

from pydantic import BaseModel
from pydantic.alias_generators import to_pascal

from obbydsl.elaborate.catalog import BEHAVIOURS, MOTIONS
from obbydsl.formats.roblox.instances import Attribute, Instance
from obbydsl.formats.roblox.shapes import own_axes, short
from obbydsl.scene import Move, Part, Spin
from obbydsl.scene.geometry import add, subtract, transform, transpose

PART_TAG, TRUSS_TAG, MOTION_TAG = "ObbyPart", "ObbyTruss", "ObbyMotion"
STAGE = "CheckpointStage"
ROLES = ("spawn", "goal", "kill", "pushable", "gate")
RECORDS = {
    name: form.model for name, form in BEHAVIOURS.items() if form.model and name not in MOTIONS
}

_pascal = cache(to_pascal)
_TAGS = {name: f"Obby{_pascal(name)}" for name in (*ROLES, *RECORDS)}
_ALL_TAGS = {PART_TAG, TRUSS_TAG, MOTION_TAG, *_TAGS.values()}


def is_marked(instance: Instance) -> bool:
    return not _ALL_TAGS.isdisjoint(instance.tags)


def write_marks(part: Part, instance: Instance, labels: Mapping[str, str]) -> None:
    """`labels` gives each part's name in Roblox."""
    tags = [PART_TAG, *(tag for name, tag in _TAGS.items() if getattr(part, name))]
    tags += [TRUSS_TAG] * (part.shape == "truss") + [MOTION_TAG] * bool(part.motions)
    instance.tags = tuple(tags)
    records = {_pascal(name): getattr(part, name) for name in RECORDS}
    records |= {f"Motion{number}": each for number, each in enumerate(part.motions, 1)}
    for prefix, record in records.items():
        for name, value in record or ():
            instance.attributes.update(_attributes(prefix, name, value, part, labels))


def _attributes(
    prefix: str, name: str, value: Any, part: Part, labels: Mapping[str, str]
) -> Iterator[tuple[str, Attribute]]:
    key = prefix + _pascal(name)
    if name == "when":
        yield from ((f"{key}{number}", labels[each]) for number, each in enumerate(value, 1))
    elif name == "to":
        yield key, labels[value]
    elif name == "pivot":  # As an offset, it follows a part that is moved in Studio.
        yield key, subtract(value, part.position)
    elif name == "velocity":
        yield key, transform(transpose(own_axes(part.shape)), value)
    else:
        yield key, value


def read_marks(instance: Instance, body: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a `Part` that the marks give. Other parts go by their names in Roblox."""
    fields: dict[str, Any] = {name: _TAGS[name] in instance.tags for name in ROLES}
    for name, model in RECORDS.items():
        is_tagged = _TAGS[name] in instance.tags
        fields[name] = _record(instance, _pascal(name), model, body) if is_tagged else None
    kinds = _numbered(instance, "Motion{}Kind") if MOTION_TAG in instance.tags else ()
    fields["motions"] = tuple(
        _record(instance, f"Motion{number}", Spin if kind == "spin" else Move, body)
        for number, kind in enumerate(kinds, 1)
    )
    return fields | ({"shape": "truss"} if TRUSS_TAG in instance.tags else {})


def _numbered(instance: Instance, pattern: str) -> tuple[object, ...]:
    values = (instance.attributes.get(pattern.format(number)) for number in count(1))
    return tuple(takewhile(bool, values))


def _record(
    instance: Instance, prefix: str, model: type[BaseModel], body: Mapping[str, Any]
) -> dict[str, Any]:
    record: dict[str, Any] = {"pivot": body["position"]} if model is Spin else {}
    for name in model.model_fields:
        key = prefix + _pascal(name)
        value = instance.attributes.get(key)
        if name == "when":
            record[name] = _numbered(instance, key + "{}")
        elif isinstance(value, tuple) and name == "pivot":
            record[name] = short(add(body["position"], value))
        elif isinstance(value, tuple) and name == "velocity":
            record[name] = short(transform(own_axes(body["shape"]), value))
        elif value is not None:
            record[name] = short(value, 5) if isinstance(value, tuple) else value
    return record

"""Writes any scene as the tidy text of a level, which loads as the same scene."""

import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel

from obbydsl.elaborate import catalog, value_types
from obbydsl.elaborate.forms import Form
from obbydsl.elaborate.functions import FUNCTIONS
from obbydsl.scene import Expectation, Move, Part, Scene, Spin, Training, Waypoint
from obbydsl.scene.base import Vec3
from obbydsl.scene.geometry import rounded, subtract
from obbydsl.syntax.collection import collector_paused
from obbydsl.syntax.parser import keywords
from obbydsl.words import printable

_WIDTH = 100
_INDENT = "  "
_UNITS = {value_types.TIME: "s", value_types.ANGLE: "deg"}
_AXES = {value_types.AXIS.convert(name): name for name in value_types.AXIS.choices()}
_ROLES = ("spawn", "goal", "lava", "crate", "gate", "checkpoint", "button", "door", "region")
"""A part is written as the first of these kinds that it is, or else as its shape."""


@dataclass(frozen=True)
class _Block:
    head: str
    entries: tuple[str | _Block, ...] = ()

    def __str__(self) -> str:
        inside = ", ".join(map(str, self.entries))
        return f"{self.head} {{ {inside} }}" if inside else self.head

    def lines(self, indent: str = "") -> Iterator[str]:
        """One line if that fits. Otherwise properties share lines, and blocks have their own."""
        if len(line := f"{indent}{self}") <= _WIDTH or not self.entries:
            yield line
            return
        yield f"{indent}{self.head} {{"
        properties = [entry for entry in self.entries if isinstance(entry, str)]
        yield from _filled(properties, indent + _INDENT)
        for entry in self.entries:
            if isinstance(entry, _Block):
                yield from entry.lines(indent + _INDENT)
        yield f"{indent}}}"


@collector_paused()
def to_obby(scene: Scene, comment: str = "", remarks: Mapping[str, str] | None = None) -> str:
    """The text of a level. `comment` opens it, and `remarks` go above the parts that they name."""
    sections = [
        _comment(comment),
        _record(f"level {_text(scene.name or 'untitled')}", scene, catalog.LEVEL).lines(),
        _parts(scene, remarks or {}),
        (line for claim in scene.expectations for line in _expectation(claim).lines()),
        _training(scene.train).lines() if scene.train.model_fields_set else (),
    ]
    paragraphs = ["\n".join(lines) for lines in sections]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _filled(properties: list[str], indent: str) -> list[str]:
    lines: list[str] = []
    for entry in properties:
        if lines and len(lines[-1]) + len(entry) + 2 <= _WIDTH:
            lines[-1] += f", {entry}"
        else:
            lines.append(indent + entry)
    return lines


def _comment(text: str) -> Iterator[str]:
    for line in text.splitlines():
        plain = printable(line)
        hanging = _INDENT if plain.startswith("- ") else ""
        for piece in textwrap.wrap(plain, _WIDTH - 2, subsequent_indent=hanging) or [""]:
            yield f"# {piece}".rstrip()


def _parts(scene: Scene, remarks: Mapping[str, str]) -> Iterator[str]:
    """A part's name is left out if the language would give it that name, and nothing uses it."""
    used = {name for claim in scene.expectations for name in claim.constraints.parts_named}
    used |= {name for part in scene.parts for name in part.buttons_needed}
    used |= {part.teleport.to for part in scene.parts if part.teleport}
    unnamed: Counter[str] = Counter()
    for part in scene.parts:
        kind = next((role for role in _ROLES if _is_kind(part, role)), part.shape)
        automatic = f"{kind}#{unnamed[kind] + 1}" if unnamed[kind] else kind
        is_unnamed = part.name == automatic and part.name not in used
        unnamed[kind] += is_unnamed
        head = kind if is_unnamed else f"{kind} {_name(part.name)}"
        yield from _comment(remarks.get(part.name, ""))
        yield from _Block(head, (*_properties(part, kind), *_behaviours(part, kind))).lines()


@cache
def _implied(kind: str) -> dict[str, Any]:
    return {name: value for name, value in catalog.KINDS[kind].fields.items() if name != "size"}


def _is_kind(part: Part, kind: str) -> bool:
    if kind in catalog.BEHAVIOURS:
        return getattr(part, kind) is not None
    return all(getattr(part, name) == value for name, value in _implied(kind).items())


def _properties(part: Part, kind: str) -> Iterator[str]:
    yield f"at: {_vector(part.position)}"
    yield f"size: {_vector(part.size)}"
    if any(part.rotation):
        yield f"rotate: {_vector(part.rotation)}"
    names = [name for name in ("shape", *catalog.TRAITS) if name not in _implied(kind)]
    yield from _entries(part, catalog.KINDS[kind].form, names)
    if kind in catalog.BEHAVIOURS:
        yield from _entries(getattr(part, kind), catalog.BEHAVIOURS[kind])


def _behaviours(part: Part, kind: str) -> Iterator[_Block]:
    for motion in part.motions:
        path = _move(motion) if isinstance(motion, Move) else _spin(motion, part.position)
        yield _Block(motion.kind, (*path, *_timing(motion)))
    for name, form in catalog.BEHAVIOURS.items():
        behaviour = getattr(part, name, None)
        if isinstance(behaviour, BaseModel) and name != kind:
            yield _record(name, behaviour, form)


def _move(move: Move) -> Iterator[str]:
    yield f"by: {_vector(move.by)}"


def _spin(spin: Spin, centre: Vec3) -> Iterator[str]:
    if spin.axis != (0, 1, 0):
        yield f"axis: {_value(_AXES.get(spin.axis, spin.axis))}"
    if spin.pivot != centre:
        yield f"pivot: {_vector(rounded(subtract(spin.pivot, centre)))}"
    yield from _entries(spin, catalog.MOTIONS["spin"], ["angle"])


def _timing(motion: Move | Spin) -> Iterator[str]:
    revolves = isinstance(motion, Spin) and motion.angle % 360 == 0
    yield f"{'duration' if motion.repeat == 'once' else 'period'}: {_number(motion.duration)}s"
    if motion.repeat not in ("once", "loop" if revolves else "back_and_forth"):
        yield f"repeat: {_text(motion.repeat)}"
    yield from _entries(motion, catalog.MOTIONS[motion.kind], ["phase", "easing", "when"])


def _expectation(claim: Expectation) -> _Block:
    count = [f"count: {claim.count}"] if claim.kind == "routes" else []
    return _Block(f"expect {claim.kind}", (*count, *_entries(claim.constraints, catalog.EXPECT)))


def _training(training: Training) -> _Block:
    """What was given stays, even at its default: it outranks a command's own default."""
    given = training.model_fields_set
    entries: list[str | _Block] = [
        f"{name}: {_value(getattr(training, name))}"
        for name in catalog.TRAIN.properties
        if name in given and getattr(training, name) is not None
    ]
    if "objective" in given:
        choice = training.objective
        parameters = (f"{name}: {_parameter(value)}" for name, value in choice.parameters.items())
        entries.append(_Block(f"objective {_name(choice.name)}", tuple(parameters)))
    return _Block("train", tuple(entries))


def _parameter(value: object) -> str:
    return _value(list(value) if isinstance(value, tuple) else value)


def _record(head: str, record: BaseModel, form: Form) -> _Block:
    inner = [
        _record(name, getattr(record, name), block)
        for name, block in form.blocks.items()
        if _is_given(record, name)
    ]
    return _Block(head, (*_entries(record, form), *inner))


@cache
def _default(model: type[BaseModel], name: str) -> object:
    return model.model_fields[name].default


def _is_given(record: BaseModel, name: str) -> bool:
    return bool(getattr(record, name) != _default(type(record), name))


def _entries(record: BaseModel, form: Form, names: Iterable[str] | None = None) -> Iterator[str]:
    """The properties that are not at their defaults."""
    for name in form.properties if names is None else names:
        if not _is_given(record, name):
            continue
        value, kind = getattr(record, name), form.properties[name].type
        if kind is value_types.PART or kind is value_types.PARTS:
            yield f"{name}: {_references(value)}"
        elif isinstance(value, tuple) and kind is not value_types.VECTOR:
            yield f"{name}: {_value(list(value))}"
        else:
            yield f"{name}: {_value(value)}{_UNITS.get(kind, '')}"


def _references(value: str | Waypoint | tuple[str | Waypoint, ...]) -> str:
    if isinstance(value, str):
        return _name(value)
    if isinstance(value, Waypoint):
        name = _name(value.part)
        return name if value.jumps is None else f"waypoint({name}, {value.jumps})"
    names = ", ".join(map(_references, value))
    return names if len(value) == 1 else f"[{names}]"


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return _vector(value) if isinstance(value, tuple) else _number(value)


def _vector(numbers: Iterable[float]) -> str:
    return f"({', '.join(map(_number, numbers))})"


def _number(number: float) -> str:
    """The shortest digits that read back as the same number."""
    return repr(number + 0).removesuffix(".0")


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


@cache
def _reserved() -> frozenset[str]:
    return frozenset((*keywords(), *catalog.NAMES, *FUNCTIONS))


def _name(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and name not in _reserved()
    return name if is_plain else _text(name)

"""Descriptions of blocks and their properties, made from the IR's fields where it has them."""

import types
import typing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from obbydsl.elaborate import value_types
from obbydsl.elaborate.value_types import ValueType
from obbydsl.elaborate.values import show

BOUND_WORDS = {"gt": "more than", "ge": "at least", "lt": "less than", "le": "at most"}
_TIMES = {"duration", "period", "delay", "gone", "time_limit", "within"}
_ANGLES = {"angle", "heading", "pitch", "pitches", "fov", "max_slope"}
_SCALARS = {bool: value_types.TRUTH, int: value_types.WHOLE, str: value_types.TEXT}


@dataclass(frozen=True)
class Property:
    """What validation, the reference page and editors all know of one property."""

    name: str
    type: ValueType
    doc: str
    default: str = ""
    """The default as it would be written, if there is a fixed one."""
    bounds: str = ""
    required: bool = False


@dataclass(frozen=True)
class Form:
    """A kind of block: what it is for, and what can go between its braces."""

    name: str
    doc: str
    properties: Mapping[str, Property]
    blocks: Mapping[str, Form] = field(default_factory=dict)
    model: type[BaseModel] | None = None
    """The record of the IR that it describes."""

    @cached_property
    def required(self) -> list[str]:
        return [name for name, each in self.properties.items() if each.required]


def by_name(*properties: Property) -> dict[str, Property]:
    return {each.name: each for each in properties}


def field_property(model: type[BaseModel], name: str, **changes: Any) -> Property:
    """The property for one of a model's fields."""
    info = model.model_fields[name]
    kind = changes.pop("type", None) or _value_type(name, info.annotation)
    described: dict[str, Any] = {
        "name": name,
        "doc": info.description or "",
        "default": _default(info, kind),
        "bounds": " and ".join(_bounds(info)),
        "required": info.is_required(),
    }
    return Property(type=kind, **described | changes)


def model_form(
    name: str, model: type[BaseModel], *, without: tuple[str, ...] = (), **kinds: ValueType
) -> Form:
    """The form of a model: a block for each model inside it, and a property for the rest."""
    properties, blocks = {}, {}
    for key, info in model.model_fields.items():
        if key in without:
            continue
        inner = _bare(info.annotation)
        if isinstance(inner, type) and issubclass(inner, BaseModel):
            blocks[key] = model_form(key, inner)
        else:
            properties[key] = field_property(model, key, type=kinds.get(key))
    summary = " ".join((model.__doc__ or "").partition("\n\n")[0].split())
    return Form(name, summary, properties, blocks, model)


def _bare(annotation: Any) -> Any:
    """A type without its bounds, and without `| None`."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        return _bare(arguments[0])
    if origin in (typing.Union, types.UnionType):
        options = [option for option in arguments if option is not type(None)]
        return _bare(options[0]) if len(options) == 1 else annotation
    return annotation


def _value_type(name: str, annotation: Any) -> ValueType:
    annotation = _bare(annotation)
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation is float:
        if name in _TIMES:
            return value_types.TIME
        return value_types.ANGLE if name in _ANGLES else value_types.NUMBER
    if origin is Literal and all(isinstance(choice, str) for choice in arguments):
        return value_types.one_of(*arguments)
    if origin is tuple and arguments[-1] is not ...:
        return value_types.VECTOR
    if origin is tuple:
        return value_types.list_of(_value_type(name, arguments[0]))
    return _SCALARS.get(annotation, value_types.PLAIN)


def _default(info: FieldInfo, kind: ValueType) -> str:
    default = info.default
    if info.is_required() or info.default_factory or default is None or default == ():
        return ""
    if kind.words.endswith("list of them"):
        return show(list(default))
    return show(default) + {value_types.TIME: "s", value_types.ANGLE: "deg"}.get(kind, "")


def _bounds(info: FieldInfo) -> Iterator[str]:
    for constraint in info.metadata:
        for key, words in BOUND_WORDS.items():
            if (limit := getattr(constraint, key, None)) is not None:
                yield f"{words} {show(limit)}"
    annotation = info.annotation
    while arguments := typing.get_args(annotation):
        if typing.get_origin(annotation) is Annotated:
            yield from _bounds(arguments[1])
        annotation = arguments[0]

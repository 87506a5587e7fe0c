"""Writes a tree of objects in Roblox's XML encoding."""

import base64
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import count
from xml.sax.saxutils import escape, quoteattr

from obbydsl.formats.roblox.attributes import ATTRIBUTES, NAME, TAGS, pack_attributes, pack_tags
from obbydsl.formats.roblox.instances import CFrame, Instance, Rgb, Source, Token, Value, single

_OPAQUE = 0xFF000000
_TAGS: dict[type, str] = {
    bool: "bool",
    int: "int",
    float: "float",
    str: "string",
    bytes: "BinaryString",
    tuple: "Vector3",
    CFrame: "CoordinateFrame",
    Rgb: "Color3uint8",
    Source: "ProtectedString",
    Token: "token",
}
_CFRAME_FIELDS = ("X", "Y", "Z", *(f"R{row}{column}" for row in "012" for column in "012"))
_quoted = cache(quoteattr)


def write_xml(root: Instance) -> str:
    """As text from the start: a tree of elements is far slower to write, and larger."""
    referents = count()
    items = (piece for child in root.children for piece in _item(child, referents, "\n\t"))
    return f'<roblox version="4">{"".join(items)}\n</roblox>\n'


def _item(instance: Instance, referents: Iterator[int], margin: str) -> Iterator[str]:
    """`margin` starts a new line, and indents it."""
    values: dict[str, Value] = {NAME: instance.name, **instance.properties}
    if instance.tags:
        values[TAGS] = pack_tags(instance.tags)
    if instance.attributes:
        values[ATTRIBUTES] = pack_attributes(instance.attributes)
    inner = margin + "\t"
    properties = "".join(_property(name, value, inner + "\t") for name, value in values.items())
    yield f'{margin}<Item class={_quoted(instance.class_name)} referent="RBX{next(referents)}">'
    yield f"{inner}<Properties>{properties}{inner}</Properties>"
    for child in instance.children:
        yield from _item(child, referents, inner)
    yield f"{margin}</Item>"


def _property(name: str, value: Value, margin: str) -> str:
    if isinstance(value, CFrame):
        numbers = (number for row in (value.position, *value.rotation) for number in row)
        content = _fields(_CFRAME_FIELDS, numbers, margin)
    elif isinstance(value, tuple):
        content = _fields("XYZ", value, margin)
    else:
        content = escape(_text(value))
    tag = _TAGS[type(value)]
    return f"{margin}<{tag} name={_quoted(name)}>{content}</{tag}>"


def _fields(names: Iterable[str], numbers: Iterable[float], margin: str) -> str:
    pairs = zip(names, map(_text, numbers), strict=True)
    return "".join(f"{margin}\t<{name}>{text}</{name}>" for name, text in pairs) + margin


def _text(value: float | str | bytes) -> str:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{single(value) + 0.0:.9g}"
    return str(_OPAQUE | value if isinstance(value, Rgb) else value)

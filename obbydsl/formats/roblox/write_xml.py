"""Writes a tree of objects in Roblox's XML encoding."""

import base64
from collections.abc import Iterator
from itertools import count
from xml.etree.ElementTree import Element, SubElement, indent, tostring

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


def write_xml(root: Instance) -> str:
    document = Element("roblox", version="4")
    referents = count()
    for instance in root.children:
        _add_item(document, instance, referents)
    indent(document, "\t")
    return tostring(document, encoding="unicode", short_empty_elements=False) + "\n"


def _add_item(parent: Element, instance: Instance, referents: Iterator[int]) -> None:
    identity = {"class": instance.class_name, "referent": f"RBX{next(referents)}"}
    item = SubElement(parent, "Item", identity)
    values: dict[str, Value] = {NAME: instance.name, **instance.properties}
    if instance.tags:
        values[TAGS] = pack_tags(instance.tags)
    if instance.attributes:
        values[ATTRIBUTES] = pack_attributes(instance.attributes)
    properties = SubElement(item, "Properties")
    for name, value in values.items():
        _fill(SubElement(properties, _TAGS[type(value)], name=name), value)
    for child in instance.children:
        _add_item(item, child, referents)


def _fill(element: Element, value: Value) -> None:
    if isinstance(value, CFrame):
        numbers = [number for row in (value.position, *value.rotation) for number in row]
        for name, number in zip(_CFRAME_FIELDS, numbers, strict=True):
            SubElement(element, name).text = _text(number)
    elif isinstance(value, tuple):
        for name, number in zip("XYZ", value, strict=True):
            SubElement(element, name).text = _text(number)
    else:
        element.text = _text(value)


def _text(value: float | str | bytes) -> str:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{single(value) + 0.0:.9g}"
    return str(_OPAQUE | value if isinstance(value, Rgb) else value)

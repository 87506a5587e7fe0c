"""An object's name, tags and attributes, which both encodings store as packed bytes."""

import struct
from collections.abc import Mapping
from functools import cache

from obbydsl.formats.roblox.cursor import Cursor
from obbydsl.formats.roblox.instances import (
    MAX_NAME_LENGTH,
    Attribute,
    Instance,
    Malformed,
    text,
)

NAME, TAGS, ATTRIBUTES = "Name", "Tags", "AttributesSerialize"
MAX_TAGS = 1000

_STRING, _BOOL, _DOUBLE, _VECTOR = 0x02, 0x03, 0x06, 0x11
_CFRAME, _ENUM, _FONT = 0x14, 0x15, 0x21
_NUMBERS = {0x04: "<i", 0x05: "<f", _DOUBLE: "<d"}
_FIXED_SIZES = {0x09: 8, 0x0A: 16, 0x0E: 4, 0x0F: 12, 0x10: 8, 0x1B: 8, 0x1C: 16}
_KEYPOINT_SIZES = {0x17: 12, 0x19: 20}


def unpack_labels(root: Instance) -> None:
    """Move each object's name, tags and attributes out of its properties."""
    # Any number of objects can share one long string, so each string is unpacked only once.
    tags, attributes = cache(_unpack_tags), cache(unpack_attributes)
    for instance in root.descendants():
        name = instance.get(NAME, b"")[: 4 * MAX_NAME_LENGTH]
        instance.name = text(name)[:MAX_NAME_LENGTH]
        try:
            instance.tags = tags(instance.get(TAGS, b""))
            instance.attributes = attributes(instance.get(ATTRIBUTES, b""))
        except Malformed as error:
            raise Malformed(f"in `{instance.path}`, {error}") from None
        for key in (NAME, TAGS, ATTRIBUTES):
            instance.properties.pop(key, None)


def pack_tags(tags: tuple[str, ...]) -> bytes:
    return "\0".join(tags).encode()


def _unpack_tags(data: bytes) -> tuple[str, ...]:
    if data.count(0) >= MAX_TAGS:
        raise Malformed(f"there are more tags than the limit of {MAX_TAGS:,}")
    return tuple(tag[:MAX_NAME_LENGTH] for tag in text(data).split("\0") if tag)


def pack_attributes(attributes: Mapping[str, Attribute]) -> bytes:
    packed = [_pack_string(name) + _pack_value(value) for name, value in attributes.items()]
    return struct.pack("<I", len(packed)) + b"".join(packed)


def _pack_string(string: str) -> bytes:
    data = string.encode()
    return struct.pack("<I", len(data)) + data


def _pack_value(value: Attribute) -> bytes:
    if isinstance(value, bool):
        return bytes([_BOOL, value])
    if isinstance(value, str):
        return bytes([_STRING]) + _pack_string(value)
    if isinstance(value, tuple):
        return struct.pack("<B3f", _VECTOR, *value)
    return struct.pack("<Bd", _DOUBLE, value)


def unpack_attributes(data: bytes) -> dict[str, Attribute]:
    """The attributes that are texts, truth values, numbers or vectors."""
    attributes: dict[str, Attribute] = {}
    cursor = Cursor(data, "the list of attributes")
    for _ in range(cursor.count() if data else 0):
        name, kind = text(cursor.string()), cursor.byte()
        if kind == _STRING:
            attributes[name] = text(cursor.string())
        elif kind == _BOOL:
            attributes[name] = bool(cursor.byte())
        elif kind == _VECTOR:
            attributes[name] = cursor.unpack("<3f")
        elif kind in _NUMBERS:
            attributes[name] = float(cursor.unpack(_NUMBERS[kind])[0])
        elif not _skip(cursor, kind):
            break  # A newer type, whose length is unknown, hides all that follow it.
    return attributes


def _skip(cursor: Cursor, kind: int) -> bool:
    if kind in _FIXED_SIZES:
        cursor.take(_FIXED_SIZES[kind])
    elif kind in _KEYPOINT_SIZES:
        cursor.take(cursor.count() * _KEYPOINT_SIZES[kind])
    elif kind == _CFRAME:
        is_square = cursor.take(13)[-1]
        cursor.take(0 if is_square else 36)
    elif kind == _ENUM:
        cursor.take(cursor.count() + 4)
    elif kind == _FONT:
        cursor.take(3)
        cursor.string()
        cursor.string()
    else:
        return False
    return True

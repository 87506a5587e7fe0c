"""The binary encoding of one property, for all the objects of one class."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obbydsl.formats.roblox.cursor import Cursor
from obbydsl.formats.roblox.instances import SQUARE_ROTATIONS, CFrame, Malformed, Rgb, Token, Value
from obbydsl.scene.base import Vec3
from obbydsl.scene.geometry import Matrix

_SHARED_STRING = 0x1C


def read_column(cursor: Cursor, count: int, shared: Sequence[bytes]) -> Sequence[Value] | None:
    """The values, or None if they are of a type that says nothing about a course."""
    kind = cursor.byte()
    if kind != _SHARED_STRING:
        return _READERS[kind](cursor, count) if kind in _READERS else None
    numbers = _words(cursor, count).tolist()
    if max(numbers, default=-1) >= len(shared):
        raise Malformed("a property uses a shared string that the file lacks")
    return [shared[number] for number in numbers]


def read_referents(cursor: Cursor, count: int) -> list[int]:
    """Each is stored as its difference from the one before."""
    referents: list[int] = np.cumsum(_integers(cursor, count)).tolist()
    return referents


def _planes(cursor: Cursor, count: int, width: int) -> NDArray[np.uint8]:
    """All first bytes come first, then all second bytes, and so on. This gives a row per value."""
    return np.frombuffer(cursor.take(count * width), np.uint8).reshape(width, count).T.copy()


def _words(cursor: Cursor, count: int, width: int = 4) -> NDArray[Any]:
    return _planes(cursor, count, width).view(f">u{width}").ravel().astype(f"u{width}")


def _integers(cursor: Cursor, count: int, width: int = 4) -> Any:
    """The sign is in the lowest bit."""
    words = _words(cursor, count, width)
    return ((words >> 1).astype(np.int64) ^ -(words & 1).astype(np.int64)).tolist()


def _floats(cursor: Cursor, count: int) -> Any:
    """The sign is in the lowest bit."""
    words = _words(cursor, count)
    return (words >> 1 | words << 31).view(np.float32).tolist()


def _vectors(cursor: Cursor, count: int) -> list[Vec3]:
    x, y, z = (_floats(cursor, count) for _ in range(3))
    return list(zip(x, y, z, strict=True))


def _rotation(cursor: Cursor) -> Matrix:
    number = cursor.byte()
    if number == 0:
        return cursor.unpack("<3f"), cursor.unpack("<3f"), cursor.unpack("<3f")
    if number not in SQUARE_ROTATIONS:
        raise Malformed(f"a CFrame has the rotation number {number}, which stands for none")
    return SQUARE_ROTATIONS[number]


def _cframes(cursor: Cursor, count: int) -> list[CFrame]:
    rotations = [_rotation(cursor) for _ in range(count)]
    return list(map(CFrame, _vectors(cursor, count), rotations, strict=True))


def _colours(cursor: Cursor, count: int) -> list[Rgb]:
    return [Rgb(r << 16 | g << 8 | b) for r, g, b in _planes(cursor, count, 3).tolist()]


_READERS: dict[int, Callable[[Cursor, int], Sequence[Value]]] = {
    0x01: lambda cursor, count: [cursor.string() for _ in range(count)],
    0x02: lambda cursor, count: list(map(bool, cursor.take(count))),
    0x03: _integers,
    0x04: _floats,
    0x05: lambda cursor, count: cursor.unpack(f"<{count}d"),
    0x0B: lambda cursor, count: _words(cursor, count).tolist(),
    0x0E: _vectors,
    0x10: _cframes,
    0x12: lambda cursor, count: list(map(Token, _words(cursor, count).tolist())),
    0x1A: _colours,
    0x1B: lambda cursor, count: _integers(cursor, count, 8),
}

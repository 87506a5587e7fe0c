"""Reading packed bytes without running off their end."""

import struct
from typing import Any

from obbydsl.formats.roblox.instances import Malformed


class Cursor:
    def __init__(self, data: bytes, subject: str) -> None:
        self._data = data
        self._subject = subject
        self.offset = 0

    def take(self, count: int) -> bytes:
        start, self.offset = self.offset, self.offset + count
        if self.offset > len(self._data):
            raise Malformed(f"{self._subject} is cut short: it ends at byte {len(self._data):,}")
        return self._data[start : self.offset]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def byte(self) -> int:
        return self.take(1)[0]

    def count(self) -> int:
        return int.from_bytes(self.take(4), "little")

    def string(self) -> bytes:
        return self.take(self.count())

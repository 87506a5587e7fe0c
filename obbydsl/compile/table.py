"""Growing tables whose rows have the layout of a Warp type."""

from typing import Any

import numpy as np
import warp as wp
from numpy.typing import NDArray

from obbydsl.compile import layout


class Table:
    """Rows of one type, gathered in blocks and joined once."""

    def __init__(self, row_type: Any, numpy_type: Any = None) -> None:
        self.row_type = row_type
        self._dtype = np.dtype(numpy_type or row_type.numpy_dtype())
        self._blocks: list[NDArray[Any]] = [np.zeros(0, self._dtype)]
        self._length = 0

    def __len__(self) -> int:
        return self._length

    @property
    def bytes(self) -> int:
        return self._length * int(self._dtype.itemsize)

    def grow(self, count: int) -> NDArray[Any]:
        """Add rows of zeros, and return them to be filled in."""
        self._blocks.append(np.zeros(count, self._dtype))
        self._length += count
        return self._blocks[-1]

    def extend(self, values: Any) -> None:
        if len(values):
            self.grow(len(values))[:] = values

    def add(self, **fields: Any) -> int:
        """Add one row of a struct, and return its index."""
        fill(self.grow(1)[0], **fields)
        return self._length - 1

    def rows(self) -> NDArray[Any]:
        return np.concatenate(self._blocks, dtype=self._dtype.base)

    def upload(self, device: Any) -> Any:
        return wp.array(self.rows(), dtype=self.row_type, device=device)


def fill(row: Any, **fields: Any) -> None:
    """Set the named fields of a row, or the named columns of many."""
    for name, value in fields.items():
        row[name] = value


class Tables:
    """The tables of `layout.Model`, while they are being built."""

    def __init__(self) -> None:
        self.levels = Table(layout.Level)
        self.compass = Table(wp.vec2, "2f4")
        self.bounds = Table(layout.Bounds)
        self.forms = Table(layout.Form)
        self.behaviours = Table(layout.Behaviour)
        self.motions = Table(layout.Motion)
        self.clocks = Table(layout.Clock)
        self.targets = Table(layout.Target)
        self.crates = Table(wp.int32, "i4")
        self.cells = Table(wp.vec2i, "2i4")
        self.entries = Table(wp.int32, "i4")
        self.packets = Table(layout.RayPacket)

    def by_name(self) -> dict[str, Table]:
        return dict(vars(self))

"""Which cells of a level, seen from above, training has been in, and from which step."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

CELL_SIZE = 2.0
"""In studs: the character's width."""


class Exploration:
    """The cells of some levels, by their numbers. A level with several variants has no one map."""

    def __init__(self, levels: Iterable[int]) -> None:
        self._visits = {level: np.zeros((2, 0), np.int64) for level in levels}
        """Each level's cells, sorted, above the steps at which they were first seen."""

    def record(self, positions: NDArray[np.float32], step: int) -> None:
        """Take in (shards, levels, rows, 3) positions."""
        for level, visits in self._visits.items():
            cells = _pack(positions[:, level].reshape(-1, 3))
            self._visits[level] = _with_cells(visits, cells, step)

    def count(self, level: int) -> float | None:
        return float(self._visits[level].shape[1]) if level in self._visits else None

    def save(self) -> dict[str, NDArray[np.int64]]:
        return {f"explored.{level}": visits for level, visits in self._visits.items()}

    def load(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """A checkpoint that kept no cells leaves them unknown for good."""
        names = {level: f"explored.{level}" for level in self._visits}
        self._visits = {level: arrays[name] for level, name in names.items() if name in arrays}


def explored_cells(arrays: Mapping[str, NDArray[Any]], level: int) -> NDArray[np.float64] | None:
    """From a checkpoint: (cells, 3), each one's centre in X and Z, and its first step."""
    if (visits := arrays.get(f"explored.{level}")) is None:
        return None
    cells = np.ascontiguousarray(visits[0]).view(np.int32).reshape(-1, 2)
    return np.column_stack([(cells + 0.5) * CELL_SIZE, visits[1]])


def _pack(positions: NDArray[np.float32]) -> NDArray[np.int64]:
    cells = np.floor(positions[:, ::2] / CELL_SIZE)
    return np.ascontiguousarray(cells, np.int32).view(np.int64)


def _with_cells(
    visits: NDArray[np.int64], cells: NDArray[np.int64], step: int
) -> NDArray[np.int64]:
    known, seen = visits[0], np.sort(cells, axis=None)
    seen = seen[np.append(True, seen[1:] != seen[:-1])]
    new = seen[np.searchsorted(known, seen) == np.searchsorted(known, seen, side="right")]
    if not len(new):
        return visits
    return np.insert(visits, np.searchsorted(known, new), [new, np.full_like(new, step)], axis=1)

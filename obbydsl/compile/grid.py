"""The broad phase: for each cell of a lattice, the parts whose boxes overlap it.

The lattice wraps around, so a long or scattered level needs memory for its parts and not for the
space between them. Wrapping only adds candidates, which the kernels' exact tests then reject.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

CELLS_PER_PART = 64
ENTRIES_PER_PART = 256
SMALLEST_BUDGET_IN_PARTS = 64
ROUNDING_SLACK = 0.25
"""In studs: more than float32 loses when a kernel looks up its cell."""


@dataclass(frozen=True)
class CellLists:
    """Cell (x, y, z) is number (x * shape[1] + y) * shape[2] + z. Its parts are in order."""

    cell_size: float
    shape: tuple[int, ...]
    spans: NDArray[np.int64]  # (cells, 2): the start and the end of each cell's entries.
    entries: NDArray[np.int64]


def single_cell(part_count: int) -> CellLists:
    """No broad phase at all: the reference that the real one must agree with."""
    return CellLists(1.0, (1, 1, 1), np.array([[0, part_count]]), np.arange(part_count))


def build_grid(low: NDArray[np.float64], high: NDArray[np.float64], cell_size: float) -> CellLists:
    """List boxes, given by their (parts, 3) corners, in cells no smaller than `cell_size`."""
    budget = max(len(low), SMALLEST_BUDGET_IN_PARTS)
    while True:
        first = np.floor((low - ROUNDING_SLACK) / cell_size).astype(np.int64)
        last = np.floor((high + ROUNDING_SLACK) / cell_size).astype(np.int64)
        shape = _fold(last.max(axis=0) - first.min(axis=0) + 1, budget * CELLS_PER_PART)
        covered = np.minimum(last - first + 1, shape)
        if covered.prod(axis=1).sum() <= budget * ENTRIES_PER_PART:
            return _fill(first, covered, shape, cell_size)
        cell_size *= 1.5


def _fold(span: NDArray[np.int64], most_cells: int) -> NDArray[np.int64]:
    """Powers of two that cover `span`, with the longest side halved until they fit."""
    shape: NDArray[np.int64] = 2 ** np.ceil(np.log2(span)).astype(np.int64)
    while shape.prod(dtype=float) > most_cells:
        shape[shape.argmax()] //= 2
    return shape


def _fill(
    first: NDArray[np.int64], covered: NDArray[np.int64], shape: NDArray[np.int64], size: float
) -> CellLists:
    parts = np.arange(len(first))
    cells = np.zeros(len(first), dtype=np.int64)
    for axis in range(3):
        counts = covered[parts, axis]
        starts = first[parts, axis] - (np.cumsum(counts) - counts)
        coordinates = np.repeat(starts, counts) + np.arange(counts.sum())
        cells = np.repeat(cells * shape[axis], counts) + (coordinates & (shape[axis] - 1))
        parts = np.repeat(parts, counts)
    entries = np.sort(cells << 32 | parts) & 0xFFFFFFFF
    sizes = np.bincount(cells, minlength=shape.prod())
    ends = np.cumsum(sizes)
    return CellLists(size, tuple(shape.tolist()), np.stack([ends - sizes, ends], axis=1), entries)

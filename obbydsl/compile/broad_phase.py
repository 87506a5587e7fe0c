"""A level's three grids: for what can be touched, what can be seen, and what changes."""

from typing import Any

import numpy as np

from obbydsl.compile import layout, reach
from obbydsl.compile.grid import build_grid, single_cell
from obbydsl.compile.parts import PartArrays
from obbydsl.compile.table import Tables, fill
from obbydsl.scene import Scene

CONTACT_CELL_SIZE = 4.0
SIGHT_CELLS_PER_RANGE = 4


def _contact_margin(scene: Scene, parts: PartArrays) -> Any:
    """How far from its centre the character, or any crate, can reach in one substep."""
    crates = parts.extent[parts.having(layout.CRATE)]
    halves = np.vstack([np.array(scene.character.size) / 2, crates])
    margin = halves.max(axis=0) + reach.REACH * reach.WIDEST
    margin[1] += max(scene.character.step_height, reach.CRATE_STEP_HEIGHT)
    return margin


def add_grids(
    scene: Scene, level: Any, parts: PartArrays, sight: Any, broad_phase: bool, tables: Tables
) -> None:
    low, high = parts.low, parts.high

    def add(name: str, listed: Any, under: Any, over: Any, cell_size: float) -> None:
        """List each part in the cells from `under` below its box to `over` above it."""
        numbers = np.flatnonzero(listed & ~parts.having(layout.CRATE))  # Kernels add the crates.
        lists = single_cell(len(numbers))
        if broad_phase and len(numbers):
            lists = build_grid(low[numbers] - under, high[numbers] + over, cell_size)
        grid = level[name]
        fill(grid, cells_per_stud=1 / lists.cell_size, shape=lists.shape)
        grid["first_cell"] = len(tables.cells)
        tables.cells.extend(lists.spans + len(tables.entries))
        tables.entries.extend(numbers[lists.entries] + level["first_part"])

    margin = _contact_margin(scene, parts)
    add("contact_grid", np.ones(len(low), dtype=bool), margin, margin, CONTACT_CELL_SIZE)
    far = sight.range
    cell_size = max(far / SIGHT_CELLS_PER_RANGE, CONTACT_CELL_SIZE)
    visible = parts.having(layout.SOLID | layout.KILL)
    add("sight_grid", visible, (far, sight.above, far), (far, sight.below, far), cell_size)
    add("mover_grid", parts.having(layout.CHANGES), far, far, cell_size)

"""Lowers a level's parts into rows of geometry."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from obbydsl.compile import layout
from obbydsl.compile.behaviours import BehaviourCompiler
from obbydsl.compile.bounds import swept_box
from obbydsl.compile.table import Tables, fill
from obbydsl.scene import Part, Scene, Spin
from obbydsl.scene.base import MAX_COORDINATE, TICKS_PER_SECOND
from obbydsl.scene.geometry import rotation_matrix

EVERYWHERE = 16 * MAX_COORDINATE
SHAPES = {"wedge": layout.WEDGE, "cylinder": layout.CYLINDER, "ball": layout.BALL}

_rotation_matrix = lru_cache(maxsize=1024)(rotation_matrix)


@dataclass(frozen=True)
class PartArrays:
    """What the rest of the compiler needs to know of the parts. Each array has a row per part."""

    flags: NDArray[np.int64]
    centre: NDArray[np.float64]
    extent: NDArray[np.float64]
    low: NDArray[np.float64]  # The corners of the box around all of a part's poses.
    high: NDArray[np.float64]

    def having(self, flags: int) -> NDArray[np.bool_]:
        return np.asarray(self.flags & flags != 0)

    def roaming_box(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """`low` and `high`, but with no bound on where a crate may be."""
        crates = self.having(layout.CRATE)[:, None]
        return np.where(crates, -EVERYWHERE, self.low), np.where(crates, EVERYWHERE, self.high)


def _shape(part: Part) -> int:
    if part.shape in SHAPES:
        return SHAPES[part.shape]
    x, y, z = part.rotation
    if x % 90 or y % 90 or z % 90 or any(isinstance(motion, Spin) for motion in part.motions):
        return layout.BOX
    return layout.ALIGNED_BOX


def compile_parts(scene: Scene, tables: Tables, behaviours: BehaviourCompiler) -> PartArrays:
    """Add a row for each part to the tables of forms, bounds and behaviours."""
    parts = scene.parts
    first_motion = len(tables.motions)
    rows = zip(parts, tables.behaviours.grow(len(parts)), strict=True)
    flags = np.array([behaviours.compile(part, row) for part, row in rows])

    centre = np.array([part.position for part in parts])
    half = np.array([part.size for part in parts]) / 2
    rotation = np.array([_rotation_matrix(part.rotation) for part in parts])
    extent = np.einsum("pij,pj->pi", np.abs(rotation), half)
    motion_count = np.array([len(part.motions) for part in parts])
    fill(
        tables.forms.grow(len(parts)),
        centre=centre,
        extent=extent,
        shape=[_shape(part) for part in parts],
        flags=flags,
        half=half,
        rotation=rotation,
        first_motion=first_motion + np.cumsum(motion_count) - motion_count,
        motion_count=motion_count,
    )

    arrays = PartArrays(flags, centre, extent, centre - extent, centre + extent)
    for number in np.flatnonzero(motion_count):
        arrays.low[number], arrays.high[number] = swept_box(parts[number])
    low, high = arrays.roaming_box()
    fill(
        tables.bounds.grow(len(parts)),
        centre=(low + high) / 2,
        half=(high - low) / 2,
        flags=flags,
        top_speed=[part.top_speed / TICKS_PER_SECOND for part in parts],
    )
    return arrays

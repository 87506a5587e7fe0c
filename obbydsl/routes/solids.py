"""Parts as outlines on the map, each with a range of heights."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from obbydsl.compile.bounds import swept_box
from obbydsl.scene import Move, Part, Spin
from obbydsl.scene.geometry import rotation_matrix

Points = NDArray[np.float64]

LEVEL = 0.5
"""A surface whose heights differ by less than this, in studs, is flat."""

POSES_PER_SPIN = 17
MOST_POINTS = 10_000


@dataclass(frozen=True)
class Solid:
    """All the space that a part ever fills. Outlines are in (x, z)."""

    number: int
    part: Part
    outline: BaseGeometry
    bottom: float
    top: float
    lowest_footing: float
    """One can stand on it from this height up to its top."""

    @property
    def is_flat(self) -> bool:
        return self.top - self.lowest_footing < LEVEL

    @property
    def is_permanent(self) -> bool:
        part = self.part
        return not (part.motions or part.pushable or part.door or part.blink or part.fade)


def solid_of(number: int, part: Part) -> Solid:
    corners = np.array(part.corners)
    upright = abs(rotation_matrix(part.rotation)[1][1]) > 0.99
    is_round = part.shape == "ball" or (part.shape == "cylinder" and upright)
    points = _swept(_drum(part) if is_round else corners, part)
    footing = _swept(_footing(part, corners), part)
    return Solid(
        number,
        part,
        outline=shapely.LineString(points[:, ::2]).convex_hull,
        bottom=points[:, 1].min(),
        top=points[:, 1].max(),
        lowest_footing=footing[:, 1].min(),
    )


def _footing(part: Part, corners: Points) -> Points:
    if part.shape in ("wedge", "truss") or not part.solid:
        return corners
    return corners[np.argsort(corners[:, 1])[4:]]


def _drum(part: Part) -> Points:
    """Points around the top and the bottom of an upright round part."""
    angles = np.linspace(0, math.tau, 16, endpoint=False)
    ring = part.size[0] / 2 * np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])
    rise = np.array([0, part.size[1] / 2, 0])
    drum: Points = np.concatenate([ring - rise, ring + rise]) + part.position
    return drum


def _swept(points: Points, part: Part) -> Points:
    for motion in part.motions:
        if len(points) > MOST_POINTS:
            return _box_corners(part)
        if isinstance(motion, Move):
            points = np.concatenate([points, points + motion.by])
        else:
            points = _revolved(points, motion)
    return points


def _box_corners(part: Part) -> Points:
    ranges = zip(*swept_box(part), strict=True)
    return np.stack(np.meshgrid(*ranges), axis=-1).reshape(-1, 3)


def _revolved(points: Points, spin: Spin) -> Points:
    turn = math.radians(max(-360.0, min(360.0, spin.angle)))
    angles = np.linspace(0, turn, POSES_PER_SPIN)[:, None, None]
    axis = np.array(spin.unit_axis)
    offsets = points - spin.pivot
    along = np.outer(offsets @ axis, axis)
    around = (offsets - along) * np.cos(angles) + np.cross(axis, offsets) * np.sin(angles)
    return np.reshape(spin.pivot + along + around, (-1, 3))

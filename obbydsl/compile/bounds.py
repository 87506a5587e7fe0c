"""The space that a moving part can ever occupy."""

import itertools
import math

from obbydsl.scene import Move, Part, Spin
from obbydsl.scene.base import Vec3
from obbydsl.scene.geometry import add, dot, scale, subtract


def swept_box(part: Part) -> tuple[Vec3, Vec3]:
    """The lowest and the highest corner of an upright box around all of a part's poses."""
    points = part.corners
    for motion in part.motions:
        if isinstance(motion, Move):
            points = points + [add(point, motion.by) for point in points]
        else:
            points = _around_revolution(points, motion)
    return _box_around(points)


def _box_around(points: list[Vec3]) -> tuple[Vec3, Vec3]:
    xs, ys, zs = zip(*points, strict=True)
    return (min(xs), min(ys), min(zs)), (max(xs), max(ys), max(zs))


def _around_revolution(points: list[Vec3], spin: Spin) -> list[Vec3]:
    """The corners of the upright box around the cylinder that the points sweep."""
    axis = spin.unit_axis
    radius = spin.radius(*points)
    heights = [dot(subtract(point, spin.pivot), axis) for point in points]
    x, y, z = (radius * math.sqrt(max(0.0, 1.0 - share * share)) for share in axis)
    ends = [add(spin.pivot, scale(axis, height)) for height in (min(heights), max(heights))]
    low, high = _box_around(ends)
    ranges = zip(subtract(low, (x, y, z)), add(high, (x, y, z)), strict=True)
    return [(x, y, z) for x, y, z in itertools.product(*ranges)]

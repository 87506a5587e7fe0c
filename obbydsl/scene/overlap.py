"""Whether a part meets the character's box, without NumPy or the simulator."""

import math
from collections.abc import Iterator

from obbydsl.scene.base import Vec3
from obbydsl.scene.geometry import add, dot, rotation_matrix, subtract, transform, transpose
from obbydsl.scene.part import Part

SLACK = 0.01
"""Studs of overlap, or of clearance, that are only a touch."""

_AXES: tuple[Vec3, ...] = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
_CYLINDER_SIDES = 32


def overlaps(part: Part, centre: Vec3, size: Vec3, margin: float) -> bool:
    """Whether a part, as an episode starts, reaches within `margin` of an upright box."""
    offset = subtract(part.position, centre)
    if math.hypot(*offset) > (math.hypot(*part.size) + math.hypot(*size)) / 2 + SLACK:
        return False
    is_away = part.blink and part.blink.phase >= part.blink.share
    if is_away or any(motion.phase for motion in part.motions):
        return False
    half = (size[0] / 2 + margin, size[1] / 2 + margin, size[2] / 2 + margin)
    if part.shape == "ball":
        outside = (max(abs(away) - reach, 0.0) for away, reach in zip(offset, half, strict=True))
        return math.hypot(*outside) < part.size[0] / 2
    matrix = rotation_matrix(part.rotation)
    outline, along = _prism(part)
    points = [add(offset, transform(matrix, point)) for point in outline]
    lengthwise = transpose(matrix)[along]
    reach_along = part.size[along] / 2
    for axis in _separating_axes(points, lengthwise):
        room = dot(half, (abs(axis[0]), abs(axis[1]), abs(axis[2])))
        room += reach_along * abs(dot(lengthwise, axis))
        shadows = [dot(point, axis) for point in points]
        if min(shadows) > room or max(shadows) < -room:
            return False
    return True


def _prism(part: Part) -> tuple[list[Vec3], int]:
    """A shape's middle cross-section in its own frame, and the axis that it is drawn out along."""
    x, y, z = (side / 2 for side in part.size)
    if part.shape == "wedge":
        return [(0.0, -y, -z), (0.0, -y, z), (0.0, y, z)], 0
    if part.shape == "cylinder":
        angles = (math.tau * side / _CYLINDER_SIDES for side in range(_CYLINDER_SIDES))
        return [(x * math.cos(angle), 0.0, z * math.sin(angle)) for angle in angles], 1
    return [(-x, 0.0, -z), (x, 0.0, -z), (x, 0.0, z), (-x, 0.0, z)], 1


def _separating_axes(points: list[Vec3], lengthwise: Vec3) -> Iterator[Vec3]:
    edges = [subtract(a, b) for a, b in zip(points, points[1:] + points[:1], strict=True)]
    yield from (*_AXES, lengthwise)
    yield from (_cross(edge, lengthwise) for edge in edges)
    yield from (_cross(edge, axis) for edge in (*edges, lengthwise) for axis in _AXES)


def _cross(a: Vec3, b: Vec3) -> Vec3:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]

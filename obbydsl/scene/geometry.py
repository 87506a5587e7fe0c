"""Rotations in Roblox's convention, without NumPy so that the front end starts quickly."""

import math
from functools import lru_cache

from obbydsl.scene.base import Vec3

Matrix = tuple[Vec3, Vec3, Vec3]
"""Three rows. The matrix takes column vectors from a part's frame to the world's."""


def sin_cos(degrees: float) -> tuple[float, float]:
    """The sine and cosine of an angle, exact at right angles so that edges stay flush."""
    quarters, rest = divmod(degrees, 90.0)
    if rest == 0.0:
        return ((0.0, 1.0), (1.0, 0.0), (0.0, -1.0), (-1.0, 0.0))[int(quarters) % 4]
    radians = math.radians(degrees)
    return math.sin(radians), math.cos(radians)


def rotation_matrix(degrees: Vec3) -> Matrix:
    """Ry·Rx·Rz for the angles (x, y, z)."""
    return _rotation_matrix(*degrees)


@lru_cache(maxsize=1024)
def _rotation_matrix(x: float, y: float, z: float) -> Matrix:
    """Kept, since most of a level's parts are turned in one of a few ways."""
    sx, cx = sin_cos(x)
    sy, cy = sin_cos(y)
    sz, cz = sin_cos(z)
    return (
        (cy * cz + sy * sx * sz, sy * sx * cz - cy * sz, sy * cx),
        (cx * sz, cx * cz, -sx),
        (cy * sx * sz - sy * cz, sy * sz + cy * sx * cz, cy * cx),
    )


def rotation_angles(matrix: Matrix) -> Vec3:
    """The inverse of `rotation_matrix`. Where y and z turn about one axis, z is 0."""
    cos_x = math.hypot(matrix[1][0], matrix[1][1])
    x = math.atan2(-matrix[1][2], cos_x)
    if cos_x > 1e-6:
        y = math.atan2(matrix[0][2], matrix[2][2])
        z = math.atan2(matrix[1][0], matrix[1][1])
    else:
        y = math.atan2(-matrix[2][0], matrix[0][0])
        z = 0.0
    return math.degrees(x) + 0.0, math.degrees(y) + 0.0, math.degrees(z) + 0.0


def dot(a: Vec3, b: Vec3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def add(a: Vec3, b: Vec3) -> Vec3:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def subtract(a: Vec3, b: Vec3) -> Vec3:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def scale(vector: Vec3, factor: float) -> Vec3:
    return vector[0] * factor, vector[1] * factor, vector[2] * factor


def rounded(vector: Vec3, places: int = 9) -> Vec3:
    """A vector without the noise of arithmetic, so that scenes hold 0.3 and not 0.29999..."""
    x, y, z = vector
    return round(x, places) + 0.0, round(y, places) + 0.0, round(z, places) + 0.0


def transform(matrix: Matrix, vector: Vec3) -> Vec3:
    return dot(matrix[0], vector), dot(matrix[1], vector), dot(matrix[2], vector)


def transpose(matrix: Matrix) -> Matrix:
    a, b, c = matrix
    return (a[0], b[0], c[0]), (a[1], b[1], c[1]), (a[2], b[2], c[2])


def compose(outer: Matrix, inner: Matrix) -> Matrix:
    """The rotation that applies `inner`, then `outer`."""
    columns = transpose(inner)
    return transform(columns, outer[0]), transform(columns, outer[1]), transform(columns, outer[2])


def corners(position: Vec3, size: Vec3, rotation: Vec3) -> list[Vec3]:
    """The eight corners of a box, in the world's frame."""
    (a, b, c), (d, e, f), (g, h, i) = rotation_matrix(rotation)
    (px, py, pz), (width, height, depth) = position, scale(size, 0.5)
    return [
        (px + (a * x + b * y + c * z), py + (d * x + e * y + f * z), pz + (g * x + h * y + i * z))
        for x in (-width, width)
        for y in (-height, height)
        for z in (-depth, depth)
    ]

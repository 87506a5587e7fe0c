"""Shapes as arrays of quads, (n, 4, 3), wound counter-clockwise as seen from outside.

A triangle is a quad with a corner repeated.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.float64]
Quads = NDArray[np.float64]

UP = np.array([0.0, 1.0, 0.0])
TRIANGLE_CORNERS = [0, 1, 2, 0, 2, 3]
"""A quad as two triangles."""
SEGMENTS = 32
MAX_BAYS = 48

_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
BOX = _CORNERS[[[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]]
WEDGE = _CORNERS[[[0, 1, 3, 3], [4, 7, 5, 5], [0, 4, 5, 1], [1, 5, 7, 3], [0, 3, 7, 4]]]


def lathe(profile: ArrayLike, segments: int = SEGMENTS) -> Quads:
    """Turn (radius, height) points about Y. The surface faces to the right of their order."""
    radii, heights = np.asarray(profile, dtype=float).T[..., None]
    angles = np.linspace(0, 2 * np.pi, segments + 1)
    grid = np.stack(
        np.broadcast_arrays(radii * np.sin(angles), heights, radii * np.cos(angles)), -1
    )
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2)
    return quads.reshape(-1, 4, 3)


_LATITUDES = np.linspace(0, np.pi, SEGMENTS // 2 + 1)
BALL = lathe(np.column_stack([np.sin(_LATITUDES), -np.cos(_LATITUDES)]) / 2)
CYLINDER = lathe([(0, -0.5), (0.5, -0.5), (0.5, 0.5), (0, 0.5)])
UNIT_SHAPES = {"block": BOX, "wedge": WEDGE, "ball": BALL, "cylinder": CYLINDER}


def box(centre: ArrayLike, size: ArrayLike) -> Quads:
    return np.asarray(BOX * np.asarray(size) + np.asarray(centre))


def unit(vectors: Points) -> Points:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12))


def normals(quads: Quads) -> Points:
    return unit(np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1]))


def across(directions: Points) -> Points:
    """A unit vector at right angles to each unit direction: a level one, where it can be."""
    upright = np.abs(directions[..., 1:2]) > 0.99
    return unit(np.cross(np.where(upright, (0.0, 0.0, 1.0), UP), directions))


def beams(starts: ArrayLike, ends: ArrayLike, thickness: float) -> Quads:
    """A square bar from each start to its end."""
    start, end = np.atleast_2d(starts), np.atleast_2d(ends)
    along = unit(end - start)
    side = across(along)
    axes = np.stack([side * thickness, np.cross(along, side) * thickness, end - start], axis=1)
    bars = BOX.reshape(-1, 3) @ axes + (start + end)[:, None] / 2
    return np.asarray(bars.reshape(-1, 4, 3))


def lattice(size: Sequence[float]) -> Quads:
    """A truss that fills a box: four rails along its longest side, with rungs and braces."""
    length_axis = int(np.argmax(size))
    extent = np.roll(size, 1 - length_axis)
    thickness = min(0.36, float(extent.min()) / 4)
    half = (extent - thickness) / 2
    bays = int(np.clip(round(extent[1] / 2), 1, MAX_BAYS))
    joints = np.zeros((bays + 1, 4, 3))
    joints[:, :, ::2] = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) * half[::2]
    joints[:, :, 1] = np.linspace(-half[1], half[1], bays + 1)[:, None]
    joints = np.roll(joints, length_axis - 1, axis=-1)
    neighbours = np.roll(joints, 1, axis=1)
    overhang = np.eye(3)[length_axis] * thickness / 2
    rails = beams(joints[0] - overhang, joints[-1] + overhang, thickness)
    rungs = beams(joints.reshape(-1, 3), neighbours.reshape(-1, 3), thickness * 0.7)
    braces = beams(joints[:-1].reshape(-1, 3), neighbours[1:].reshape(-1, 3), thickness * 0.5)
    return np.concatenate([rails, rungs, braces])

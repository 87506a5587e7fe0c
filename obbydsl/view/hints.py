"""Dashed lines that tell, in a still picture, where a part goes or sends the character."""

from collections.abc import Iterator

import numpy as np

from obbydsl.scene import Move, Part, Spin
from obbydsl.scene.geometry import rotation_matrix
from obbydsl.view import solids
from obbydsl.view.mesh import Finish, Piece
from obbydsl.view.palette import DARK, Color, mix, with_opacity
from obbydsl.view.solids import Points

DASH = 0.8
MAX_DASHES = 24


def motion_hints(part: Part, color: Color) -> Iterator[Piece]:
    """In the world's frame: each of the part's motions by itself, from where the part rests."""
    for motion in part.motions:
        if isinstance(motion, Spin):
            yield _dashed(_arc(part, motion), color)
        elif any(motion.by):
            yield _dashed(part.position + np.outer(_stops(_length(motion)), motion.by), color)
            yield _ghost(part, motion, color)


def teleport_hint(part: Part, target: Part, color: Color) -> Piece:
    trip = np.subtract(target.position, part.position)
    distance = float(np.linalg.norm(trip))
    shares = _stops(distance)
    rise = np.outer(shares * (1 - shares), solids.UP) * min(distance, 40.0)
    return _dashed(part.position + np.outer(shares, trip) + rise, color)


def _length(move: Move) -> float:
    return float(np.linalg.norm(move.by))


def _stops(length: float) -> Points:
    """Shares of a line's length at which its dashes start and end."""
    return np.linspace(0, 1, 2 * int(np.clip(length / DASH / 2, 2, MAX_DASHES)))


def _dashed(points: Points, color: Color) -> Piece:
    dashes = solids.beams(points[::2], points[1::2], 0.18)
    return Piece(dashes, with_opacity(mix(color, DARK, 0.25), 0.85), Finish.HAZE)


def _ghost(part: Part, move: Move, color: Color) -> Piece:
    shape = solids.UNIT_SHAPES.get(part.shape, solids.BOX)
    quads = (shape * part.size) @ np.array(rotation_matrix(part.rotation)).T
    outlined = part.shape not in ("ball", "cylinder")
    return Piece(quads + part.position + move.by, with_opacity(color, 0.12), Finish.HAZE, outlined)


def _arc(part: Part, spin: Spin) -> Points:
    """The way of the part's centre or, if that is near the axis, of its farthest end."""
    halves = np.array(rotation_matrix(part.rotation)).T * np.array(part.size)[:, None] / 2
    ends = np.concatenate([part.position + halves, part.position - halves])
    point = max(ends, key=lambda end: spin.radius(tuple(end)))
    if spin.radius(part.position) > spin.radius(tuple(point)) * 0.6:
        point = np.array(part.position)
    axis = np.array(spin.unit_axis)
    hub = spin.pivot + axis * np.dot(point - spin.pivot, axis)
    sweep = np.radians(np.clip(spin.angle, -360, 360))
    angles = _stops(abs(sweep) * spin.radius(tuple(point)))[:, None] * sweep
    spoke = point - hub
    return np.asarray(hub + spoke * np.cos(angles) + np.cross(axis, spoke) * np.sin(angles))

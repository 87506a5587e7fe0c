"""Flat figures, and the faces of a part that they are painted on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from obbydsl.scene import Part
from obbydsl.scene.geometry import rotation_matrix
from obbydsl.view.solids import Points, Quads, lathe, unit

LIFT = 0.04
"""How far paint floats above its face, in studs."""
MAX_REPEATS = 12

Figure = Points
"""(n, 4, 2) quads in a face's plane, wound counter-clockwise."""


class Face(NamedTuple):
    """A rectangle on a part, in the part's frame."""

    centre: Points
    axes: Points
    """(2, 3) unit directions along its sides."""
    half: Points
    """(2,) half its extent along each."""

    @property
    def normal(self) -> Points:
        return np.cross(self.axes[0], self.axes[1])

    @property
    def radius(self) -> float:
        """Of the largest circle in it."""
        return float(self.half.min())

    def point(self, at: ArrayLike, height: float = 0.0) -> Points:
        return np.asarray(self.centre + np.asarray(at) @ self.axes + self.normal * height)

    def paint(self, figure: Figure, coat: int = 1) -> Quads:
        return self.point(figure, LIFT * coat)


def side(part: Part, axis: int, sign: float) -> Face:
    """One of the six sides of a part's box."""
    order = [(axis + 1) % 3, (axis + 2) % 3][:: 1 if sign > 0 else -1]
    half = np.array(part.size) / 2
    return Face(np.eye(3)[axis] * sign * half[axis], np.eye(3)[order], half[order])


def top(part: Part) -> Face:
    """The face that a character would stand on."""
    half = np.array(part.size) / 2
    if part.shape == "wedge":
        slope = half * (0, 1, 1)
        axes = np.array([unit(slope), (1.0, 0.0, 0.0)])
        return Face(np.zeros(3), axes, np.array([np.linalg.norm(slope), half[0]]))
    upward = rotation_matrix(part.rotation)[1]
    axis = 1 if part.shape == "cylinder" else int(np.argmax(np.abs(upward)))
    face = side(part, axis, 1.0 if upward[axis] >= 0 else -1.0)
    inscribed = {"cylinder": 0.8, "ball": 0.2}.get(part.shape, 1.0)
    return face._replace(half=face.half * inscribed)


def ring(inner: float, outer: float, segments: int = 32) -> Figure:
    return lathe([(outer, 0), (inner, 0)], segments)[..., [2, 0]]


def strokes(starts: ArrayLike, ends: ArrayLike, width: float) -> Figure:
    start, end = np.atleast_2d(starts), np.atleast_2d(ends)
    left = unit(end - start)[:, ::-1] * (-width / 2, width / 2)
    return np.stack([start - left, end - left, end + left, start + left], axis=1)


def rectangle(half: Points) -> Points:
    return np.asarray(half * [(-1, -1), (1, -1), (1, 1), (-1, 1)])


def border(half: Points, width: float) -> Figure:
    """A frame just inside a rectangle. Each quad's first two corners are its outer ones."""
    outer, inner = rectangle(half), rectangle(half - width)
    return np.stack([outer, np.roll(outer, -1, 0), np.roll(inner, -1, 0), inner], axis=1)


def spread(half: float, spacing: float) -> Points:
    """The centres of equal cells, about `spacing` long, from -half to half."""
    count = int(np.clip(2 * half // spacing, 1, MAX_REPEATS))
    return (np.arange(count) + 0.5) * 2 * half / count - half


def tiled(figure: Figure, half: Points, spacing: ArrayLike) -> Figure:
    """Copies of a figure in a grid over a rectangle."""
    steps = np.broadcast_to(spacing, 2)
    centres = np.stack(np.meshgrid(spread(half[0], steps[0]), spread(half[1], steps[1])), axis=-1)
    return np.asarray((centres.reshape(-1, 1, 1, 2) + figure).reshape(-1, 4, 2))


def chevron(direction: Points, size: float) -> Figure:
    """An arrowhead that points along a unit direction, and reaches `size` to each side."""
    left = [(0.55, 0), (-0.15, 1), (-0.55, 1), (0.15, 0)]
    right = [(0.55, 0), (0.15, 0), (-0.55, -1), (-0.15, -1)]
    axes = np.array([direction, (-direction[1], direction[0])])
    return np.asarray(np.array([left, right]) @ axes * size)


def chequers(half: Points) -> Figure:
    """Every other square of a board that covers a rectangle."""
    square = max(half.min() / 2, half.max() * 2 / MAX_REPEATS) * 0.999
    xs, ys = spread(half[0], square), spread(half[1], square)
    centres = [(x, y) for i, x in enumerate(xs) for j, y in enumerate(ys) if (i + j) % 2 == 0]
    return np.asarray(np.array(centres)[:, None] + rectangle(half / (len(xs), len(ys))))

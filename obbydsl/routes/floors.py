"""Cutting a floor at each row of obstacles, so that every way past them is a place."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely.affinity import affine_transform
from shapely.geometry.base import BaseGeometry

from obbydsl.routes.places import Place, air_time
from obbydsl.routes.solids import Solid
from obbydsl.routes.stopping import stoppable
from obbydsl.scene import Character
from obbydsl.scene.base import MAX_COORDINATE
from obbydsl.scene.geometry import rotation_matrix

Direction = tuple[float, float]

HURDLE = 0.4
"""Low lava that is shorter than this share of a jump is leapt in stride, and has no sides."""

SLACK = 0.3
"""Obstacles are in one row if they overlap along the course by this share of the body's width."""

FAR_OFF = 10 * MAX_COORDINATE

CRUMB = 0.05
"""Square studs. Smaller pieces are rounding errors."""


@dataclass(frozen=True)
class Barrier:
    """Obstacles that leave no room to pass between them."""

    name: str
    outline: BaseGeometry


def course_direction(floor: Place, travel: Direction) -> Direction:
    """The floor's own axis that runs with the course: its length, unless clearly its width."""
    flat_axes = np.array(rotation_matrix(floor.part.rotation))[::2].T
    length, width = (axis for axis in flat_axes[::-1] if np.hypot(*axis) > 0.5)
    axis = width if abs(width @ travel) > 2 * abs(length @ travel) else length
    x, z = axis / np.hypot(*axis) * (1 if axis @ travel > 0 else -1)
    return x, z


def cut_floor(
    floor: Place,
    obstacles: Sequence[tuple[Solid, BaseGeometry]],
    forward: Direction,
    body: Character,
) -> list[Place]:
    """The pieces of a floor: the gaps in each row of obstacles, and the ground between rows."""
    x, z = forward
    flip = [-z, x, x, z, 0, 0]  # Swaps (x, z) with (right, ahead), either way.
    ground = affine_transform(floor.outline, flip)
    flipped = [(solid, affine_transform(outline, flip)) for solid, outline in obstacles]
    barriers = _barriers(flipped, floor, body)
    free = ground.difference(shapely.union_all([barrier.outline for barrier in barriers]))
    rows = _rows([barrier.outline & ground for barrier in barriers], SLACK * body.size[0])

    return [
        replace(floor, outline=affine_transform(piece, flip), passage=passage, patch=patch)
        for patch, walkable in enumerate(_polygons(free))
        for piece, passage in _pieces(walkable, rows, barriers)
    ]


def _pieces(
    walkable: BaseGeometry, rows: Sequence[tuple[float, float]], barriers: Sequence[Barrier]
) -> list[tuple[BaseGeometry, str | None]]:
    """The pieces between and within rows, the latter with names. With no choice, just one."""
    left, _, right, _ = walkable.bounds
    edges = sorted([-FAR_OFF, *itertools.chain(*rows), FAR_OFF])
    slabs = [
        _polygons(walkable & shapely.box(left - 1, start, right + 1, end))
        for start, end in stoppable(itertools.pairwise(edges))
    ]
    if max(map(len, slabs)) <= 1:
        return [(walkable, None)]
    return [
        (piece, _passage_name(piece, barriers) if number % 2 and len(slab) > 1 else None)
        for number, slab in enumerate(slabs)
        for piece in stoppable(slab)
    ]


def _barriers(
    obstacles: Sequence[tuple[Solid, BaseGeometry]], floor: Place, body: Character
) -> list[Barrier]:
    stride = body.walk_speed * air_time(body, body.jump_height, 0)
    tree = shapely.STRtree([outline for _, outline in obstacles])
    barriers = []
    for outline in _polygons(shapely.union_all(tree.geometries)):
        members = [obstacles[index][0] for index in sorted(tree.query(outline, "intersects"))]
        _, near, _, far = outline.bounds
        is_low = max(solid.top for solid in members) < floor.high + body.jump_height / 2
        if not (is_low and far - near - body.size[2] < HURDLE * stride):
            barriers.append(Barrier(members[0].part.name, outline))
    return barriers


def _rows(outlines: Sequence[BaseGeometry], slack: float) -> list[tuple[float, float]]:
    """The stretches of the course along which the most obstacles stand abreast."""
    events = []
    for _, near, _, far in (outline.bounds for outline in outlines):
        if far - near > 2 * slack:
            events += [(near + slack, True), (far - slack, False)]
    inset = 0.9 * slack  # A row's edges must stay inside its obstacles, to part the gaps.
    return [
        (start - inset, end + inset)
        for (start, opens), (end, opens_next) in itertools.pairwise(sorted(events))
        if opens and not opens_next
    ]


def _passage_name(piece: BaseGeometry, barriers: Sequence[Barrier]) -> str | None:
    inside = piece.representative_point()
    left, _, right, _ = piece.bounds
    on_left = _first_met(inside, left - 1, barriers)
    on_right = _first_met(inside, right + 1, barriers)
    if on_left and on_right:
        return f"between {on_left} and {on_right}"
    if on_left or on_right:
        return f"right of {on_left}" if on_left else f"left of {on_right}"
    return None


def _first_met(start: shapely.Point, reach: float, barriers: Sequence[Barrier]) -> str | None:
    line = shapely.LineString([(start.x, start.y), (reach, start.y)])
    met = shapely.intersects([barrier.outline for barrier in barriers], line)
    found = itertools.compress(barriers, met)
    nearest = min(found, key=lambda barrier: start.distance(barrier.outline & line), default=None)
    return nearest.name if nearest else None


def _polygons(shape: BaseGeometry) -> list[BaseGeometry]:
    return [piece for piece in shapely.get_parts(shape) if piece.area > CRUMB]

"""Which places lead to which, by the arithmetic of a jump."""

import itertools
import math
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import networkx as nx
import numpy as np
import shapely

from obbydsl.errors import ObbyError
from obbydsl.routes.places import Obstacles, Place, air_time
from obbydsl.routes.solids import LEVEL
from obbydsl.routes.stopping import stoppable
from obbydsl.routes.storeys import Storeys
from obbydsl.scene import Character

type Links = nx.DiGraph[int]
"""Nodes are indices of places, and FINISH. An edge has a `gap` and a `length` between centres."""

Edge = tuple[int, int]

FINISH = -1
"""The node that every goal leads to."""

CRACK = 2.5
"""Places this close, in studs, are one surface."""

LONGEST_DROP = 40.0
SEAM = 0.01
SWERVE = 4.0
"""How far, in studs, a jump can bend around a wall."""

BATCH = 256
MOST_LINKS = 1_000_000


class TooDenseError(ObbyError):
    """A level has so many parts within a jump of each other that it gets no route labels."""


def link_places(places: Sequence[Place], body: Character, obstacles: Obstacles | None) -> Links:
    """Every step, jump and teleport between places that the spawn leads to."""
    links: Links = nx.DiGraph()
    links.add_nodes_from([*range(len(places)), FINISH])
    for start, pairs in stoppable(itertools.groupby(_near_pairs(places, body), itemgetter(0))):
        here = places[start]
        ends = {end: gap for _, end, gap in pairs if _can_cross(here, places[end], gap)}
        blocked = _walled_off(here, ends, places, body, obstacles) if obstacles and ends else ()
        for end, across in ends.items():
            if end not in blocked:
                _add(links, places, start, end, across, body)
    _add_teleports(links, places)
    for index, place in enumerate(places):
        if place.part.goal:
            links.add_edge(index, FINISH, gap=0.0, length=0.0)
    _join_up(links, places, body)
    start = spawn_of(places)
    useful = (nx.descendants(links, start) | {start}) & (nx.ancestors(links, FINISH) | {FINISH})
    links.remove_nodes_from(set(links) - useful)
    return links


def distances(
    links: Links, spawn: int, weight: str = "length"
) -> tuple[dict[int, float], dict[int, float]]:
    """How far along the links each place is from the spawn, and from the goal."""
    from_spawn = nx.single_source_dijkstra_path_length(links, spawn, weight=weight)
    backward = links.reverse(copy=False)
    return from_spawn, nx.single_source_dijkstra_path_length(backward, FINISH, weight=weight)


def jumps(links: Links) -> list[Edge]:
    return [(start, end) for start, end, link in links.edges(data=True) if link["gap"] > CRACK]


def spawn_of(places: Sequence[Place]) -> int:
    return _middle_of(places, next(place.part.name for place in places if place.part.spawn))


def _middle_of(places: Sequence[Place], name: str) -> int:
    """The place at the centre of a part or, if the part is no place, the nearest to it."""
    pieces = [index for index, place in enumerate(places) if place.part.name == name]
    centre = places[pieces[0]].solid.outline.centroid
    return min(pieces, key=lambda index: places[index].outline.distance(centre))


def _apex(place: Place, body: Character) -> float:
    boost = place.part.bounce or place.part.jump_pad
    return max(body.step_height, boost.height if boost else body.jump_height)


def _speed(place: Place, body: Character) -> float:
    return place.part.speed_pad.speed if place.part.speed_pad else body.walk_speed


def _near_pairs(places: Sequence[Place], body: Character) -> list[tuple[int, int, float]]:
    """Pairs that are within a jump, in order, with the distance between them on the map."""
    facts = [(place.low, place.high, _apex(place, body), _speed(place, body)) for place in places]
    low, high, apex, speed = np.array(facts).T

    def reach(starts: Any, rise: Any) -> Any:
        return speed[starts] * air_time(body, apex[starts], rise) + max(body.size[::2])

    outlines = np.array([place.outline for place in places])
    storeys = Storeys(outlines, low, high)
    margins = np.outer(reach(slice(None), -LONGEST_DROP), [-1, -1, 1, 1])
    windows = np.asarray(shapely.box(*(shapely.bounds(outlines) + margins).T))
    pairs: list[tuple[int, int, float]] = []
    for batch in np.split(np.argsort(low), range(BATCH, len(places), BATCH)):
        heights = low[batch].min() - LONGEST_DROP, (high[batch] + apex[batch]).max()
        asked, ends = storeys.near(windows[batch], *heights)
        starts = batch[asked]
        in_range = low[ends] - high[starts] <= apex[starts]
        in_range &= (low[starts] - high[ends] <= LONGEST_DROP) & (starts != ends)
        starts, ends = starts[in_range], ends[in_range]
        across = shapely.distance(outlines[starts], outlines[ends])
        near = across <= reach(starts, low[ends] - high[starts])
        columns = (each[near].tolist() for each in (starts, ends, across))
        pairs += stoppable(zip(*columns, strict=True))
        if len(pairs) > MOST_LINKS:
            raise TooDenseError(
                "this level is too dense to tell its routes apart: its parts are joined by more "
                f"than the limit of {MOST_LINKS:,} steps and jumps"
            )
    return sorted(pairs)


def _can_cross(start: Place, end: Place, across: float) -> bool:
    if start.part.teleport or (start.part.goal and not (end.part.goal and across < SEAM)):
        return False
    return across < SEAM or not (start.solid is end.solid and start.patch == end.patch)


def _walled_off(
    start: Place,
    ends: dict[int, float],
    places: Sequence[Place],
    body: Character,
    obstacles: Obstacles,
) -> set[int]:
    """Of some places, each with its distance, those to which no jump can bend past the walls."""
    if not obstacles.may_wall(start.high, _apex(start, body)):
        return set()
    around = start.outline.buffer(max(ends.values()) + SWERVE, 1)
    walls = obstacles.walls(around, start.high, _apex(start, body))
    if walls.is_empty:
        return set()
    rooms = shapely.get_parts(around - walls)
    open_air = shapely.union_all(rooms[shapely.intersects(rooms, start.outline)])
    outlines = [places[end].outline for end in ends]
    blocked = {*itertools.compress(ends, shapely.disjoint(open_air, outlines))}
    screened = shapely.intersects(walls, shapely.shortest_line(start.outline, outlines))
    for end in {*itertools.compress(ends, screened)} - blocked:
        there, reach = places[end].outline, ends[end] + SWERVE
        ways = shapely.get_parts(open_air & start.outline.buffer(reach, 1) & there.buffer(reach, 1))
        if not np.any(shapely.intersects(ways, start.outline) & shapely.intersects(ways, there)):
            blocked.add(end)
    return {end for end in blocked if ends[end] >= SEAM}


def _climb(here: Place, there: Place, across: float, body: Character) -> float:
    """The height between two places, or 0 if one is a box or a rail on the other, and no road."""
    lower, upper = (here, there) if here.low <= there.low else (there, here)
    climb = max(0.0, upper.low - lower.high)
    if across >= SEAM or not 0 < climb <= body.jump_height or not upper.is_floor:
        return climb
    is_box = upper.solid.bottom < lower.high + LEVEL
    return 0.0 if is_box or upper.outline.buffer(-min(body.size[::2]) / 2).is_empty else climb


def _add(
    links: Links, places: Sequence[Place], start: int, end: int, across: float, body: Character
) -> None:
    here, there = places[start], places[end]
    climb = _climb(here, there, across, body)
    length = math.dist(here.centre, there.centre)
    # Rounded, so that ties fall the same way wherever the level stands and however it is turned.
    links.add_edge(start, end, gap=round(math.hypot(across, climb), 3), length=round(length, 3))


def _add_teleports(links: Links, places: Sequence[Place]) -> None:
    names = {place.part.name for place in places}
    for index, place in enumerate(places):
        if place.part.teleport and place.part.teleport.to in names:
            links.add_edge(index, _middle_of(places, place.part.teleport.to), gap=0.0, length=0.0)
    links.remove_edges_from(list(nx.selfloop_edges(links)))


def _join_up(links: Links, places: Sequence[Place], body: Character) -> None:
    """Bridge the shortest gaps until a goal is in reach, as crates and long boosts can."""
    flat = shapely.bounds([place.outline for place in places])
    lows = np.vstack([flat[:, :2].T, [place.low for place in places]])
    highs = np.vstack([flat[:, 2:].T, [place.high for place in places]])
    gaps = np.full(len(places), np.inf)
    nearest = np.zeros(len(places), dtype=int)
    reached: set[int] = set()
    entry = spawn_of(places)
    while FINISH not in (fresh := (nx.descendants(links, entry) | {entry}) - reached):
        reached |= fresh
        for index in stoppable(sorted(fresh)):
            apart = np.maximum(lows - highs[:, [index]], lows[:, [index]] - highs).clip(0)
            distance = np.linalg.norm(apart, axis=0)
            nearest[distance < gaps] = index
            gaps = np.minimum(gaps, distance)
        gaps[list(reached)] = np.inf
        entry = int(gaps.argmin())
        start = int(nearest[entry])
        across = places[start].outline.distance(places[entry].outline)
        _add(links, places, start, entry, across, body)

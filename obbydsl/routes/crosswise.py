"""Finding the jumps that only change lanes: sideways to the next one, or down to one below."""

import math
from collections.abc import Iterator, Sequence

import networkx as nx
import shapely

from obbydsl.routes.links import FINISH, Edge, Links, distances, jumps
from obbydsl.routes.places import Place
from obbydsl.routes.stopping import stoppable
from obbydsl.scene.base import Vec3
from obbydsl.scene.geometry import dot, subtract

ALONG = 0.5
"""A jump runs along the course if the cosine of the angle between them is at least this."""

SHORTCUT = 3.0
"""A jump is a shortcut if it takes the place of so many times its length of the best route."""

LAST_RESORT = 1e7
"""Studs added to a crosswise jump, so that shortest ways take one only where they must."""


def lane_changes(links: Links, places: Sequence[Place], spawn: int) -> set[Edge]:
    """Crosswise jumps that are no shortcut, between places that other routes run through."""
    crosswise = set(_crosswise(links, places, spawn))
    if not crosswise:
        return crosswise
    for start, end, link in links.edges(data=True):
        link["cost"] = link["length"] + LAST_RESORT * ((start, end) in crosswise)
    from_spawn, to_goal = distances(links, spawn, "cost")
    spare = set()
    for start, end in stoppable(crosswise):
        gain = max(from_spawn[end] - from_spawn[start], to_goal[start] - to_goal[end])
        needed = gain > links.edges[start, end]["cost"] - 0.01
        skipped = to_goal[spawn] - from_spawn[start] - to_goal[end]
        if not needed and skipped < SHORTCUT * links.edges[start, end]["length"]:
            spare.add((start, end))
    through = _through_places(set(links.edges) - spare, spawn)
    return {edge for edge in spare if through.issuperset(edge)}


def _crosswise(links: Links, places: Sequence[Place], spawn: int) -> Iterator[Edge]:
    """Jumps that follow neither the way into their start nor the way on from their end."""
    before, _ = nx.dijkstra_predecessor_and_distance(links, spawn, weight="length")
    after, _ = nx.dijkstra_predecessor_and_distance(links.reverse(False), FINISH, weight="length")
    edges = jumps(links)
    for (start, end), leap in stoppable(zip(edges, _leaps(edges, places), strict=True)):
        legs = [(other, start) for other in before[start]]
        legs += [(end, other) for other in after[end] if other != FINISH]
        ways = (subtract(places[to].centre, places[origin].centre) for origin, to in legs)
        if all(dot(leap, way) < ALONG * math.hypot(*leap) * math.hypot(*way) for way in ways):
            yield start, end


def _leaps(edges: Sequence[Edge], places: Sequence[Place]) -> Iterator[Vec3]:
    """The shortest line from each jump's start to its end."""
    starts, ends = ([places[edge[side]] for edge in edges] for side in (0, 1))
    lines = shapely.shortest_line([at.outline for at in starts], [at.outline for at in ends])
    corners = shapely.get_coordinates(lines).reshape(-1, 4).tolist()
    for start, end, (x0, z0, x1, z1) in zip(starts, ends, corners, strict=True):
        rise = max(0.0, end.low - start.high) - max(0.0, start.low - end.high)
        yield x1 - x0, rise, z1 - z0


def _through_places(edges: set[Edge], spawn: int) -> set[int]:
    """The places that are in no dead end."""
    circuit = nx.Graph([*edges, (FINISH, spawn)])
    return next(block for block in nx.biconnected_components(circuit) if {spawn, FINISH} <= block)

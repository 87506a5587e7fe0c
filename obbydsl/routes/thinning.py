"""Removing the links that make no new route. Each cycle that is left is a real choice.

No step here ever cuts a place off from the spawn or from the goal.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from operator import itemgetter

import networkx as nx

from obbydsl.routes.crosswise import lane_changes
from obbydsl.routes.links import Edge, Links, distances, jumps
from obbydsl.routes.places import Place
from obbydsl.routes.stopping import stoppable

HOP = 0.8
"""A jump hops over a place if those to and from that place are at most this share of its gap."""

HEADWAY = 0.5
"""The share of its length by which a jump must leave the spawn or near the goal."""


def thin(links: Links, places: Sequence[Place], spawn: int) -> None:
    links.remove_edges_from(list(_hops(links)))
    links.remove_edges_from(lane_changes(links, places, spawn))
    links.remove_edges_from(list(_idle_jumps(links, spawn)))
    _collapse(links)
    for start, end in stoppable(sorted(links.edges, key=lambda edge: _longest_first(links, edge))):
        if _stopovers(links, start, end):
            links.remove_edge(start, end)


def _hops(links: Links) -> Iterator[Edge]:
    """Jumps that two shorter ones can replace."""
    gaps = {place: {end: link["gap"] for end, link in links[place].items()} for place in links}
    nearest = {place: sorted(onward.items(), key=itemgetter(1)) for place, onward in gaps.items()}
    for start, end in stoppable(jumps(links)):
        longest = HOP * gaps[start][end]
        for stop, first in nearest[start]:
            if first > longest:
                break
            if gaps[stop].get(end, math.inf) <= longest:
                yield start, end
                break


def _idle_jumps(links: Links, spawn: int) -> Iterator[Edge]:
    """Jumps that make no headway."""
    from_spawn, to_goal = distances(links, spawn)
    for start, end in stoppable(jumps(links)):
        gain = max(from_spawn[end] - from_spawn[start], to_goal[start] - to_goal[end])
        if gain < HEADWAY * links.edges[start, end]["length"]:
            yield start, end


def _collapse(links: Links) -> None:
    """Remove links for as long as that neither opens nor closes a hole.

    Three places that are all linked count as a filled triangle. A link can then go if one of its
    stopovers is linked to all the others that its ends share: the edge collapse of Boissonnat and
    Pritam (2020). This is what makes a floor of many tiles one way through.
    """
    around = {place: set(nx.all_neighbors(links, place)) for place in links}
    edges = sorted(links.edges, key=lambda edge: (_longest_first(links, edge), edge))
    ranks = {edge: rank for rank, edge in enumerate(edges)}
    for newest in stoppable(range(len(edges))):
        due = [newest]  # A removal may free longer links that had to stay before.
        while due:
            for edge in _remove_if_spare(links, around, *edges[heapq.heappop(due)]):
                if ranks[edge] <= newest:
                    heapq.heappush(due, ranks[edge])


def _remove_if_spare(links: Links, around: dict[int, set[int]], start: int, end: int) -> list[Edge]:
    """Gives the links of the triangles that went with it."""
    if not links.has_edge(start, end):
        return []
    shared = around[start] & around[end]
    stopovers = _stopovers(links, start, end)
    if links.has_edge(end, start):
        stopovers &= _stopovers(links, end, start)
    if not any(shared - {stop} <= around[stop] for stop in stopovers):
        return []
    links.remove_edges_from([(start, end), (end, start)])
    around[start].remove(end)
    around[end].remove(start)
    return list(_links_between(links, (start, end), shared))


def _links_between(links: Links, ends: Edge, others: set[int]) -> Iterator[Edge]:
    for end in ends:
        for other in others:
            yield from (edge for edge in ((end, other), (other, end)) if links.has_edge(*edge))


def _stopovers(links: Links, start: int, end: int) -> set[int]:
    return set(links.successors(start)).intersection(links.predecessors(end))


def _longest_first(links: Links, edge: Edge) -> tuple[float, float]:
    link = links.edges[edge]
    return -link["gap"], -link["length"]

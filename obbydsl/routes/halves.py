"""Where each branch is half done. To step onto it beyond there is not to have taken it."""

from collections.abc import Sequence

import networkx as nx
import numpy as np

from obbydsl.routes.links import FINISH, Links
from obbydsl.routes.places import Place

Plane = tuple[float, float, float, float]
"""(a, b, c, d): a point is past halfway if ax + by + cz + d > 0."""

EARLY: Plane = (0.0, 0.0, 0.0, -1.0)
LATE: Plane = (0.0, 0.0, 0.0, 1.0)


def halfway_planes(
    links: Links, places: Sequence[Place], branch: set[int], from_spawn: dict[int, float]
) -> dict[int, Plane]:
    """A plane for each place of a branch. Only that of the middle place cuts through it."""
    ends = {other for place in branch for other in nx.all_neighbors(links, place)} - branch
    if FINISH in ends or len(ends) < 2:  # It ends at a goal of its own, or where it began.
        return {}
    entry, leave = sorted(ends, key=from_spawn.__getitem__)
    plan = nx.Graph(links.subgraph(branch | ends))
    plan.remove_edges_from([(entry, leave)])
    gone = nx.single_source_dijkstra_path_length(plan, entry, weight="length")
    spine = nx.dijkstra_path(plan, entry, leave, weight="length")
    at = min(range(1, len(spine) - 1), key=lambda at: abs(gone[spine[at]] - gone[leave] / 2))
    before, middle, after = (np.array(places[place].centre) for place in spine[at - 1 : at + 2])
    a, b, c = (after - before).tolist()
    planes = {place: LATE if gone[place] > gone[spine[at]] else EARLY for place in branch}
    return planes | {spine[at]: (a, b, c, -float(middle @ (a, b, c)))}

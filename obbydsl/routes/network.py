"""A level's route network: junctions, and the branches between them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx

from obbydsl.routes.floors import Direction, course_direction, cut_floor
from obbydsl.routes.halves import EARLY, Plane, halfway_planes
from obbydsl.routes.links import FINISH, Links, distances, link_places, spawn_of
from obbydsl.routes.places import Obstacles, Place, whole_places
from obbydsl.routes.solids import LEVEL, Solid, solid_of
from obbydsl.routes.stopping import stoppable
from obbydsl.routes.thinning import thin
from obbydsl.scene import Character, Scene
from obbydsl.syntax.collection import collector_paused


@dataclass(frozen=True)
class Spot:
    """A place between the spawn and a goal, and where it lies in the network."""

    place: Place
    node: int
    halfway: Plane


@dataclass(frozen=True)
class Network:
    """A route is a path through `graph` from `start` to `finish` that visits no node twice."""

    graph: nx.DiGraph[int]
    """Nodes count from 0. An edge has a `name` for the choice, and a `length` of what it enters."""
    start: int
    finish: int
    spots: tuple[Spot, ...]

    def nodes_at(self, solid: Solid) -> set[int]:
        """The nodes of a part or, if it is no place, of the places that it stands on."""
        if own := {spot.node for spot in self.spots if spot.place.solid.number == solid.number}:
            return own
        return {
            spot.node
            for spot in self.spots
            if spot.place.low <= solid.top
            and solid.bottom <= spot.place.high + LEVEL
            and spot.place.outline.intersects(solid.outline)
        }


@collector_paused()
def build_network(scene: Scene) -> Network:
    solids = [solid_of(number, part) for number, part in stoppable(enumerate(scene.parts))]
    places, links = _survey(solids, scene.character)
    spawn = spawn_of(places)
    from_spawn, _ = distances(links, spawn)
    thin(links, places, spawn)
    nodes, branches = _merge(links, spawn)
    planes: dict[int, Plane] = {}
    for branch in stoppable(branches):
        planes |= halfway_planes(links, places, branch, from_spawn)
    spots = tuple(
        Spot(places[at], nodes[at], planes.get(at, EARLY)) for at in links if at != FINISH
    )
    graph = _named_graph(links, nodes, places, branches)
    links.clear()  # A graph refers to itself, so only the slow cycle collector would free these.
    return Network(graph, nodes[spawn], nodes[FINISH], spots)


def _survey(solids: Sequence[Solid], body: Character) -> tuple[list[Place], Links]:
    """The places and their links. To cut a floor, whole parts are linked first, for its bearing."""
    whole = whole_places(solids, body)
    obstacles = Obstacles(solids, body)
    floors = (at for at, place in stoppable(enumerate(whole)) if place.is_floor)
    cluttered = {at: found for at in floors if (found := obstacles.on_floor(whole[at]))}
    travel = _travel(whole, link_places(whole, body, None)) if cluttered else {}
    places = []
    for at, place in stoppable(enumerate(whole)):
        if at in cluttered and at in travel:
            pieces = cut_floor(place, cluttered[at], course_direction(place, travel[at]), body)
            places += [place] if place.part.spawn and not pieces else pieces
        else:
            places.append(place)
    return places, link_places(places, body, obstacles)


def _travel(places: Sequence[Place], links: Links) -> dict[int, Direction]:
    """For each place, from where the course comes to where it goes."""
    from_spawn, to_goal = distances(links, spawn_of(places))
    travel = {}
    for at in set(links) - {FINISH}:
        before = min([at, *links.predecessors(at)], key=from_spawn.__getitem__)
        after = min([at, *links.successors(at)], key=to_goal.__getitem__)
        (x0, _, z0), (x1, _, z1) = places[before].centre, places[after].centre
        travel[at] = x1 - x0, z1 - z0
    return travel


def _merge(links: Links, spawn: int) -> tuple[dict[int, int], list[set[int]]]:
    """The node of each place, and the places of each branch.

    What no route can bypass is merged, and so is each chain with no fork: that is a branch.
    """
    plan: nx.Graph[int] = nx.Graph(links.edges)
    groups = nx.utils.UnionFind(links)
    for ends in nx.bridges(plan):
        groups.union(*ends)
    joined: nx.MultiGraph[int] = nx.MultiGraph()
    joined.add_edges_from((groups[a], groups[b]) for a, b in plan.edges if groups[a] != groups[b])
    plain = {group for group, degree in joined.degree if degree == 2}
    plain -= {groups[spawn], groups[FINISH]}
    for ends in joined.subgraph(plain).edges():
        groups.union(*ends)
    numbers: dict[int, int] = {}
    nodes = {place: numbers.setdefault(groups[place], len(numbers)) for place in links}
    return nodes, [group for group in groups.to_sets() if not group.isdisjoint(plain)]


def _named_graph(
    links: Links, nodes: dict[int, int], places: Sequence[Place], branches: Sequence[set[int]]
) -> nx.DiGraph[int]:
    names = {nodes[min(branch)]: _branch_name(places, branch) for branch in branches}
    lengths: defaultdict[int, float] = defaultdict(float)
    for index, node in nodes.items():
        if index != FINISH and not places[index].part.teleport:
            lengths[node] += places[index].outline.length
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(sorted(set(nodes.values())))
    uses: Counter[tuple[int, str]] = Counter()
    for before, entry in links.edges:
        start, end = nodes[before], nodes[entry]
        if start != end:
            name = names.get(end) or _entry_name(entry, places)
            uses[start, name] += 1
            name += f" ({uses[start, name]})" if uses[start, name] > 1 else ""
            graph.add_edge(start, end, name=name, length=lengths[end])
    return graph


def _entry_name(entry: int, places: Sequence[Place]) -> str:
    return "the goal" if entry == FINISH else places[entry].name


def _branch_name(places: Sequence[Place], branch: set[int]) -> str:
    """The name of a way past obstacles, or else of the largest part that its maker named."""

    def fame(place: Place) -> tuple[bool, bool, int]:
        return place.passage is not None, "#" not in place.name, round(place.outline.area)

    return max((places[index] for index in sorted(branch)), key=fame).name

"""A level's route network: junctions, and the branches between them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx

from obbydsl.routes.floors import course_direction, cut_floor
from obbydsl.routes.halves import EARLY, Plane, halfway_planes
from obbydsl.routes.links import FINISH, Links, distances, link_places, spawn_of
from obbydsl.routes.places import Obstacles, Place, is_used_by_touch, whole_places
from obbydsl.routes.solids import Solid, solid_of
from obbydsl.routes.thinning import thin
from obbydsl.scene import Character, Scene


@dataclass(frozen=True)
class Spot:
    """A place between the spawn and a goal, and where it lies in the network."""

    place: Place
    node: int
    halfway: Plane


@dataclass(frozen=True)
class Network:
    """A route is a path through `graph` from `start` to `finish` that visits no node twice."""

    graph: "nx.DiGraph[int]"
    """Nodes count from 0. An edge has a `name` for the choice, and a `length` of what it enters."""
    start: int
    finish: int
    spots: tuple[Spot, ...]


def build_network(scene: Scene) -> Network:
    solids = [solid_of(number, part) for number, part in enumerate(scene.parts)]
    places, links = _survey(solids, scene.character)
    spawn = spawn_of(places)
    from_spawn, _ = distances(links, spawn)
    thin(links, places, spawn)
    nodes, branches = _merge(links, spawn)
    planes: dict[int, Plane] = {}
    for branch in branches:
        planes |= halfway_planes(links, places, branch, from_spawn)
    spots = (Spot(places[at], nodes[at], planes.get(at, EARLY)) for at in links if at != FINISH)
    graph = _named_graph(links, nodes, places, branches)
    return Network(graph, nodes[spawn], nodes[FINISH], tuple(spots))


def _survey(solids: Sequence[Solid], body: Character) -> tuple[list[Place], Links]:
    """Link whole parts to learn which way the course runs; then cut the floors, and link again."""
    whole = whole_places(solids, body)
    obstacles = Obstacles(solids, body)
    rough = link_places(whole, body, None)
    from_spawn, to_goal = distances(rough, spawn_of(whole))
    places = []
    for index, place in enumerate(whole):
        is_floor = index in rough and place.solid.is_flat and not place.part.motions
        in_the_way = obstacles.on_floor(place) if is_floor else []
        if not in_the_way or is_used_by_touch(place.part):
            places.append(place)
            continue
        before = min([index, *rough.predecessors(index)], key=from_spawn.__getitem__)
        after = min([index, *rough.successors(index)], key=to_goal.__getitem__)
        (x0, _, z0), (x1, _, z1) = whole[before].centre, whole[after].centre
        pieces = cut_floor(place, in_the_way, course_direction(place, (x1 - x0, z1 - z0)), body)
        places += pieces or [place] * place.part.spawn
    return places, link_places(places, body, obstacles)


def _merge(links: Links, spawn: int) -> tuple[dict[int, int], list[set[int]]]:
    """The node of each place, and the places of each branch.

    What no route can bypass is merged, and so is each chain with no fork: that is a branch.
    """
    plan = nx.Graph(links.edges)
    groups = nx.utils.UnionFind(links)
    for ends in nx.bridges(plan):
        groups.union(*ends)
    joined = nx.MultiGraph((groups[a], groups[b]) for a, b in plan.edges if groups[a] != groups[b])
    plain = {group for group, degree in joined.degree if degree == 2}
    plain -= {groups[spawn], groups[FINISH]}
    for ends in joined.subgraph(plain).edges():
        groups.union(*ends)
    numbers: dict[int, int] = {}
    nodes = {place: numbers.setdefault(groups[place], len(numbers)) for place in links}
    return nodes, [group for group in groups.to_sets() if not group.isdisjoint(plain)]


def _named_graph(
    links: Links, nodes: dict[int, int], places: Sequence[Place], branches: Sequence[set[int]]
) -> "nx.DiGraph[int]":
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

"""A level's route network: junctions, and the branches between them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx

from obbydsl.routes.floors import course_direction, cut_floor
from obbydsl.routes.links import FINISH, Links, distances, link_places, spawn_of
from obbydsl.routes.places import Obstacles, Place, is_used_by_touch, whole_places
from obbydsl.routes.solids import Solid, solid_of
from obbydsl.routes.thinning import thin
from obbydsl.scene import Character, Scene


@dataclass(frozen=True)
class Network:
    """A route is a path through `graph` from `start` to `finish` that visits no node twice."""

    graph: "nx.DiGraph[int]"
    """Nodes count from 0. An edge has a `name` for the choice, and a `length` of what it enters."""
    start: int
    finish: int
    places: tuple[tuple[Place, int], ...]
    """Each place between the spawn and a goal, with its node."""


def build_network(scene: Scene) -> Network:
    solids = [solid_of(number, part) for number, part in enumerate(scene.parts)]
    places, links = _survey(solids, scene.character)
    spawn = spawn_of(places)
    thin(links, places, spawn)
    nodes = _merge(links, spawn)
    kept = [index for index in links if index != FINISH]
    return Network(
        graph=_named_graph(links, nodes, places),
        start=nodes[spawn],
        finish=nodes[FINISH],
        places=tuple((places[index], nodes[index]) for index in kept),
    )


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


def _merge(links: Links, spawn: int) -> dict[int, int]:
    """The node of each place. What no route can bypass is merged, and so is each chain."""
    plan = nx.Graph(links.edges)
    plan.add_nodes_from(links)
    groups = nx.utils.UnionFind(links)
    for ends in nx.bridges(plan):
        groups.union(*ends)
    joined = nx.Graph((groups[a], groups[b]) for a, b in plan.edges if groups[a] != groups[b])
    plain = {group for group in joined if len(joined[group]) == 2}
    for ends in joined.subgraph(plain - {groups[spawn], groups[FINISH]}).edges:
        groups.union(*ends)
    numbers: dict[int, int] = {}
    return {place: numbers.setdefault(groups[place], len(numbers)) for place in links}


def _named_graph(links: Links, nodes: dict[int, int], places: Sequence[Place]) -> "nx.DiGraph[int]":
    members = defaultdict(list)
    for index, node in nodes.items():
        if index != FINISH:
            members[node].append(places[index])
    crossings = [(nodes[a], nodes[b], b) for a, b in links.edges if nodes[a] != nodes[b]]
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(sorted(set(nodes.values())))
    graph.add_edges_from((start, end) for start, end, _ in crossings)
    uses: Counter[tuple[int, str]] = Counter()
    for start, end, entry in crossings:
        is_branch = len(set(nx.all_neighbors(graph, end))) == 2 and end != nodes[FINISH]
        name = _branch_name(members[end]) if is_branch else _entry_name(entry, places)
        uses[start, name] += 1
        if uses[start, name] > 1:
            name = f"{name} ({uses[start, name]})"
        length = sum(place.outline.length for place in members[end] if not place.part.teleport)
        graph.add_edge(start, end, name=name, length=length)
    return graph


def _entry_name(entry: int, places: Sequence[Place]) -> str:
    return "the goal" if entry == FINISH else places[entry].name


def _branch_name(members: Sequence[Place]) -> str:
    """The name of a way past obstacles, or else of the largest part that its maker named."""

    def fame(place: Place) -> tuple[bool, bool, int]:
        return place.passage is not None, "#" not in place.name, round(place.outline.area)

    return max(members, key=fame).name

"""The route so far, as the state of a finite automaton whose input is where the character is."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import networkx as nx

from obbydsl.routes.gates import Gate
from obbydsl.routes.network import Network
from obbydsl.routes.route import RouteLabel
from obbydsl.routes.stopping import stoppable

Path = tuple[int, ...]

MOVES_REMEMBERED = 1 << 14


class Trail(NamedTuple):
    """A state: the beginning of a route, and the gates that were passed on it."""

    nodes: Path
    gates: tuple[int, ...] = ()


def node_symbol(node: int, late: bool = False) -> int:
    """The input for being at a node: if `late`, past the middle of a branch."""
    return 2 * node + late


def gate_symbol(network: Network, gate: int) -> int:
    return node_symbol(len(network.graph)) + gate


def _avoiding(path: Path) -> Callable[[int, int, dict[str, Any]], float | None]:
    """The length of an edge, or None for one that leads back into the path."""
    used = set(path)
    return lambda start, end, edge: None if end in used else edge["length"]


class Automaton:
    """`step(trail, symbol)` is the next state. Every state can be completed to a route."""

    def __init__(self, network: Network, gates: Sequence[Gate]) -> None:
        self.start = Trail((network.start,))
        self.symbols = gate_symbol(network, len(gates))
        self.step = lru_cache(MOVES_REMEMBERED)(self._step)
        self._graph = network.graph
        self._finish = network.finish
        self._gates = gates
        self._first_gate = gate_symbol(network, 0)
        hops = nx.single_source_shortest_path_length(self._graph.reverse(copy=False), self._finish)
        self._hops_left = hops.__getitem__
        # Toward the finish first, lest `_can_finish` wind through a whole field.
        self._onward = {
            node: sorted(self._graph[node], key=self._hops_left) for node in self._graph
        }

    def label(self, trail: Trail) -> RouteLabel:
        """The route of an episode that reaches the goal in this state."""
        return self.choices_so_far(self.step(trail, node_symbol(self._finish)))

    def choices_so_far(self, trail: Trail) -> RouteLabel:
        """What the label of every route that goes on from this state begins with."""
        if self._gates:
            return RouteLabel(tuple(self._gates[gate].part.name for gate in trail.gates))
        return self._label_of(trail.nodes)

    def runs_through(self, state: Trail, nodes: Collection[int]) -> bool:
        """Whether the route of an episode that wins in this state has all these nodes."""
        return set(self.step(state, node_symbol(self._finish)).nodes).issuperset(nodes)

    def candidates(self) -> Iterator[RouteLabel]:
        """Every automatic label that the level allows, whether or not it can be played."""
        return map(self._label_of, self.paths())

    def paths(self) -> Iterator[Path]:
        """The nodes of each of the `candidates`."""
        beginnings = [self.start.nodes]
        while beginnings:
            beginning = beginnings.pop()
            if path := self._led_to(beginning, self._finish):
                yield path
                beginnings += self._turnings(path, len(beginning))

    def _turnings(self, path: Path, kept: int) -> Iterator[Path]:
        """Each way to leave a path, after at least `kept` of its nodes."""
        passed = set(path[:kept])
        for count in stoppable(range(kept, len(path))):
            passed.add(path[count])
            others = (node for node in self._onward[path[count - 1]] if node not in passed)
            yield from ((*path[:count], node) for node in others)

    def _label_of(self, path: Path) -> RouteLabel:
        choices = []
        for passed, (node, taken) in enumerate(nx.utils.pairwise(path)):
            if len(set(self._onward[node]).difference(path[:passed])) > 1:
                choices.append(self._graph.edges[node, taken]["name"])
        return RouteLabel(tuple(choices))

    def _step(self, trail: Trail, symbol: int) -> Trail:
        gate = symbol - self._first_gate
        node, late = divmod(symbol, 2) if gate < 0 else (self._gates[gate].node, 0)
        path = self._visit(trail.nodes, node, bool(late))
        gates = tuple(passed for passed in trail.gates if self._gates[passed].node in path)
        if gate >= 0 and self._gates[gate].node == path[-1]:
            gates = self._pass(gates, gate)
        return Trail(path, gates)

    def _visit(self, path: Path, node: int, late: bool) -> Path:
        """Erase a loop; or go on; or look back along another branch; or change over to it."""
        if node in path:
            return path[: path.index(node) + 1]
        if longer := self._extended(path, node):
            return longer
        if late or self._extended((*path[:-1], node), path[-1]):
            return path
        changes = (self._extended(path[:kept], node) for kept in range(len(path) - 1, 0, -1))
        return next(filter(None, changes), path)

    def _extended(self, path: Path, target: int) -> Path | None:
        """The path led to `target` by the least that can have gone unseen, if a route begins so."""
        longer = (*path, target) if target in self._onward[path[-1]] else self._detour(path, target)
        return longer if longer and self._can_finish(longer) else None

    def _detour(self, path: Path, target: int) -> Path | None:
        if self._led_to(
            path, target
        ):  # That soon shows if there is no way, but ties fall otherwise.
            return (*path[:-1], *nx.dijkstra_path(self._graph, path[-1], target, _avoiding(path)))
        return None

    def _led_to(self, path: Path, target: int) -> Path | None:
        """The path with a shortest way on to `target`, which is searched for from both ends."""
        try:
            _, way = nx.bidirectional_dijkstra(self._graph, path[-1], target, _avoiding(path))
        except nx.NetworkXNoPath:
            return None
        return (*path[:-1], *way)

    def _can_finish(self, path: Path) -> bool:
        """From a node no farther from the finish than any of the path, the shortest way is free."""
        nearest = min(map(self._hops_left, path))
        seen = set(path)
        frontier = [path[-1]]
        while frontier:
            node = frontier.pop()
            if self._hops_left(node) <= nearest:
                return True
            frontier += (other for other in reversed(self._onward[node]) if other not in seen)
            seen.update(self._onward[node])
        return False

    def _pass(self, gates: tuple[int, ...], gate: int) -> tuple[int, ...]:
        """Coming back to a gate, or to one beside it, erases all that came since."""
        for count, passed in enumerate(gates):
            if self._gates[passed].is_abreast_of(self._gates[gate]):
                return (*gates[:count], gate)
        return (*gates, gate)

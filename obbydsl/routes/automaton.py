"""The route so far, as the state of a finite automaton whose input is where the character is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import networkx as nx

from obbydsl.routes.gates import Gate
from obbydsl.routes.network import Network
from obbydsl.routes.route import RouteLabel

START = 0
"""The state at the spawn."""


class Trail(NamedTuple):
    """A path from the spawn with its loops erased."""

    nodes: tuple[int, ...]
    gates: tuple[int, ...] = ()


class Automaton:
    """States are numbered as they are first met. A symbol is a node, or after the nodes a gate."""

    def __init__(self, network: Network, gates: Sequence[Gate]) -> None:
        self._network = network
        self._graph = network.graph
        self._gates = gates
        self.symbols = len(self._graph) + len(gates)
        self.trails = [Trail((network.start,))]
        self._states = {self.trails[START]: START}
        self._moves: dict[tuple[int, int], int] = {}

    def step(self, state: int, symbol: int) -> int:
        if (state, symbol) not in self._moves:
            trail = self._follow(self.trails[state], symbol)
            if trail not in self._states:
                self._states[trail] = len(self.trails)
                self.trails.append(trail)
            self._moves[state, symbol] = self._states[trail]
        return self._moves[state, symbol]

    def label(self, state: int) -> RouteLabel:
        """The route of an episode that reaches the goal in this state."""
        trail = self.trails[self.step(state, self._network.finish)]
        if self._gates:
            return RouteLabel(tuple(self._gates[gate].part.name for gate in trail.gates))
        return self._label_of(trail.nodes)

    def candidates(self) -> Iterator[RouteLabel]:
        """Every automatic label that the level allows, whether or not it can be played."""
        unfinished: list[tuple[int, ...]] = [(self._network.start,)]
        while unfinished:
            nodes = unfinished.pop()
            if nodes[-1] == self._network.finish:
                yield self._label_of(nodes)
                continue
            for node in sorted(self._graph[nodes[-1]], reverse=True):
                if node not in nodes and self._way_on((*nodes, node), self._network.finish):
                    unfinished.append((*nodes, node))

    def _label_of(self, nodes: tuple[int, ...]) -> RouteLabel:
        choices = []
        for passed, (node, taken) in enumerate(nx.utils.pairwise(nodes)):
            if len(set(self._graph[node]).difference(nodes[:passed])) > 1:
                choices.append(self._graph.edges[node, taken]["name"])
        return RouteLabel(tuple(choices))

    def _follow(self, trail: Trail, symbol: int) -> Trail:
        gate = symbol - len(self._graph)
        nodes = self._visit(trail.nodes, symbol if gate < 0 else self._gates[gate].node)
        gates = tuple(passed for passed in trail.gates if self._gates[passed].node in nodes)
        if gate >= 0 and self._gates[gate].node == nodes[-1]:
            gates = self._pass(gates, gate)
        return Trail(nodes, gates)

    def _visit(self, nodes: tuple[int, ...], node: int) -> tuple[int, ...]:
        """Erase a loop, go on, look back along another branch, or change over to it."""
        if node in nodes:
            return nodes[: nodes.index(node) + 1]
        if onward := self._way_on(nodes, node):
            return onward
        if self._way_on((*nodes[:-1], node), nodes[-1]):
            return nodes
        changes = (self._way_on(nodes[:kept], node) for kept in range(len(nodes) - 1, 0, -1))
        return next(filter(None, changes), nodes)

    def _way_on(self, nodes: tuple[int, ...], target: int) -> tuple[int, ...] | None:
        """The path made longer, with no loop, by the least that could have gone unseen."""
        *behind, last = nodes
        if self._graph.has_edge(last, target):
            return (*nodes, target)
        ahead = nx.restricted_view(self._graph, behind, [])
        try:
            return (*behind, *nx.dijkstra_path(ahead, last, target, weight="length"))
        except nx.NetworkXNoPath:
            return None

    def _pass(self, gates: tuple[int, ...], gate: int) -> tuple[int, ...]:
        """Coming back to a gate, or to one beside it, erases all that came since."""
        for count, passed in enumerate(gates):
            if self._gates[passed].is_abreast_of(self._gates[gate]):
                return (*gates[:count], gate)
        return (*gates, gate)

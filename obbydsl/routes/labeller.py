"""Giving successful episodes the labels of their routes."""

import itertools
from collections.abc import Iterable
from functools import cached_property, reduce
from typing import Any

import numpy as np
import warp as wp
from numpy.typing import ArrayLike, NDArray

from obbydsl.errors import UsageError
from obbydsl.routes.atlas import AtlasTables
from obbydsl.routes.automaton import Automaton, Trail, node_symbol
from obbydsl.routes.gates import find_gates
from obbydsl.routes.kernels.follow import NOWHERE, locate_kernel
from obbydsl.routes.network import build_network
from obbydsl.routes.route import RouteLabel
from obbydsl.routes.solids import solid_of
from obbydsl.scene import Scene
from obbydsl.sim.device import resolve_device
from obbydsl.sim.kernels.build import load
from obbydsl.syntax.collection import collector_paused

Steps = tuple[NDArray[np.float32], NDArray[np.int32]]


class RouteLabeller:
    """Tells the routes of one level apart: by its gates if it has any, or else by its layout."""

    @collector_paused()
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.network = build_network(scene)
        self.gates = find_gates(scene, self.network)
        self.atlas = AtlasTables(scene, self.network, self.gates)
        self.automaton = Automaton(self.network, self.gates)

    def label(self, positions: ArrayLike, ground: ArrayLike) -> RouteLabel:
        """The route of an episode from the spawn to a goal.

        `positions` (steps, 3) and `ground` (steps,) are what the simulator reported after each
        step. `positions` may have one more row in front, for the spawn.
        """
        return self.label_all([(positions, ground)])[0]

    def label_all(self, episodes: Iterable[tuple[ArrayLike, ArrayLike]]) -> list[RouteLabel]:
        """`label` for many episodes, each a pair of `positions` and `ground`."""
        checked = [self._checked(*episode) for episode in episodes]
        if not checked:
            return []
        feet, ground = zip(*checked, strict=True)
        symbols = self.locate(np.concatenate(feet), np.concatenate(ground))
        edges = itertools.accumulate(map(len, ground), initial=0)
        trails = [self._follow(symbols[start:end]) for start, end in itertools.pairwise(edges)]
        labels = {trail: self.automaton.label(trail) for trail in set(trails)}
        return [labels[trail] for trail in trails]

    def candidates(self, limit: int) -> list[RouteLabel]:
        """Up to `limit` of the routes that the layout suggests. Gates play no part in these."""
        return list(itertools.islice(self.automaton.candidates(), limit))

    def nodes_through(self, parts: Iterable[str]) -> list[int]:
        """The network's nodes of these parts, if one route can run through them all in this order.

        A part that lies in several nodes has none. One that is no place has that of its ground.
        """
        numbers = self.scene.part_numbers()
        solids = (solid_of(numbers[name], self.scene.parts[numbers[name]]) for name in parts)
        nodes = [min(found) for found in map(self.network.nodes_at, solids) if len(found) == 1]
        trail = reduce(self.automaton.step, map(node_symbol, nodes), self.automaton.start)
        return nodes if self.automaton.runs_through(trail, nodes) else []

    def _follow(self, symbols: NDArray[np.int32]) -> Trail:
        changes = itertools.groupby(symbols[symbols != NOWHERE].tolist())
        return reduce(self.automaton.step, (symbol for symbol, _ in changes), self.automaton.start)

    def locate(self, feet: NDArray[np.float32], ground: NDArray[np.int32]) -> NDArray[np.int32]:
        """The automaton's symbol for each step, or NOWHERE."""
        if len(self.network.graph) == 1 and not self.gates:  # There is no need for a kernel.
            return np.zeros_like(ground)
        symbols = np.empty_like(ground)
        wp.launch(locate_kernel(), len(ground), [self._atlas, feet, ground, symbols], device="cpu")
        return symbols

    @cached_property
    def _atlas(self) -> Any:
        device = resolve_device("cpu")
        load(locate_kernel(), device, "the route labeller")
        return self.atlas.upload(device)

    def _checked(self, positions: ArrayLike, ground: ArrayLike) -> Steps:
        feet, parts = np.asarray(positions, np.float32), np.asarray(ground, np.int32)
        if parts.ndim != 1 or feet.shape not in ((parts.size, 3), (parts.size + 1, 3)):
            raise UsageError(
                "an episode needs positions of shape (steps, 3) and ground of shape (steps,), "
                f"not {feet.shape} and {parts.shape}"
            )
        if not np.isfinite(feet).all():
            raise UsageError("an episode's positions must be finite")
        if parts.size and not -1 <= parts.min() <= parts.max() < len(self.scene.parts):
            raise UsageError(
                f"an episode's ground must be from -1 to {len(self.scene.parts) - 1}, "
                f"the parts of `{self.scene.name}`"
            )
        return feet[len(feet) - len(parts) :], parts

"""Cuts a route into its jumps, and the dashes between them."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from obbydsl.compile import CompiledLevels, compile_levels
from obbydsl.scene import Scene, Sensors
from obbydsl.scene.base import MAX_SECONDS
from obbydsl.sim import Simulator, Snapshot
from obbydsl.solve.grain import local_cycles
from obbydsl.solve.route import Route, actions_toward, support_of

DASH_TICKS = 12


@dataclass(frozen=True)
class Piece:
    """The ticks from a take-off to its landing, or a stretch of running."""

    start: int
    end: int
    is_jump: bool
    start_part: int
    end_part: int


@dataclass(frozen=True)
class CutRoute:
    moves: NDArray[np.int32]
    """For each tick."""
    states: Snapshot
    """Before each tick, and after the last."""
    pieces: list[Piece]
    """The jumps in order, and then the dashes."""


class TickByTick:
    """A level with an action for each tick, no senses and the longest time limit."""

    def __init__(self, scene: Scene) -> None:
        settings = {
            "ticks_per_action": 1,
            "time_limit": MAX_SECONDS,
            "sensors": Sensors(rays=0, movers=0, buttons=0),
        }
        self.compiled = compile_levels([scene.model_copy(update=settings)])

    @cached_property
    def timed(self) -> NDArray[np.bool_]:
        """For each part, whether anything near it changes."""
        return local_cycles(self.compiled) > 0


def cut(route: Route, level: TickByTick) -> CutRoute:
    """`level` is of the route's own scene."""
    states = _state_at_each_tick(route, level.compiled)
    support = support_of(states.characters)
    take_offs = np.flatnonzero(np.diff(states.characters["jumps"])).tolist()
    pieces = list(_jumps(take_offs, support, route.goal))
    dashes, timed = _dashes(pieces, support, route.scene), level.timed
    pieces += [dash for dash in dashes if timed[dash.start_part] or timed[dash.end_part]]
    moves = np.repeat(route.moves, route.scene.ticks_per_action)
    return CutRoute(moves, states, pieces)


def _state_at_each_tick(route: Route, compiled: CompiledLevels) -> Snapshot:
    """Play all of the route's actions at once, each from its own state."""
    ticks, starts = route.scene.ticks_per_action, route.states[:-1]
    simulator = Simulator(compiled, len(starts), device="cpu", auto_reset="disabled")
    simulator.restore(starts)
    layers = [starts]
    for _ in range(ticks - 1):
        simulator.step(actions_toward(route.moves, layers[-1].characters["heading"]))
        layers.append(simulator.save())
    order = np.arange(ticks * len(starts)).reshape(ticks, -1).T.ravel()
    played = int(route.states.characters["tick"][-1])
    return Snapshot.join([Snapshot.join(layers)[order[:played]], route.states[-1]])


def _jumps(take_offs: list[int], support: NDArray[np.int32], goal: int) -> Iterator[Piece]:
    last = len(support) - 1
    landings = np.append(np.flatnonzero(support >= 0), last)
    for start in take_offs:
        end = int(landings[np.searchsorted(landings[:-1], start, side="right")])
        end_part = goal if end == last else int(support[end])
        yield Piece(start, end, True, int(support[start]), end_part)


def _dashes(jumps: list[Piece], support: NDArray[np.int32], scene: Scene) -> Iterator[Piece]:
    """They start on still ground, where a change of the clock moves nobody."""
    firsts = [0, *(jump.end for jump in jumps)]
    lasts = [*(jump.start for jump in jumps), len(support) - 1]
    for first, last in zip(firsts, lasts, strict=True):
        held = first + np.flatnonzero(support[first : last + 1] >= 0)
        cuts = dict.fromkeys([*held[::DASH_TICKS].tolist(), *held[-1:].tolist()])
        for start, end in itertools.pairwise(cuts):
            if not scene.parts[support[start]].motions:
                yield Piece(start, end, False, int(support[start]), int(support[end]))

"""The route automaton as a table on a device, for kernels that follow routes as they play."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
import warp as wp
from numpy.typing import NDArray

from obbydsl.errors import UsageError
from obbydsl.routes.automaton import Path
from obbydsl.routes.kernels.follow import ASKED, DROPPED, NOWHERE, UNKNOWN, RouteTable
from obbydsl.routes.labeller import RouteLabeller
from obbydsl.routes.route import RouteLabel
from obbydsl.sim.device import resolve_device

MOST_MOVES = 1 << 24
"""The size of the table. Its pages are only taken as they are used."""


class RouteTracker:
    """Keeps the `table` for `kernels.follow.follow_route`. A world's state starts at 0.

    A course of 50 forks has more routes than any table can hold, so moves are worked out when
    kernels ask for them (`answer`). For a level with few routes, `complete` fills in all at once.
    """

    def __init__(
        self,
        labeller: RouteLabeller,
        device: Any = "auto",
        width: int = 4096,
        favoured: Collection[int] = (),
    ) -> None:
        """At most `width` routes are followed to any one place. Others lead to a negative state.

        Routes through more of the `favoured` nodes are counted apart from those through fewer.
        """
        device = resolve_device(device)
        self._labeller = labeller
        self._automaton = labeller.automaton
        self._width = width
        self._favoured = frozenset(favoured)
        self._trails = [self._automaton.start]
        self._states = {self._automaton.start: 0}
        self._arrivals: defaultdict[tuple[int, int], Counter[Path]] = defaultdict(Counter)

        symbols = self._automaton.symbols
        self.table = RouteTable()
        self.table.atlas = labeller.atlas.upload(device)
        self.table.moves = wp.empty((MOST_MOVES // symbols, symbols), wp.int32, device=device)
        self.table.moves[:1].fill_(UNKNOWN)

    def __len__(self) -> int:
        """The number of states so far."""
        return len(self._trails)

    def label(self, state: int) -> RouteLabel:
        """The route of an episode that reaches the goal in this state."""
        return self._automaton.label(self._trails[state])

    def choices_so_far(self, state: int) -> RouteLabel:
        """What the label of every route that goes on from this state begins with."""
        return self._automaton.choices_so_far(self._trails[state])

    def states_along(self, feet: NDArray[np.float32], ground: NDArray[np.int32]) -> list[int]:
        """The state after each step of an episode. Call `complete` first."""
        moves, states = self.table.moves.numpy(), [0]
        for symbol in self._labeller.locate(feet, ground).tolist():
            states.append(states[-1] if symbol == NOWHERE else int(moves[states[-1], symbol]))
        return states[1:]

    def has_all_favoured(self, state: int) -> bool:
        """Whether the route of a win in this state runs through every favoured node."""
        return self._automaton.runs_through(self._trails[state], self._favoured)

    def widen(self) -> None:
        """Follow twice as many routes, and let kernels ask again for those that were dropped."""
        rows, symbols = self.table.moves.shape
        if 2 * self._width * symbols <= rows:  # Or the first places would take the whole table.
            self._width *= 2
            used = self.table.moves[: len(self)]
            moves = used.numpy()
            used.assign(np.where(moves == DROPPED, UNKNOWN, moves))

    def answer(self) -> None:
        """Work out the moves that kernels have asked for. Call this between launches."""
        self._fill(ASKED)

    def complete(self) -> None:
        """Work out every move, so that no kernel ever meets a negative state."""
        while filled := self._fill(ASKED) + self._fill(UNKNOWN):
            if DROPPED in filled:
                name = self._labeller.scene.name
                raise UsageError(f"`{name}` has more than {self._width:,} routes to follow at once")
        self.table.moves = wp.clone(self.table.moves[: len(self)])

    def _fill(self, mark: int) -> list[int]:
        known = len(self)
        used = self.table.moves[:known]
        moves = used.numpy()  # On the CPU, this is the table itself.
        states, symbols = np.divmod(np.flatnonzero(moves == mark), moves.shape[1])
        filled = list(map(self._move, states.tolist(), symbols.tolist(), strict=True))
        moves[states, symbols] = filled
        if filled and used.device.is_cuda:
            used.assign(moves)
        if len(self) > known:
            self.table.moves[known : len(self)].fill_(UNKNOWN)
        return filled

    def _move(self, state: int, symbol: int) -> int:
        trail = self._automaton.step(self._trails[state], symbol)
        if trail not in self._states:
            # Counted by gates passed, lest many ways through the same gates crowd out the others.
            arrivals = self._arrivals[symbol, len(self._favoured.intersection(trail.nodes))]
            rivals = arrivals.get(trail.gates, len(arrivals))
            if rivals >= self._width or len(self) == len(self.table.moves):
                return DROPPED
            arrivals[trail.gates] += 1
            self._states[trail] = len(self)
            self._trails.append(trail)
        return self._states[trail]

"""The route automaton as a table on a device, for kernels that follow routes as they play."""

from collections import Counter
from typing import Any

import numpy as np
import warp as wp

from obbydsl.errors import UsageError
from obbydsl.routes.automaton import START, Automaton
from obbydsl.routes.kernels.follow import ASKED, DROPPED, UNKNOWN, RouteTable
from obbydsl.routes.labeller import RouteLabeller
from obbydsl.routes.route import RouteLabel
from obbydsl.sim.device import resolve_device

MOST_MOVES = 1 << 22


class RouteTracker:
    """Keeps the `table` for `kernels.follow.follow_route`. A world's state starts at 0.

    A course of 50 forks has more routes than any table can hold, so moves are worked out when
    kernels ask for them (`answer`). For a level with few routes, `complete` fills in all at once.
    """

    def __init__(self, labeller: RouteLabeller, device: Any = "auto", width: int = 1 << 16) -> None:
        """At most `width` routes are followed to any one place. Others lead to a negative state."""
        device = resolve_device(device)
        self._name = labeller.scene.name
        self._automaton = Automaton(labeller.network, labeller.gates)
        symbols = self._automaton.symbols
        self._width = width
        self._capacity = max(min(width * symbols + 1, MOST_MOVES // symbols), 2 * symbols)
        self._states = [START]  # The automaton's state for each row of the table.
        self._rows = {START: 0}
        self._arrivals: Counter[int] = Counter()

        self.table = RouteTable()
        self.table.atlas = labeller.atlas.upload(device)
        self.table.moves = wp.full((self._capacity, symbols), UNKNOWN, wp.int32, device=device)

    def __len__(self) -> int:
        """The number of states so far."""
        return len(self._states)

    def label(self, state: int) -> RouteLabel:
        """The route of an episode that reaches the goal in this state."""
        return self._automaton.label(self._states[state])

    def answer(self) -> None:
        """Work out the moves that kernels have asked for. Call this between launches."""
        self._fill(ASKED)

    def complete(self) -> None:
        """Work out every move, so that no kernel ever meets a negative state."""
        while filled := self._fill(UNKNOWN, ASKED):
            if DROPPED in filled:
                raise UsageError(f"`{self._name}` has too many routes to follow them all at once")

    def _fill(self, *marks: int) -> list[int]:
        used = self.table.moves[: len(self._states)]
        moves = used.numpy()  # On the CPU, this is the table itself.
        rows, symbols = np.nonzero(np.isin(moves, marks))
        filled = list(map(self._move, rows.tolist(), symbols.tolist()))
        moves[rows, symbols] = filled
        if filled and used.device.is_cuda:
            used.assign(moves)
        return filled

    def _move(self, row: int, symbol: int) -> int:
        state = self._automaton.step(self._states[row], symbol)
        if state not in self._rows:
            if self._arrivals[symbol] == self._width or len(self._states) == self._capacity:
                return DROPPED
            self._arrivals[symbol] += 1
            self._rows[state] = len(self._states)
            self._states.append(state)
        return self._rows[state]

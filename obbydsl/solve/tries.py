"""Plays the pieces of a route early and late, in the ordinary simulator."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obbydsl.compile import CompiledLevels
from obbydsl.compile.layout import HEADINGS
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.sim import Outcome, Simulator, Snapshot
from obbydsl.solve.kernels.rules import JUMP, STILL
from obbydsl.solve.pieces import CutRoute, Piece, TickByTick
from obbydsl.solve.route import actions_toward, feet_of, support_of

OFFSETS = np.arange(-24, 24)
"""How many ticks late each try is."""

SPARE_TICKS = 30
PIECES_AT_ONCE = 64
STYLES = 2
"""A try either repeats the route's moves, or steers for the landing. Either one may survive."""


def try_pieces(level: TickByTick, route: CutRoute) -> Iterator[NDArray[np.bool_]]:
    """For each piece, which of `OFFSETS` the level's character survives."""
    for first in range(0, len(route.pieces), PIECES_AT_ONCE):
        pieces = route.pieces[first : first + PIECES_AT_ONCE]
        survived = _Tries(level.compiled, route, pieces).run()
        for styles in survived.reshape(len(pieces), STYLES, len(OFFSETS)):
            yield np.logical_or(*styles)


class _Tries:
    """One world for each piece, style and offset. Every array has a row for each world."""

    def __init__(self, compiled: CompiledLevels, route: CutRoute, pieces: list[Piece]) -> None:
        self._scene = compiled.scenes[0]
        self._stride = self._scene.character.walk_speed / TICKS_PER_SECOND
        self._moves = route.moves
        each = STYLES * len(OFFSETS)
        self._start = np.repeat([piece.start for piece in pieces], each)
        self._length = np.repeat([piece.end - piece.start for piece in pieces], each)
        self._is_jump = np.repeat([piece.is_jump for piece in pieces], each)
        self._start_part = np.repeat([piece.start_part for piece in pieces], each)
        self._end_part = np.repeat([piece.end_part for piece in pieces], each)
        offsets = np.tile(OFFSETS, STYLES * len(pieces))
        self._steers = np.tile(np.repeat([False, True], len(OFFSETS)), len(pieces)) & self._is_jump
        # An early jump starts farther back, and its one tick of running finds if there is ground.
        self._run_up = np.where(offsets < 0, 1, offsets) * self._is_jump

        feet = feet_of(route.states.characters, self._scene)
        self._from, self._to = feet[self._start], feet[self._start + self._length]
        self._aim = self._safer_landing()
        repeated = self._moves[self._start] & ~JUMP
        self._approach = np.where(self._steers, self._toward(self._aim - self._from), repeated)
        self._simulator = Simulator(compiled, len(offsets), device="cpu", auto_reset="disabled")
        self._simulator.restore(self._shifted(route.states[self._start], offsets))

    def run(self) -> NDArray[np.bool_]:
        characters = self._simulator.batch.states.characters.numpy()
        survived = np.zeros(len(characters), dtype=bool)
        going = np.ones(len(characters), dtype=bool)
        for tick in range(int((2 * self._length + self._run_up).max()) + SPARE_TICKS):
            moves = self._choose_moves(tick - self._run_up, characters)
            self._simulator.step(actions_toward(moves, characters["heading"]))
            won = characters["outcome"] == Outcome.WON
            dead = characters["deaths"] > 0
            due = np.where(self._is_jump, tick >= self._run_up, tick + 1 >= self._length)
            landed = due & (support_of(characters) >= 0)
            survived |= going & ~dead & (won | (landed & self._has_arrived(characters)))
            going &= ~(won | dead | landed)
            if not going.any():
                break
            characters["outcome"][~going] = Outcome.TIMED_OUT  # Spares the simulator their steps.
        return survived

    def _shifted(self, starts: Snapshot, offsets: NDArray[np.int64]) -> Snapshot:
        """Move early jumps back along their approach, and give each dash another clock."""
        characters = starts.characters
        early = self._is_jump & (offsets < 0) & (self._approach != STILL)
        back = early * (1 - offsets) * self._stride
        angles = np.radians(self._scene.character.heading + self._approach * 360 / HEADINGS)
        characters["position"][:, 0] += np.sin(angles) * back
        characters["position"][:, 2] += np.cos(angles) * back
        characters["tick"] = np.maximum(characters["tick"] + offsets * ~self._is_jump, 0)
        return starts

    def _choose_moves(self, ticks: NDArray[np.int64], characters: NDArray[Any]) -> NDArray[Any]:
        """The moves at these ticks since the take-off."""
        repeated = self._moves[self._start + np.clip(ticks, 0, self._length - 1)] & ~JUMP
        steered = self._toward(self._aim - feet_of(characters, self._scene))
        moves = np.where(ticks < 0, self._approach, np.where(self._steers, steered, repeated))
        return np.where(self._is_jump & (ticks == 0), moves | JUMP, moves)

    def _toward(self, ways: NDArray[Any]) -> NDArray[Any]:
        degrees = np.degrees(np.arctan2(-ways[:, 0], -ways[:, 2])) - self._scene.character.heading
        moves: NDArray[np.int32] = np.rint(degrees * HEADINGS / 360).astype(np.int32) % HEADINGS
        return np.where(np.hypot(ways[:, 0], ways[:, 2]) < self._stride, STILL, moves)

    def _safer_landing(self) -> NDArray[Any]:
        """The route's landing, moved up to a body's width toward the middle of a still part."""
        parts = self._scene.parts
        middles = np.array([parts[part].position for part in self._end_part])
        still = np.array([not parts[part].motions for part in self._end_part])
        inward = (middles - self._to) * (still & (self._end_part != self._start_part))[:, None]
        lengths = np.maximum(np.hypot(inward[:, 0], inward[:, 2]), 1e-6)
        shares = np.minimum(1, self._scene.character.size[0] / lengths)
        aims: NDArray[Any] = self._to + inward * shares[:, None]
        return aims

    def _has_arrived(self, characters: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether a landing is as good as the route's: not back at the start, nor far below."""
        feet, support = feet_of(characters, self._scene), support_of(characters)
        lowest = np.minimum(self._from[:, 1], self._to[:, 1]) - self._scene.character.step_height
        high_enough = feet[:, 1] >= lowest
        left, gone = (np.linalg.norm(feet - end, axis=1) for end in (self._to, self._from))
        elsewhere = (support == self._end_part) | ((support != self._start_part) & high_enough)
        onward = np.where(
            self._start_part == self._end_part, high_enough & (left <= gone), elsewhere
        )
        return np.asarray(np.where(self._is_jump, onward, high_enough))

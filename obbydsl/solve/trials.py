"""Cuts a route into jumps and dashes, and plays each one early and late, tick by tick."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obbydsl.compile.layout import DYNAMICS, HEADINGS
from obbydsl.scene import Sensors
from obbydsl.scene.base import MAX_SECONDS, TICKS_PER_SECOND
from obbydsl.sim import Outcome, Simulator, Snapshot
from obbydsl.solve.kernels.rules import JUMP, STILL
from obbydsl.solve.route import Route, actions_toward, feet_of, support_of

MOST_OFFSET = 24
OFFSETS = np.arange(-MOST_OFFSET, MOST_OFFSET)
"""How many ticks late each try is."""

DASH_TICKS = 60
SPARE_TICKS = 30
PIECES_AT_ONCE = 64
STYLES = 2
"""A try either repeats the route's moves, or steers for the landing. Either one may survive."""


@dataclass(frozen=True)
class Piece:
    """The ticks from a take-off to its landing, or a stretch of running."""

    start: int
    end: int
    jumps: bool
    start_part: int
    end_part: int


class Trials:
    def __init__(self, route: Route) -> None:
        settings = {"ticks_per_action": 1, "time_limit": MAX_SECONDS, "sensors": Sensors(rays=0)}
        self._scene = route.scene.model_copy(update=settings)
        self._simulator = Simulator(self._scene, device="cpu", auto_reset="disabled")
        self._moves = np.repeat(route.moves, route.scene.ticks_per_action)
        self._states = self._state_at_each_tick(route)
        self.pieces = list(self._jumps(route.goal))
        if self._simulator.compiled.features & DYNAMICS:
            self.pieces = sorted([*self.pieces, *self._dashes()], key=lambda piece: piece.start)

    def run(self) -> Iterator[NDArray[np.bool_]]:
        """For each piece, which of `OFFSETS` survive."""
        for first in range(0, len(self.pieces), PIECES_AT_ONCE):
            pieces = self.pieces[first : first + PIECES_AT_ONCE]
            survived = _Tries(self._simulator, self._states, self._moves, pieces).run()
            yield from survived.reshape(len(pieces), STYLES, len(OFFSETS)).any(axis=1)

    def _state_at_each_tick(self, route: Route) -> Snapshot:
        """Play all of the route's actions at once, each from its own state."""
        ticks = route.scene.ticks_per_action
        starts = route.states[:-1]
        simulator = Simulator(
            self._simulator.compiled, len(starts), device="cpu", auto_reset="disabled"
        )
        simulator.restore(starts)
        layers = [starts]
        for _ in range(ticks - 1):
            simulator.step(actions_toward(route.moves, layers[-1].characters["heading"]))
            layers.append(simulator.save())
        order = np.arange(ticks * len(starts)).reshape(ticks, -1).T.ravel()
        played = int(route.states.characters["tick"][-1])
        return Snapshot.join([Snapshot.join(layers)[order[:played]], route.states[-1]])

    def _jumps(self, goal: int) -> Iterator[Piece]:
        characters = self._states.characters
        support = support_of(characters)
        landings = np.append(np.flatnonzero(support >= 0), len(support) - 1)
        for start in np.flatnonzero(np.diff(characters["jumps"])).tolist():
            end = int(landings[np.searchsorted(landings[:-1], start, side="right")])
            end_part = goal if end == len(support) - 1 else int(support[end])
            yield Piece(start, end, True, int(support[start]), end_part)

    def _dashes(self) -> Iterator[Piece]:
        """Runs between jumps. They start on still ground, where a change of clock moves nobody."""
        support = support_of(self._states.characters)
        edges = [0, *(tick for piece in self.pieces for tick in (piece.start, piece.end))]
        for first, last in zip(edges[::2], [*edges[1::2], len(support) - 1], strict=True):
            held = first + np.flatnonzero(support[first : last + 1] >= 0)
            cuts = dict.fromkeys([*held[::DASH_TICKS].tolist(), *held[-1:].tolist()])
            for start, end in itertools.pairwise(cuts):
                if not self._scene.parts[support[start]].motions:
                    yield Piece(start, end, False, int(support[start]), int(support[end]))


class _Tries:
    """One world for each piece, style and offset."""

    def __init__(
        self, model: Simulator, states: Snapshot, moves: NDArray[np.int32], pieces: list[Piece]
    ) -> None:
        self._scene = model.scenes[0]
        self._moves = moves
        each = STYLES * len(OFFSETS)
        self._start = np.repeat([piece.start for piece in pieces], each)
        self._length = np.repeat([piece.end - piece.start for piece in pieces], each)
        self._jumps = np.repeat([piece.jumps for piece in pieces], each)
        self._start_part = np.repeat([piece.start_part for piece in pieces], each)
        self._end_part = np.repeat([piece.end_part for piece in pieces], each)
        offsets = np.tile(OFFSETS, STYLES * len(pieces))
        self._steers = np.tile(np.repeat([False, True], len(OFFSETS)), len(pieces)) & self._jumps
        self._run_up = np.where(self._jumps, np.maximum(offsets, 1), 0) * (offsets != 0)

        feet = feet_of(states.characters, self._scene)
        self._from, self._to = feet[self._start], feet[self._start + self._length]
        self._aim = self._safer_landing()
        self._simulator = Simulator(
            model.compiled, len(offsets), device="cpu", auto_reset="disabled"
        )
        self._simulator.restore(self._shifted(states[self._start], offsets))

    def run(self) -> NDArray[np.bool_]:
        characters = self._simulator.batch.states.characters.numpy()
        jumps_before = characters["jumps"].copy()
        survived = np.zeros(len(characters), dtype=bool)
        going = np.ones(len(characters), dtype=bool)
        for tick in range(int((self._length + self._run_up).max()) + SPARE_TICKS):
            moves = self._choose_moves(tick - self._run_up, characters)
            self._simulator.step(actions_toward(moves, characters["heading"]))
            won = characters["outcome"] == Outcome.WON
            dead = (characters["deaths"] > 0) & ~won
            due = np.where(self._jumps, tick >= self._run_up, tick + 1 >= self._length)
            landed = due & (support_of(characters) >= 0)
            arrived = self._has_arrived(characters, characters["jumps"] > jumps_before)
            survived |= going & ~dead & (won | (landed & arrived))
            going &= ~(won | dead | landed)
            characters["outcome"][~going] = Outcome.TIMED_OUT  # Spares the simulator its steps.
            if not going.any():
                break
        return survived

    def _shifted(self, starts: Snapshot, offsets: NDArray[np.int64]) -> Snapshot:
        """An early jump starts farther back, with one tick to run. A dash meets another clock."""
        characters = starts.characters
        stride = self._scene.character.walk_speed / TICKS_PER_SECOND
        back = np.where(self._jumps & (offsets < 0), (offsets - 1) * stride, 0)
        characters["position"] += self._heading_vectors(self._run_up_moves()) * back[:, None]
        clock = characters["tick"] + np.where(self._jumps, 0, offsets)
        characters["tick"] = np.maximum(clock, 0)
        return starts

    def _choose_moves(self, ticks: NDArray[np.int64], characters: NDArray[Any]) -> NDArray[Any]:
        """The moves at these ticks since the take-off."""
        moves = self._moves[self._start + np.clip(ticks, 0, self._length - 1)] & ~JUMP
        steered = self._toward(self._aim - feet_of(characters, self._scene))
        moves = np.where(ticks < 0, self._run_up_moves(), np.where(self._steers, steered, moves))
        return moves | JUMP * (self._jumps & (ticks == 0))

    def _run_up_moves(self) -> NDArray[Any]:
        repeated = self._moves[self._start] & ~JUMP
        return np.where(self._steers, self._toward(self._aim - self._from), repeated)

    def _toward(self, ways: NDArray[Any]) -> NDArray[Any]:
        degrees = np.degrees(np.arctan2(-ways[:, 0], -ways[:, 2])) - self._scene.character.heading
        moves = np.rint(degrees * HEADINGS / 360).astype(np.int32) % HEADINGS
        stride = self._scene.character.walk_speed / TICKS_PER_SECOND
        return np.where(np.hypot(ways[:, 0], ways[:, 2]) < stride, STILL, moves)

    def _heading_vectors(self, moves: NDArray[Any]) -> NDArray[np.float32]:
        angles = np.radians(self._scene.character.heading + moves * 360 / HEADINGS)
        vectors = np.stack([-np.sin(angles), np.zeros(len(moves)), -np.cos(angles)], axis=1)
        return np.where((moves & STILL)[:, None], 0, vectors).astype(np.float32)

    def _safer_landing(self) -> NDArray[Any]:
        """The route's landing, moved up to a body's width toward the middle of a still part."""
        parts = self._scene.parts
        middles = np.array([parts[part].position for part in self._end_part])
        still = np.array([not parts[part].motions for part in self._end_part])
        inward = (middles - self._to) * (still & (self._end_part != self._start_part))[:, None]
        lengths = np.maximum(np.hypot(inward[:, 0], inward[:, 2]), 1e-6)
        return self._to + inward * np.minimum(1, self._scene.character.size[0] / lengths)[:, None]

    def _has_arrived(
        self, characters: NDArray[Any], jumped: NDArray[np.bool_]
    ) -> NDArray[np.bool_]:
        """Whether a landing is as good as the route's: not back at the start, nor far below."""
        feet, support = feet_of(characters, self._scene), support_of(characters)
        nearer = np.linalg.norm(feet - self._to, axis=1) <= np.linalg.norm(
            feet - self._from, axis=1
        )
        lowest = np.minimum(self._from[:, 1], self._to[:, 1]) - self._scene.character.step_height
        elsewhere = (support != self._start_part) & (feet[:, 1] >= lowest)
        same_part = self._start_part == self._end_part
        onward = np.where(same_part, nearer & (feet[:, 1] >= lowest), elsewhere)
        onward |= (support == self._end_part) & ~same_part
        return np.where(self._jumps, onward | (jumped & nearer & elsewhere), feet[:, 1] >= lowest)

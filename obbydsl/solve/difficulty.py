"""How hard a route is: how often each piece of it survives a player's noisy timing.

A found route is fast, so it cuts every corner fine. A player need not: each piece is therefore
tried early and late, and judged at the timing that leaves the most room for error.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from obbydsl.errors import UsageError
from obbydsl.scene import Part, Scene
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.solve.answer import Answer, solve
from obbydsl.solve.pieces import CutRoute, Piece, TickByTick, cut
from obbydsl.solve.route import Route
from obbydsl.solve.tries import OFFSETS, try_pieces

DEFAULT_NOISE = 0.06
"""The standard deviation of a player's timing, in seconds."""

MOST_NOISE = 0.125
"""The tries cover three such deviations to either side."""

HANDICAPS = (0.6, 0.8)
MOST_GENTLE_STEPS = 2_000_000
FORGIVING = 0.95
RATINGS = ((0.9, "easy"), (0.6, "medium"), (0.2, "hard"), (0.0, "very hard"))


def rating_of(survival: float) -> str:
    return next(name for least, name in RATINGS if survival >= least)


@dataclass(frozen=True)
class Hurdle:
    """One jump, or one dash past something that moves."""

    kind: Literal["jump", "dash"]
    start: Part
    end: Part
    seconds: float
    """When the route comes to it."""
    window: float
    """The longest span of timings that all survive, in seconds, up to the 0.8 s that are tried."""
    survival: float
    """The share of tries that survive."""

    @property
    def rating(self) -> str:
        return rating_of(self.survival)


@dataclass(frozen=True)
class Difficulty:
    hurdles: tuple[Hurdle, ...]
    noise: float

    @property
    def survival(self) -> float:
        """The share of runs that survive every hurdle."""
        return math.prod(hurdle.survival for hurdle in self.hurdles)

    @property
    def rating(self) -> str:
        return rating_of(self.survival)


class Judge:
    """Rates routes through one scene, for a player whose timing is off by a normal error of
    `noise` seconds."""

    def __init__(self, scene: Scene, noise: float = DEFAULT_NOISE) -> None:
        if not 0 < noise <= MOST_NOISE:
            limits = f"more than 0 s and at most {MOST_NOISE} s"
            raise UsageError(f"the noise must be {limits}, not {noise}")
        self._scene, self._noise = scene, noise
        self._level = TickByTick(scene)

    def rate(self, route: Route) -> Difficulty:
        return self._try(cut(route, self._level))

    def gentlest(self, answer: Answer, own: Difficulty) -> Difficulty:
        """`rate_level`, given the rating of the answer's own route."""
        steps = min(answer.steps, MOST_GENTLE_STEPS)
        best = own
        for share in HANDICAPS:
            if best.survival >= FORGIVING:
                break
            weaker = _handicapped(self._scene, share)
            for route in solve(weaker, answer.constraints, steps=steps).routes:
                rated = self._try(cut(route, TickByTick(weaker)))
                best = max(best, rated, key=lambda difficulty: difficulty.survival)
        return best

    def _try(self, route: CutRoute) -> Difficulty:
        hurdles = [
            Hurdle(
                kind="jump" if piece.is_jump else "dash",
                start=self._scene.parts[piece.start_part],
                end=self._scene.parts[piece.end_part],
                seconds=piece.start / TICKS_PER_SECOND,
                window=longest_run(survived) / TICKS_PER_SECOND,
                survival=best_survival(survived, self._noise * TICKS_PER_SECOND),
            )
            for piece, survived in _risks(route.pieces, try_pieces(self._level, route))
        ]
        return Difficulty(tuple(sorted(hurdles, key=lambda hurdle: hurdle.seconds)), self._noise)


def estimate_difficulty(route: Route, noise: float = DEFAULT_NOISE) -> Difficulty:
    """Rate one route, for a player whose timing is off by a normal error of `noise` seconds."""
    return Judge(route.scene, noise).rate(route)


def rate_level(answer: Answer, noise: float = DEFAULT_NOISE) -> Difficulty:
    """Rate a solved level by the most forgiving way through it that a short search finds.

    A player does not have to take the answer's short cuts. So the search runs again for characters
    with weaker jumps, and the level's own character then tries the routes that they find.
    """
    if not answer.solved:
        raise UsageError("only a level with a route can be rated")
    judge = Judge(answer.routes[0].scene, noise)
    return judge.gentlest(answer, judge.rate(answer.routes[0]))


def _handicapped(scene: Scene, share: float) -> Scene:
    """The level for a character that jumps as high, but only this share as far."""
    character = scene.character.model_copy(update={"gravity": scene.character.gravity / share**2})
    return scene.model_copy(update={"character": character})


def _risks(
    pieces: list[Piece], results: Iterable[NDArray[np.bool_]]
) -> list[tuple[Piece, NDArray[np.bool_]]]:
    """Leave out the safe dashes, and join those with no safe moment between them."""
    risks: list[tuple[Piece, NDArray[np.bool_]]] = []
    for piece, survived in zip(pieces, results, strict=True):
        if not piece.is_jump and survived.all():
            continue
        if (
            risks
            and not (piece.is_jump or risks[-1][0].is_jump)
            and risks[-1][0].end == piece.start
        ):
            first, so_far = risks.pop()
            piece = replace(piece, start=first.start, start_part=first.start_part)
            survived = survived & so_far
        risks.append((piece, survived))
    return risks


def best_survival(survived: NDArray[np.bool_], noise_ticks: float) -> float:
    """The share of noisy tries that survive, when they aim at the best of `OFFSETS`."""
    errors = OFFSETS[None, :] - OFFSETS[:, None]
    weights = np.exp(-0.5 * (errors / noise_ticks) ** 2)
    # Timings past the ones tried are taken to fail, so aiming near either end is never best.
    return min(1.0, float((weights @ survived).max() / weights[len(OFFSETS) // 2].sum()))


def longest_run(survived: NDArray[np.bool_]) -> int:
    failures = np.flatnonzero(~np.concatenate([[False], survived, [False]]))
    return int(np.diff(failures).max() - 1)

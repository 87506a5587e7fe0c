"""How hard a route is: how often each piece of it survives a player's noisy timing.

A found route is fast, so it cuts every corner fine. A player need not: each piece is therefore
tried early and late, and judged at the timing that leaves the most room for error.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from obbydsl.errors import UsageError
from obbydsl.scene import Part
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.solve.route import Route
from obbydsl.solve.trials import OFFSETS, Trials

DEFAULT_NOISE = 0.06
"""The standard deviation of a player's timing, in seconds."""

MOST_NOISE = 0.25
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


def estimate_difficulty(route: Route, noise: float = DEFAULT_NOISE) -> Difficulty:
    """Rate a route for a player whose timing is off by a normal error of `noise` seconds."""
    if not 0 < noise <= MOST_NOISE:
        raise UsageError(f"the noise must be more than 0 s and at most {MOST_NOISE} s, not {noise}")
    trials = Trials(route)
    parts = route.scene.parts
    hurdles = []
    for piece, survived in zip(trials.pieces, trials.run(), strict=True):
        hurdle = Hurdle(
            kind="jump" if piece.jumps else "dash",
            start=parts[piece.start_part],
            end=parts[piece.end_part],
            seconds=piece.start / TICKS_PER_SECOND,
            window=longest_run(survived) / TICKS_PER_SECOND,
            survival=best_survival(survived, noise * TICKS_PER_SECOND),
        )
        if piece.jumps or not survived.all():
            hurdles.append(hurdle)
    return Difficulty(tuple(hurdles), noise)


def best_survival(survived: NDArray[np.bool_], noise_ticks: float) -> float:
    """The share of noisy tries that survive, when they aim at the best of `OFFSETS`."""
    errors = OFFSETS[None, :] - OFFSETS[:, None]
    weights = np.exp(-0.5 * (errors / noise_ticks) ** 2)
    # Timings past the ones tried are taken to fail, so aiming near either end is never best.
    return min(1.0, float((weights @ survived).max() / weights[len(OFFSETS) // 2].sum()))


def longest_run(survived: NDArray[np.bool_]) -> int:
    failures = np.flatnonzero(~np.concatenate([[False], survived, [False]]))
    return int(np.diff(failures).max() - 1)

"""One question to the search, from its budget to its answer."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from obbydsl.budgets import DEFAULT_SECONDS
from obbydsl.errors import UsageError
from obbydsl.scene import Constraints, Scene
from obbydsl.solve.reach import DeadEnd, Reach, find_dead_end, reach_of
from obbydsl.solve.route import Route
from obbydsl.solve.search import Search


@dataclass(frozen=True)
class Answer:
    """What a search found. With no routes it means "none found", and never "impossible"."""

    constraints: Constraints
    routes: tuple[Route, ...]
    search_seconds: float
    """Searching, shortening and replaying, but not compiling the level or loading kernels."""
    steps: int
    """How many actions were simulated."""
    cells: int
    """How many distinct states were archived."""
    reach: Reach
    dead_end: DeadEnd | None
    """Where the search stopped, if it found no route."""

    @property
    def solved(self) -> bool:
        return bool(self.routes)

    @property
    def effort(self) -> str:
        return f"{self.steps:,} steps"


@dataclass(frozen=True)
class Budget:
    """When a search gives up. Either limit may be infinite."""

    seconds: float
    steps: float

    @staticmethod
    def of(seconds: float | None, steps: int | None) -> Budget:
        if seconds is None:
            seconds = DEFAULT_SECONDS if steps is None else math.inf
        if not seconds > 0 or (steps is not None and steps < 1):
            raise UsageError("the budget of a search must be more than 0")
        return Budget(seconds, steps or math.inf)

    def is_spent(self, seconds: float, steps: int) -> bool:
        return seconds >= self.seconds or steps >= self.steps


def default_constraints(scene: Scene) -> Constraints:
    """Those of the level's first `expect route`, if it has one."""
    claims = (claim for claim in scene.expectations if claim.kind == "route")
    return next((claim.constraints for claim in claims), Constraints())


def solve(
    scene: Scene,
    constraints: Constraints | None = None,
    *,
    seed: int = 0,
    seconds: float | None = None,
    steps: int | None = None,
    shorten: bool = True,
    device: Any = "cpu",
    threads: int | None = None,
    cancelled: Callable[[], bool] = bool,
) -> Answer:
    """Look for a route until `seconds` or `steps` are spent, or `cancelled()` is true.

    The budget only decides when to give up: a seed finds the same route with any that is enough.
    Without `constraints`, those of the level's first `expect route` apply.
    """
    budget = Budget.of(seconds, steps)
    if constraints is None:
        constraints = default_constraints(scene)
    search = Search(scene, constraints, seed=seed, device=device, threads=threads)

    started = time.perf_counter()
    while search.can_go_on and not (search.has_won or cancelled()):
        if budget.is_spent(time.perf_counter() - started, search.steps):
            break
        search.explore()
    if shorten and search.has_won:
        search.shorten(search.wins[0], cancelled)
    return answer_of(search, [search.route(cell) for cell in search.wins], started)


def answer_of(search: Search, routes: list[Route], started: float) -> Answer:
    """Sum up a search that began at `started`, by `time.perf_counter`."""
    return Answer(
        constraints=search.book.constraints,
        routes=tuple(routes),
        search_seconds=time.perf_counter() - started,
        steps=search.steps,
        cells=len(search.archive),
        reach=reach_of(search),
        dead_end=None if routes else find_dead_end(search),
    )

"""Finding a level's distinct routes: one search, with the route so far in the archive's key."""

from collections.abc import Callable, Collection
from dataclasses import replace
from time import perf_counter
from typing import Any

from obbydsl.errors import UsageError
from obbydsl.routes import RouteLabel, RouteLabeller, RouteTracker
from obbydsl.scene import Constraints, Scene
from obbydsl.solve.answer import Answer, Budget, answer_of, default_constraints
from obbydsl.solve.kernels.route_tags import tag_by_route
from obbydsl.solve.route import ReplayError, Route
from obbydsl.solve.search import Search, Tagger

MOST_ROUTES = 10_000

SPARE_WAYS = 2
"""Ways followed to each place for each route wanted, since some will lead nowhere."""

ROAMING_PER_ROUTE = 20_000
"""Steps."""

PATIENCE = 0.2
"""The share of a budget in seconds to spend on looking for one more route."""


def find_routes(
    scene: Scene,
    constraints: Constraints | None = None,
    *,
    limit: int,
    seed: int = 0,
    seconds: float | None = None,
    steps: int | None = None,
    shorten: bool = True,
    device: Any = "cpu",
    threads: int | None = None,
    cancelled: Callable[[], bool] = bool,
) -> Answer:
    """Like `solve`, but for up to `limit` routes, each with its own `label`, in their order.

    The search ends early once it has every route that the level's layout suggests.
    """
    if not 1 <= limit <= MOST_ROUTES:
        raise UsageError(f"the number of routes must be from 1 to {MOST_ROUTES:,}, not {limit}")
    budget = Budget.of(seconds, steps)
    labeller = RouteLabeller(scene)
    tracker = RouteTracker(labeller, device, width=SPARE_WAYS * limit)
    search = Search(
        scene,
        default_constraints(scene) if constraints is None else constraints,
        seed=seed,
        device=device,
        threads=threads,
        tagger=Tagger(tag_by_route, tracker.table),
    )

    started = perf_counter()
    wanted = limit if labeller.gates else len(labeller.candidates(limit))
    wins = _gather(search, tracker, wanted, budget, cancelled)
    if shorten:
        deadline = started + budget.seconds
        _shorten(search, tracker, wins.values(), lambda: cancelled() or perf_counter() > deadline)
    routes = [_confirmed(search.route(wins[label]), label, labeller) for label in sorted(wins)]
    return answer_of(search, routes, started)


def _gather(
    search: Search,
    tracker: RouteTracker,
    wanted: int,
    budget: Budget,
    cancelled: Callable[[], bool],
) -> dict[RouteLabel, int]:
    """The first winning cell of each route."""
    wins: dict[RouteLabel, int] = {}
    seen = 0
    started = perf_counter()
    deadline = budget.seconds
    while search.can_go_on and len(wins) < wanted and not cancelled():
        elapsed = perf_counter() - started
        if elapsed > deadline or budget.is_spent(elapsed, search.steps):
            break
        search.explore()
        tracker.answer()
        for cell in search.wins[seen:]:
            seen += 1
            label = tracker.label(int(search.archive.cells["progress"]["tag"]["key"][cell]))
            if label not in wins and len(wins) < wanted:
                wins[label] = cell
                deadline = 2 * elapsed + PATIENCE * budget.seconds
    return wins


def _shorten(
    search: Search, tracker: RouteTracker, cells: Collection[int], stop: Callable[[], bool]
) -> None:
    """A route is often first found by way of a whole loop, which only more roaming cuts out."""
    enough = search.steps + ROAMING_PER_ROUTE * len(cells)
    while search.steps < enough and search.can_go_on and not stop():
        search.explore()
        tracker.answer()
    for cell in cells:
        if not stop():
            search.shorten(cell, stop)


def _confirmed(route: Route, label: RouteLabel, labeller: RouteLabeller) -> Route:
    replayed = labeller.label(route.path, route.ground[1:])
    if replayed != label:
        raise ReplayError(
            f"the search found the route `{label}` through {route.scene.name}, but when replayed "
            f"it goes `{replayed}`. This is a fault in obby: please report it with the level"
        )
    return replace(route, label=label)

"""Finding a level's distinct routes: one search, with the route so far in the archive's key."""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import islice
from time import perf_counter
from typing import Any

import numpy as np

from obbydsl.errors import UsageError
from obbydsl.routes import RouteLabel, RouteLabeller, RouteTracker
from obbydsl.routes.stopping import AnalysisStopped, stopping_when
from obbydsl.scene import Constraints, Scene
from obbydsl.solve.answer import Answer, Budget, answer_of, default_constraints
from obbydsl.solve.kernels.route_tags import tag_by_route
from obbydsl.solve.reach import DeadEnd, Reach
from obbydsl.solve.route import ReplayError, Route
from obbydsl.solve.rules import check_names
from obbydsl.solve.search import Search, Tagger

MOST_ROUTES = 10_000

SPARE_WAYS = 2
"""Ways followed to each place for each route wanted, since some will lead nowhere."""

ROAMING_PER_ROUTE = 20_000
"""Steps."""

STALL = 100_000
"""After so many steps with no new way to anywhere, twice as many ways are followed."""

MOST_CANDIDATES = 2000
"""A level with more is not looked through for the routes by way of some waypoints."""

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
    patience: float = math.inf,
    shorten: bool = True,
    device: Any = "cpu",
    threads: int | None = None,
    cancelled: Callable[[], bool] = bool,
) -> Answer:
    """Like `solve`, but for up to `limit` routes, each with its own `label`, in their order.

    The search ends early once it has every route that the level's layout suggests. Working out
    that layout counts toward `seconds`.
    It gives up on one more route after `patience` steps, plus those that the others took.
    """
    if not 1 <= limit <= MOST_ROUTES:
        raise UsageError(f"the number of routes must be from 1 to {MOST_ROUTES:,}, not {limit}")
    budget = Budget.of(seconds, steps)
    if constraints is None:
        constraints = default_constraints(scene)
    check_names(scene, constraints)
    began = perf_counter()
    try:
        with stopping_when(lambda: cancelled() or perf_counter() - began > budget.seconds):
            labeller = RouteLabeller(scene)
            through = labeller.nodes_through(waypoint.part for waypoint in constraints.via)
            wanted = _wanted(labeller, through, limit)
    except AnalysisStopped:
        return _unsearched(scene, constraints, perf_counter() - began)
    analysed = perf_counter() - began
    tracker = RouteTracker(labeller, device, SPARE_WAYS * limit, favoured=through)
    search = Search(
        scene,
        constraints,
        seed=seed,
        device=device,
        threads=threads,
        tagger=Tagger(tag_by_route, tracker.table),
    )

    started = perf_counter() - analysed
    left = replace(budget, seconds=budget.seconds - analysed)
    wins = _gather(search, tracker, wanted, left, patience, cancelled)
    if shorten:
        deadline = started + budget.seconds
        _shorten(search, tracker, wins.values(), lambda: cancelled() or perf_counter() > deadline)
    routes = [_confirmed(search.route(wins[label]), label, labeller) for label in sorted(wins)]
    return answer_of(search, routes, started)


def _unsearched(scene: Scene, constraints: Constraints, seconds: float) -> Answer:
    goal = next(part for part in scene.parts if part.goal)
    hint = "its whole budget went on working out where the level branches"
    reach = Reach(np.zeros((0, 3), dtype=np.float32), ())
    return Answer(constraints, (), seconds, 0, 0, reach, DeadEnd(scene.spawn, goal, hint))


def _wanted(labeller: RouteLabeller, through: Collection[int], limit: int) -> int:
    """The most routes that there can be to find."""
    if labeller.gates:
        return limit
    looked_at = max(limit, MOST_CANDIDATES) if through else limit
    paths = list(islice(labeller.automaton.paths(), looked_at))
    if len(paths) == looked_at:
        return limit
    return min(limit, sum(set(path).issuperset(through) for path in paths))


def _gather(
    search: Search,
    tracker: RouteTracker,
    wanted: int,
    budget: Budget,
    patience: float,
    cancelled: Callable[[], bool],
) -> dict[RouteLabel, int]:
    """The first winning cell of each route.

    A way that only looks in at a waypoint's branch, and goes by another, is a last resort.
    """
    wins: dict[RouteLabel, int] = {}
    last_resorts: dict[RouteLabel, int] = {}
    seen = states = grown_at = 0
    started = perf_counter()
    left = budget
    while search.can_go_on and len(wins) < wanted and not cancelled():
        elapsed = perf_counter() - started
        if budget.is_spent(elapsed, search.steps) or left.is_spent(elapsed, search.steps):
            break
        search.explore()
        tracker.answer()
        if len(tracker) > states:
            states, grown_at = len(tracker), search.steps
        elif search.steps - grown_at > STALL:  # The ways followed may all break a constraint.
            tracker.widen()
            grown_at = search.steps
        for cell in search.wins[seen:]:
            seen += 1
            state = int(search.archive.cells["progress"]["tag"]["key"][cell])
            found = wins if tracker.has_all_favoured(state) else last_resorts
            if (label := tracker.label(state)) not in found and len(found) < wanted:
                found[label] = cell
                left = Budget(2 * elapsed + PATIENCE * budget.seconds, 2 * search.steps + patience)
    return wins or last_resorts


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

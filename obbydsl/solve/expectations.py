"""Checking a level's `expect` statements. Budgets are in steps, so any machine says the same."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from obbydsl.budgets import DEFAULT_STEPS
from obbydsl.scene import Expectation, Scene, Source
from obbydsl.solve.answer import Answer, solve
from obbydsl.solve.route import Route
from obbydsl.words import counted

MOST_PARTS_NAMED = 8
MOST_ROUTES_NAMED = 6


@dataclass(frozen=True)
class Finding:
    """The verdict on one expectation."""

    expectation: Expectation
    passed: bool
    message: str
    """What the search found, in a sentence that names parts and their lines."""
    answer: Answer

    @property
    def source(self) -> Source | None:
        return self.expectation.source

    @property
    def claim(self) -> str:
        return in_words(self.expectation)


def in_words(claim: Expectation) -> str:
    count = f"({claim.count})" if claim.count else ""
    return " ".join(filter(None, ["expect", claim.kind, count, str(claim.constraints)]))


def check_expectations(
    scene: Scene,
    *,
    steps: int = DEFAULT_STEPS,
    seed: int = 0,
    device: Any = "cpu",
    cancelled: Callable[[], bool] = bool,
) -> list[Finding]:
    """A finding for each of `scene.expectations`, in order, each with a budget of `steps`.

    Once `cancelled()` is true, this returns only the findings that were complete by then.
    """
    return list(each_finding(scene, steps=steps, seed=seed, device=device, cancelled=cancelled))


def each_finding(
    scene: Scene, *, cancelled: Callable[[], bool] = bool, **options: Any
) -> Iterator[Finding]:
    """`check_expectations`, one finding at a time."""
    for claim in scene.expectations:
        finding = check(scene, claim, cancelled=cancelled, **options)
        if cancelled():
            return
        yield finding


def check(scene: Scene, claim: Expectation, **options: Any) -> Finding:
    """The verdict on one claim. `options` are those of `solve`."""
    if claim.count is not None:
        return _count_routes(scene, claim, claim.count, **options)
    # Only a route that should not exist is shown, so only that is worth shortening.
    answer = solve(scene, claim.constraints, shorten=claim.kind == "no_route", **options)
    if not answer.solved:
        message = _none_found(answer)
    elif claim.kind == "route":
        message = f"found a route in {answer.effort}"
    else:
        message = f"found a route of {describe(answer.routes[0])}"
    return Finding(claim, answer.solved == (claim.kind == "route"), message, answer)


def _count_routes(scene: Scene, claim: Expectation, count: int, **options: Any) -> Finding:
    from obbydsl.solve.enumeration import find_routes  # Slow to import, and seldom needed.

    answer = find_routes(scene, claim.constraints, limit=count + 1, shorten=False, **options)
    found = len(answer.routes)
    if not found:
        return Finding(claim, False, _none_found(answer), answer)
    amount = f"{'at least ' if found > count else ''}{counted(found, 'route')}"
    message = f"found {amount} in {answer.effort}"
    if found != count:
        labels = [str(route.label) for route in answer.routes[:MOST_ROUTES_NAMED]]
        message += f": {'; '.join(labels)}{'; ...' if found > len(labels) else ''}"
    return Finding(claim, found == count, message, answer)


def _none_found(answer: Answer) -> str:
    return f"no route found in {answer.effort}: the search {answer.dead_end}"


def describe(route: Route) -> str:
    """Such as `3.2 s with 2 jumps: spawn > lift > goal`."""
    jumps = counted(route.jumps, "jump")
    return f"{route.seconds:.1f} s with {jumps}: {' > '.join(abridged(route.parts))}"


def abridged(names: list[str]) -> list[str]:
    if len(names) <= MOST_PARTS_NAMED + 1:
        return names
    half = MOST_PARTS_NAMED // 2
    return [*names[:half], f"({len(names) - 2 * half} more)", *names[-half:]]

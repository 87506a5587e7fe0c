"""The routes that a curriculum follows, and finding them."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Annotated

from pydantic import Field

from obbydsl.errors import ObbyError
from obbydsl.scene import Constraints, ObjectiveChoice, Scene, Training
from obbydsl.scene.base import Frozen
from obbydsl.scene.training import RoutesParameters
from obbydsl.sim import ACTION_SIZES
from obbydsl.solve import Answer, solve
from obbydsl.solve.enumeration import find_routes

logger = logging.getLogger("obby")

PATIENCE = 3_000_000
"""In steps. With gates, or a branch that cannot be played, search never knows that it is done."""

Action = tuple[
    Annotated[int, Field(ge=0, lt=ACTION_SIZES[0])],
    Annotated[int, Field(ge=0, lt=ACTION_SIZES[1])],
    Annotated[int, Field(ge=0, lt=ACTION_SIZES[2])],
    Annotated[int, Field(ge=0, lt=ACTION_SIZES[3])],
]


class Way(Frozen):
    """A route, as search played it."""

    actions: tuple[Action, ...] = ()
    """From the spawn to the goal."""
    choices: tuple[str, ...] | None = None
    """Its label, if the policy is asked for it."""


class Guide(Frozen):
    """The ways through one variant of a level, and what the search for them cost."""

    search_steps: int = Field(default=0, ge=0)
    search_seconds: float = Field(default=0, ge=0, allow_inf_nan=False)
    ways: tuple[Way, ...] = ()

    @property
    def or_spawn(self) -> tuple[Way, ...]:
        """Its ways or, if it has none, one that goes no farther than the spawn."""
        return self.ways or (Way(),)


def routes_to_find(objective: ObjectiveChoice) -> int:
    """How many distinct routes an objective wants searched for, at most."""
    if objective.name != "routes":
        return 0
    parameters = RoutesParameters.model_validate(objective.parameters)
    return parameters.limit if parameters.search else 0


def is_guided(settings: Training, objective: ObjectiveChoice) -> bool:
    return settings.curriculum or routes_to_find(objective) > 0


def find_guides(
    scenes: Sequence[Scene], settings: Training, threads: int | None = None, routes: int = 0
) -> tuple[Guide, ...]:
    """Search each variant of a level for any one way, or for up to `routes` distinct ones.

    A variant with no way is an error only if none has any.
    """
    search = partial(find_routes, limit=routes, patience=PATIENCE) if routes else partial(solve)
    guides, failures = [], []
    for scene in scenes:
        # Training pays for any way to the goal, so the limits of `expect route` do not apply.
        budget = settings.search_budget
        answer = search(scene, Constraints(), seed=settings.seed, steps=budget, threads=threads)
        guides.append(_guide_of(answer))
        if not answer.solved:
            failures.append(_describe_failure(scene, answer))
    if len(failures) == len(scenes):
        raise ObbyError(f"{failures[0]}. Raise `search_budget`, or train this level without search")
    for failure in failures:
        logger.warning("%s. Its episodes will all start at the spawn.", failure)
    return tuple(guides)


def _guide_of(answer: Answer) -> Guide:
    return Guide(
        search_steps=answer.steps,
        search_seconds=answer.search_seconds,
        ways=tuple(
            Way(
                actions=route.actions.tolist(), choices=route.label.choices if route.label else None
            )
            for route in answer.routes
        ),
    )


def _describe_failure(scene: Scene, answer: Answer) -> str:
    return (
        f"training found no route through `{scene.name}` (variant {scene.variant}) "
        f"in {answer.effort}: the search {answer.dead_end}"
    )

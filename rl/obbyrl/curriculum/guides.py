"""The routes that a curriculum follows: finding them, and the worlds that they pass through."""

import logging
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from obbydsl.compile import CompiledLevels
from obbydsl.errors import ObbyError
from obbydsl.scene import Constraints, Scene, Training
from obbydsl.scene.base import Frozen
from obbydsl.sim import ACTION_SIZES, Outcome, Simulator, Snapshot
from obbydsl.solve import Answer, solve

logger = logging.getLogger("obby")

Action = tuple[
    Annotated[int, Field(ge=0, lt=ACTION_SIZES[0])],
    Annotated[int, Field(ge=0, lt=ACTION_SIZES[1])],
    Annotated[int, Field(ge=0, lt=ACTION_SIZES[2])],
    Annotated[int, Field(ge=0, lt=ACTION_SIZES[3])],
]


class Guide(Frozen):
    """A route through one variant of a level, and what the search for it cost."""

    search_steps: int = Field(ge=0)
    search_seconds: float = Field(ge=0, allow_inf_nan=False)
    actions: tuple[Action, ...]
    """From the spawn to the goal. Empty if no route was found."""


def find_guides(
    scenes: Sequence[Scene], settings: Training, threads: int | None = None
) -> tuple[Guide, ...]:
    """Search each variant of a level. One with no route is an error only if none has any."""
    guides, failures = [], []
    for scene in scenes:
        # Training pays for any way to the goal, so the limits of `expect route` do not apply.
        budget = settings.search_budget
        answer = solve(scene, Constraints(), seed=settings.seed, steps=budget, threads=threads)
        guides.append(_guide_of(answer))
        if not answer.solved:
            failures.append(_describe_failure(scene, answer))
    if len(failures) == len(scenes):
        raise ObbyError(
            f"{failures[0]}. Raise `search_budget`, or train this level without the curriculum"
        )
    for failure in failures:
        logger.warning("%s. Its episodes will all start at the spawn.", failure)
    return tuple(guides)


def _guide_of(answer: Answer) -> Guide:
    return Guide(
        search_steps=answer.steps,
        search_seconds=answer.search_seconds,
        actions=answer.routes[0].actions.tolist() if answer.solved else (),
    )


def _describe_failure(scene: Scene, answer: Answer) -> str:
    return (
        f"the curriculum found no route through `{scene.name}` (variant {scene.variant}) "
        f"in {answer.effort}: the search {answer.dead_end}"
    )


def worlds_along(
    guides: Sequence[Guide], compiled: CompiledLevels
) -> tuple[Snapshot, NDArray[np.int64]]:
    """The world at the spawn and before each later action, scene after scene, and how many each
    scene has. They are replayed on the CPU, where the routes were found."""
    lengths = np.array([max(len(guide.actions), 1) for guide in guides])
    actions = np.zeros((lengths.max(), len(guides), len(ACTION_SIZES)), dtype=np.int32)
    for scene, guide in enumerate(guides):
        actions[: len(guide.actions), scene] = np.reshape(guide.actions, (-1, len(ACTION_SIZES)))

    simulator = Simulator(compiled, len(guides), device="cpu", threads=1, auto_reset="disabled")
    saved = [simulator.save()]
    for step, action in enumerate(actions[:-1], 1):
        running = simulator.step(action).outcome.numpy() == Outcome.RUNNING
        saved.append(simulator.save(running & (step < lengths)))
    worlds = Snapshot.join(saved)
    scenes = worlds.characters["level"]
    return worlds[np.argsort(scenes, kind="stable")], np.bincount(scenes)

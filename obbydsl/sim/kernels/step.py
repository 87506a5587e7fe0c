"""The kernel that steps, resets and observes a batch of worlds."""

from functools import cache
from typing import Any

import warp as wp

from obbydsl.compile.layout import NONE, Model
from obbydsl.sim.kernels.build import specialised_kernel
from obbydsl.sim.kernels.episode import act, begin_episode, collect_reward
from obbydsl.sim.kernels.observe import observe
from obbydsl.sim.kernels.state import RUNNING, Ref, States, World, copy_world, feet, open_world

# What a launch does. The first three take an action, and differ in when an ended episode resets.
SAME_STEP = 0
NEXT_STEP = 1
NO_RESET = 2
RESET = 3


@wp.struct
class Batch:
    """The live worlds, and how each one's next episode is to start."""

    states: States
    levels: wp.array[int]  # (worlds,)
    start_from: wp.array[int]  # (worlds,) An index into `starts`, or NONE for the spawn.
    starts: States
    selected: wp.array[wp.bool]  # (worlds,) Which ones RESET resets. It observes them all.


@wp.struct
class Transition:
    """The arrays of `Outputs`, which describes them."""

    observation: wp.array2d[float]
    final_observation: wp.array2d[float]
    reward: wp.array[float]
    outcome: wp.array[int]
    position: wp.array[wp.vec3]
    episode_steps: wp.array[int]
    ground: wp.array[int]


@wp.func(inline=True)
def report(world: Ref[World], out: Transition, row: int, reward: float) -> None:
    ground = world.character.ground
    out.reward[row] = reward
    out.outcome[row] = world.character.outcome
    out.position[row] = feet(world)
    out.episode_steps[row] = world.character.steps
    out.ground[row] = wp.where(ground == NONE, NONE, ground - world.level.first_part)


@wp.func(inline=True)
def restart(world: Ref[World], batch: Batch, index: int) -> None:
    saved = batch.start_from[index]
    world.last_pose.part = NONE
    if saved == NONE or saved >= batch.starts.characters.shape[0]:
        begin_episode(world, batch.levels[index])
    else:
        copy_world(batch.starts, saved, batch.states, index)
        world.character = batch.starts.characters[saved]
        world.character.steps = 0
        world.level = world.model.levels[world.character.level]


@cache
def step_kernel(features: int) -> Any:
    """The kernel for levels that use these features. Row i of its arrays is world `base + i`."""

    def step(
        first_row: int,
        base: int,
        mode: int,
        model: Model,
        batch: Batch,
        actions: wp.array2d[int],
        out: Transition,
    ) -> None:
        row = first_row + wp.tid()
        index = base + row
        world = open_world(model, batch.states, index, wp.static(features))

        acts = mode != RESET and world.character.outcome == RUNNING
        if acts:
            deaths = world.character.deaths
            act(world, wp.vec4i(actions[row, 0], actions[row, 1], actions[row, 2], actions[row, 3]))
            report(world, out, row, collect_reward(world, world.character.deaths - deaths))

        restarts = mode == NEXT_STEP and not acts
        if mode == RESET:
            restarts = batch.selected[index]
        elif mode == SAME_STEP and world.character.outcome != RUNNING:
            restarts = True
            observe(world, out.final_observation[row])
        if restarts:
            restart(world, batch, index)

        if not acts:
            report(world, out, row, 0.0)
        observe(world, out.observation[row])
        batch.states.characters[index] = world.character

    return specialised_kernel(step)

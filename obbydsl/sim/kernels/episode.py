"""Episodes: how they begin, what an action does, and what it pays."""

import warp as wp

from obbydsl.compile.layout import HEADINGS, INVERSE_DISTANCE, NONE, PROGRESS
from obbydsl.sim.kernels.broad_phase import Nearby
from obbydsl.sim.kernels.coast import coast
from obbydsl.sim.kernels.motion import NEVER, body_now
from obbydsl.sim.kernels.placement import place_on, recentre
from obbydsl.sim.kernels.state import (
    RUNNING,
    TIMED_OUT,
    WON,
    Character,
    Ref,
    World,
    footing_position,
)
from obbydsl.sim.kernels.tick import Intent, tick
from obbydsl.sim.kernels.vectors import outside

LEFT = 1
RIGHT = 2


@wp.struct
class Bearing:
    """The way to the next checkpoint or, after the last, to the nearest goal."""

    offset: wp.vec3  # To its centre.
    course_left: float  # To its nearest point, and from there along the rest of the course.


@wp.func(inline=True)
def forward(world: Ref[World], heading: int) -> wp.vec3:
    level = world.character.level
    direction = world.model.compass[level * HEADINGS + (heading & (HEADINGS - 1))]
    return wp.vec3(direction[0], 0.0, direction[1])


@wp.func(inline=True)
def find_bearing(world: Ref[World], position: wp.vec3) -> Bearing:
    first = world.level.first_target + world.character.stage
    past_checkpoints = world.character.stage == world.level.checkpoint_count
    best = Bearing(wp.vec3(), NEVER)
    for index in range(first, first + wp.where(past_checkpoints, world.level.goal_count, 1)):
        target = world.model.targets[index]
        body = body_now(world, target.part)
        offset = body.centre - position
        course_left = wp.length(outside(offset, body.extent + world.level.half)) + target.beyond
        if course_left < best.course_left:
            best.offset = offset
            best.course_left = course_left
    return best


@wp.func(inline=True)
def begin_episode(world: Ref[World], level: int) -> None:
    world.character = Character()
    world.character.level = level
    world.character.respawn = NONE
    world.level = world.model.levels[level]
    for slot in range(world.memory.shape[0]):
        world.memory[slot] = 0.0
    nearby = Nearby()
    place_on(world, nearby, world.level.spawn)
    world.character.course_left = find_bearing(world, world.character.position).course_left


@wp.func(inline=True)
def begin_action(world: Ref[World], action: wp.vec4i) -> Intent:
    """Take up an action (move, direction, turn, jump), and return what each of its ticks does."""
    turn = int(action[2] == LEFT) - int(action[2] == RIGHT)
    world.character.heading = (world.character.heading + turn) & (HEADINGS - 1)
    world.last_pose.part = NONE  # The caller may have put another state into this world.
    world.character.steps += 1
    world.character.touched = wp.uint64(0)
    world.character.against_wall = 0
    world.character.against_ceiling = 0
    world.character.found_footing = 0
    world.character.flown = wp.vec3()
    direction = forward(world, world.character.heading + 2 * action[1])
    return Intent(direction * float(action[0] != 0), action[3] != 0)


@wp.func(inline=True)
def goes_on(world: Ref[World]) -> bool:
    """After a tick: end the episode if its time is up, and tell whether it is still running."""
    if world.character.outcome == RUNNING and world.character.tick >= world.level.tick_limit:
        world.character.outcome = TIMED_OUT
    return world.character.outcome == RUNNING


@wp.func(inline=True)
def end_action(world: Ref[World]) -> None:
    recentre(world, world.character.position)


@wp.func(inline=True)
def act(world: Ref[World], action: wp.vec4i) -> None:
    """Take one action in a running world."""
    intent = begin_action(world, action)
    nearby = Nearby()
    for _ in range(coast(world, intent), world.level.ticks_per_action):
        tick(world, nearby, intent)
        if not goes_on(world):
            break
    end_action(world)


@wp.func(inline=True)
def collect_reward(world: Ref[World], new_deaths: int) -> float:
    """What the latest action earned."""
    won = world.character.outcome == WON
    position = world.character.position
    if world.level.shaping == PROGRESS:
        position = footing_position(world.character)
    course_left = find_bearing(world, position).course_left
    is_safe = world.character.found_footing != 0 and world.character.outcome == RUNNING
    if new_deaths > 0:
        world.character.set_back = 1
    elif is_safe and course_left <= world.character.course_left:
        world.character.set_back = 0
    if won:
        course_left = 0.0  # Even if it skipped checkpoints.
    elif world.level.shaping == PROGRESS and (world.character.set_back != 0 or not is_safe):
        # Settled on landing. If a death paid, agents would dive; if it cost, never jump.
        course_left = world.character.course_left
    gained = world.character.course_left - course_left
    world.character.course_left = course_left

    reward = wp.where(won, world.level.goal_reward, 0.0)
    reward += float(new_deaths) * world.level.death_reward
    if world.level.shaping == PROGRESS:
        reward += world.level.shaping_weight * gained
    elif world.level.shaping == INVERSE_DISTANCE:
        reward += world.level.shaping_weight / (1.0 + course_left)
    return reward

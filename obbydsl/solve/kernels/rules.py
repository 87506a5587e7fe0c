"""One action under a route's constraints, which are judged after every tick that meets anything."""

import warp as wp

from obbydsl.compile.layout import HEADINGS, NONE
from obbydsl.sim.kernels.broad_phase import Nearby
from obbydsl.sim.kernels.coast import coast
from obbydsl.sim.kernels.episode import begin_action, end_action
from obbydsl.sim.kernels.state import RUNNING, WON, Ref, World
from obbydsl.sim.kernels.tick import tick
from obbydsl.solve.kernels.tags import Tag

# A move is one of the compass's directions, or STILL, with or without the JUMP bit. Unlike an
# action it does not depend on the heading, so routes can be joined wherever they meet.
STILL = HEADINGS
JUMP = 2 * HEADINGS

FAILED = -1
"""Beside RUNNING and WON: the route has died, or has broken a constraint."""


@wp.struct
class Leg:
    """The part of a route between two waypoints. The last leg ends at the goal."""

    mark: wp.uint64  # Of the waypoint that ends it, or 0.
    part: int  # That waypoint, or NONE.
    most_jumps: int  # With more, this leg or a later one is out of reach.


@wp.struct
class Rules:
    legs: wp.array[Leg]
    avoided: wp.uint64
    deadline: int  # The last tick at which the goal counts.
    jump_cost: wp.int64  # What a jump counts for, in ticks, when two routes are compared.


@wp.struct
class Progress:
    """What a state has done that the world itself does not record."""

    tag: Tag
    leg: int
    footing: int  # The latest part that it stood on or clung to.
    air_ticks: int  # Since then.


@wp.func(inline=True)
def support(world: Ref[World]) -> int:
    """The part that the character stands on or clings to, or NONE."""
    return wp.where(world.character.truss != NONE, world.character.truss, world.character.ground)


@wp.func(inline=True)
def cost_of(world: Ref[World], rules: Rules) -> wp.int64:
    return wp.int64(world.character.tick) + wp.int64(world.character.jumps) * rules.jump_cost


@wp.func(inline=True)
def judge(world: Ref[World], rules: Rules, progress: Ref[Progress], touched: wp.uint64) -> int:
    """How a route stands after a tick that touched these marks."""
    if world.character.deaths > 0 or (touched & rules.avoided) != wp.uint64(0):
        return FAILED
    if world.character.jumps > rules.legs[progress.leg].most_jumps:
        return FAILED
    while (touched & rules.legs[progress.leg].mark) != wp.uint64(0):
        progress.leg = progress.leg + 1
    if world.character.outcome == WON and progress.leg == rules.legs.shape[0] - 1:
        return WON
    if world.character.outcome != RUNNING or world.character.tick >= rules.deadline:
        return FAILED
    return RUNNING


@wp.func(inline=True)
def make_move(world: Ref[World], rules: Rules, progress: Ref[Progress], move: int) -> int:
    """Do what `act` does, and return RUNNING, WON or FAILED."""
    world.character.heading = move & (HEADINGS - 1)
    intent = begin_action(world, wp.vec4i(int((move & STILL) == 0), 0, 0, move & JUMP))
    nearby = Nearby()
    touched = wp.uint64(0)
    passed = coast(world, intent)
    standing = judge(world, rules, progress, touched)
    while standing == RUNNING and passed < world.level.ticks_per_action:
        world.character.touched = wp.uint64(0)
        tick(world, nearby, intent)
        touched = touched | world.character.touched
        standing = judge(world, rules, progress, world.character.touched)
        passed += 1
    world.character.touched = touched
    end_action(world)

    progress.air_ticks = progress.air_ticks + world.level.ticks_per_action
    if support(world) != NONE:
        progress.footing = support(world)
        progress.air_ticks = 0
    return standing

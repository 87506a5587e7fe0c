"""Buttons, the clocks that they drive, and crates: all that a world keeps in its memory."""

import warp as wp

from obbydsl.compile.layout import (
    CRATE_GROUND,
    CRATE_OFFSET,
    CRATE_SLOTS,
    CRATE_TRAVEL,
    CRATE_VELOCITY,
    CRATES,
    NONE,
)
from obbydsl.compile.reach import CRATE_STEP_HEIGHT
from obbydsl.sim.kernels.broad_phase import Nearby
from obbydsl.sim.kernels.contact import begin_substep, belt_velocity, make_room, new_mover, settle
from obbydsl.sim.kernels.locomotion import keep_footing, rise_or_fall, walk
from obbydsl.sim.kernels.motion import body_at, clock_time
from obbydsl.sim.kernels.state import UP, Mover, Ref, World, recall, remember, uses
from obbydsl.sim.kernels.vectors import flat

PUSH_SHARE = 0.5
"""A crate goes at this share of the speed at which the character walks into it."""


@wp.func(inline=True)
def push_crate(world: Ref[World], crate: int, normal: wp.vec3, velocity: wp.vec3) -> None:
    """The crate gives way, square to the face that was pushed, during the next tick."""
    slot = world.model.behaviours[crate].crate_slot + CRATE_VELOCITY
    push = normal * (wp.dot(velocity, normal) * PUSH_SHARE)
    remember(world.memory, slot, push + UP * world.memory[slot + 1])


@wp.func(inline=True)
def tick_crate(world: Ref[World], nearby: Ref[Nearby], crate: Ref[Mover]) -> bool:
    """Move a crate through one tick. False means that it is lost."""
    world.fraction = 0.0
    while world.fraction < 1.0:
        sideways = flat(crate.velocity) + belt_velocity(world, crate.ground)
        span = begin_substep(world, crate, wp.length(sideways), crate.ground)
        if not make_room(world, nearby, crate, False):
            return False
        crate.wall = NONE
        walk(world, nearby, crate, sideways * span)
        if crate.ground != NONE:
            keep_footing(world, nearby, crate, sideways * span)
        if crate.ground == NONE:
            rise_or_fall(world, nearby, crate, world.level.gravity, span)
        settle(world, nearby, crate)
    return world.character.origin[1] + crate.position[1] + crate.half[1] >= world.level.abyss


@wp.func(inline=True)
def plan_crate(world: Ref[World], nearby: Ref[Nearby], part: int) -> None:
    """Work out a crate's travel for this tick. To all else it is then just a moving part."""
    slot = world.model.behaviours[part].crate_slot
    body = body_at(world, part, 0.0)
    crate = new_mover(body.centre, body.extent, CRATE_STEP_HEIGHT, part)
    crate.velocity = recall(world.memory, slot + CRATE_VELOCITY)
    crate.ground = int(world.memory[slot + CRATE_GROUND]) - 1
    if tick_crate(world, nearby, crate):
        remember(world.memory, slot + CRATE_TRAVEL, crate.position - body.centre)
        remember(world.memory, slot + CRATE_VELOCITY, UP * crate.velocity[1])
        world.memory[slot + CRATE_GROUND] = float(crate.ground + 1)
    else:
        for offset in range(CRATE_SLOTS):
            world.memory[slot + offset] = 0.0


@wp.func(inline=True)
def open_tick(world: Ref[World], nearby: Ref[Nearby]) -> None:
    """Fix which buttons count as pressed during this tick, and where the crates go."""
    pressed = wp.uint64(0)
    for button in range(world.level.button_count):
        if world.memory[button] > float(world.character.tick):
            pressed = pressed | wp.uint64(1) << wp.uint64(button)
    world.character.pressed = pressed
    if uses(world, CRATES):
        for index in range(world.level.crate_count):
            plan_crate(world, nearby, world.model.crates[world.level.first_crate + index])
    world.fraction = 0.0


@wp.func(inline=True)
def close_tick(world: Ref[World]) -> None:
    """Make the end of this tick the start of the next."""
    for index in range(world.level.clock_count):
        clock = world.model.clocks[world.level.first_clock + index]
        world.memory[clock.slot] = clock_time(world, clock, 1.0)
    if uses(world, CRATES):
        for index in range(world.level.crate_count):
            part = world.model.crates[world.level.first_crate + index]
            slot = world.model.behaviours[part].crate_slot
            travel = recall(world.memory, slot + CRATE_TRAVEL)
            offset = recall(world.memory, slot + CRATE_OFFSET)
            remember(world.memory, slot + CRATE_OFFSET, offset + travel)
            remember(world.memory, slot + CRATE_TRAVEL, wp.vec3())

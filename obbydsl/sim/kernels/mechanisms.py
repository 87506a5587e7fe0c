"""Buttons, the clocks that they drive, and crates: all that a world keeps in its memory."""

import warp as wp

from obbydsl.compile.layout import (
    CRATE_GROUND,
    CRATE_OFFSET,
    CRATE_SLOTS,
    CRATE_TRAVEL,
    CRATE_VELOCITY,
    CRATES,
)
from obbydsl.compile.reach import CRATE_STEP_HEIGHT
from obbydsl.sim.kernels.broad_phase import crate_ground
from obbydsl.sim.kernels.contact import has_fallen, new_mover
from obbydsl.sim.kernels.motion import body_at, clock_time
from obbydsl.sim.kernels.state import UP, Mover, Ref, World, recall, remember, uses

PUSH_SHARE = 0.5
"""A crate goes at this share of the speed at which the character walks into it."""


@wp.func(inline=True)
def push_crate(world: Ref[World], crate: int, normal: wp.vec3, velocity: wp.vec3) -> None:
    """The crate gives way, square to the face that was pushed, during the next tick."""
    slot = world.model.behaviours[crate].crate_slot + CRATE_VELOCITY
    push = normal * (wp.dot(velocity, normal) * PUSH_SHARE)
    remember(world.memory, slot, push + UP * world.memory[slot + 1])


@wp.func(inline=True)
def crate_mover(world: Ref[World], part: int) -> Mover:
    slot = world.model.behaviours[part].crate_slot
    body = body_at(world, part, 0.0)
    crate = new_mover(body.centre, body.extent, CRATE_STEP_HEIGHT, part)
    crate.velocity = recall(world.memory, slot + CRATE_VELOCITY)
    crate.ground = crate_ground(world, part)
    return crate


@wp.func(inline=True)
def store_crate(world: Ref[World], crate: Mover) -> None:
    """Keep a crate's travel for this tick. To whatever moves next, it is just a moving part."""
    slot = world.model.behaviours[crate.part].crate_slot
    if crate.crushed or has_fallen(world, crate):
        for offset in range(CRATE_SLOTS):
            world.memory[slot + offset] = 0.0  # It goes back to where it began.
    else:
        travel = crate.position - body_at(world, crate.part, 0.0).centre
        remember(world.memory, slot + CRATE_TRAVEL, travel)
        remember(world.memory, slot + CRATE_VELOCITY, UP * crate.velocity[1])
        world.memory[slot + CRATE_GROUND] = float(crate.ground + 1)


@wp.func(inline=True)
def open_tick(world: Ref[World]) -> None:
    """Fix which buttons count as pressed during this tick."""
    pressed = wp.uint64(0)
    for button in range(world.level.button_count):
        if world.memory[button] > float(world.character.tick):
            pressed = pressed | wp.uint64(1) << wp.uint64(button)
    world.character.pressed = pressed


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

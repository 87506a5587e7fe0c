"""Being touched, carried, pushed and crushed."""

import warp as wp

from obbydsl.compile.layout import CONVEYOR, CRATE, DYNAMICS, MOVES, NONE, REACTS, SOLID
from obbydsl.compile.reach import MAX_CARRY, MAX_PART_TRAVEL, MAX_PUSH, MAX_STRIDE, TOUCH, WIDEST
from obbydsl.sim.kernels.broad_phase import (
    Nearby,
    can_meet,
    fastest_part_nearby,
    gather,
    nearby_part,
)
from obbydsl.sim.kernels.motion import body_at, body_now, material_travel
from obbydsl.sim.kernels.shapes import gap_between
from obbydsl.sim.kernels.state import UP, Mover, Ref, World, has, part_has, uses
from obbydsl.sim.kernels.sweep import FLUSH, SLOP
from obbydsl.sim.kernels.touch import touch
from obbydsl.sim.kernels.vectors import flat, greater, lesser

MAX_PUSHES = 24


@wp.func
def new_mover(position: wp.vec3, half: wp.vec3, step_height: float, part: int) -> Mover:
    mover = Mover()
    mover.position = position
    mover.half = half
    mover.margin = lesser(lesser(half[0], half[1]), lesser(half[2], WIDEST))
    mover.step_height = step_height
    mover.part = part
    mover.feels = True
    mover.ground = NONE
    mover.truss = NONE
    mover.wall = NONE
    mover.grazed = NONE
    mover.destination = NONE
    return mover


@wp.func(inline=True)
def settle(world: Ref[World], nearby: Ref[Nearby], mover: Ref[Mover]) -> float:
    """Feel every part in contact, and back out of the solid ones. Returns the deepest overlap."""
    deepest = float(0.0)
    for index in range(nearby.count):
        part = nearby_part(world, nearby, index)
        flags = world.model.forms[part].flags
        if not can_meet(world, mover, part, flags):
            continue
        body = body_now(world, part)
        gap = gap_between(world, body, mover.position - body.centre, mover.half)
        if gap.distance < -FLUSH and has(flags, SOLID):
            deepest = greater(deepest, -gap.distance)
            mover.position += gap.normal * lesser(-gap.distance, MAX_PUSH * mover.margin)
        in_touch = gap.distance <= TOUCH or part == mover.grazed
        if mover.feels and in_touch and has(flags, REACTS):
            touch(world, mover, part, flags, gap.normal)
    mover.grazed = NONE
    return deepest


@wp.func(inline=True)
def make_room(world: Ref[World], nearby: Ref[Nearby], mover: Ref[Mover], placed: bool) -> None:
    """Gather the nearby parts, and get out of any that overlap. Failing that, be crushed."""
    for _ in range(MAX_PUSHES):
        gather(world, mover, nearby)
        if not (placed or (uses(world, DYNAMICS) and nearby.changing)):
            return
        if settle(world, nearby, mover) <= SLOP:
            return
        placed = True
    mover.crushed = True


@wp.func(inline=True)
def has_fallen(world: Ref[World], mover: Mover) -> bool:
    return world.character.origin[1] + mover.position[1] + mover.half[1] < world.level.abyss


@wp.func(inline=True)
def belt_velocity(world: Ref[World], ground: int) -> wp.vec3:
    if not part_has(world, ground, CONVEYOR):
        return wp.vec3()
    return flat(body_now(world, ground).rotation * world.model.behaviours[ground].belt)


@wp.func(inline=True)
def begin_substep(world: Ref[World], mover: Ref[Mover], sideways: float) -> float:
    """Let as much time pass as is safe, being carried meanwhile. Returns that time."""
    upward = wp.abs(mover.velocity[1]) + world.level.gravity
    own_speed = greater(sideways * greater(world.level.slope_tangent, 1.0), upward)
    haste = own_speed / MAX_STRIDE
    if uses(world, DYNAMICS):
        haste = greater(haste, fastest_part_nearby(world, mover) / MAX_PART_TRAVEL)

    start = world.fraction
    left = 1.0 - start
    world.fraction = 1.0
    if haste * left > mover.margin:
        world.fraction = start + left / wp.ceil(haste * left / mover.margin)

    carrier = wp.where(mover.truss != NONE, mover.truss, mover.ground)
    if uses(world, DYNAMICS) and part_has(world, carrier, MOVES | CRATE):
        soles = mover.position - UP * mover.half[1]
        travel = material_travel(body_at(world, carrier, start), body_now(world, carrier), soles)
        if wp.length(travel) <= MAX_CARRY * mover.margin:
            mover.position += travel
    return world.fraction - start

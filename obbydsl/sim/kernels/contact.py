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
from obbydsl.sim.kernels.motion import Body, body_at, body_now, material_travel
from obbydsl.sim.kernels.shapes import Gap, gap_between
from obbydsl.sim.kernels.state import UP, Mover, Ref, World, has, part_has, uses
from obbydsl.sim.kernels.sweep import FLUSH, SLOP, is_floor, sweep
from obbydsl.sim.kernels.touch import touch
from obbydsl.sim.kernels.vectors import flat, greater, lesser, world_axis

MAX_PUSHES = 24
DODGE_DIRECTIONS = 5
DODGE_LENGTHS = 3
STANDING_REACH = 0.1
"""In studs: enough to feel a touch, and to find the ground underfoot."""


@wp.func
def new_mover(position: wp.vec3, half: wp.vec3, step_height: float, part: int) -> Mover:
    mover = Mover()
    mover.position = position
    mover.half = half
    mover.margin = lesser(lesser(half[0], half[1]), lesser(half[2], WIDEST))
    mover.reach = wp.vec3(STANDING_REACH)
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
def prefer_as_ground(
    world: Ref[World], mover: Ref[Mover], part: int, body: Body, normal: wp.vec3
) -> None:
    """Of floors that are level with each other, the smallest one under its centre holds it.

    So a patch of ice that is set into a floor is slippery, and a ferry takes whoever is aboard.
    """
    offset = wp.abs(mover.position - body.centre) - body.extent
    if has(body.flags, SOLID) and is_floor(world, normal) and greater(offset[0], offset[2]) < 0.0:
        held_by = body_now(world, mover.ground)
        offset = wp.abs(mover.position - held_by.centre) - held_by.extent
        smaller = body.extent[0] * body.extent[2] < held_by.extent[0] * held_by.extent[2]
        if smaller or greater(offset[0], offset[2]) > 0.0:
            mover.ground = part


@wp.func(inline=True)
def way_out(world: Ref[World], gap: Gap, most: float) -> wp.vec3:
    """Straight up out of a floor, or a platform that tips would shuffle its rider downhill."""
    if is_floor(world, gap.normal):
        return UP * lesser(-gap.distance / gap.normal[1], most)
    return gap.normal * lesser(-gap.distance, most)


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
            mover.position += way_out(world, gap, MAX_PUSH * mover.margin)
        if mover.ground != NONE and part != mover.ground and wp.abs(gap.distance) < SLOP:
            prefer_as_ground(world, mover, part, body, gap.normal)
        in_touch = gap.distance <= TOUCH or part == mover.grazed
        if mover.feels and in_touch and has(flags, REACTS):
            touch(world, mover, part, flags, gap.normal)
    mover.grazed = NONE
    return deepest


@wp.func(inline=True)
def push_clear(world: Ref[World], nearby: Ref[Nearby], mover: Ref[Mover], placed: bool) -> bool:
    """Gather the nearby parts, and get out of any that overlap. Returns whether it could."""
    for _ in range(MAX_PUSHES):
        gather(world, mover, nearby)
        if not (placed or (uses(world, DYNAMICS) and nearby.changing)):
            return True
        if settle(world, nearby, mover) <= SLOP:
            return True
        placed = True
    return False


@wp.func
def dodge(mover: Mover, number: int) -> wp.vec3:
    """Short dodges first: up a step, or along an axis."""
    share = wp.pow(3.0, float(number // DODGE_DIRECTIONS + 1 - DODGE_LENGTHS))
    direction = number % DODGE_DIRECTIONS
    if direction == 0:
        height = lesser(mover.step_height, mover.half[1])
        return UP * wp.where(mover.ground == NONE, 0.0, share * height)
    length = share * mover.margin * wp.where(direction % 2 == 0, 1.0, -1.0)
    return world_axis(wp.where(direction <= 2, 0, 2)) * length


@wp.func(inline=True)
def make_room(world: Ref[World], nearby: Ref[Nearby], mover: Ref[Mover]) -> None:
    """Give way to whatever has moved. Caught by an edge, dodge it; with no way out, be crushed."""
    caught_at = mover.position
    for attempt in range(DODGE_DIRECTIONS * DODGE_LENGTHS + 1):
        placed = attempt > 0 or (uses(world, DYNAMICS) and mover.carried)
        if push_clear(world, nearby, mover, placed) or not uses(world, DYNAMICS):
            return
        dodger = Mover()
        dodger = mover
        dodger.position = caught_at
        move = dodge(dodger, attempt % (DODGE_DIRECTIONS * DODGE_LENGTHS))
        dodger.reach = wp.abs(move) + wp.vec3(STANDING_REACH)
        gather(world, dodger, nearby)
        mover.position = caught_at + move * sweep(world, nearby, dodger, move).share
    mover.crushed = True


@wp.func(inline=True)
def fits(world: Ref[World], nearby: Ref[Nearby], mover: Ref[Mover]) -> bool:
    """Settle after a move. False means that it is wedged: leaving one part entered another."""
    overlap = float(0.0)
    for _ in range(2):
        overlap = settle(world, nearby, mover)
        if overlap == 0.0:
            break
    return overlap <= 0.5 * SLOP


@wp.func(inline=True)
def has_fallen(world: Ref[World], mover: Mover) -> bool:
    return world.character.origin[1] + mover.position[1] + mover.half[1] < world.level.abyss


@wp.func(inline=True)
def belt_velocity(world: Ref[World], ground: int) -> wp.vec3:
    if not part_has(world, ground, CONVEYOR):
        return wp.vec3()
    return flat(body_now(world, ground).rotation * world.model.behaviours[ground].belt)


@wp.func(inline=True)
def carry(world: Ref[World], mover: Ref[Mover], since: float) -> None:
    carrier = wp.where(mover.truss != NONE, mover.truss, mover.ground)
    if uses(world, DYNAMICS) and part_has(world, carrier, MOVES | CRATE):
        soles = mover.position - UP * mover.half[1]
        travel = material_travel(body_at(world, carrier, since), body_now(world, carrier), soles)
        if wp.length(travel) <= MAX_CARRY * mover.margin:
            mover.position += travel
            mover.carried = True


@wp.func(inline=False)  # Inlined, its divisions are done on every tick, needed or not.
def even_share(time: float, margin: float, haste: float) -> float:
    return time / wp.ceil(haste * time / margin)


@wp.func(inline=True)
def begin_substep(world: Ref[World], mover: Ref[Mover], velocity: wp.vec3) -> float:
    """Let as much time pass as is safe, being carried meanwhile. Returns that time."""
    sideways = wp.abs(velocity[0]) + wp.abs(velocity[2])  # Never less than the speed, and quicker.
    upward = greater(wp.abs(mover.velocity[1]) + world.level.gravity, world.level.climb_speed)
    up_slopes = sideways * world.level.slope_tangent
    haste = greater(greater(sideways, up_slopes), upward) * (1.0 / MAX_STRIDE)
    if uses(world, DYNAMICS):
        harmless = MAX_PART_TRAVEL * greater(haste, mover.margin)
        fastest = fastest_part_nearby(world, mover, harmless)
        haste = wp.where(fastest > harmless, fastest * (1.0 / MAX_PART_TRAVEL), haste)

    start = world.fraction
    left = 1.0 - start
    world.fraction = 1.0
    if haste * left > mover.margin:
        world.fraction = start + even_share(left, mover.margin, haste)
    span = world.fraction - start

    across = sideways + upward  # A steep face turns a fall sideways.
    mover.reach = wp.vec3(across, upward + up_slopes, across) * span + wp.vec3(STANDING_REACH)
    mover.reach += UP * wp.where(mover.ground == NONE, 0.0, mover.step_height)
    carry(world, mover, start)
    return span

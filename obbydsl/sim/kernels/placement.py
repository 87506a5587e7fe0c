"""Putting the character on a part: at the start, after a death, or through a teleporter."""

import warp as wp

from obbydsl.compile.layout import NONE, SOLID
from obbydsl.compile.reach import TOUCH
from obbydsl.sim.kernels.broad_phase import Nearby
from obbydsl.sim.kernels.contact import new_mover, push_clear
from obbydsl.sim.kernels.motion import Body, body_now, is_present
from obbydsl.sim.kernels.shapes import gap_between
from obbydsl.sim.kernels.state import CRUSHED, UP, Mover, Ref, World, has
from obbydsl.sim.kernels.sweep import SLOP, is_floor, no_hit, sweep_part
from obbydsl.sim.kernels.touch import end_episode

ORIGIN_STRIDE = 64.0


@wp.func(inline=True)
def character_mover(world: Ref[World]) -> Mover:
    mover = new_mover(world.character.position, world.level.half, world.level.step_height, NONE)
    mover.velocity = world.character.velocity
    mover.ground = world.character.ground
    mover.truss = world.character.truss
    return mover


@wp.func(inline=True)
def store_mover(world: Ref[World], mover: Mover) -> None:
    world.character.position = mover.position
    world.character.velocity = mover.velocity
    world.character.ground = mover.ground
    world.character.truss = mover.truss


@wp.func(inline=True)
def recentre(world: Ref[World], point: wp.vec3) -> None:
    """Bring the origin near to `point`. Whole strides add and subtract without rounding."""
    strides = point / ORIGIN_STRIDE
    shift = wp.vec3(wp.rint(strides[0]), wp.rint(strides[1]), wp.rint(strides[2])) * ORIGIN_STRIDE
    world.character.origin += shift
    world.character.position -= shift


@wp.func(inline=True)
def lower_onto(world: Ref[World], mover: Ref[Mover], part: int, body: Body) -> None:
    height = UP * (body.extent[1] + mover.half[1])
    mover.position = body.centre + height
    hit = no_hit()
    sweep_part(world, mover, -height, part, body, hit)
    mover.position -= height * hit.share
    if is_floor(world, hit.normal) and is_present(world, part, body.flags):
        mover.ground = part


@wp.func(inline=True)
def place_on(world: Ref[World], nearby: Ref[Nearby], part: int) -> None:
    """Stand the character on a solid part's centre, or at the bottom of a passable one."""
    recentre(world, world.model.forms[part].centre - world.character.origin)
    body = body_now(world, part)
    mover = new_mover(body.centre, world.level.half, world.level.step_height, NONE)
    mover.feels = False
    if has(body.flags, SOLID):
        lower_onto(world, mover, part, body)
    else:
        mover.position += UP * (mover.half[1] - body.extent[1])

    is_clear = bool(False)
    for attempt in range(2):
        wanted = mover.position
        is_clear = push_clear(world, nearby, mover, True)
        buried = not is_clear or wp.length(mover.position - wanted) > SLOP
        if has(body.flags, SOLID) or attempt > 0 or not buried:
            break
        mover.position = body.centre + UP * mover.half[1]  # The region is sunk into the floor.
    if not is_clear:
        end_episode(world, CRUSHED)
    store_mover(world, mover)
    world.character.pace = wp.vec3()
    world.character.flown = wp.vec3()
    world.character.arrival = part


@wp.func(inline=True)
def still_touches(world: Ref[World], mover: Mover, part: int, sideways: bool) -> bool:
    body = body_now(world, part)
    gap = gap_between(world, body, mover.position - body.centre, mover.half)
    if sideways and is_floor(world, wp.abs(gap.normal)):
        return False
    # Climbing straight up a truss that leans away opens a gap, which the next push closes.
    most = 2.0 * TOUCH + wp.where(sideways, world.level.climb_speed * wp.abs(gap.normal[1]), 0.0)
    return gap.distance <= most and is_present(world, part, body.flags)

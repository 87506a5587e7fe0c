"""Walking and falling, for the character and for crates."""

import warp as wp

from obbydsl.compile.layout import ALIGNED_BOX, CRATE, NONE
from obbydsl.scene.base import TERMINAL_VELOCITY, TICKS_PER_SECOND
from obbydsl.sim.kernels.broad_phase import Nearby
from obbydsl.sim.kernels.motion import body_now, is_present
from obbydsl.sim.kernels.state import UP, Mover, Ref, World, part_has
from obbydsl.sim.kernels.sweep import FLUSH, SLOP, advance, is_floor, no_hit, sweep_part
from obbydsl.sim.kernels.vectors import flat, greater

FASTEST_FALL = TERMINAL_VELOCITY / TICKS_PER_SECOND
STICK = 0.05
"""A body at rest stays on ground that is this many studs under it."""

CEILING = -0.5
"""A surface whose normal has a lower y than this ends a jump. A steeper overhang deflects it."""

MAX_DEFLECTIONS = 4


@wp.func(inline=True)
def slide(world: Ref[World], nearby: Ref[Nearby], mover: Ref[Mover], stride: wp.vec3) -> None:
    """Move sideways: up slopes at full speed, and along walls."""
    move = stride
    for _ in range(MAX_DEFLECTIONS):
        hit = advance(world, nearby, mover, move)
        if hit.part == NONE:
            break
        move = flat(move) * (1.0 - hit.share)
        if is_floor(world, hit.normal):
            move -= UP * (wp.dot(hit.normal, move) / hit.normal[1])
            continue
        # Too steep to stand on counts as upright, or pushing at it would climb it.
        wall_normal = wp.normalize(flat(hit.normal))
        move -= wall_normal * wp.dot(move, wall_normal)
        cornered = mover.wall != NONE and wp.dot(move, mover.wall_normal) < -1.0e-5
        mover.wall = hit.part
        mover.wall_normal = wall_normal
        if cornered or wp.dot(move, stride) <= 1.0e-8:
            break


@wp.func(inline=True)
def has_top_ahead(world: Ref[World], raised: Mover, stride: wp.vec3, part: int) -> bool:
    """Whether a part that is steep here can be stood on a little farther on, and no higher."""
    scout = Mover()
    scout = raised
    scout.position += wp.normalize(stride) * raised.margin
    body = body_now(world, part)
    hit = no_hit()
    sweep_part(world, scout, UP * -raised.step_height, part, body, hit)
    return hit.share > 0.0 and is_floor(world, hit.normal)


@wp.func(inline=True)
def step_up(world: Ref[World], nearby: Ref[Nearby], mover: Ref[Mover], stride: wp.vec3) -> bool:
    """Go up, across and down again. Returns whether that ends on a floor."""
    lift = mover.step_height * advance(world, nearby, mover, UP * mover.step_height).share
    mover.grazed = NONE  # The lift is only a probe: a low ceiling of lava has not been touched.
    slide(world, nearby, mover, stride)
    raised = Mover()
    raised = mover
    landing = advance(world, nearby, mover, UP * -(lift + STICK))
    if landing.part == NONE or is_floor(world, landing.normal):
        return landing.part != NONE
    mover.perched = has_top_ahead(world, raised, stride, landing.part)
    mover.ground = landing.part
    return mover.perched


@wp.func(inline=True)
def walk(world: Ref[World], nearby: Ref[Nearby], mover: Ref[Mover], stride: wp.vec3) -> None:
    if wp.length_sq(stride) == 0.0:
        return
    stepper = Mover()
    stepper = mover
    start = mover.position
    slide(world, nearby, mover, stride)
    if mover.wall == NONE or mover.ground == NONE or part_has(world, mover.wall, CRATE):
        return
    if step_up(world, nearby, stepper, stride):
        gain = wp.dot(stepper.position - mover.position, stride)
        rise = stepper.position[1] - start[1]
        if gain > 0.01 * wp.length_sq(stride) and rise <= mover.step_height + 2.0 * SLOP:
            if stepper.grazed == NONE:
                stepper.grazed = mover.grazed
            mover = stepper


@wp.func(inline=True)
def rests_on_ground(world: Ref[World], mover: Mover) -> bool:
    """The usual case, which needs no sweep: it is squarely on the level top that it was on."""
    body = body_now(world, mover.ground)
    gaps = wp.abs(mover.position - body.centre) - mover.half - body.extent
    on_top = wp.abs(gaps[1]) < FLUSH and greater(gaps[0], gaps[2]) < -SLOP
    return on_top and body.shape == ALIGNED_BOX and is_present(world, mover.ground, body.flags)


@wp.func(inline=True)
def keep_footing(
    world: Ref[World], nearby: Ref[Nearby], mover: Ref[Mover], stride: wp.vec3
) -> None:
    """Follow the ground down a slope, or else leave it."""
    if rests_on_ground(world, mover):
        return
    follower = Mover()
    follower = mover
    depth = wp.length(stride) * world.level.slope_tangent + STICK
    hit = advance(world, nearby, follower, UP * -depth)
    mover.ground = NONE
    if is_floor(world, hit.normal):
        mover = follower
        mover.ground = hit.part


@wp.func(inline=True)
def fly(world: Ref[World], nearby: Ref[Nearby], mover: Ref[Mover], rise: float) -> None:
    """Move up or down: land on floors, stop at ceilings, and slip off what is steep."""
    move = UP * rise
    earlier = wp.vec3()
    for _ in range(MAX_DEFLECTIONS):
        hit = advance(world, nearby, mover, move)
        if hit.part == NONE:
            break
        move *= 1.0 - hit.share
        slip = move - hit.normal * wp.dot(move, hit.normal)
        blocked = is_floor(world, hit.normal) or hit.normal[1] < CEILING
        if wp.dot(slip, earlier) < -1.0e-6:  # Between two faces, only their crease leads on.
            crease = wp.normalize(wp.cross(hit.normal, earlier))
            slip = crease * wp.dot(move, crease)
            blocked = blocked or wp.length_sq(crease) == 0.0
            blocked = blocked or wp.length(flat(crease)) >= world.level.slope_cosine
        if blocked:
            mover.velocity[1] = 0.0
            mover.hit_ceiling = rise > 0.0
            mover.ground = wp.where(rise > 0.0, NONE, hit.part)
            break
        earlier = hit.normal
        move = slip


@wp.func
def speed_after(upward: float, pull: float) -> float:
    return greater(upward - pull, -FASTEST_FALL)


@wp.func(inline=True)
def rise_or_fall(
    world: Ref[World], nearby: Ref[Nearby], mover: Ref[Mover], gravity: float, span: float
) -> None:
    """Follow the exact parabola for `span` ticks."""
    before = mover.velocity[1]
    after = speed_after(before, gravity * span)
    mover.velocity[1] = after
    fly(world, nearby, mover, 0.5 * (before + after) * span)

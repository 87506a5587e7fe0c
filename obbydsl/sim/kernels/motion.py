"""Where a part is, and whether it is there at all. Both are closed-form in time."""

import warp as wp

from obbydsl.compile.layout import (
    BACK_AND_FORTH,
    BLINKS,
    CRATE,
    CRATE_OFFSET,
    CRATE_TRAVEL,
    CRATES,
    DOOR,
    DYNAMICS,
    FADES,
    MOVES,
    NONE,
    ONCE,
    VANISHES,
    Clock,
    Motion,
)
from obbydsl.sim.kernels.state import Pose, Ref, World, has, now, recall, uses
from obbydsl.sim.kernels.vectors import greater, lesser

NEVER = 1.0e9


@wp.struct
class Body:
    """A part in its present pose, relative to the character's origin."""

    centre: wp.vec3
    extent: wp.vec3
    half: wp.vec3
    rotation: wp.mat33
    shape: int
    flags: int


@wp.func(inline=True)
def all_pressed(world: Ref[World], buttons: wp.uint64) -> bool:
    return (world.character.pressed & buttons) == buttons


@wp.func(inline=True)
def clock_time(world: Ref[World], clock: Clock, fraction: float) -> float:
    rate = wp.where(all_pressed(world, clock.buttons), 1.0, clock.released_rate)
    return lesser(greater(world.memory[clock.slot] + rate * fraction, 0.0), clock.length)


@wp.func(inline=True)
def cycle_share(world: Ref[World], motion: Motion, fraction: float) -> float:
    """How much of its cycle, or of its one trip, a motion has done."""
    time = float(world.character.tick) + fraction
    if motion.clock != NONE:
        time = clock_time(world, world.model.clocks[motion.clock], fraction)
    cycles = time / motion.duration + motion.phase
    return wp.where(motion.repeat == ONCE, lesser(cycles, 1.0), cycles - wp.floor(cycles))


@wp.func
def progress(motion: Motion, share: float) -> float:
    done = wp.where(motion.repeat == BACK_AND_FORTH, 1.0 - wp.abs(1.0 - 2.0 * share), share)
    if motion.smooth != 0:
        done = 0.5 - 0.5 * wp.cos(wp.pi * done)
    return done


@wp.func(inline=False)
def turn_pose(pose: Ref[Pose], motion: Motion, done: float, half: wp.vec3) -> None:
    angle = motion.angle * done
    along = wp.outer(motion.vector, motion.vector)
    across = wp.identity(n=3, dtype=float) - along
    # In this form an upright axis gives exact zeros and ones, so that tops stay level.
    turn = along + across * wp.cos(angle) + wp.skew(motion.vector) * wp.sin(angle)
    rotation = turn * pose.rotation
    pose.shift = motion.pivot + turn * (pose.shift - motion.pivot)
    pose.rotation = rotation
    pose.extent = wp.vec3(
        wp.dot(wp.abs(rotation[0]), half),
        wp.dot(wp.abs(rotation[1]), half),
        wp.dot(wp.abs(rotation[2]), half),
    )


@wp.func(inline=True)
def work_out_pose(world: Ref[World], part: int, fraction: float) -> Pose:
    form = world.model.forms[part]
    pose = Pose(part, float(world.character.tick) + fraction, wp.vec3(), form.extent, form.rotation)
    for index in range(form.first_motion, form.first_motion + form.motion_count):
        motion = world.model.motions[index]
        done = progress(motion, cycle_share(world, motion, fraction))
        if motion.angle == 0.0:
            pose.shift += motion.vector * done
        else:
            turn_pose(pose, motion, done, form.half)
    return pose


@wp.func(inline=True)
def body_at(world: Ref[World], part: int, fraction: float) -> Body:
    """A part's pose when `fraction` of the present tick has passed."""
    form = world.model.forms[part]
    centre = form.centre - world.character.origin
    body = Body(centre, form.extent, form.half, form.rotation, form.shape, form.flags)
    if uses(world, DYNAMICS) and has(form.flags, MOVES):
        time = float(world.character.tick) + fraction
        if world.last_pose.part != part or world.last_pose.time != time:
            world.last_pose = work_out_pose(world, part, fraction)
        body.centre += world.last_pose.shift
        body.extent = world.last_pose.extent
        body.rotation = world.last_pose.rotation
    if uses(world, CRATES) and has(form.flags, CRATE):
        slot = world.model.behaviours[part].crate_slot
        travel = recall(world.memory, slot + CRATE_TRAVEL)
        body.centre += recall(world.memory, slot + CRATE_OFFSET) + travel * fraction
    return body


@wp.func(inline=True)
def body_now(world: Ref[World], part: int) -> Body:
    return body_at(world, part, world.fraction)


@wp.func
def material_travel(before: Body, after: Body, point: wp.vec3) -> wp.vec3:
    """How far a point that is fixed to a part goes between two of the part's poses."""
    local = wp.transpose(before.rotation) * (point - before.centre)
    return (after.rotation - before.rotation) * local + (after.centre - before.centre)


@wp.func(inline=True)
def blink_share(world: Ref[World], part: int) -> float:
    cycles = now(world) / world.model.behaviours[part].blink_period
    cycles += world.model.behaviours[part].blink_phase
    return cycles - wp.floor(cycles)


@wp.func(inline=True)
def presence(world: Ref[World], part: int, flags: int) -> float:
    """Ticks until a part vanishes; or, if it is gone, minus the ticks until it is back."""
    behaviour = world.model.behaviours[part]
    left = float(NEVER)
    if has(flags, BLINKS) and behaviour.blink_share < 1.0:
        share = blink_share(world, part)
        until = wp.where(share < behaviour.blink_share, behaviour.blink_share - share, share - 1.0)
        left = until * behaviour.blink_period
    if has(flags, FADES):
        back_in = world.memory[behaviour.fade_slot] - now(world)
        if back_in > behaviour.fade_gone:
            left = lesser(left, back_in - behaviour.fade_gone)
        elif back_in > 0.0:
            left = lesser(left, -back_in)
    if has(flags, DOOR) and all_pressed(world, behaviour.door_buttons):
        left = -NEVER
    return left


@wp.func(inline=True)
def is_present(world: Ref[World], part: int, flags: int) -> bool:
    if uses(world, DYNAMICS) and has(flags, VANISHES):
        return presence(world, part, flags) > 0.0
    return True

"""One tick of the character. Training, search, replay and play all take it, unless they `coast`."""

import warp as wp

from obbydsl.compile.layout import CRATE, CRATES, DYNAMICS, ICE, NONE, TELEPORT, TRUSS
from obbydsl.sim.kernels.broad_phase import Nearby, crate_count
from obbydsl.sim.kernels.contact import begin_substep, belt_velocity, fits, has_fallen, make_room
from obbydsl.sim.kernels.locomotion import keep_footing, rise_or_fall, walk
from obbydsl.sim.kernels.mechanisms import (
    close_tick,
    crate_mover,
    open_tick,
    push_crate,
    store_crate,
)
from obbydsl.sim.kernels.placement import character_mover, place_on, still_touches, store_mover
from obbydsl.sim.kernels.state import (
    CRUSHED,
    FELL,
    RUNNING,
    WON,
    Mover,
    Ref,
    World,
    part_has,
    uses,
)
from obbydsl.sim.kernels.touch import end_episode
from obbydsl.sim.kernels.vectors import flat, greater


@wp.struct
class Intent:
    direction: wp.vec3  # A level unit vector, or zero to stand still.
    jump: bool


@wp.func(inline=True)
def steer(world: Ref[World], mover: Ref[Mover], direction: wp.vec3) -> None:
    boosted = world.character.tick < world.character.boosted_walk_until
    speed = wp.where(boosted, world.character.boosted_walk_speed, world.level.walk_speed)
    sideways = direction * speed
    if part_has(world, mover.ground, ICE):
        change = sideways - flat(mover.velocity)
        grip = world.model.behaviours[mover.ground].grip
        if wp.length(change) > grip:
            sideways = flat(mover.velocity) + wp.normalize(change) * grip
    mover.velocity = wp.vec3(sideways[0], mover.velocity[1], sideways[2])


@wp.func(inline=True)
def jump(world: Ref[World], mover: Ref[Mover], direction: wp.vec3) -> None:
    """Jump from the ground, or from a truss unless pushing against it."""
    on_truss = mover.truss != NONE
    can_let_go = on_truss and wp.dot(direction, world.character.truss_normal) > -0.1
    boosted = world.character.tick < world.character.boosted_jump_until
    speed = wp.where(boosted, world.character.boosted_jump_speed, world.level.jump_speed)
    if (mover.ground != NONE or can_let_go) and speed > 0.0:
        mover.velocity[1] = speed
        mover.ground = NONE
        mover.truss = NONE
        world.character.jumps += 1


@wp.func(inline=True)
def meet_wall(world: Ref[World], mover: Ref[Mover]) -> None:
    """Climb a truss, push a crate, or lose the speed that went into a wall."""
    world.character.against_wall = 1
    if part_has(world, mover.wall, TRUSS) and mover.velocity[1] <= world.level.climb_speed:
        mover.truss = mover.wall
        world.character.truss_normal = mover.wall_normal
        mover.velocity[1] = world.level.climb_speed
        mover.ground = NONE
    elif uses(world, CRATES) and part_has(world, mover.wall, CRATE) and mover.ground != NONE:
        push_crate(world, mover.wall, mover.wall_normal, mover.velocity)
    elif part_has(world, mover.ground, ICE):
        mover.velocity -= mover.wall_normal * wp.dot(mover.velocity, mover.wall_normal)


@wp.func(inline=True)
def substep(world: Ref[World], nearby: Ref[Nearby], mover: Ref[Mover]) -> None:
    if mover.truss != NONE and mover.velocity[1] <= world.level.climb_speed:
        mover.velocity[1] = 0.0  # It hangs, unless it goes on pushing.
    sideways = flat(mover.velocity) + belt_velocity(world, mover.ground)
    span = begin_substep(world, mover, sideways)
    make_room(world, nearby, mover)
    if mover.crushed:
        return

    start = mover.position
    mover.wall = NONE
    mover.perched = False
    walk(world, nearby, mover, sideways * span)
    if mover.wall != NONE and mover.part == NONE:
        meet_wall(world, mover)
    if mover.ground != NONE and not mover.perched:
        keep_footing(world, nearby, mover, sideways * span)
    if mover.ground == NONE:
        gravity = wp.where(mover.truss == NONE, world.level.gravity, 0.0)
        rise_or_fall(world, nearby, mover, gravity, span)
    if not fits(world, nearby, mover):
        mover.position = start
    if mover.launch > 0.0:
        mover.velocity[1] = greater(mover.velocity[1], mover.launch)
        mover.ground = NONE
        mover.launch = 0.0
        mover.bounced = True


@wp.func(inline=True)
def let_go(world: Ref[World], mover: Ref[Mover]) -> None:
    """Forget a truss, or the teleporter of arrival, once it has been left."""
    if mover.truss != NONE and not still_touches(world, mover, mover.truss, True):
        mover.truss = NONE
    arrival = world.character.arrival
    if part_has(world, arrival, TELEPORT) and not still_touches(world, mover, arrival, False):
        world.character.arrival = NONE


@wp.func(inline=True)
def revive(world: Ref[World]) -> int:
    """The checkpoint that a character whose episode has just ended goes on from, or NONE."""
    if world.character.outcome == WON:
        return NONE
    world.character.deaths += 1
    if world.character.respawn != NONE:
        world.character.outcome = RUNNING
        world.character.boosted_walk_until = 0
        world.character.boosted_jump_until = 0
    return world.character.respawn


@wp.func(inline=True)
def move_for_a_tick(world: Ref[World], nearby: Ref[Nearby], mover: Ref[Mover]) -> None:
    world.fraction = 0.0
    while world.fraction < 1.0:
        substep(world, nearby, mover)
        if mover.crushed or mover.destination != NONE or world.character.outcome != RUNNING:
            break


@wp.func(inline=True)
def take_orders(world: Ref[World], intent: Intent) -> Mover:
    mover = character_mover(world)
    steer(world, mover, intent.direction)
    if intent.jump:
        jump(world, mover, intent.direction)
    return mover


@wp.func(inline=True)
def take_stock(world: Ref[World], mover: Ref[Mover]) -> None:
    """Keep what became of the character in this tick."""
    let_go(world, mover)
    if mover.crushed:
        end_episode(world, CRUSHED)
    if has_fallen(world, mover):
        end_episode(world, FELL)
    world.character.pace = flat(mover.position - world.character.position)
    world.character.against_ceiling = world.character.against_ceiling | int(mover.hit_ceiling)
    if mover.ground != NONE or mover.truss != NONE or mover.bounced:
        world.character.found_footing = 1
        world.character.flown = wp.vec3()
    elif world.character.found_footing != 0:
        world.character.flown += mover.position - world.character.position
    store_mover(world, mover)


@wp.func(inline=True)
def tick(world: Ref[World], nearby: Ref[Nearby], intent: Intent) -> None:
    """Advance a running world by 1/60 s. `nearby` is scratch space."""
    if uses(world, DYNAMICS):
        open_tick(world)

    # Crates go first. Sharing one loop with the character halves the time to build a kernel.
    crates = crate_count(world)
    mover = Mover()
    for index in range(crates + 1):
        if index < crates:
            mover = crate_mover(world, world.model.crates[world.level.first_crate + index])
        else:
            mover = take_orders(world, intent)
        move_for_a_tick(world, nearby, mover)
        if index < crates:
            store_crate(world, mover)
    take_stock(world, mover)

    if uses(world, DYNAMICS):
        close_tick(world)
    world.character.tick += 1
    world.fraction = 0.0

    destination = mover.destination
    if world.character.outcome != RUNNING:
        destination = revive(world)
    if destination != NONE:
        place_on(world, nearby, destination)

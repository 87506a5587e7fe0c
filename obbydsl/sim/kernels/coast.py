"""Ticks in which the character meets nothing: it flies, or it walks on one plain floor.

Most ticks are like that. One look at the box around an action's whole path shows how many are, and
those need no sweeps. They end where `tick` would have, to within rounding.
"""

import warp as wp

from obbydsl.compile.layout import DYNAMICS, NONE, SOLID, TELEPORT
from obbydsl.compile.reach import REACH, WIDEST
from obbydsl.sim.kernels.broad_phase import candidate, candidate_count, cell_entries
from obbydsl.sim.kernels.contact import STANDING_REACH
from obbydsl.sim.kernels.locomotion import rests_on_ground, speed_after
from obbydsl.sim.kernels.mechanisms import close_tick, open_tick
from obbydsl.sim.kernels.placement import character_mover, store_mover
from obbydsl.sim.kernels.state import Mover, Ref, World, part_has, uses
from obbydsl.sim.kernels.tick import Intent, take_orders
from obbydsl.sim.kernels.vectors import flat, greater, largest


@wp.func(inline=True)
def is_undisturbed(world: Ref[World]) -> bool:
    """Whether only its orders and gravity act on the character."""
    character = world.character
    boosted_until = wp.max(character.boosted_walk_until, character.boosted_jump_until)
    if character.truss != NONE or character.tick < boosted_until:
        return False
    if part_has(world, character.arrival, TELEPORT) or part_has(world, character.ground, ~SOLID):
        return False
    return character.ground == NONE or rests_on_ground(world, character_mover(world))


@wp.func(inline=True)
def lowest_clear_height(world: Ref[World], middle: wp.vec3, spread: wp.vec3) -> float:
    """How high the character's centre must be, to clear all but its ground along a path."""
    body = world.level.half + wp.vec3(STANDING_REACH)
    lowest = world.level.abyss - world.character.origin[1]
    span = cell_entries(world, world.level.contact_grid, middle)
    for index in range(candidate_count(world, span)):
        part = candidate(world, span, index)
        bounds = world.model.bounds[part]
        centre = bounds.centre - world.character.origin
        gaps = wp.abs(centre - middle) - bounds.half - body - spread
        in_the_way = wp.where(part == world.character.ground, 0.0, largest(gaps)) < 0.0
        lowest = wp.where(in_the_way, greater(lowest, centre[1] + bounds.half[1] + body[1]), lowest)
    return lowest


@wp.func(inline=True)
def stays_on_ground(world: Ref[World], mover: Mover, travel: wp.vec3) -> bool:
    walker = Mover()
    walker = mover
    walker.position += travel
    return rests_on_ground(world, walker)


@wp.func(inline=True)
def coast(world: Ref[World], intent: Intent) -> int:
    """Pass an action's first ticks, for as long as they meet nothing. Returns how many."""
    ticks = world.level.coasting_ticks
    has_time = world.character.tick + ticks < world.level.tick_limit
    if ticks == 0 or not has_time or not is_undisturbed(world):
        return 0
    mover = take_orders(world, intent)  # If no tick passes, taking them again changes nothing.
    flies = mover.ground == NONE
    gravity = wp.where(flies, world.level.gravity, 0.0)

    time = float(ticks)
    travel = mover.velocity * time - wp.vec3(0.0, 0.5 * gravity * time * time, 0.0)
    spread = wp.abs(travel) * 0.5 + wp.vec3(0.0, 0.125 * gravity * time * time, 0.0)
    lowest = lowest_clear_height(world, mover.position + travel * 0.5, spread)
    is_clear = mover.position[1] > lowest and largest(spread) < REACH * WIDEST - STANDING_REACH
    if not flies:
        is_clear = is_clear and stays_on_ground(world, mover, travel)
    elif world.character.ground != NONE:
        lowest = mover.position[1] + STANDING_REACH

    passed = int(0)
    while is_clear and passed < ticks:
        speed = speed_after(mover.velocity[1], gravity)
        rise = 0.5 * (mover.velocity[1] + speed)
        position = mover.position + wp.vec3(mover.velocity[0], rise, mover.velocity[2])
        if position[1] <= lowest:
            break
        if uses(world, DYNAMICS):
            open_tick(world)
            close_tick(world)
        world.character.pace = flat(position - mover.position)
        world.character.tick += 1
        mover.position = position
        mover.velocity[1] = speed
        passed += 1
    world.character.found_footing = int(passed > 0 and not flies)
    store_mover(world, mover)
    return passed

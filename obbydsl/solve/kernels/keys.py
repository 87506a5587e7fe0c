"""Which states count as alike."""

import warp as wp

from obbydsl.compile.layout import CRATE_OFFSET, CRATES, DYNAMICS, ICE, NONE
from obbydsl.sim.kernels.motion import body_now
from obbydsl.sim.kernels.state import Ref, World, feet, part_has, recall, uses
from obbydsl.sim.kernels.vectors import largest
from obbydsl.solve.kernels.chance import mix
from obbydsl.solve.kernels.rules import Progress, support

PLACE_SIZE = wp.constant(wp.vec3(3.0, 4.0, 3.0))
CELL_SHAPE = wp.constant(wp.vec3(1.0, 1.5, 1.0))
AIR_COARSENESS = 3.0
FAR_CRATE_COARSENESS = 4.0
NEAR_CRATE = 2.0
SPEED_BIN = 0.1
"""In studs per tick."""

FEWEST_PHASES = 8


@wp.struct
class Grain:
    """How finely states are told apart. It gets finer whenever the search runs out of cells."""

    fineness: int
    studs: float
    ticks: int
    cycles: wp.array[int]  # For each part, the ticks after which what is near it repeats, or 0.
    long_flight: int  # The ticks in the air from which on states are archived.
    counts_jumps: bool


@wp.func
def mix_point(key: wp.uint64, point: wp.vec3, size: wp.vec3) -> wp.uint64:
    # The offset keeps round coordinates, where floors and spawns are, off the cells' edges.
    bins = wp.cw_div(point, size) + wp.vec3(0.43)
    return mix(
        mix(mix(key, int(wp.floor(bins[0]))), int(wp.floor(bins[1]))), int(wp.floor(bins[2]))
    )


@wp.func(inline=True)
def win_key(progress: Progress) -> wp.uint64:
    return mix(progress.tag.key, NONE)


@wp.func(inline=True)
def history_key(world: Ref[World], progress: Progress) -> wp.uint64:
    """All that decides which ways are open, besides where the character is."""
    key = mix(mix(progress.tag.key, progress.leg) ^ world.character.pressed, support(world))
    fast = world.character.tick < world.character.boosted_walk_until
    springy = world.character.tick < world.character.boosted_jump_until
    return mix(key, int(fast) + 2 * int(springy))


@wp.func(inline=True)
def mix_crates(world: Ref[World], start: wp.uint64, near: float, far: float) -> wp.uint64:
    """Add where the crates are: those beside the character, and the others if `far` is not 0."""
    key = start
    for index in range(wp.where(uses(world, CRATES), world.level.crate_count, 0)):
        part = world.model.crates[world.level.first_crate + index]
        body = body_now(world, part)
        gaps = wp.abs(body.centre - world.character.position) - body.extent - world.level.half
        size = wp.where(largest(gaps) < NEAR_CRATE, near, far)
        if size > 0.0:
            offset = recall(world.memory, world.model.behaviours[part].crate_slot + CRATE_OFFSET)
            key = mix_point(mix(key, int(size == near)), offset, wp.vec3(size))
    return key


@wp.func(inline=True)
def spot_key(world: Ref[World]) -> wp.uint64:
    size = PLACE_SIZE * wp.where(support(world) == NONE, AIR_COARSENESS, 1.0)
    return mix_point(wp.uint64(0), feet(world), size)


@wp.func(inline=True)
def place_key(world: Ref[World], progress: Progress) -> wp.uint64:
    key = mix(history_key(world, progress) + spot_key(world), 0)
    return mix_crates(world, key, PLACE_SIZE[0], 0.0)


@wp.func(inline=True)
def phase_of(world: Ref[World], grain: Grain, progress: Progress) -> int:
    if not uses(world, DYNAMICS):
        return 0
    cycle = grain.cycles[progress.footing]
    if cycle == 0:
        return 0
    return (world.character.tick % cycle) // wp.clamp(cycle // FEWEST_PHASES, 1, grain.ticks)


@wp.func(inline=True)
def cell_key(world: Ref[World], grain: Grain, progress: Progress) -> wp.uint64:
    flying = support(world) == NONE
    studs = grain.studs * wp.where(flying, AIR_COARSENESS, 1.0)
    key = mix(history_key(world, progress), grain.fineness)
    key = mix(mix_point(key, feet(world), CELL_SHAPE * studs), phase_of(world, grain, progress))
    if flying:
        key = mix(key, int(wp.floor(world.character.velocity[1])))
    if part_has(world, world.character.ground, ICE):
        key = mix_point(key, world.character.velocity, wp.vec3(SPEED_BIN))
    if grain.counts_jumps:
        key = mix(key, world.character.jumps)
    return mix_crates(world, key, studs, studs * FAR_CRATE_COARSENESS)

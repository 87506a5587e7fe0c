"""Filling in an observation. Every value lies within ±LIMIT, and most within ±1."""

import warp as wp

from obbydsl.compile.layout import (
    BLINKS,
    CRATE,
    CRATES,
    DYNAMICS,
    KILL,
    MOVES,
    NONE,
    ONCE,
    PACKET,
    Lanes,
)
from obbydsl.compile.reach import EYE_HEIGHT
from obbydsl.compile.sensors import (
    COLUMNS_PER_MOVER,
    CONTACT_COLUMN,
    HEADING_COLUMN,
    POSITION_COLUMN,
    TARGET_COLUMN,
    VELOCITY_COLUMN,
)
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.sim.kernels.broad_phase import candidate, candidate_count, cell_entries
from obbydsl.sim.kernels.episode import find_bearing, forward
from obbydsl.sim.kernels.motion import (
    blink_share,
    body_at,
    body_now,
    cycle_share,
    material_travel,
    presence,
)
from obbydsl.sim.kernels.rays import Rays, aim, cast
from obbydsl.sim.kernels.state import UP, Ref, World, feet, has, uses
from obbydsl.sim.kernels.vectors import greater, lesser, outside, to_local

LIMIT = 10.0
LENGTH_UNIT = 16.0
"""In studs."""

SPEED_UNIT = 32.0 / TICKS_PER_SECOND
TIME_UNIT = 2.0 * TICKS_PER_SECOND

RANKS_PER_SCAN = 4
PART_BITS = wp.constant(wp.int64(32))
UNRANKED = wp.constant(wp.int64(2**63 - 1))


@wp.func
def write_vector(row: wp.array[float], column: int, vector: wp.vec3) -> None:
    row[column] = lesser(greater(vector[0], -LIMIT), LIMIT)
    row[column + 1] = lesser(greater(vector[1], -LIMIT), LIMIT)
    row[column + 2] = lesser(greater(vector[2], -LIMIT), LIMIT)


@wp.func
def write_lanes(row: wp.array[float], column: int, count: int, values: Lanes) -> None:
    if count == PACKET:
        # One wide store. `Simulator.bind` has checked that the columns are adjacent.
        whole = wp.array(ptr=wp.address_of(row[column]), shape=(1,), dtype=Lanes)
        whole[0] = values
    else:
        for lane in range(count):
            row[column + lane] = values[lane]


@wp.func
def as_seen(vector: wp.vec3, ahead: wp.vec3) -> wp.vec3:
    """A vector as (right, up, ahead) of the character."""
    right = wp.vec3(-ahead[2], 0.0, ahead[0])
    return wp.vec3(wp.dot(vector, right), vector[1], wp.dot(vector, ahead))


@wp.func(inline=True)
def observe_self(world: Ref[World], row: wp.array[float], ahead: wp.vec3) -> None:
    character = world.character
    position = wp.cw_mul(feet(world) - world.level.centre, world.level.scale)
    write_vector(row, POSITION_COLUMN, position)
    velocity = character.pace + UP * character.velocity[1]
    write_vector(row, VELOCITY_COLUMN, as_seen(velocity, ahead) * (1.0 / SPEED_UNIT))
    row[HEADING_COLUMN] = ahead[0]
    row[HEADING_COLUMN + 1] = ahead[2]

    offset = find_bearing(world, character.position).offset
    distance = greater(wp.length(offset), 1.0e-6)
    write_vector(row, TARGET_COLUMN, as_seen(offset, ahead) * (1.0 / distance))
    row[TARGET_COLUMN + 3] = distance / (distance + 2.0 * LENGTH_UNIT)

    row[CONTACT_COLUMN] = float(character.ground != NONE)
    row[CONTACT_COLUMN + 1] = float(character.against_wall)
    row[CONTACT_COLUMN + 2] = float(character.against_ceiling)
    row[CONTACT_COLUMN + 3] = float(character.truss != NONE)


@wp.func(inline=True)
def observe_rays(world: Ref[World], row: wp.array[float], ahead: wp.vec3, eye: wp.vec3) -> None:
    per_range = 1.0 / world.model.sight.range
    rays = Rays()
    for packet in range(world.model.sight.packet_count):
        aim(world, rays, packet, ahead)
        cast(world, rays, eye)
        count = world.model.packets[packet].count
        rays.distance = rays.distance * per_range
        write_lanes(row, world.model.packets[packet].distance_column, count, rays.distance)
        if world.model.packets[packet].hazard_column != NONE:
            write_lanes(row, world.model.packets[packet].hazard_column, count, rays.hazard)


@wp.func(inline=True)
def rank_of(world: Ref[World], eye: wp.vec3, part: int) -> wp.int64:
    """Changing parts are ranked by the distance to their paths, so their order is steady.

    The distance's bits come first, which sort as it does, and then the part's number.
    """
    bounds = world.model.bounds[part]
    offset = bounds.centre - world.character.origin - eye
    half = bounds.half
    if uses(world, CRATES) and has(bounds.flags, CRATE):
        crate = body_now(world, part)
        offset = crate.centre - eye
        half = crate.extent
    distance = wp.length_sq(outside(offset, half))
    in_range = distance <= world.model.sight.range * world.model.sight.range
    distance += 0.001 * wp.length_sq(offset)  # Among overlapping paths, the nearer centre.
    rank = wp.int64(wp.cast(distance, wp.int32)) << PART_BITS | wp.int64(part)
    return wp.where(in_range, rank, UNRANKED)


@wp.func(inline=True)
def next_ranks(world: Ref[World], eye: wp.vec3, after: wp.int64) -> wp.vec4l:
    """The four lowest that come after one."""
    lowest = wp.vec4l(UNRANKED)
    span = cell_entries(world, world.level.mover_grid, eye)
    for index in range(candidate_count(world, span)):
        rank = rank_of(world, eye, candidate(world, span, index))
        rank = wp.where(rank > after, rank, UNRANKED)
        for place in range(RANKS_PER_SCAN):
            higher = wp.max(lowest[place], rank)
            lowest[place] = wp.min(lowest[place], rank)
            rank = higher
    return lowest


@wp.func(inline=True)
def beat(world: Ref[World], part: int, flags: int) -> wp.vec2:
    """The cosine and sine of where a part is in its cycle."""
    angle = float(0.0)
    if has(flags, MOVES):
        motion = world.model.motions[world.model.forms[part].first_motion]
        angle = cycle_share(world, motion, 0.0) * wp.where(motion.repeat == ONCE, wp.pi, wp.tau)
    elif has(flags, BLINKS):
        angle = blink_share(world, part) * wp.tau
    return wp.vec2(wp.cos(angle), wp.sin(angle))


@wp.func(inline=True)
def observe_mover(
    world: Ref[World], row: wp.array[float], column: int, ahead: wp.vec3, part: int
) -> None:
    """The part's nearest point and its velocity, its beat, its danger and how long it stays."""
    body = body_now(world, part)
    position = world.character.position
    offset = body.rotation * outside(to_local(body.rotation, body.centre - position), body.half)
    velocity = material_travel(body, body_at(world, part, 1.0), position + offset)
    write_vector(row, column, as_seen(offset, ahead) * (1.0 / LENGTH_UNIT))
    write_vector(row, column + 3, as_seen(velocity, ahead) * (1.0 / SPEED_UNIT))
    phase = beat(world, part, body.flags)
    row[column + 6] = phase[0]
    row[column + 7] = phase[1]
    row[column + 8] = float(has(body.flags, KILL))
    row[column + 9] = wp.clamp(presence(world, part, body.flags) / TIME_UNIT, -1.0, 1.0)


@wp.func(inline=True)
def observe_buttons(world: Ref[World], row: wp.array[float]) -> None:
    """1 for a pressed button, which falls to a half as its time runs out, and 0 for the others."""
    for button in range(world.model.sight.button_count):
        value = float(0.0)
        if button < world.level.button_count:
            ticks_left = world.memory[button] - float(world.character.tick)
            if ticks_left > 0.0:
                value = 0.5 + 0.5 * lesser(ticks_left / TIME_UNIT, 1.0)
        row[world.model.sight.button_column + button] = value


@wp.func(inline=True)
def observe(world: Ref[World], row: wp.array[float]) -> None:
    ahead = forward(world, world.character.heading)
    eye = world.character.position + UP * (EYE_HEIGHT * world.level.half[1])
    observe_self(world, row, ahead)
    observe_rays(world, row, ahead, eye)
    observe_buttons(world, row)

    ranks = wp.vec4l(wp.int64(NONE))
    for slot in range(world.model.sight.mover_count):
        column = world.model.sight.mover_column + slot * COLUMNS_PER_MOVER
        place = slot & (RANKS_PER_SCAN - 1)
        if uses(world, DYNAMICS) and place == 0:
            ranks = next_ranks(world, eye, ranks[RANKS_PER_SCAN - 1])
        if uses(world, DYNAMICS) and ranks[place] != UNRANKED:
            observe_mover(world, row, column, ahead, int(ranks[place]))
        else:
            for offset in range(COLUMNS_PER_MOVER):
                row[column + offset] = 0.0

"""Filling in an observation. Every value lies within ±LIMIT, and most within ±1."""

import warp as wp

from obbydsl.compile.layout import BLINKS, CRATE, DYNAMICS, KILL, MOVES, NONE, ONCE, PACKET, Lanes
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
    NEVER,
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

    offset = find_bearing(world).offset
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
        distances = rays.distance * per_range
        write_lanes(row, world.model.packets[packet].distance_column, count, distances)
        if world.model.packets[packet].hazard_column != NONE:
            write_lanes(row, world.model.packets[packet].hazard_column, count, rays.hazard)


@wp.struct
class Rank:
    """Changing parts are ranked by the distance to their paths, so their order is steady."""

    distance: float  # Squared.
    part: int


@wp.func(inline=True)
def next_mover(world: Ref[World], eye: wp.vec3, after: Rank) -> Rank:
    best = Rank(NEVER, NONE)
    span = cell_entries(world, world.level.mover_grid, eye)
    for index in range(candidate_count(world, span)):
        part = candidate(world, span, index)
        bounds = world.model.bounds[part]
        offset = bounds.centre - world.character.origin - eye
        half = bounds.half
        if has(bounds.flags, CRATE):
            crate = body_now(world, part)
            offset = crate.centre - eye
            half = crate.extent
        distance = wp.length_sq(outside(offset, half))
        if distance > world.model.sight.range * world.model.sight.range:
            continue
        distance += 0.001 * wp.length_sq(offset)  # Among overlapping paths, the nearer centre.
        later = distance > after.distance or (distance == after.distance and part > after.part)
        if later and distance < best.distance:
            best.distance = distance
            best.part = part
    return best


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

    rank = Rank(-1.0, NONE)
    for slot in range(world.model.sight.mover_count):
        column = world.model.sight.mover_column + slot * COLUMNS_PER_MOVER
        if uses(world, DYNAMICS):
            rank = next_mover(world, eye, rank)
        if uses(world, DYNAMICS) and rank.part != NONE:
            observe_mover(world, row, column, ahead, rank.part)
        else:
            for offset in range(COLUMNS_PER_MOVER):
                row[column + offset] = 0.0

"""Depth rays, a packet at a time.

The loop over parts is outside and the loop over rays inside, with no branches, so that LLVM
turns each inner loop into a few SIMD instructions. It does that only if the loop's body holds
nothing but scalars and elements of local vectors: one `wp.vec3`, or one `rays.x[lane]`, makes
rays five times slower.
"""

import warp as wp

from obbydsl.compile.layout import (
    ALIGNED_BOX,
    BALL,
    CYLINDER,
    KILL,
    PACKET,
    SHAPES,
    WEDGE,
    Lanes,
)
from obbydsl.sim.kernels.broad_phase import candidate, candidate_count, cell_entries
from obbydsl.sim.kernels.motion import NEVER, Body, body_now, is_present
from obbydsl.sim.kernels.state import Ref, World, has, uses
from obbydsl.sim.kernels.vectors import flat, greater, lesser

HAZARD_LEAD = 0.001
"""A hazard is seen in front of a floor that is flush with it, in studs."""


@wp.struct
class Rays:
    """Directions and their reciprocals, and the nearest hit so far along each."""

    x: Lanes
    y: Lanes
    z: Lanes
    per_x: Lanes
    per_y: Lanes
    per_z: Lanes
    distance: Lanes
    hazard: Lanes


@wp.struct
class Chords:
    """The stretch of each ray that lies inside a part. It is empty where `near` passes `far`."""

    near: Lanes
    far: Lanes


@wp.func
def reciprocal(value: float) -> float:
    """Huge where it would be infinite, so that multiplying it by zero gives no NaN."""
    return 1.0 / wp.where(wp.abs(value) < 1.0e-12, 1.0e-12, value)


@wp.func
def entering(start: float, per_stud: float, half: float) -> float:
    """The distance at which a ray enters the slab that lies within `half` of a plane."""
    return lesser((-half - start) * per_stud, (half - start) * per_stud)


@wp.func
def leaving(start: float, per_stud: float, half: float) -> float:
    return greater((-half - start) * per_stud, (half - start) * per_stud)


@wp.func
def along(rays: Ref[Rays], axis: wp.vec3) -> Lanes:
    """Each ray's component along an axis."""
    return rays.x * axis[0] + rays.y * axis[1] + rays.z * axis[2]


@wp.func
def reciprocals(values: Lanes) -> Lanes:
    result = Lanes()
    for lane in range(PACKET):
        result[lane] = reciprocal(values[lane])
    return result


@wp.func
def cut_by_slab(chords: Ref[Chords], start: float, per_stud: Lanes, half: float) -> None:
    near = chords.near
    far = chords.far
    for lane in range(PACKET):
        near[lane] = greater(near[lane], entering(start, per_stud[lane], half))
        far[lane] = lesser(far[lane], leaving(start, per_stud[lane], half))
    chords.near = near
    chords.far = far


@wp.func(inline=True)
def cut_by_ball(
    chords: Ref[Chords], start: wp.vec3, x: Lanes, y: Lanes, z: Lanes, radius: float
) -> None:
    """Or, with y left out of the start and the directions, by an endless cylinder."""
    start_x = start[0]
    start_y = start[1]
    start_z = start[2]
    near = chords.near
    far = chords.far
    for lane in range(PACKET):
        length_squared = x[lane] * x[lane] + y[lane] * y[lane] + z[lane] * z[lane]
        per_length = 1.0 / greater(length_squared, 1.0e-12)
        closest = -(start_x * x[lane] + start_y * y[lane] + start_z * z[lane]) * per_length
        miss_x = start_x + x[lane] * closest
        miss_y = start_y + y[lane] * closest
        miss_z = start_z + z[lane] * closest
        inside = radius * radius - miss_x * miss_x - miss_y * miss_y - miss_z * miss_z
        half_chord = wp.sqrt(wp.abs(inside) * per_length)
        near[lane] = wp.where(inside < 0.0, NEVER, greater(near[lane], closest - half_chord))
        far[lane] = lesser(far[lane], closest + half_chord)
    chords.near = near
    chords.far = far


@wp.func(inline=True)
def cut_by_turned_part(
    world: Ref[World], rays: Ref[Rays], chords: Ref[Chords], body: Body, eye: wp.vec3
) -> None:
    axes = wp.transpose(body.rotation)
    start = axes * (eye - body.centre)
    half = body.half
    x = along(rays, axes[0])
    y = along(rays, axes[1])
    z = along(rays, axes[2])
    if uses(world, SHAPES) and body.shape == BALL:
        cut_by_ball(chords, start, x, y, z, half[0])
        return
    cut_by_slab(chords, start[1], reciprocals(y), half[1])
    if uses(world, SHAPES) and body.shape == CYLINDER:
        cut_by_ball(chords, flat(start), x, Lanes(), z, half[0])
        return
    cut_by_slab(chords, start[0], reciprocals(x), half[0])
    cut_by_slab(chords, start[2], reciprocals(z), half[2])
    if uses(world, SHAPES) and body.shape == WEDGE:
        # The slope is the upper face of a slab whose lower face clears the far bottom edge.
        depth = half[1] * half[2]
        height = start[1] * half[2] - start[2] * half[1]
        cut_by_slab(chords, height + depth, reciprocals(y * half[2] - z * half[1]), depth)


@wp.func
def keep_nearest(rays: Ref[Rays], chords: Ref[Chords], hazard: float) -> None:
    near = chords.near
    far = chords.far
    distances = rays.distance
    hazards = rays.hazard
    lead = HAZARD_LEAD * (2.0 * hazard - 1.0)
    for lane in range(PACKET):
        distance = wp.where(near[lane] <= far[lane], near[lane], NEVER)
        hazards[lane] = wp.where(distance - lead < distances[lane], hazard, hazards[lane])
        distances[lane] = lesser(distance, distances[lane])
    rays.distance = distances
    rays.hazard = hazards


@wp.func(inline=True)
def cast_at(world: Ref[World], rays: Ref[Rays], body: Body, eye: wp.vec3) -> None:
    chords = Chords(Lanes(), Lanes(world.model.sight.range))
    if body.shape == ALIGNED_BOX:
        start = eye - body.centre
        cut_by_slab(chords, start[0], rays.per_x, body.extent[0])
        cut_by_slab(chords, start[1], rays.per_y, body.extent[1])
        cut_by_slab(chords, start[2], rays.per_z, body.extent[2])
    else:
        cut_by_turned_part(world, rays, chords, body, eye)
    keep_nearest(rays, chords, float(has(body.flags, KILL)))


@wp.func(inline=True)
def aim(world: Ref[World], rays: Ref[Rays], packet: int, ahead: wp.vec3) -> None:
    """Turn a packet's rays to face `ahead`."""
    x = world.model.packets[packet].x
    z = world.model.packets[packet].z
    rays.x = x * -ahead[2] - z * ahead[0]
    rays.y = world.model.packets[packet].y
    rays.z = x * ahead[0] - z * ahead[2]
    rays.per_x = reciprocals(rays.x)
    rays.per_y = reciprocals(rays.y)
    rays.per_z = reciprocals(rays.z)
    rays.distance = Lanes(world.model.sight.range)
    rays.hazard = Lanes()


@wp.func(inline=True)
def in_sight(world: Ref[World], offset: wp.vec3, half: wp.vec3) -> bool:
    sight = world.model.sight
    gaps = wp.abs(offset) - half
    x, y, z = greater(gaps[0], 0.0), greater(gaps[1], 0.0), greater(gaps[2], 0.0)
    across_squared = x * x + z * z
    depth = greater(half[1] - offset[1], 0.0) + HAZARD_LEAD
    over_the_rays = sight.descent * sight.descent * across_squared - depth * depth
    out_of_band = greater(offset[1] - sight.above, -offset[1] - sight.below) - half[1]
    out_of_range = across_squared + y * y - sight.range * sight.range
    return greater(over_the_rays, greater(out_of_band, out_of_range)) <= 0.0


@wp.func(inline=True)
def cast(world: Ref[World], rays: Ref[Rays], eye: wp.vec3) -> None:
    span = cell_entries(world, world.level.sight_grid, eye)
    for index in range(candidate_count(world, span)):
        part = candidate(world, span, index)
        bounds = world.model.bounds[part]
        if not in_sight(world, bounds.centre - world.character.origin - eye, bounds.half):
            continue
        if is_present(world, part, bounds.flags):
            cast_at(world, rays, body_now(world, part), eye)

"""Depth rays, a packet at a time.

The loop over parts is outside and the loop over rays inside, with no branches, so that LLVM
turns each inner loop into a few SIMD instructions.
"""

import warp as wp

from obbydsl.compile.layout import (
    ALIGNED_BOX,
    BALL,
    BOX,
    CYLINDER,
    KILL,
    PACKET,
    SHAPES,
    SOLID,
    WEDGE,
    Lanes,
)
from obbydsl.sim.kernels.broad_phase import cell_entries
from obbydsl.sim.kernels.motion import NEVER, Body, body_now, is_present
from obbydsl.sim.kernels.state import Ref, World, has, uses
from obbydsl.sim.kernels.vectors import flat, greater, lesser, outside, to_local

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


@wp.func(inline=True)
def reciprocal(value: float) -> float:
    """Huge where it would be infinite, so that multiplying it by zero gives no NaN."""
    return 1.0 / wp.where(wp.abs(value) < 1.0e-12, 1.0e-12, value)


@wp.func(inline=True)
def slab(start: float, per_stud: float, half: float) -> wp.vec2:
    """The distances at which a ray enters and leaves the space within `half` of a plane."""
    one = (-half - start) * per_stud
    other = (half - start) * per_stud
    return wp.vec2(lesser(one, other), greater(one, other))


@wp.func(inline=True)
def both(a: wp.vec2, b: wp.vec2) -> wp.vec2:
    return wp.vec2(greater(a[0], b[0]), lesser(a[1], b[1]))


@wp.func(inline=True)
def through_box(start: wp.vec3, per_stud: wp.vec3, half: wp.vec3) -> wp.vec2:
    sides = both(slab(start[0], per_stud[0], half[0]), slab(start[2], per_stud[2], half[2]))
    return both(sides, slab(start[1], per_stud[1], half[1]))


@wp.func(inline=True)
def through_round(start: wp.vec3, direction: wp.vec3, radius: float) -> wp.vec2:
    """Through a ball; or, with y left out of both vectors, an endless cylinder."""
    per_length = 1.0 / greater(wp.length_sq(direction), 1.0e-12)
    closest = -wp.dot(start, direction) * per_length
    inside = radius * radius - wp.length_sq(start + direction * closest)
    half_chord = wp.sqrt(greater(inside, 0.0) * per_length)
    return wp.vec2(wp.where(inside < 0.0, NEVER, closest - half_chord), closest + half_chord)


@wp.func(inline=True)
def through_shape(shape: int, half: wp.vec3, start: wp.vec3, direction: wp.vec3) -> wp.vec2:
    """Through a part, in its own frame. `shape` is a constant wherever this is inlined."""
    if shape == BALL:
        return through_round(start, direction, half[0])
    per_stud = wp.vec3(reciprocal(direction[0]), reciprocal(direction[1]), reciprocal(direction[2]))
    if shape == BOX:
        return through_box(start, per_stud, half)
    if shape == WEDGE:
        # The slope is the upper face of a slab whose lower face clears the far bottom edge.
        normal = wp.vec3(0.0, half[2], -half[1])
        depth = 2.0 * half[1] * half[2]
        under = slab(wp.dot(normal, start) + depth, reciprocal(wp.dot(normal, direction)), depth)
        return both(through_box(start, per_stud, half), under)
    side = through_round(flat(start), flat(direction), half[0])
    return both(side, slab(start[1], per_stud[1], half[1]))


@wp.func(inline=True)
def record(rays: Ref[Rays], lane: int, span: wp.vec2, hazard: float) -> None:
    entry = greater(span[0], 0.0)
    distance = wp.where(entry <= span[1], entry, NEVER)
    nearer = distance + HAZARD_LEAD * (1.0 - 2.0 * hazard) < rays.distance[lane]
    rays.hazard[lane] = wp.where(nearer, hazard, rays.hazard[lane])
    rays.distance[lane] = lesser(distance, rays.distance[lane])


@wp.func(inline=True)
def cast_at_turned(rays: Ref[Rays], shape: int, body: Body, eye: wp.vec3, hazard: float) -> None:
    start = to_local(body.rotation, eye - body.centre)
    for lane in range(PACKET):
        direction = to_local(body.rotation, wp.vec3(rays.x[lane], rays.y[lane], rays.z[lane]))
        record(rays, lane, through_shape(shape, body.half, start, direction), hazard)


@wp.func(inline=True)
def cast_at(world: Ref[World], rays: Ref[Rays], body: Body, eye: wp.vec3) -> None:
    hazard = float(has(body.flags, KILL))
    if body.shape == ALIGNED_BOX:
        for lane in range(PACKET):
            per_stud = wp.vec3(rays.per_x[lane], rays.per_y[lane], rays.per_z[lane])
            record(rays, lane, through_box(eye - body.centre, per_stud, body.extent), hazard)
    elif not uses(world, SHAPES) or body.shape == BOX:
        cast_at_turned(rays, BOX, body, eye, hazard)
    elif body.shape == BALL:
        cast_at_turned(rays, BALL, body, eye, hazard)
    elif body.shape == WEDGE:
        cast_at_turned(rays, WEDGE, body, eye, hazard)
    else:
        cast_at_turned(rays, CYLINDER, body, eye, hazard)


@wp.func(inline=True)
def aim(world: Ref[World], rays: Ref[Rays], packet: int, ahead: wp.vec3) -> None:
    """Turn a packet's rays to face `ahead`."""
    rays.x = world.model.packets[packet].x
    rays.y = world.model.packets[packet].y
    rays.z = world.model.packets[packet].z
    for lane in range(PACKET):
        x = -ahead[2] * rays.x[lane] - ahead[0] * rays.z[lane]
        z = ahead[0] * rays.x[lane] - ahead[2] * rays.z[lane]
        rays.x[lane] = x
        rays.z[lane] = z
        rays.per_x[lane] = reciprocal(x)
        rays.per_y[lane] = reciprocal(rays.y[lane])
        rays.per_z[lane] = reciprocal(z)
        rays.distance[lane] = world.model.sight.range
        rays.hazard[lane] = 0.0


@wp.func(inline=True)
def in_sight(world: Ref[World], offset: wp.vec3, half: wp.vec3) -> bool:
    sight = world.model.sight
    nearest = outside(offset, half)
    in_band = nearest[1] <= sight.above and nearest[1] >= -sight.below
    return in_band and wp.length_sq(nearest) <= sight.range * sight.range


@wp.func(inline=True)
def cast(world: Ref[World], rays: Ref[Rays], eye: wp.vec3) -> None:
    """Rays see what is solid and what kills."""
    span = cell_entries(world, world.level.sight_grid, eye)
    for entry in range(span[0], span[1]):
        part = world.model.entries[entry]
        bounds = world.model.bounds[part]
        if not has(bounds.flags, SOLID | KILL):
            continue
        if not in_sight(world, bounds.centre - world.character.origin - eye, bounds.half):
            continue
        if is_present(world, part, bounds.flags):
            cast_at(world, rays, body_now(world, part), eye)

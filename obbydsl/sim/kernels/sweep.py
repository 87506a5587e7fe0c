"""Moving a box in a straight line until it meets a solid part. No part is too thin to stop it."""

import warp as wp

from obbydsl.compile.layout import NONE, REACTS, SOLID, TRUSS
from obbydsl.sim.kernels.broad_phase import Nearby, can_meet, nearby_part
from obbydsl.sim.kernels.motion import Body, body_now
from obbydsl.sim.kernels.shapes import gap_between
from obbydsl.sim.kernels.state import Mover, Ref, World, has, part_has
from obbydsl.sim.kernels.vectors import largest

SLOP = 0.01
"""A surface stops only a move that would sink this far into it, so seams do not snag."""

FLUSH = 1.0e-4
"""Surfaces this close to level with each other differ only by rounding."""

SEAM_DEPTH = 5.0 * SLOP
CONVERGED = 0.001
GLANCING = 1.0e-5
MAX_NEWTON_STEPS = 16


@wp.struct
class Hit:
    part: int
    depth_share: float  # The share of the move at which it sinks by SLOP. Hits are ranked by it.
    share: float  # The share of the move at which it first touches.
    normal: wp.vec3
    left_face: wp.vec3  # The normal of a face that the move pressed on, and ran off the edge of.


@wp.func
def no_hit() -> Hit:
    return Hit(NONE, 1.0, 1.0, wp.vec3(), wp.vec3())


@wp.func(inline=True)
def sweep_part(
    world: Ref[World], mover: Mover, move: wp.vec3, part: int, body: Body, hit: Ref[Hit]
) -> None:
    """Newton's method on the gap. The gap is convex along a line, so no step overshoots."""
    offset = mover.position - body.centre
    share = float(0.0)
    pressed_on = wp.vec3()
    slop = wp.where(has(body.flags, TRUSS), 0.5 * SLOP, SLOP)  # A truss wins over a flush wall.
    for attempt in range(MAX_NEWTON_STEPS):
        gap = gap_between(world, body, offset + move * share, mover.half)
        closing = -wp.dot(gap.normal, move)
        room = gap.distance + slop
        if closing <= GLANCING:
            hit.left_face = wp.where(wp.length_sq(pressed_on) > 0.0, pressed_on, hit.left_face)
            break
        if room >= closing * (hit.depth_share - share):
            break
        if room < CONVERGED or attempt == MAX_NEWTON_STEPS - 1:
            hit.part = part
            hit.depth_share = share
            hit.share = wp.clamp(share + gap.distance / closing, 0.0, share)
            hit.normal = gap.normal
            break
        pressed_on = gap.normal * float(attempt == 0 and gap.distance < FLUSH)
        share += room / closing


@wp.func(inline=True)
def sweep(world: Ref[World], nearby: Ref[Nearby], mover: Mover, move: wp.vec3) -> Hit:
    hit = no_hit()
    for index in range(nearby.count):
        part = nearby_part(world, nearby, index)
        flags = world.model.forms[part].flags
        if has(flags, SOLID) and can_meet(world, mover, part, flags):
            body = body_now(world, part)
            halfway = mover.position + move * 0.5 - body.centre
            # Most parts, the floor among them, are clear of the box around the whole move.
            clearance = wp.abs(halfway) - wp.abs(move) * 0.5 - mover.half - body.extent
            if largest(clearance) < -2.0 * FLUSH:
                sweep_part(world, mover, move, part, body, hit)
    # A corner that dips into the seam between two turned parts meets the next one's hidden end.
    # What it has really met is the face that it was sliding on.
    sunk = -wp.dot(hit.left_face, move) * hit.share
    if hit.part != NONE and sunk > FLUSH and sunk < SEAM_DEPTH:
        hit.normal = hit.left_face
    return hit


@wp.func(inline=True)
def advance(world: Ref[World], nearby: Ref[Nearby], mover: Ref[Mover], move: wp.vec3) -> Hit:
    """Make as much of a move as is free."""
    hit = sweep(world, nearby, mover, move)
    mover.position += move * hit.share
    if part_has(world, hit.part, REACTS):
        mover.grazed = hit.part
    return hit


@wp.func(inline=True)
def is_floor(world: Ref[World], normal: wp.vec3) -> bool:
    return normal[1] >= world.level.slope_cosine

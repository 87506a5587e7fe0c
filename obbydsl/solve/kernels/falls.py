"""Telling a flight that may yet land from a fall into nothing, which is not worth archiving."""

import warp as wp

from obbydsl.compile.layout import GOAL, KILL
from obbydsl.sim.kernels.locomotion import FASTEST_FALL
from obbydsl.sim.kernels.state import Ref, World, has
from obbydsl.sim.kernels.vectors import flat, outside

MOST_PARTS_CHECKED = 4096
"""In a larger level, only this many are looked at, around the one that was left."""

SLACK = 1.0


@wp.func(inline=True)
def may_land(world: Ref[World], footing: int) -> bool:
    """Whether any harmless part, in any of its poses, is within reach of a flying character."""
    rising = world.character.velocity[1]
    gravity = world.level.gravity
    speed = wp.max(world.level.walk_speed, world.character.boosted_walk_speed)
    first = wp.max(footing - MOST_PARTS_CHECKED // 2, 0)
    found = bool(False)
    for part in range(first, wp.min(first + MOST_PARTS_CHECKED, world.level.part_count)):
        bounds = world.model.bounds[part]
        offset = bounds.centre - world.character.origin - world.character.position
        half = bounds.half + world.level.half + wp.vec3(SLACK)
        depth = half[1] - offset[1]  # How far it can fall before it is past the part.
        impact = rising * rising + 2.0 * gravity * depth
        if impact >= 0.0 and (has(bounds.flags, GOAL) or not has(bounds.flags, KILL)):
            ticks = (rising + wp.sqrt(impact)) / gravity + wp.max(depth, 0.0) / FASTEST_FALL
            if wp.length(flat(outside(offset, half))) <= speed * ticks:
                found = True
                break
    return found

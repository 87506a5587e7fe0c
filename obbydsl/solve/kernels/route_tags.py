"""The tag that keeps the states of different routes apart."""

import warp as wp

from obbydsl.routes.kernels.follow import RouteTable, follow_route
from obbydsl.sim.kernels.state import Ref, World, feet
from obbydsl.solve.kernels.tags import Tag


@wp.func(inline=True)
def tag_by_route(world: Ref[World], before: wp.vec3, tag: Tag, table: RouteTable) -> Tag:
    state = follow_route(table, int(tag.key), feet(world), world.character.ground)
    return Tag(wp.uint64(state), tag.note, state < 0)

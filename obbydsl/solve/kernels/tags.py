"""A tag rides along with each state, and keeps states with different histories apart."""

import warp as wp

from obbydsl.sim.kernels.state import Ref, World


@wp.struct
class Tag:
    """All zeros at the spawn."""

    key: wp.uint64  # States with different keys never share a cell.
    note: wp.vec4i  # Whatever else the tagger must remember.
    discard: bool  # Ends the rollout.


@wp.func(inline=True)
def keep_tag(world: Ref[World], before: wp.vec3, tag: Tag, data: int) -> Tag:
    return tag

"""The kernel that tells viewers and exporters where every part of a world is."""

from functools import cache
from typing import Any

import warp as wp

from obbydsl.compile.layout import CRATES, DYNAMICS, Model
from obbydsl.sim.kernels.build import specialised_kernel
from obbydsl.sim.kernels.motion import body_at, is_present
from obbydsl.sim.kernels.state import States, open_world


@cache
def poses_kernel() -> Any:
    def poses(
        model: Model,
        states: States,
        index: int,
        ticks_later: float,
        positions: wp.array[wp.vec3],
        rotations: wp.array[wp.mat33],
        present: wp.array[wp.bool],
    ) -> None:
        number = wp.tid()
        world = open_world(model, states, index, DYNAMICS | CRATES)
        world.character.origin = wp.vec3()
        world.fraction = ticks_later
        part = world.level.first_part + number
        body = body_at(world, part, ticks_later)
        positions[number] = body.centre
        rotations[number] = body.rotation
        present[number] = is_present(world, part, body.flags)

    return specialised_kernel(poses)

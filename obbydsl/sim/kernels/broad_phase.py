"""Finding the few parts that a mover can reach."""

from typing import Any

import warp as wp

from obbydsl.compile.layout import (
    CHANGES,
    CRATE,
    CRATE_GROUND,
    CRATE_TRAVEL,
    CRATES,
    DYNAMICS,
    NONE,
    Grid,
)
from obbydsl.compile.reach import REACH
from obbydsl.sim.kernels.motion import body_now, is_present
from obbydsl.sim.kernels.state import UP, Mover, Ref, World, has, recall, uses
from obbydsl.sim.kernels.vectors import largest, unsigned

SHORTLIST = 8
Shortlist: Any = wp.types.vector(length=SHORTLIST, dtype=wp.int32)


@wp.struct
class Nearby:
    """The parts within a mover's reach, or its whole cell if they overflow the shortlist."""

    parts: Shortlist
    count: int
    cell: wp.vec2i
    changing: bool  # Whether any of them might have moved into the mover.


@wp.func(inline=True)
def cell_entries(world: Ref[World], grid: Grid, point: wp.vec3) -> wp.vec2i:
    scaled = (world.character.origin + point) * grid.cells_per_stud
    x = int(wp.floor(scaled[0])) & (grid.shape[0] - 1)
    y = int(wp.floor(scaled[1])) & (grid.shape[1] - 1)
    z = int(wp.floor(scaled[2])) & (grid.shape[2] - 1)
    return world.model.cells[grid.first_cell + (x * grid.shape[1] + y) * grid.shape[2] + z]


@wp.func(inline=True)
def crate_count(world: Ref[World]) -> int:
    return wp.where(uses(world, CRATES), world.level.crate_count, 0)


@wp.func(inline=True)
def candidate_count(world: Ref[World], span: wp.vec2i) -> int:
    """A cell's candidates are its entries and then the crates, which may be anywhere."""
    return span[1] - span[0] + crate_count(world)


@wp.func(inline=True)
def candidate(world: Ref[World], span: wp.vec2i, index: int) -> int:
    entry = span[0] + index
    if uses(world, CRATES) and entry >= span[1]:
        return world.model.crates[world.level.first_crate + entry - span[1]]
    return unsigned(world.model.entries[unsigned(entry)])


@wp.func
def in_reach(mover: Mover, centre: wp.vec3, half: wp.vec3) -> bool:
    return largest(wp.abs(centre - mover.position) - half - mover.half - mover.reach) < 0.0


@wp.func(inline=True)
def may_reach(world: Ref[World], mover: Mover, part: int) -> bool:
    """Whether the mover can reach anywhere that the part ever goes."""
    bounds = world.model.bounds[part]
    centre = bounds.centre - world.character.origin
    return in_reach(mover, centre, bounds.half) and part != mover.part


@wp.func(inline=True)
def gather(world: Ref[World], mover: Mover, nearby: Ref[Nearby]) -> None:
    span = cell_entries(world, world.level.contact_grid, mover.position)
    count = int(0)
    nearby.changing = False
    for index in range(candidate_count(world, span)):
        part = candidate(world, span, index)
        if not may_reach(world, mover, part):
            continue
        if uses(world, DYNAMICS) and has(world.model.bounds[part].flags, CHANGES):
            body = body_now(world, part)
            if not in_reach(mover, body.centre, body.extent):
                continue
            nearby.changing = True
        nearby.parts[count & (SHORTLIST - 1)] = part
        count += 1
    nearby.cell = span
    nearby.count = wp.where(count > SHORTLIST, candidate_count(world, span), count)


@wp.func(inline=True)
def nearby_part(world: Ref[World], nearby: Ref[Nearby], index: int) -> int:
    if nearby.count > SHORTLIST:
        return candidate(world, nearby.cell, index)
    return nearby.parts[index]


@wp.func(inline=True)
def crate_ground(world: Ref[World], crate: int) -> int:
    return int(world.memory[world.model.behaviours[crate].crate_slot + CRATE_GROUND]) - 1


@wp.func(inline=True)
def can_meet(world: Ref[World], mover: Mover, part: int, flags: int) -> bool:
    if uses(world, CRATES) and mover.part != NONE and has(flags, CRATE):
        # A crate that rides on this one has yet to move, and must not pin it down.
        if part == mover.part or crate_ground(world, part) == mover.part:
            return False
    return is_present(world, part, flags)


@wp.func(inline=True)
def fastest_part_nearby(world: Ref[World], mover: Mover, at_least: float) -> float:
    """The top speed of any part that the mover may meet during this tick, or else `at_least`."""
    wary = Mover()
    wary = mover
    wary.reach = wp.vec3(REACH * mover.margin) + UP * mover.step_height
    fastest = at_least
    span = cell_entries(world, world.level.contact_grid, mover.position)
    for index in range(candidate_count(world, span)):
        part = candidate(world, span, index)
        speed = world.model.bounds[part].top_speed
        if uses(world, CRATES) and has(world.model.bounds[part].flags, CRATE):
            slot = world.model.behaviours[part].crate_slot
            speed = wp.length(recall(world.memory, slot + CRATE_TRAVEL))
        if speed > fastest and may_reach(world, wary, part):
            body = body_now(world, part)
            if in_reach(wary, body.centre, body.extent + wp.vec3(speed)):
                fastest = speed
    return fastest

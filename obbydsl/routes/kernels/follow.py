"""Finding where in the route network a character is, and following its route step by step."""

from functools import cache
from typing import Any

import warp as wp

from obbydsl.sim.kernels.build import specialised_kernel

NOWHERE = -1
"""In place of a symbol: nothing is learnt from this step."""

# In place of a state.
UNKNOWN = -1
ASKED = -2
DROPPED = -3


@wp.struct
class Zone:
    """A box that the feet can be in, with a grid of symbols on its floor."""

    centre: wp.vec3
    half: wp.vec3
    to_local: wp.mat33
    first_symbol: int
    columns: int
    rows: int


@wp.struct
class Atlas:
    """The symbol of every spot in a level."""

    zones: wp.array[Zone]
    touch_zones: int  # So many come first, and count ahead of the part underfoot.
    zone_symbols: wp.array[int]
    part_symbols: wp.array[int]
    halfway: wp.array[wp.vec4]  # For each part, the plane beyond which its symbol is one more.


@wp.struct
class RouteTable:
    atlas: Atlas
    moves: wp.array2d[int]  # (states, symbols) The next state.


@wp.func
def search_zones(atlas: Atlas, first: int, end: int, feet: wp.vec3) -> int:
    for index in range(first, end):
        zone = atlas.zones[index]
        spot = wp.cw_div(zone.to_local * (feet - zone.centre), zone.half)
        if wp.max(wp.abs(spot)) <= 1.0:
            column = wp.min(int(0.5 * (spot[0] + 1.0) * float(zone.columns)), zone.columns - 1)
            row = wp.min(int(0.5 * (spot[2] + 1.0) * float(zone.rows)), zone.rows - 1)
            symbol = atlas.zone_symbols[zone.first_symbol + row * zone.columns + column]
            if symbol != NOWHERE:
                return symbol
    return NOWHERE


@wp.func
def locate(atlas: Atlas, feet: wp.vec3, ground: int) -> int:
    symbol = search_zones(atlas, 0, atlas.touch_zones, feet)
    if symbol == NOWHERE and ground >= 0:
        beyond = wp.dot(atlas.halfway[ground], wp.vec4(feet[0], feet[1], feet[2], 1.0)) > 0.0
        symbol = atlas.part_symbols[ground] + wp.where(beyond, 1, 0)
    if symbol == NOWHERE:
        symbol = search_zones(atlas, atlas.touch_zones, atlas.zones.shape[0], feet)
    return symbol


@wp.func
def follow_route(table: RouteTable, state: int, feet: wp.vec3, ground: int) -> int:
    """The state after a step that ends at `feet`, on part `ground` of the scene or on -1.

    It is negative if the table does not have that move. The move is then asked of the host.
    """
    symbol = locate(table.atlas, feet, ground)
    if symbol == NOWHERE:
        return state
    after = table.moves[state, symbol]
    if after == UNKNOWN:
        table.moves[state, symbol] = ASKED  # Threads that race here all write the same.
    return after


@cache
def locate_kernel() -> Any:
    def locate_steps(
        atlas: Atlas, feet: wp.array[wp.vec3], ground: wp.array[int], symbols: wp.array[int]
    ) -> None:
        step = wp.tid()
        symbols[step] = locate(atlas, feet[step], ground[step])

    return specialised_kernel(locate_steps)

"""Following which choices of route each world's episode has made."""

import warp as wp

from obbydsl.compile.layout import NONE
from obbydsl.routes.kernels.follow import RouteTable, follow_route
from obbydsl.sim.kernels.build import specialised_kernel
from obbydsl.sim.kernels.state import RUNNING, WON, Character

# The columns of a world's episode.
SCENE = 0
STATE = 1
START = 2
CELL = 3

# The columns of a step's record. It has START and CELL as well.
BEFORE = 0
AFTER = 1

CODE = 3.0
"""In the column of the next choice. Observations are scaled to a deviation of 1."""

CELL_SIZE = 4.0
"""In studs."""

CELLS = 1 << 16
"""The cells of all scenes are hashed into this many. Cell 0 stands for not having landed yet."""


@wp.struct
class ChoiceTables:
    routes: wp.array[RouteTable]  # (scenes,)
    first_states: wp.array[int]  # (scenes,) Into `prefixes`, or NONE if it is not followed.
    prefixes: wp.array[wp.vec2i]  # For each state: the choices so far, and those of a win.
    depths: wp.array[int]  # For each state: how many choices it has made.
    of_start: wp.array[int]  # (starts,) The state at each of the curriculum's starts.


@wp.func
def cell_of(scene: int, position: wp.vec3) -> int:
    key = scene
    for axis in range(3):
        key = int(wp.rand_init(key, int(wp.floor(position[axis] / CELL_SIZE))))
    return key & (CELLS - 1)


@specialised_kernel
def follow_choices(
    tables: ChoiceTables,
    characters: wp.array[Character],  # (worlds,) like the rest. After a step and its resets.
    next_starts: wp.array[int],
    positions: wp.array[wp.vec3],  # These three are from before the resets.
    grounds: wp.array[int],
    outcomes: wp.array[int],
    episodes: wp.array[wp.vec4i],
    records: wp.array[wp.vec4i],
) -> None:
    world = wp.tid()
    episode = episodes[world]
    record = wp.vec4i(0, 0, episode[START], 0)
    first = tables.first_states[episode[SCENE]]
    if first != NONE:
        table = tables.routes[episode[SCENE]]
        state = follow_route(table, episode[STATE], positions[world], grounds[world])
        record[BEFORE] = tables.prefixes[first + episode[STATE]][0]
        record[AFTER] = tables.prefixes[first + state][int(outcomes[world] == WON)]
        episode[STATE] = state
        if grounds[world] != NONE:
            episode[CELL] = cell_of(episode[SCENE], positions[world])
        record[CELL] = episode[CELL]
    records[world] = record

    if outcomes[world] != RUNNING:
        episode = wp.vec4i(characters[world].level, 0, next_starts[world], 0)
        if episode[START] != NONE:
            episode[STATE] = tables.of_start[episode[START]]
    episodes[world] = episode


@specialised_kernel
def write_codes(
    tables: ChoiceTables,
    columns: wp.array2d[int],  # (starts, choices) Of the route that each start asks for.
    episodes: wp.array[wp.vec4i],
    codes: wp.array2d[float],
) -> None:
    """Show each world the next choice of the route that its episode is asked for."""
    world = wp.tid()
    episode = episodes[world]
    first = tables.first_states[episode[SCENE]]
    shown = int(NONE)
    if first != NONE and episode[START] != NONE:
        depth = wp.min(tables.depths[first + episode[STATE]], columns.shape[1] - 1)
        shown = columns[episode[START], depth]
    for column in range(codes.shape[1]):
        codes[world, column] = wp.where(column == shown, CODE, 0.0)

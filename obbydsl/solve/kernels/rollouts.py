"""What the two kernels of a round hand to each other."""

import warp as wp

from obbydsl.sim.kernels.state import States
from obbydsl.solve.kernels.rules import Progress

FAR = 1 << 30

MAX_FINDS = 12
"""A rollout ends once it has this many states to offer."""

# A rollout's rows of `Rollouts.states`, after those of its finds.
LIVE = MAX_FINDS
BACKUP = MAX_FINDS + 1
STATES_PER_ROLLOUT = MAX_FINDS + 2


@wp.struct
class Order:
    """Where a rollout starts."""

    cell: int  # NONE to sit this round out.
    link: int
    toward: int  # A cell to make for, or NONE to roam.


@wp.struct
class Step:
    key: wp.uint64  # Of its cell, or 0 if states like this one are not archived.
    cell: int  # NONE if the archive did not have it when the round began.
    move: int
    find: int  # Its index in `Rollouts.finds` if it beat the archive's state, or else NONE.


@wp.struct
class Find:
    """A state that is offered to the archive."""

    place_key: wp.uint64  # 0 for a win.
    spot_key: wp.uint64
    cost: wp.int64
    progress: Progress
    studs_left: int  # Of the course, or FAR if it is in the air.


@wp.struct
class Summary:
    felt: wp.uint64  # Every mark that this row's rollouts have touched, in any round.
    length: int
    effort: int  # Its length, and the steps that it took back.


@wp.struct
class Rollouts:
    seed: int
    orders: wp.array[Order]  # (rollouts,)
    summaries: wp.array[Summary]  # (rollouts,)
    steps: wp.array2d[Step]  # (rollouts, most steps)
    finds: wp.array[Find]  # (rollouts * STATES_PER_ROLLOUT,) as are `states`.
    states: States

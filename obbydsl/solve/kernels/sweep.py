"""Shortening a way: rollouts sweep along it, each from one of its points straight to a later one.

They start from the earliest states near those points, so each round carries on the lead that the
rounds before it have gained. The way itself stays valid whatever they find.
"""

import warp as wp

from obbydsl.compile.layout import NONE
from obbydsl.sim.kernels.state import Ref
from obbydsl.solve.kernels.archive import GUIDE_AT, GUIDE_LEAD, GUIDE_LENGTH, GUIDE_WAITS, Archive
from obbydsl.solve.kernels.chance import Dice, roll, roll_below
from obbydsl.solve.kernels.rollouts import Order

# In points of the guide: how far the sweep goes on in a round, how far behind that its rollouts
# start, and how far ahead they aim.
STRIDE = 6
TRAIL = 15
SIGHT = 32

LOST_LEAD = 30
"""In ticks. A sweep that loses this much of its lead tries the same stretch again."""

MOST_WAITS = 5

# The shares of rollouts that start from a place's best state, and from another early one.
# The rest start from the guide's own cell.
FROM_BEST = 0.6
FROM_EARLY = 0.3
EARLY_AMONG = 4
AIMED = 0.8


@wp.func(inline=True)
def lead_at(archive: Archive, point: int) -> int:
    """By how many ticks the best state near a point of the guide is ahead of the way."""
    place = archive.cells[archive.guide[point].cell].place
    best = wp.where(place == NONE, archive.guide[point].cell, archive.places[wp.max(place, 0)].best)
    return archive.guide[point].tick - archive.characters[best].tick


@wp.func(inline=True)
def advance_sweep(archive: Archive) -> None:
    at = archive.counts[GUIDE_AT]
    lead = lead_at(archive, wp.min(at, archive.counts[GUIDE_LENGTH] - 1))
    if lead < archive.counts[GUIDE_LEAD] - LOST_LEAD and archive.counts[GUIDE_WAITS] < MOST_WAITS:
        archive.counts[GUIDE_WAITS] = archive.counts[GUIDE_WAITS] + 1
        return
    archive.counts[GUIDE_WAITS] = 0
    archive.counts[GUIDE_LEAD] = lead
    archive.counts[GUIDE_AT] = at + STRIDE
    if at >= archive.counts[GUIDE_LENGTH] + STRIDE:
        archive.counts[GUIDE_LENGTH] = 0


@wp.func(inline=True)
def early_cell(archive: Archive, place: int) -> int:
    cell = archive.cells[archive.places[place].cursor].next_in_place
    earliest = cell
    for _ in range(EARLY_AMONG - 1):
        cell = archive.cells[cell].next_in_place
        if archive.cells[cell].cost < archive.cells[earliest].cost:
            earliest = cell
    archive.places[place].cursor = cell
    return earliest


@wp.func(inline=True)
def cut_across(archive: Archive, dice: Ref[Dice]) -> Order:
    last = archive.counts[GUIDE_LENGTH] - 1
    at = wp.clamp(archive.counts[GUIDE_AT] - roll_below(dice, TRAIL), 0, last - 1)
    cell = archive.guide[at].cell
    start = roll(dice)
    if start < FROM_BEST:
        cell = archive.places[archive.cells[cell].place].best
    elif start < FROM_BEST + FROM_EARLY:
        cell = early_cell(archive, archive.cells[cell].place)
    reach = roll(dice)
    toward = archive.guide[wp.min(at + 1 + int(reach * reach * float(SIGHT)), last)].cell
    return Order(cell, archive.cells[cell].link, wp.where(roll(dice) < AIMED, toward, NONE))

"""Choosing where the next rollouts start."""

import warp as wp

from obbydsl.compile.layout import NONE
from obbydsl.sim.kernels.state import Ref
from obbydsl.solve.kernels.archive import CELLS, GUIDE_AT, GUIDE_LENGTH, NEWS, Archive
from obbydsl.solve.kernels.chance import Dice, new_dice, roll, roll_below
from obbydsl.solve.kernels.rollouts import Order, Rollouts

BY_PLACE = 0.6
"""The share of rollouts that choose a place first. The rest choose among all cells."""

RIVALS = 4
"""How many are drawn for each choice. The least visited wins."""

RECENT = 0.5
FRONTIER = 64.0
CHOICE_VISITS = 2
"""Starting from a cell counts for this many passages through it."""

GUIDE_STRIDE = 6
GUIDE_SIGHT = 32


@wp.func
def draw_index(dice: Ref[Dice], count: int, recent: bool) -> int:
    """Any index; or a late one, with each doubling of its age as likely as the one before."""
    if not recent:
        return roll_below(dice, count)
    age = FRONTIER * (wp.pow(1.0 + float(count) / FRONTIER, roll(dice)) - 1.0)
    return wp.max(count - 1 - int(age), 0)


@wp.func(inline=True)
def rarer_cell(archive: Archive, best: int, rival: int) -> int:
    wins = archive.cells[rival].place != NONE
    if wins and best != NONE:
        wins = archive.cells[rival].visits < archive.cells[best].visits
    return wp.where(wins, rival, best)


@wp.func(inline=True)
def choose_in_place(archive: Archive, place: int) -> int:
    best = archive.places[place].best
    cell = archive.places[place].cursor
    for _ in range(RIVALS):
        cell = archive.cells[cell].next_in_place
        best = rarer_cell(archive, best, cell)
    archive.places[place].cursor = cell
    return best


@wp.func(inline=True)
def choose_cell(archive: Archive, dice: Ref[Dice]) -> int:
    recent = roll(dice) < RECENT
    best = int(NONE)
    if roll(dice) < BY_PLACE:
        for _ in range(RIVALS):
            place = archive.news[draw_index(dice, archive.counts[NEWS], recent)]
            if best == NONE or archive.places[place].visits < archive.places[best].visits:
                best = place
        return choose_in_place(archive, best)
    for _ in range(RIVALS):
        best = rarer_cell(archive, best, draw_index(dice, archive.counts[CELLS], recent))
    return wp.max(best, 0)


@wp.func(inline=True)
def roam(archive: Archive, dice: Ref[Dice]) -> Order:
    cell = choose_cell(archive, dice)
    place = archive.cells[cell].place
    archive.cells[cell].visits = archive.cells[cell].visits + CHOICE_VISITS
    archive.places[place].visits = archive.places[place].visits + CHOICE_VISITS
    return Order(cell, archive.cells[cell].link, NONE)


@wp.func(inline=True)
def cut_across(archive: Archive, dice: Ref[Dice]) -> Order:
    """From the earliest state near one point of the guide, straight to a later point.

    The starting points sweep along the guide, so that each round builds on the last one's gains.
    """
    last = archive.counts[GUIDE_LENGTH] - 1
    at = wp.clamp(archive.counts[GUIDE_AT] - roll_below(dice, 3 * GUIDE_STRIDE), 0, last - 1)
    cell = archive.guide[at]
    if roll(dice) < 0.8:
        cell = archive.places[archive.cells[cell].place].best
    reach = roll(dice)
    toward = archive.guide[wp.min(at + 1 + int(reach * reach * float(GUIDE_SIGHT)), last)]
    return Order(cell, archive.cells[cell].link, wp.where(roll(dice) < 0.85, toward, NONE))


@wp.func(inline=True)
def plan_round(archive: Archive, rollouts: Rollouts, turn: int) -> None:
    dice = new_dice(rollouts.seed, turn, NONE)
    guided = archive.counts[GUIDE_LENGTH] > 0
    for row in range(rollouts.orders.shape[0]):
        if guided:
            rollouts.orders[row] = cut_across(archive, dice)
        else:
            rollouts.orders[row] = roam(archive, dice)
    archive.counts[GUIDE_AT] = archive.counts[GUIDE_AT] + GUIDE_STRIDE

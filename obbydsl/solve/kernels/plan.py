"""Choosing where the next rollouts start."""

import warp as wp

from obbydsl.compile.layout import NONE
from obbydsl.sim.kernels.state import Ref
from obbydsl.solve.kernels.archive import (
    CELLS,
    FIRSTS,
    GUIDE_LENGTH,
    GUIDE_WAITS,
    LEAD_ROUND,
    LEADS,
    NEWS,
    ROUNDS,
    Archive,
)
from obbydsl.solve.kernels.chance import Dice, new_dice, roll, roll_below
from obbydsl.solve.kernels.rollouts import Order, Rollouts
from obbydsl.solve.kernels.sweep import advance_sweep, cut_across

# The shares of rollouts that choose a place from `firsts`, and from `news`. The rest choose among
# all cells. A pressed button makes news of the whole way back, but only new ground makes firsts.
BY_FIRSTS = 0.3
BY_NEWS = 0.45

BY_LEADS = 0.5
"""The share that comes before those, while a wide search keeps getting nearer to the goal."""

WIDE_SEARCH = 2000
"""In spots. A smaller level is soon covered whole, which also finds its short cuts."""

PATIENCE = 8
"""After this many rounds with no new lead, the way to the goal is taken to lie elsewhere."""

BEST_IN_PLACE = 0.25
"""The share of those that then start from the place's best state, however well worn it is."""

RIVALS = 4
"""How many are drawn for each choice. The least visited wins."""

RECENT = 0.75
"""The share of rollouts that favour what was found lately."""

FRONTIER = 16.0
"""This many of the latest finds count as equally recent."""

CHOICE_VISITS = 2
"""Starting from a cell counts for this many passages through it."""

SWEEP_THINNING = 3
"""While a sweep goes well, one rollout in this many is enough."""


@wp.func
def draw_horizon(dice: Ref[Dice], count: int) -> int:
    """How many of the latest entries to choose among: all, or any doubling of FRONTIER."""
    if float(count) <= FRONTIER or roll(dice) >= RECENT:
        return count
    return wp.min(int(FRONTIER * wp.pow(float(count) / FRONTIER, roll(dice))), count)


@wp.func(inline=True)
def rarer_cell(archive: Archive, best: int, rival: int) -> int:
    wins = archive.cells[rival].place != NONE
    if wins and best != NONE:
        wins = archive.cells[rival].visits < archive.cells[best].visits
    return wp.where(wins, rival, best)


@wp.func(inline=True)
def choose_in_place(archive: Archive, place: int, dice: Ref[Dice]) -> int:
    best = archive.places[place].best
    if roll(dice) < BEST_IN_PLACE:
        return best
    cell = archive.places[place].cursor
    for _ in range(RIVALS):
        cell = archive.cells[cell].next_in_place
        best = rarer_cell(archive, best, cell)
    archive.places[place].cursor = cell
    return best


@wp.func(inline=True)
def choose_place(archive: Archive, places: wp.array[int], count: int, dice: Ref[Dice]) -> int:
    horizon = draw_horizon(dice, count)
    best = int(NONE)
    for _ in range(RIVALS):
        place = places[count - 1 - roll_below(dice, horizon)]
        if best == NONE or archive.places[place].visits < archive.places[best].visits:
            best = place
    return best


@wp.func(inline=True)
def presses_on(archive: Archive) -> bool:
    is_gaining = archive.counts[ROUNDS] - archive.counts[LEAD_ROUND] <= PATIENCE
    return is_gaining and archive.counts[FIRSTS] > WIDE_SEARCH


@wp.func(inline=True)
def choose_cell(archive: Archive, dice: Ref[Dice]) -> int:
    if presses_on(archive) and roll(dice) < BY_LEADS:
        place = choose_place(archive, archive.leads, archive.counts[LEADS], dice)
        return choose_in_place(archive, place, dice)
    way = roll(dice)
    if way < BY_FIRSTS:
        place = choose_place(archive, archive.firsts, archive.counts[FIRSTS], dice)
        return choose_in_place(archive, place, dice)
    if way < BY_FIRSTS + BY_NEWS:
        place = choose_place(archive, archive.news, archive.counts[NEWS], dice)
        return choose_in_place(archive, place, dice)
    best = int(NONE)
    horizon = draw_horizon(dice, archive.counts[CELLS])
    for _ in range(RIVALS):
        best = rarer_cell(archive, best, archive.counts[CELLS] - 1 - roll_below(dice, horizon))
    return wp.max(best, 0)


@wp.func(inline=True)
def roam(archive: Archive, dice: Ref[Dice]) -> Order:
    cell = choose_cell(archive, dice)
    place = archive.cells[cell].place
    archive.cells[cell].visits = archive.cells[cell].visits + CHOICE_VISITS
    archive.places[place].visits = archive.places[place].visits + CHOICE_VISITS
    return Order(cell, archive.cells[cell].link, NONE)


@wp.func(inline=True)
def plan_round(archive: Archive, rollouts: Rollouts, turn: int) -> None:
    dice = new_dice(rollouts.seed, turn, NONE)
    if archive.counts[GUIDE_LENGTH] > 0:
        advance_sweep(archive)
    for row in range(rollouts.orders.shape[0]):
        if archive.counts[GUIDE_LENGTH] <= 1:
            rollouts.orders[row] = roam(archive, dice)
        elif row % SWEEP_THINNING == 0 or archive.counts[GUIDE_WAITS] > 0:
            rollouts.orders[row] = cut_across(archive, dice)
        else:
            rollouts.orders[row] = Order(NONE, NONE, NONE)

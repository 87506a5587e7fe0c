"""The kernel that takes a round's finds into the archive, and plans the next round."""

from functools import cache
from typing import Any

import warp as wp

from obbydsl.compile.layout import NONE
from obbydsl.sim.kernels.build import specialised_kernel
from obbydsl.solve.kernels.archive import (
    CELLS,
    FIRSTS,
    LEAD_ROUND,
    LEAD_STUDS,
    LEADS,
    LINKS,
    NEWS,
    NOTES,
    PLACES,
    ROUND_STEPS,
    ROUNDS,
    WINS,
    Archive,
    Cell,
    Link,
    Place,
    bucket_of,
    find_cell,
    find_place,
    take_next,
)
from obbydsl.solve.kernels.plan import plan_round
from obbydsl.solve.kernels.rollouts import MAX_FINDS, Find, Rollouts
from obbydsl.solve.kernels.storage import store_world

BIG_GAIN = 1000
"""A place that becomes cheaper by this much, as by a scarce jump saved, is as good as new."""


@wp.func(inline=True)
def announce(archive: Archive, place: int) -> None:
    archive.places[place].visits = 0
    archive.news[take_next(archive, NEWS)] = place


@wp.func(inline=True)
def note_lead(archive: Archive, place: int, studs_left: int) -> None:
    if studs_left < archive.counts[LEAD_STUDS]:
        archive.leads[take_next(archive, LEADS)] = place
        archive.counts[LEAD_STUDS] = studs_left
        archive.counts[LEAD_ROUND] = archive.counts[ROUNDS]


@wp.func(inline=True)
def join_place(archive: Archive, cell: int, find: Find) -> int:
    key = find.place_key
    spot = bucket_of(find.spot_key)
    place = find_place(archive, key)
    if place == NONE:
        place = take_next(archive, PLACES)
        archive.places[place] = Place(key, archive.place_buckets[bucket_of(key)], cell, cell, 0)
        archive.place_buckets[bucket_of(key)] = place
        announce(archive, place)
        note_lead(archive, place, find.studs_left)
        if not archive.spots[spot]:
            archive.spots[spot] = True
            archive.firsts[take_next(archive, FIRSTS)] = place
    else:
        cursor = archive.places[place].cursor
        archive.cells[cell].next_in_place = archive.cells[cursor].next_in_place
        archive.cells[cursor].next_in_place = cell
    return place


@wp.func(inline=True)
def add_cell(archive: Archive, key: wp.uint64, find: Find) -> int:
    index = take_next(archive, CELLS)
    cell = Cell()
    cell.key = key
    cell.next_in_bucket = archive.cell_buckets[bucket_of(key)]
    cell.next_in_place = index
    cell.place = NONE
    archive.cells[index] = cell
    archive.cell_buckets[bucket_of(key)] = index
    if find.place_key == wp.uint64(0):
        archive.wins[take_next(archive, WINS)] = index
    else:
        archive.cells[index].place = join_place(archive, index, find)
    return index


@wp.func(inline=True)
def keep_find(archive: Archive, rollouts: Rollouts, cell: int, find: int, link: int) -> None:
    cost = rollouts.finds[find].cost
    place = archive.cells[cell].place
    if place != NONE:
        gain = archive.cells[archive.places[place].best].cost - cost
        if gain > wp.int64(0):
            archive.places[place].best = cell
        if gain > wp.int64(BIG_GAIN):
            announce(archive, place)
    archive.cells[cell].cost = cost
    archive.cells[cell].progress = rollouts.finds[find].progress
    archive.cells[cell].link = link
    archive.cells[cell].visits = archive.cells[cell].visits // 2
    store_world(rollouts.states, find, archive, cell)


@wp.func(inline=True)
def merge_rollout(archive: Archive, rollouts: Rollouts, row: int) -> None:
    link = rollouts.orders[row].link
    linked = int(0)
    last_cell = rollouts.orders[row].cell
    for index in range(rollouts.summaries[row].length):
        step = rollouts.steps[row, index]
        if step.key == wp.uint64(0):
            continue
        cell = step.cell
        if cell == NONE:
            cell = find_cell(archive, step.key)
        fresh = cell == NONE
        if fresh:
            cell = add_cell(archive, step.key, rollouts.finds[step.find])
        rollouts.steps[row, index].cell = cell
        if step.find != NONE and (
            fresh or rollouts.finds[step.find].cost < archive.cells[cell].cost
        ):
            while linked <= index:
                earlier = rollouts.steps[row, linked]
                archive.links[archive.counts[LINKS]] = Link(link, earlier.move, earlier.cell)
                link = take_next(archive, LINKS)
                linked += 1
            keep_find(archive, rollouts, cell, step.find, link)
        count_passage(archive, last_cell, cell)
        last_cell = cell


@wp.func(inline=True)
def count_passage(archive: Archive, source: int, cell: int) -> None:
    """What is easy to come by needs few rollouts of its own."""
    place = archive.cells[cell].place
    if cell != source:
        archive.cells[cell].visits = archive.cells[cell].visits + 1
    if place != NONE and place != archive.cells[source].place:
        archive.places[place].visits = archive.places[place].visits + 1


@cache
def merge_kernel() -> Any:
    def merge(archive: Archive, rollouts: Rollouts) -> None:
        steps = int(0)
        most_notes = MAX_FINDS * rollouts.states.memory.shape[1]
        for row in range(rollouts.orders.shape[0]):
            if archive.counts[NOTES] + most_notes <= archive.notes.shape[0]:
                merge_rollout(archive, rollouts, row)
            steps += rollouts.summaries[row].effort
        archive.counts[ROUND_STEPS] = steps
        plan_round(archive, rollouts, take_next(archive, ROUNDS))

    return specialised_kernel(merge)

"""The kernel that plays rollouts from archived states, and notes what they find."""

from functools import cache
from typing import Any

import warp as wp

from obbydsl.compile.layout import CHANGES, DYNAMICS, NONE, Model
from obbydsl.sim.kernels.build import specialised_kernel
from obbydsl.sim.kernels.episode import find_bearing
from obbydsl.sim.kernels.state import (
    RUNNING,
    WON,
    Ref,
    World,
    copy_world,
    feet,
    open_world,
    part_has,
    uses,
)
from obbydsl.solve.kernels.archive import ROUNDS, Archive, find_cell
from obbydsl.solve.kernels.chance import Dice, new_dice, roll, roll_below
from obbydsl.solve.kernels.falls import may_land
from obbydsl.solve.kernels.keys import Grain, cell_key, place_key, spot_key, win_key
from obbydsl.solve.kernels.pilot import Pilot, aim_near, choose_move, may_jump, new_pilot
from obbydsl.solve.kernels.rollouts import (
    BACKUP,
    FAR,
    LIVE,
    MAX_FINDS,
    STATES_PER_ROLLOUT,
    Find,
    Rollouts,
    Step,
    Summary,
)
from obbydsl.solve.kernels.rules import (
    FAILED,
    JUMP,
    STILL,
    Progress,
    Rules,
    cost_of,
    make_move,
    support,
)
from obbydsl.solve.kernels.storage import restore_world

ROLLOUT_TICKS = 96
"""A rollout goes on for longer only to finish a flight."""

LONGEST_PAUSE_TICKS = 72


@wp.func(inline=True)
def make_for(
    world: Ref[World], archive: Archive, cell: int, pilot: Ref[Pilot], dice: Ref[Dice]
) -> None:
    """Send a pilot straight to where a cell's state stands."""
    there = archive.characters[cell]
    part = archive.cells[cell].progress.footing
    point = (there.origin - world.character.origin) + there.position
    aim_near(world, pilot, part, point, wp.where(part_has(world, part, CHANGES), roll(dice), 1.5))
    pilot.decided = True
    pilot.wary = True
    pilot.restlessness = pilot.restlessness * 0.1
    pilot.jumpiness = pilot.jumpiness * 0.5
    if uses(world, DYNAMICS) and roll(dice) < 0.3:
        pilot.pause = roll_below(dice, LONGEST_PAUSE_TICKS // world.level.ticks_per_action + 1)


@wp.func(inline=True)
def save_world(world: Ref[World], rollouts: Rollouts, base: int, slot: int) -> None:
    rollouts.states.characters[base + LIVE] = world.character
    copy_world(rollouts.states, base + LIVE, rollouts.states, base + slot)


@wp.func(inline=True)
def take_back(world: Ref[World], rollouts: Rollouts, base: int) -> None:
    copy_world(rollouts.states, base + BACKUP, rollouts.states, base + LIVE)
    world.character = rollouts.states.characters[base + BACKUP]


@wp.func(inline=True)
def look_up(
    world: Ref[World], grain: Grain, archive: Archive, progress: Progress, move: int, last: bool
) -> Step:
    step = Step(wp.uint64(0), NONE, move, NONE)
    if world.character.outcome == WON:
        step.key = win_key(progress)
    elif support(world) != NONE or progress.air_ticks >= grain.long_flight or last:
        step.key = cell_key(world, grain, progress)
    if step.key != wp.uint64(0):
        step.cell = find_cell(archive, step.key)
    return step


@wp.func(inline=True)
def offer(
    world: Ref[World], rules: Rules, rollouts: Rollouts, progress: Progress, base: int, slot: int
) -> None:
    place = wp.where(world.character.outcome == WON, wp.uint64(0), place_key(world, progress))
    course_left = find_bearing(world, world.character.position).course_left
    studs_left = wp.where(support(world) == NONE, FAR, int(course_left))
    cost = cost_of(world, rules)
    rollouts.finds[base + slot] = Find(place, spot_key(world), cost, progress, studs_left)
    save_world(world, rollouts, base, slot)


@cache
def explore_kernel(features: int, advance_tag: Any, tag_data_type: Any) -> Any:
    """The kernel for levels with these features, whose tags `advance_tag` keeps."""

    def explore(
        first_row: int,
        model: Model,
        rules: Rules,
        grain: Grain,
        archive: Archive,
        rollouts: Rollouts,
        tag_data: tag_data_type,
    ) -> None:
        row = first_row + wp.tid()
        base = row * STATES_PER_ROLLOUT
        order = rollouts.orders[row]
        summary = Summary(rollouts.summaries[row].felt, 0, 0)
        rollouts.summaries[row] = summary
        if order.cell == NONE:
            return
        restore_world(archive, order.cell, rollouts.states, base + LIVE)
        world = open_world(model, rollouts.states, base + LIVE, wp.static(features))
        progress = archive.cells[order.cell].progress
        dice = new_dice(rollouts.seed, archive.counts[ROUNDS], row)
        pilot = new_pilot(world, dice)
        if order.toward != NONE:
            make_for(world, archive, order.toward, pilot, dice)

        end_tick = world.character.tick + ROLLOUT_TICKS + pilot.pause * world.level.ticks_per_action
        previous_key = archive.cells[order.cell].key
        finds = int(0)
        retry = int(NONE)
        while True:
            move = retry
            if retry == NONE:
                move = choose_move(world, rules, progress, pilot, dice)
            careful = pilot.wary and (move & JUMP) == 0 and may_jump(world, rules, progress)
            if careful:
                save_world(world, rollouts, base, BACKUP)
            earlier = Progress()
            earlier = progress
            before = feet(world)
            standing = make_move(world, rules, progress, move)
            summary.effort = summary.effort + 1

            # A wary pilot that has walked off an edge, or into harm, jumps there instead.
            slipped = standing == RUNNING and support(world) == NONE and (move & STILL) == 0
            retry = wp.where(careful and (slipped or standing == FAILED), move | JUMP, NONE)
            if retry != NONE:
                take_back(world, rollouts, base)
                progress = earlier
                continue
            if standing == FAILED:
                break
            progress.tag = advance_tag(world, before, progress.tag, tag_data)
            if progress.tag.discard:
                break

            last = summary.length + 1 == rollouts.steps.shape[1]
            step = look_up(world, grain, archive, progress, move, last)
            if step.key != wp.uint64(0) and step.key != previous_key:
                previous_key = step.key
                flies = standing == RUNNING and support(world) == NONE
                if flies and step.cell == NONE and not may_land(world, progress.footing):
                    break
                if step.cell == NONE or cost_of(world, rules) < archive.cells[step.cell].cost:
                    offer(world, rules, rollouts, progress, base, finds)
                    step.find = base + finds
                    finds += 1
            rollouts.steps[row, summary.length] = step
            summary.length = summary.length + 1
            summary.felt = summary.felt | world.character.touched

            arrived = order.toward != NONE and not pilot.decided
            rested = (arrived or world.character.tick >= end_tick) and step.key != wp.uint64(0)
            if standing == WON or last or finds == MAX_FINDS or rested:
                break
        rollouts.summaries[row] = summary

    return specialised_kernel(explore)

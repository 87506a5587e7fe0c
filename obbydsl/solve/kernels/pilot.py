"""Who plays a rollout: a random player that holds a direction, or makes for a part, for a while.

Its temper is drawn anew for each rollout, so no one style of play has to suit every level.
"""

import warp as wp

from obbydsl.compile.layout import HEADINGS, KILL, NONE
from obbydsl.sim.kernels.broad_phase import cell_entries
from obbydsl.sim.kernels.episode import forward
from obbydsl.sim.kernels.motion import body_now
from obbydsl.sim.kernels.state import Ref, World, part_has
from obbydsl.sim.kernels.vectors import flat, outside
from obbydsl.solve.kernels.chance import Dice, roll, roll_below, roll_signed
from obbydsl.solve.kernels.rules import JUMP, STILL, Progress, Rules, support

STEERS = -1
"""In place of a direction: toward the aim, wherever that is at each step."""

LOOK_AROUND = wp.constant(wp.vec3(12.0, 8.0, 12.0))
GLANCES = 6

# The shares of a pilot's decisions. In the rest it takes a random direction.
STANDS = 0.12
AIMS = 0.45
# The shares of its aims. The rest are parts that it sees around it.
AIMS_AT_TARGET = 0.25
AIMS_AT_NEXT_PART = 0.25

BENDS = 0.35
"""The share of aims that are reached in an arc, as around the end of a wall."""

LONGEST_BEND_TICKS = 40.0


@wp.struct
class Pilot:
    restlessness: float  # The chance, in each step, of a new decision.
    jumpiness: float  # The chance, in each step, of a jump for no reason.
    wary: bool  # Whether it jumps at edges, walls and hazards.
    direction: int
    aim_part: int
    aim: wp.vec3  # From that part's centre.
    bend: float  # Radians to the left of the aim that it sets off. This fades during a flight.
    bend_ticks: float
    pause: int  # Steps to wait before it sets off.
    decided: bool


@wp.func(inline=True)
def new_pilot(world: Ref[World], dice: Ref[Dice]) -> Pilot:
    ticks = float(world.level.ticks_per_action)
    pilot = Pilot()
    pilot.restlessness = ticks * 0.008 * wp.exp(2.3 * roll(dice))
    pilot.jumpiness = ticks * wp.max(0.1 * roll(dice) - 0.05, 0.0)
    pilot.wary = roll(dice) < 0.7
    return pilot


@wp.func(inline=True)
def aim_near(world: Ref[World], pilot: Ref[Pilot], part: int, point: wp.vec3, share: float) -> None:
    """Aim at the nearest spot to `point` within the middle `share` of a part."""
    body = body_now(world, part)
    offset = point - body.centre
    pilot.direction = STEERS
    pilot.bend = 0.0
    pilot.aim_part = part
    pilot.aim = offset - outside(offset, body.extent * share)


@wp.func(inline=True)
def next_target(world: Ref[World], rules: Rules, progress: Progress, dice: Ref[Dice]) -> int:
    """The next waypoint, checkpoint or goal."""
    if rules.legs[progress.leg].part != NONE:
        return rules.legs[progress.leg].part
    index = world.character.stage
    if index == world.level.checkpoint_count:
        index += roll_below(dice, world.level.goal_count)
    return world.model.targets[world.level.first_target + index].part


@wp.func(inline=True)
def point_nearby(world: Ref[World], dice: Ref[Dice]) -> wp.vec3:
    x = roll_signed(dice)
    y = roll_signed(dice)
    z = roll_signed(dice)
    return world.character.position + wp.cw_mul(wp.vec3(x, y, z), LOOK_AROUND)


@wp.func(inline=True)
def part_nearby(world: Ref[World], footing: int, dice: Ref[Dice]) -> int:
    """A harmless part within a jump or so; failing that, the one underfoot."""
    found = footing
    for _ in range(GLANCES):
        point = point_nearby(world, dice)
        span = cell_entries(world, world.level.contact_grid, point)
        if span[1] > span[0]:
            part = world.model.entries[span[0] + roll_below(dice, span[1] - span[0])]
            if part != footing and not part_has(world, part, KILL):
                found = part
                break
    return found


@wp.func(inline=True)
def decide(
    world: Ref[World], rules: Rules, progress: Progress, pilot: Ref[Pilot], dice: Ref[Dice]
) -> None:
    pilot.decided = True
    pilot.direction = roll_below(dice, HEADINGS)
    choice = roll(dice)
    if choice < STANDS:
        pilot.direction = STILL
    elif choice < STANDS + AIMS:
        kind = roll(dice)
        part = progress.footing + 1  # Courses tend to be written in the order that they are run.
        if kind < AIMS_AT_TARGET or part == world.level.part_count:
            part = next_target(world, rules, progress, dice)
        elif kind > AIMS_AT_TARGET + AIMS_AT_NEXT_PART or part_has(world, part, KILL):
            part = part_nearby(world, progress.footing, dice)
        point = point_nearby(world, dice)
        aim_near(world, pilot, part, point, roll(dice))
        if roll(dice) < BENDS:
            pilot.bend = roll_signed(dice) * wp.half_pi
            pilot.bend_ticks = LONGEST_BEND_TICKS * (0.2 + 0.8 * roll(dice))


@wp.func(inline=True)
def steer(world: Ref[World], progress: Progress, pilot: Ref[Pilot]) -> int:
    """The direction of the aim. Once over it, the pilot drops onto it and decides again."""
    way = flat(body_now(world, pilot.aim_part).centre + pilot.aim - world.character.position)
    stride = world.level.walk_speed * float(world.level.ticks_per_action)
    distance = wp.length(way)
    pilot.decided = support(world) == NONE or distance > 1.5 * stride
    if distance < 0.5 * stride:
        return STILL
    angle = wp.atan2(wp.dot(way, forward(world, HEADINGS // 4)), wp.dot(way, forward(world, 0)))
    if float(progress.air_ticks) < pilot.bend_ticks:
        angle += pilot.bend * (1.0 - float(progress.air_ticks) / pilot.bend_ticks)
    return int(wp.rint(angle * float(HEADINGS) / wp.tau)) & (HEADINGS - 1)


@wp.func(inline=True)
def may_jump(world: Ref[World], rules: Rules, progress: Progress) -> bool:
    return support(world) != NONE and world.character.jumps < rules.legs[progress.leg].most_jumps


@wp.func(inline=True)
def choose_move(
    world: Ref[World], rules: Rules, progress: Progress, pilot: Ref[Pilot], dice: Ref[Dice]
) -> int:
    if pilot.pause > 0:
        pilot.pause = pilot.pause - 1
        return STILL
    if not pilot.decided or roll(dice) < pilot.restlessness:
        decide(world, rules, progress, pilot, dice)
    move = pilot.direction
    if move == STEERS:
        move = steer(world, progress, pilot)
    blocked = pilot.wary and world.character.against_wall != 0
    urge = pilot.jumpiness * wp.where(move == STILL, 0.25, 1.0)
    if may_jump(world, rules, progress) and (blocked or roll(dice) < urge):
        move = move | JUMP
    return move

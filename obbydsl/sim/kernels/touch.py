"""What a touch does."""

import warp as wp

from obbydsl.compile.layout import (
    BOUNCE,
    BUTTON,
    CHECKPOINT,
    DYNAMICS,
    FADES,
    GOAL,
    JUMP_PAD,
    KILL,
    NONE,
    RESPAWN,
    SOLID,
    SPEED_PAD,
    TELEPORT,
    Behaviour,
)
from obbydsl.sim.kernels.state import KILLED, RUNNING, WON, Mover, Ref, World, has, now, uses
from obbydsl.sim.kernels.sweep import is_floor
from obbydsl.sim.kernels.vectors import greater


@wp.func(inline=True)
def end_episode(world: Ref[World], outcome: int) -> None:
    """The first ending stands, except that the goal beats a death in the same substep."""
    if world.character.outcome == RUNNING or outcome == WON:
        world.character.outcome = outcome


@wp.func(inline=True)
def mark_progress(world: Ref[World], part: int, flags: int, behaviour: Behaviour) -> None:
    world.character.touched = world.character.touched | behaviour.marks
    if has(flags, KILL):
        end_episode(world, KILLED)
    if has(flags, GOAL):
        end_episode(world, WON)
    if has(flags, CHECKPOINT):
        world.character.stage = wp.max(world.character.stage, behaviour.stage)
    if has(flags, RESPAWN):  # Checkpoints count in the order of their parts.
        world.character.respawn = wp.max(world.character.respawn, part)


@wp.func(inline=True)
def boost(world: Ref[World], flags: int, behaviour: Behaviour) -> None:
    if has(flags, SPEED_PAD):
        world.character.boosted_walk_speed = behaviour.walk_speed
        world.character.boosted_walk_until = world.character.tick + 1 + behaviour.walk_ticks
    if has(flags, JUMP_PAD):
        world.character.boosted_jump_speed = behaviour.jump_speed
        world.character.boosted_jump_until = world.character.tick + 1 + behaviour.jump_ticks


@wp.func(inline=True)
def touch(world: Ref[World], mover: Ref[Mover], part: int, flags: int, normal: wp.vec3) -> None:
    behaviour = world.model.behaviours[part]
    if uses(world, DYNAMICS) and has(flags, BUTTON):
        next_tick = float(world.character.tick + 1)
        world.memory[behaviour.button_slot] = next_tick + behaviour.button_ticks
    if mover.part != NONE:
        return  # A crate presses buttons, and does nothing else.

    mark_progress(world, part, flags, behaviour)
    boost(world, flags, behaviour)
    if has(flags, BOUNCE) and (is_floor(world, normal) or not has(flags, SOLID)):
        mover.launch = greater(mover.launch, behaviour.bounce_speed)
    if has(flags, TELEPORT) and part != world.character.arrival:
        mover.destination = behaviour.destination
    if uses(world, DYNAMICS) and has(flags, FADES):
        back_at = world.memory[behaviour.fade_slot]
        if back_at <= now(world):
            back_at = now(world) + behaviour.fade_delay + behaviour.fade_gone
        world.memory[behaviour.fade_slot] = back_at

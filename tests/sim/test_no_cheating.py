"""Nothing passes through a thin part, climbs a plain wall or ends up inside a solid."""

import numpy as np
import pytest

from driving import BACK, FORWARD, STAND, level, simulator
from obbydsl import LevelError
from obbydsl.sim import Outcome
from random_levels import TOLERANCE, gaps_to_solids, random_level, wandering

FLOOR = "spawn { at: (0, 0, 0), size: (900, 1, 900) }\n"
THIN = {
    "solid": ("block", Outcome.RUNNING),
    "lava": ("lava", Outcome.KILLED),
    "laser": ("lava { solid: false,", Outcome.KILLED),
}
OFFSETS = np.linspace(0, 4, 23)
"""Shifts of a part that put it at every stage of a tick's travel."""


def thin(kind, properties):
    opening = THIN[kind][0]
    return f"{opening}{'' if '{' in opening else ' {'} {properties} }}\n"


def play(scenes, script):
    """The feet after each tick as (ticks, worlds, 3), and how each world ended."""
    sim = simulator(scenes, len(scenes), auto_reset="disabled")
    actions = [action for action, ticks in script for _ in range(ticks)]
    path = [
        sim.step(np.tile(action, (len(scenes), 1))).position.numpy().copy() for action in actions
    ]
    return np.array(path), set(sim.outputs.outcome.numpy().tolist())


@pytest.mark.parametrize("kind", THIN)
@pytest.mark.parametrize("tilt", [0, 20])
def test_a_fall_at_terminal_velocity_is_stopped(kind, tilt):
    floor = thin(kind, f"at: (0, 0, 0), size: (40, 0.1, 40), rotate: (0, 0, {tilt})")
    scenes = [
        level(f"spawn {{ at: (0, {500 + x}, 0), size: (1, 1, 1) }}\n{floor}") for x in OFFSETS
    ]
    path, outcomes = play(scenes, [(FORWARD, 10), (STAND, 240)])
    assert outcomes == {THIN[kind][1]}
    assert path[:, :, 1].min() > -1


@pytest.mark.parametrize("kind", THIN)
def test_the_strongest_bounce_is_stopped(kind):
    pad = "spawn { at: (0, 0, 0), bounce { height: 1000 } }\n"
    ceilings = [thin(kind, f"at: (0, {30 + 9 * x}, 0), size: (40, 0.1, 40)") for x in OFFSETS]
    scenes = [level(pad + ceiling, "character { gravity: 2000 }") for ceiling in ceilings]
    path, outcomes = play(scenes, [(STAND, 60)])
    assert outcomes == {THIN[kind][1]}
    assert np.all(path[:, :, 1] + 5.2 < 31 + 9 * OFFSETS)


@pytest.mark.parametrize("kind", THIN)
def test_the_fastest_run_on_the_fastest_belt_is_stopped(kind):
    belt = "spawn { at: (0, 0, 0), size: (99, 1, 99), conveyor { velocity: (0, 0, -120) } }\n"
    walls = [thin(kind, f"at: (0, 5, {-20 - x}), size: (40, 9, 0.1)") for x in OFFSETS]
    scenes = [
        level(belt + wall, "character { walk_speed: 120, size: (1, 1, 1) }") for wall in walls
    ]
    path, outcomes = play(scenes, [(FORWARD, 30)])
    assert outcomes == {THIN[kind][1]}
    assert np.all(path[:, :, 2] > -20.1 - OFFSETS)


@pytest.mark.parametrize("kind", THIN)
def test_the_fastest_wall_does_not_pass_through_a_runner(kind):
    motion = "size: (40, 9, 0.1), move { by: (0, 0, 120), duration: 1s }"
    walls = [thin(kind, f"at: (0, 5, {-40 - x}), {motion}") for x in OFFSETS]
    scenes = [
        level(FLOOR + wall, "character { walk_speed: 120, size: (1, 5, 1) }") for wall in walls
    ]
    path, outcomes = play(scenes, [(FORWARD, 60)])
    assert outcomes == {THIN[kind][1]}
    if kind == "solid":
        assert path[-1, :, 2] == pytest.approx(80.55 - OFFSETS, abs=0.02)


@pytest.mark.parametrize("kind", THIN)
def test_the_tip_of_the_fastest_spinner_hits(kind):
    spins = [f"spin {{ period: 1.05s, phase: {x / 40} }}" for x in OFFSETS]
    bars = [thin(kind, f"at: (0, 3, -19.5), size: (40, 4, 0.1), {spin}") for spin in spins]
    path, outcomes = play([level(FLOOR + bar) for bar in bars], [(STAND, 25)])
    assert outcomes == {THIN[kind][1]}
    if kind == "solid":
        assert np.linalg.norm(path[-1, :, ::2], axis=1).min() > 1.5


def test_a_part_over_the_speed_limit_is_refused():
    with pytest.raises(LevelError, match="over the limit of 120"):
        level(FLOOR + "block { at: (0, 3, -30), size: (40, 4, 0.1), spin { period: 1s } }")


def pen(piece, sides):
    """A ring of walls around the spawn, each from `piece` with its bottom at the floor."""
    return f"""{FLOOR} for side in range({sides}) {{
        group {{ at: (0, 0, 0), heading: 7 + side * 360 / {sides}\n{piece} }} }}"""


@pytest.mark.parametrize(
    "walls",
    [
        pen("block { at: (0, 20, -4), size: (30, 40, 0.1) }", 4),
        pen("block { at: (0, 20, -4), size: (30, 40, 1) }", 3),
        pen("for y in range(20) { block { at: (0, 1.5 + 2 * y, -4), size: (30, 2, 1) } }", 5),
        pen("block { at: (0, 15, -11), size: (90, 50, 1), rotate: (-25, 0, 0) }", 4),
        pen("cylinder { at: (0, 20, -7), size: (8, 40, 8) }", 7),
    ],
    ids=["square", "sharp corners", "courses of bricks", "leaning back", "pillars"],
)
def test_jumping_at_walls_and_corners_gets_no_higher_than_a_jump(walls):
    sim = simulator([level(walls, ticks=4)], 64)
    for actions in wandering(0, 64, 300):
        feet = sim.step(actions).position.numpy()
        assert feet[:, 1].max() < 0.5 + 7.2 + 0.03
        assert np.abs(feet).max() < 12


def test_random_play_on_random_levels_stays_finite_and_outside_solids():
    sim = simulator([random_level(seed) for seed in range(32)], 512)
    outcomes = set()
    for actions in wandering(0, 512, 200):
        out = sim.step(actions).numpy()
        outcomes |= set(out.outcome.tolist())
        assert np.abs(out.observation).max() <= 10
        assert np.isfinite(out.reward).all()
        assert gaps_to_solids(sim).min() > -TOLERANCE
    assert outcomes >= {Outcome.KILLED, Outcome.FELL, Outcome.CRUSHED}


def test_creeping_under_a_ceiling_that_barely_slopes_does_not_press_through_the_floor():
    floor = "spawn { at: (0, 0, 0), size: (900, 0.1, 900) }\n"
    ceiling = "block { at: (0, 5.85, 0), size: (40, 1, 200), rotate: (-0.5, 0, 0) }"
    path, outcomes = play([level(floor + ceiling)], [(FORWARD, 400), (BACK, 60)])
    assert outcomes == {Outcome.RUNNING}
    assert path[:, 0, 1].min() > 0.05 - 0.01
    assert path[399, 0, 2] == pytest.approx(1 - 0.1 / np.tan(np.radians(0.5)), abs=0.7)
    assert path[-1, 0, 2] - path[399, 0, 2] == pytest.approx(16, abs=0.01)

"""Observations and rewards against hand arithmetic."""

import math

import numpy as np
import pytest
from pytest import approx

from driving import FORWARD, LEFT, STAND, Driver, level
from obbydsl.sim import Outcome, Timeline

FLOOR = "spawn { at: (0, 0, 0), size: (400, 1, 400) }\n"
EYE = 0.9 * 5.2


def test_the_default_rays_are_two_rings_of_eight_that_turn_with_the_heading():
    driver = Driver(FLOOR + "lava { at: (-13, 0, 0), size: (4, 1, 4) }")
    to_floor = [EYE / math.sin(math.radians(pitch)) / 32 for pitch in [20] * 8 + [50] * 8]
    assert driver.sense("ray_distances") == approx(to_floor, abs=1e-5)
    assert np.flatnonzero(driver.sense("ray_hazards")).tolist() == [2]
    driver.hold((0, 0, 1, 0), 4)
    assert np.flatnonzero(driver.sense("ray_hazards")).tolist() == [0]


def test_velocity_and_the_goal_are_seen_as_right_up_and_ahead():
    driver = Driver(FLOOR + "goal { at: (-30, 3.1, 40) }")
    driver.hold((0, 0, 1, 0), 4)
    assert driver.sense("heading") == approx([-1, 0], abs=1e-6)
    assert driver.sense("target") == approx([-0.8, 0, 0.6, 50 / 82], abs=1e-5)
    driver.hold(LEFT)
    assert driver.sense("velocity") == approx([-0.5, 0, 0], abs=1e-4)
    assert driver.sense("contacts").tolist() == [1, 0, 0, 0]


def test_the_depth_image_runs_from_the_top_left():
    settings = "sensors { rays: 0, camera { width: 2, height: 2, fov: 90, pitch: 0 } }"
    driver = Driver(FLOOR + "block { at: (-10, 20, -6.5), size: (20, 40, 1) }", settings)
    slant = math.sqrt(1.5)
    assert driver.sense("depth") * 32 == approx(
        [6 * slant, 32, 6 * slant, 2 * EYE * slant], abs=1e-3
    )


def test_a_mover_is_seen_with_its_place_velocity_and_beat():
    sweeper = "lava { at: (0, 3.1, -9), size: (2, 2, 2), move { by: (16, 0, 0), period: 4s } }"
    blinker = "block { at: (0, 3.1, 21), size: (2, 2, 2), blink { period: 4s, share: 0.5 } }"
    driver = Driver(f"{FLOOR}{sweeper}\n{blinker}")
    driver.hold(STAND, 60)
    nearest, second = driver.sense("movers").reshape(2, 10)
    assert nearest == approx([7 / 16, 0, 8 / 16, 8 / 32, 0, 0, 0, 1, 1, 1], abs=1e-4)
    assert second == approx([0, 0, -20 / 16, 0, 0, 0, 0, 1, 0, 0.5], abs=1e-4)


def test_a_button_is_sensed_while_it_is_down_and_as_its_time_runs_out():
    timed = 'button { at: (0, 0.6, -3), size: (1, 0.2, 1), mode: "timed", duration: 3s }'
    driver = Driver(f"{FLOOR}button {{ at: (20, 0.6, 0) }}\n{timed}")
    driver.hold(FORWARD, 12)
    assert driver.sense("buttons").tolist() == [0, 1]
    driver.hold_until(FORWARD, lambda: driver.sense("buttons")[1] < 1)
    driver.hold(STAND, 60)
    assert driver.sense("buttons") == approx([0, 0.75], abs=0.02)
    driver.hold(STAND, 64)
    assert driver.sense("buttons").tolist() == [0, 0]


def test_a_level_with_nothing_that_changes_has_no_columns_for_it():
    assert Driver(FLOOR).out.observation.shape == (1, 48)


GOAL = "goal { at: (0, 0, -33), size: (4, 1, 4) }"


@pytest.mark.parametrize(("shaping", "total"), [("progress", 10 + 0.1 * 30), ("sparse", 10)])
def test_the_reward_of_a_walk_to_the_goal(shaping, total):
    driver = Driver(FLOOR + GOAL, f'reward {{ shaping: "{shaping}" }}')
    driver.hold_until(FORWARD, lambda: driver.outcome == Outcome.WON)
    assert sum(driver.rewards) == approx(total, abs=1e-3)


def test_inverse_distance_pays_on_every_step():
    driver = Driver(FLOOR + GOAL, 'reward { shaping: "inverse_distance", weight: 2 }')
    driver.hold(STAND, 3)
    assert driver.rewards == approx([2 / 31] * 3)


def test_progress_follows_checkpoints_even_away_from_the_goal():
    driver = Driver(
        FLOOR + "checkpoint { at: (0, 0, -23), size: (4, 1, 4) }\ngoal { at: (0, 0, 20) }"
    )
    driver.hold_until(FORWARD, lambda: driver.character["stage"] == 1)
    assert min(driver.rewards) > 0
    assert driver.sense("target")[2] < -0.99
    driver.hold(FORWARD)
    assert driver.rewards[-1] == approx(-0.1 * 16 / 60, abs=1e-4)


@pytest.mark.parametrize(
    ("motion", "seconds", "x"),
    [
        ("period: 4s", 0.5, 2),
        ("period: 4s", 3, 4),
        ("period: 4s, phase: 0.5", 0.5, 6),
        ('period: 4s, repeat: "loop"', 5, 2),
        ("duration: 4s", 9, 8),
        ('period: 6s, easing: "smooth"', 1, 2),
    ],
)
def test_where_a_motion_has_got_to(motion, seconds, x):
    scene = level(f"spawn {{ at: (0, 0, 0), move {{ by: (8, 0, 0), {motion} }} }}")
    assert Timeline(scene).at(seconds).positions[0] == approx([x, 0, 0], abs=1e-4)


def test_a_part_moves_within_its_group_and_then_with_it():
    scene = level("""spawn { at: (0, -20, 0) }
        group { at: (0, 0, 0), size: (9, 1, 9), spin { period: 8s }
          block { at: (2, 0, 0), size: (1, 1, 1), move { by: (4, 0, 0), duration: 2s } } }""")
    poses = Timeline(scene).at(2)
    assert poses.positions[1] == approx([0, 0, -6], abs=1e-4)
    assert poses.rotations[1] @ (1, 0, 0) == approx([0, 0, -1], abs=1e-6)


def test_a_dive_toward_the_goal_earns_nothing():
    driver = Driver("spawn { size: (4, 1, 4) }\ngoal { ahead: 30 }")
    driver.hold_until((1, 0, 0, 1), lambda: driver.outcome != Outcome.RUNNING)
    assert (driver.outcome, sum(driver.rewards)) == (Outcome.FELL, 0)


def test_a_bounce_is_a_landing():
    driver = Driver("spawn { size: (8, 1, 200), bounce { height: 8 } }\ngoal { at: (0, 0, -90) }")
    path = driver.hold(FORWARD, 100)
    bounces = np.flatnonzero(path[:, 1] < 0.51)
    assert len(bounces) >= 3
    assert sum(driver.rewards) == approx(0.1 * -path[bounces[-1], 2], abs=0.03)


def test_a_landing_counts_though_the_same_action_jumps_again():
    driver = Driver(FLOOR + "goal { at: (0, 0, -190) }", ticks=12)
    path = driver.hold((1, 0, 0, 1), 3)  # A jump takes 33 ticks.
    assert path[:, 1].min() > 1
    assert driver.rewards[:2] == [0, 0]
    assert driver.rewards[2] == approx(0.1 * 33 * 16 / 60, abs=0.001)


@pytest.mark.parametrize("ticks", [1, 4, 30])
def test_walking_off_a_ledge_pays_as_far_as_the_ledge(ticks):
    driver = Driver("spawn { size: (4, 1, 4) }\ngoal { ahead: 30 }", ticks=ticks)
    driver.hold_until(FORWARD, lambda: driver.outcome != Outcome.RUNNING)
    assert sum(driver.rewards) == approx(0.1 * 11 * 16 / 60, abs=1e-3)


def test_a_respawn_costs_nothing_and_no_ground_is_paid_for_twice():
    driver = Driver(
        FLOOR + "checkpoint { at: (0, 0.1, -8), size: (4, 1, 4), respawn: true }\n"
        "lava { at: (0, 0.1, -30), size: (8, 1, 2) }\ngoal { at: (0, 0, -60), size: (400, 1, 2) }"
    )
    driver.hold_until(FORWARD, lambda: driver.character["deaths"] == 1)
    first_life = len(driver.rewards)
    driver.hold(FORWARD, 60)
    assert driver.rewards[first_life - 1 :] == [0] * 61
    driver.hold(LEFT, 30)
    driver.hold(FORWARD, 60)
    assert sum(driver.rewards[first_life:]) == approx(0.1 * (8 + 32 - 28), abs=0.03)


def test_a_fatal_fall_costs_no_progress_but_a_safe_one_does():
    ledge = "spawn { at: (0, 20, 0), size: (4, 1, 4) }\ngoal { at: (0, 20, 30), size: (4, 1, 4) }\n"
    fatal, safe = Driver(ledge), Driver(ledge + "block { at: (0, 0, 0), size: (40, 1, 40) }")
    for driver in (fatal, safe):
        driver.hold(FORWARD, 12)
        driver.hold(STAND, 60)
    assert (fatal.outcome, sum(fatal.rewards)) == (
        Outcome.FELL,
        approx(-0.1 * 11 * 16 / 60, abs=1e-3),
    )
    assert sum(safe.rewards) == approx(-0.1 * (math.hypot(27 + 3.2, 13.8) - 27), abs=1e-3)

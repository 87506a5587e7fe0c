"""Each behaviour against hand arithmetic. Every floor's top is at y = 0.5."""

import numpy as np
import pytest
from pytest import approx

from driving import BACK, FORWARD, JUMP, LEAP, LEFT, RIGHT, STAND, Driver
from obbydsl.sim import Outcome

FLOOR = "spawn floor { at: (0, 0, 0), size: (400, 1, 400) }\n"


def pad(behaviour, z=-10, name="pad"):
    """A 4 x 4 part that is flush with the floor."""
    return f"block {name} {{ at: (0, 0, {z}), size: (4, 1, 4), {behaviour} }}\n"


@pytest.mark.parametrize(
    ("part", "outcome"),
    [
        (pad("kill: true"), Outcome.KILLED),
        ("lava { at: (0, 4, -8.5), size: (9, 1, 1) }", Outcome.KILLED),
        ("lava { at: (0, 4, -8.5), size: (9, 1, 1), solid: false }", Outcome.KILLED),
        ("goal { at: (0, 4, -8.5), size: (9, 8, 1) }", Outcome.WON),
        (pad("kill: true") + pad("goal: true", name="end"), Outcome.WON),
    ],
)
def test_any_contact_counts(part, outcome):
    driver = Driver(FLOOR + part)
    driver.hold(FORWARD, 60)
    assert driver.outcome == outcome
    assert driver.feet[2] == approx(-7.1, abs=0.11)


def test_a_near_miss_does_not_count():
    driver = Driver(FLOOR + "lava { at: (2.05, 3, -10), size: (2, 9, 9) }")
    driver.hold(FORWARD, 90)
    assert driver.outcome == Outcome.RUNNING


def test_a_death_goes_back_to_the_last_checkpoint_that_respawns():
    parts = (
        pad("checkpoint { respawn: true }") + pad("checkpoint", -20, "b") + pad("kill", -30, "c")
    )
    driver = Driver(FLOOR + parts, 'reward { shaping: "sparse", death: -3 }')
    driver.hold_until(FORWARD, lambda: driver.character["deaths"])
    assert driver.feet == approx([0, 0.5, -10], abs=1e-4)
    assert (driver.outcome, sum(driver.rewards)) == (Outcome.RUNNING, -3)


@pytest.mark.parametrize(
    "motion",
    [
        "move { by: (30, 0, 10), period: 3s }",
        'move { by: (0, 40, 0), period: 1.1s, easing: "smooth" }',
        "spin { period: 2s }",
        "spin { period: 7s, pivot: (20, 0, 0) }, move { by: (5, 9, 0), period: 3s }",
    ],
)
@pytest.mark.parametrize("x", [0, 50_000])
def test_a_rider_does_not_drift_in_a_minute(motion, x):
    driver = Driver(f"spawn {{ at: ({x}, 0, 0), size: (20, 1, 20), {motion} }}", ticks=4)

    def place_on_the_part():
        poses = driver.sim.poses()
        return poses.rotations[0].T @ (driver.feet - poses.positions[0])

    driver.hold(FORWARD, 6)
    start = place_on_the_part()
    assert np.linalg.norm(start) > 4
    driver.hold(STAND, 900)
    assert place_on_the_part() == approx(start, abs=0.02)


def test_a_part_that_jumps_back_to_its_start_leaves_its_rider():
    driver = Driver(
        'spawn { size: (4, 1, 4), move { by: (20, 0, 0), period: 2s, repeat: "loop" } }'
    )
    assert driver.hold(STAND, 200)[-1, 0] == approx(20, abs=0.2)
    assert driver.outcome == Outcome.FELL


PISTON = "block { at: (0, 4.5, -6), size: (9, 8, 2), move { by: (0, 0, 20), duration: 2s } }\n"


def test_a_moving_part_pushes():
    assert Driver(FLOOR + PISTON).hold(STAND, 150)[-1] == approx([0, 0.5, 16], abs=0.01)


@pytest.mark.parametrize(
    ("parts", "seconds"),
    [
        (PISTON + "block { at: (0, 4.5, 5.05), size: (9, 8, 0.1) }", 0.8),
        (
            "block { at: (0, 11.2, 0), size: (9, 1, 9), move { by: (0, -10, 0), duration: 1s } }",
            0.5,
        ),
    ],
)
def test_a_character_with_no_room_is_crushed(parts, seconds):
    driver = Driver(FLOOR + parts)
    ticks = driver.hold_until(STAND, lambda: driver.outcome != Outcome.RUNNING)
    assert (driver.outcome, ticks / 60) == (Outcome.CRUSHED, approx(seconds, abs=0.03))


def test_a_conveyor_adds_its_velocity_in_its_own_frame():
    driver = Driver(
        "spawn { size: (90, 1, 90), rotate: (0, 90, 0), conveyor { velocity: (0, 0, -9) } }"
    )
    assert driver.hold(FORWARD, 60)[-1] == approx([-9, 0.5, -16], abs=1e-3)


def test_a_bounce_rises_by_its_height_each_time():
    heights = Driver("spawn { bounce { height: 30 } }").hold(STAND, 400)[:, 1] - 0.5
    assert [heights[:100].max(), heights[300:].max()] == approx([30, 30], rel=0.002)


def test_a_held_jump_begins_on_the_tick_that_a_pad_stops_forbidding_it():
    parts = FLOOR + pad("jump_pad { height: 0, duration: 0.5s }", z=0)
    paths = []
    for ticks in (1, 4):
        driver = Driver(parts, ticks=ticks)
        driver.hold(STAND, 4 // ticks)
        paths.append(driver.hold((1, 0, 0, 1), 64 // ticks)[4 // ticks - 1 :: 4 // ticks])
    assert paths[0][:, 1].max() > 5
    assert paths[1] == approx(paths[0], abs=1e-4)


def test_a_speed_pad_lasts_for_its_duration_after_the_last_touch():
    path = Driver(FLOOR + pad("speed_pad { speed: 40, duration: 1s }")).hold(FORWARD, 150)
    speeds = -np.diff(path[:, 2]) * 60
    assert set(speeds.round(1)) == {16, 40}
    assert np.count_nonzero(speeds > 30) == approx(60 + 6 / 40 * 60, abs=1.5)


def test_a_jump_pad_raises_jumps_for_a_while():
    driver = Driver(FLOOR + pad("jump_pad { height: 20, duration: 1s }"))
    driver.hold(FORWARD, 60)
    assert driver.hold(JUMP, 50)[:, 1].max() - 0.5 == approx(20, rel=0.002)
    assert driver.hold(JUMP, 100)[10:, 1].max() - 0.5 == approx(7.2, rel=0.002)


def test_ice_limits_acceleration():
    driver = Driver("spawn { size: (200, 1, 200), ice { grip: 8 } }")
    assert -driver.hold(FORWARD, 120)[-1, 2] == approx(16, rel=0.02)
    assert -driver.hold(STAND, 200)[-1, 2] == approx(32, rel=0.02)


def test_a_fading_part_goes_after_a_touch_and_comes_back():
    driver = Driver(
        FLOOR + "block tile { at: (0, 1, -10), size: (4, 1, 4), fade { delay: 1s, gone: 2s } }"
    )
    driver.hold(STAND, 200)
    driver.hold_until(FORWARD, lambda: driver.ground == "tile")
    assert driver.hold_until(STAND, lambda: driver.ground != "tile") == approx(60, abs=1)
    driver.hold(BACK, 30)
    assert driver.hold_until(STAND, lambda: driver.is_there("tile")) == approx(90, abs=1)


def test_a_blinking_part_drops_what_stands_on_it():
    driver = Driver("spawn { blink { period: 4s, share: 0.5, phase: 0.25 } }")
    assert driver.hold_until(STAND, lambda: driver.ground is None) == approx(60, abs=1)


def test_a_part_that_comes_back_pushes_the_character_out():
    driver = Driver(
        FLOOR + "block { at: (0.5, 5, -6), size: (3, 9, 6), blink { period: 2s, phase: 0.5 } }"
    )
    driver.hold(FORWARD, 22)
    assert driver.hold(STAND, 60)[-1, :2] == approx([-2, 0.5], abs=0.01)


def test_two_teleporters_that_lead_to_each_other_wait_to_be_left():
    driver = Driver(
        FLOOR + pad("teleport { to: b }", -10, "a") + pad("teleport { to: a }", -90, "b")
    )
    driver.hold_until(FORWARD, lambda: driver.feet[2] < -50)
    assert driver.hold(STAND, 30)[-1] == approx([0, 0.5, -90], abs=1e-4)
    driver.hold(FORWARD, 20)
    driver.hold_until(BACK, lambda: driver.feet[2] > -50, limit=20)


def test_a_truss_is_climbed_held_and_left():
    driver = Driver(FLOOR + "truss ladder { at: (0, 15.5, -4), size: (2, 30, 2) }")
    driver.hold_until(FORWARD, lambda: driver.sense("contacts")[3])
    start = driver.feet[1]
    assert driver.hold(LEAP, 60)[-1, 1] - start == approx(12, abs=0.01)
    assert driver.hold(STAND, 60)[-1, 1] - start == approx(12, abs=0.01)
    driver.hold(BACK, 3)
    driver.hold_until(STAND, lambda: driver.ground == "floor", limit=30)
    driver.hold_until(FORWARD, lambda: driver.ground == "ladder")
    assert driver.feet[1] == approx(30.5, abs=1e-3)


def gate(when):
    return (
        f"block gate {{ at: (30, 5, 0), move {{ by: (0, 12, 0), duration: 2s, when: {when} }} }}\n"
    )


@pytest.mark.parametrize(
    ("mode", "heights"),
    [
        ('mode: "latched"', [6, 12, 12]),
        ('mode: "held"', [6, 0, 0]),
        ('mode: "timed", duration: 1.5s', [6, 12, 9]),
    ],
)
def test_a_button_drives_a_door_forward_and_lets_it_back(mode, heights):
    driver = Driver(FLOOR + pad(f"button {{ {mode} }}") + gate("pad"))
    driver.hold_until(FORWARD, lambda: driver.character["pressed"])
    seen = []
    for steps in (57, 58, 60):
        driver.hold(STAND, steps)
        seen.append(driver.place_of("gate")[1] - 5)
        driver.hold(BACK, 2)
    assert seen == approx(heights, abs=0.5)


def test_a_door_waits_for_all_of_its_buttons():
    door = "door wall { at: (0, 5, -30), size: (40, 10, 1), when: [a, b] }"
    driver = Driver(FLOOR + pad("button", -10, "a") + pad("button", 10, "b") + door)
    assert driver.hold(FORWARD, 150)[-1, 2] == approx(-28.5, abs=1e-3)
    driver.hold(BACK, 150)
    assert driver.hold(FORWARD, 200)[-1, 2] < -40


CRATE = "crate box { at: (0, 2.5, -6), size: (4, 4, 4) }\n"


def test_a_crate_is_pushed_at_half_speed_until_it_meets_a_wall():
    driver = Driver(FLOOR + CRATE + "block { at: (0, 5, -30.5), size: (20, 9, 1) }")
    driver.hold(FORWARD, 30)
    start = driver.place_of("box")
    driver.hold(FORWARD, 60)
    assert driver.place_of("box") - start == approx([0, 0, -8], abs=0.01)
    assert driver.hold(FORWARD, 200)[-1, 2] == approx(-25, abs=0.01)


def test_a_crate_holds_a_button_down():
    button = 'button plate { at: (0, 0.75, -14), size: (3, 0.5, 3), mode: "held" }\n'
    driver = Driver(FLOOR + CRATE + button + gate("plate"))
    driver.hold_until(FORWARD, lambda: driver.place_of("box")[2] < -12)
    driver.hold(LEFT, 200)
    assert (driver.place_of("box")[1], driver.place_of("gate")[1]) == approx((3, 17), abs=0.01)


def test_a_crate_that_falls_out_of_the_level_comes_back():
    driver = Driver("spawn { at: (0, 0, 0), size: (20, 1, 20) }\n" + CRATE)
    driver.hold_until(FORWARD, lambda: driver.place_of("box")[1] < 2.4)
    driver.hold(BACK, 5)
    driver.hold(RIGHT, 20)
    driver.hold(STAND, 60)
    assert driver.place_of("box") == approx([0, 2.5, -6], abs=1e-3)


def test_a_crate_rides_a_ferry_and_the_character_rides_the_crate():
    ferry = "spawn { at: (0, 0, 0), size: (30, 1, 30), move { by: (40, 10, 0), period: 8s } }\n"
    driver = Driver(ferry + "crate box { at: (0, 2.5, -6), size: (16, 4, 4) }")
    driver.hold(LEAP)
    driver.hold(FORWARD, 20)
    driver.hold_until(STAND, lambda: driver.ground == "box")
    offset = driver.feet - driver.place_of("box")
    on_deck = driver.place_of("box") - driver.place_of("spawn")
    driver.hold(STAND, 700)
    assert driver.feet - driver.place_of("box") == approx(offset, abs=0.02)
    assert driver.place_of("box") - driver.place_of("spawn") == approx(on_deck, abs=0.02)
    assert on_deck[1] == approx(2.5, abs=0.01)


@pytest.mark.parametrize("pad_first", [True, False])
def test_a_patch_that_is_set_into_a_floor_is_the_ground_while_under_the_centre(pad_first):
    belt = pad("conveyor { velocity: (6, 0, 0) }")
    driver = Driver(belt + FLOOR if pad_first else FLOOR + belt)
    driver.hold_until(FORWARD, lambda: driver.ground == "pad")
    assert driver.feet[2] == approx(-8.15, abs=0.15)
    assert driver.hold(STAND, 60)[-1, 0] == approx(2.05, abs=0.06)

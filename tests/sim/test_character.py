"""The character against hand arithmetic. Every floor's top is at y = 0.5."""

import math

import numpy as np
import pytest
from pytest import approx

from driving import BACK, FORWARD, JUMP, LEAP, STAND, Driver
from obbydsl.sim import Outcome

FLOOR = "spawn { at: (0, 0, 0), size: (400, 1, 400) }\n"
AIRTIME = 2 * math.sqrt(2 * 7.2 / 196.2)


def test_it_starts_standing_on_the_centre_of_the_spawn():
    driver = Driver("spawn { at: (3, 10, -7), size: (8, 2, 8) }")
    assert driver.feet == approx([3, 11, -7], abs=1e-5)
    assert driver.ground == "spawn"
    assert driver.hold(STAND, 100)[-1] == approx([3, 11, -7], abs=1e-5)


@pytest.mark.parametrize("direction", range(8))
def test_it_walks_16_studs_a_second_in_each_direction(direction):
    angle = math.radians(45 * direction)
    end = Driver(FLOOR, ticks=4).hold((1, direction, 0, 0), 15)[-1]
    assert end == approx([-16 * math.sin(angle), 0.5, -16 * math.cos(angle)], abs=1e-3)


@pytest.mark.parametrize(("turn", "side"), [(1, -1), (2, 1)])
def test_a_turn_comes_once_in_an_action_and_before_the_move(turn, side):
    x, _, z = Driver(FLOOR, ticks=4).hold((1, 0, turn, 0))[-1]
    stride, angle = 16 * 4 / 60, math.radians(22.5)
    assert (x, z) == approx((side * stride * math.sin(angle), -stride * math.cos(angle)), abs=1e-5)


def test_a_jump_rises_7_2_studs_and_carries_for_its_airtime():
    driver = Driver(FLOOR)
    path = np.vstack([driver.hold(LEAP), driver.hold(FORWARD, 40)])
    assert path[:, 1].max() - 0.5 == approx(7.2, rel=0.002)
    landing = path[np.argmax(path[:, 1] < 0.501)]
    assert -landing[2] == approx(16 * AIRTIME, rel=0.02)


def test_the_settings_of_the_character_are_obeyed():
    settings = "character { gravity: 50, walk_speed: 10, jump_height: 20, heading: 90 }"
    driver = Driver(FLOOR, settings)
    path = np.vstack([driver.hold(LEAP), driver.hold(FORWARD, 119)])
    assert path[:, 1].max() - 0.5 == approx(20, rel=0.002)
    assert path[-1] == approx([-20, 0.5, 0], abs=1e-3)
    assert np.count_nonzero(path[:, 1] > 0.501) / 60 == approx(2 * math.sqrt(40 / 50), abs=1 / 60)


@pytest.mark.parametrize(("gap", "crossed"), [(9, True), (10.3, True), (11.2, False), (12, False)])
def test_the_widest_gap_is_the_carry_plus_the_width_of_the_body(gap, crossed):
    outcomes = []
    for run_up in range(12, 22):
        driver = Driver(
            f"spawn {{ size: (8, 1, 8) }}\nblock far {{ ahead: {gap}, size: (8, 1, 40) }}"
        )
        driver.hold(FORWARD, run_up)
        driver.hold(LEAP)
        driver.hold(FORWARD, 60)
        outcomes.append(driver.ground == "far")
    assert any(outcomes) == crossed


@pytest.mark.parametrize(("height", "climbs"), [(0.1, True), (1, True), (2, True), (2.1, False)])
@pytest.mark.parametrize("yaw", [0, 20])
def test_it_steps_up_ledges_of_two_studs(height, climbs, yaw):
    ledge = f"block {{ at: (0, {height}, -45), size: (80, 1, 80), rotate: (0, {yaw}, 0) }}"
    path = Driver(FLOOR + ledge).hold(FORWARD, 60)
    assert path[:, 1].max() == approx(0.5 + height * climbs, abs=1e-3)
    assert (path[-1, 2] < -15.7) == climbs


def test_it_does_not_step_up_in_the_air():
    driver = Driver(FLOOR + "block { at: (0, 4.5, -12), size: (20, 8, 20) }")
    assert driver.hold(LEAP, 200)[:, 1].max() == approx(7.7, abs=0.02)


def test_it_does_not_step_into_a_gap_that_is_too_low():
    parts = (
        "block { at: (0, 1, -15), size: (20, 1, 20) }\nblock { at: (0, 7, -15), size: (20, 1, 20) }"
    )
    assert Driver(FLOOR + parts).hold(FORWARD, 60)[-1] == approx([0, 0.5, -4], abs=1e-3)


@pytest.mark.parametrize("yaw", [0, 30, 45])
def test_seams_between_floor_tiles_neither_snag_nor_lift(yaw):
    tiles = f"""spawn {{ size: (30, 1, 3), heading: {yaw} }}
        for i in range(40) {{ block {{ ahead: 0, size: (30, 1, 1.37) }} }}"""
    path = Driver(tiles, f"character {{ heading: {yaw}, step_height: 0 }}").hold(FORWARD, 180)
    assert np.linalg.norm(np.diff(path, axis=0), axis=1) == approx(16 / 60, abs=1e-4)
    assert path[:, 1] == approx(0.5, abs=1e-4)


@pytest.mark.parametrize("yaw", [0, 30])
def test_it_slides_along_a_wall_of_many_blocks_at_an_even_pace(yaw):
    wall = f"""group {{ at: (0, 0, 0), heading: {yaw}
        for i in range(30) {{ for j in range(4) {{
          block {{ at: (-3, 1.5 + 2 * j, 4 - 2 * i), size: (2, 2, 2) }} }} }} }}"""
    path = Driver(FLOOR + wall, f"character {{ heading: {yaw} }}").hold((1, 1, 0, 0), 200)[20:]
    assert np.linalg.norm(np.diff(path, axis=0), axis=1) == approx(16 / 60 / 2**0.5, abs=1e-3)


@pytest.mark.parametrize("degrees", [10, 30, 45, 60])
@pytest.mark.parametrize("kind", ["wedge", "block"])
def test_it_walks_up_and_down_slopes_at_full_speed_without_leaving_them(degrees, kind):
    rise = 20 * math.tan(math.radians(degrees))
    ramp = (
        f"wedge {{ at: (0, {0.5 + rise / 2}, -15), size: (10, {rise}, 20), rotate: (0, 180, 0) }}"
    )
    if kind == "block":
        sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
        centre = (0, 0.5 + rise / 2 - cosine / 2, -15 - sine / 2)
        ramp = f"block {{ at: {centre}, size: (10, 1, {20 / cosine}), rotate: ({degrees}, 0, 0) }}"
    driver = Driver(f"{FLOOR}{ramp}\nblock {{ at: (0, {rise}, -35), size: (10, 1, 20) }}")
    path = np.vstack([driver.hold(FORWARD, 120), driver.hold(BACK, 120)])
    assert np.abs(np.diff(path[:, 2])) == approx(16 / 60, abs=2e-3)
    leading_edge = -path[:, 2] + 1
    assert path[:, 1] == approx(0.5 + np.clip(leading_edge - 5, 0, 20) * rise / 20, abs=0.03)


def test_it_stands_still_on_a_slope():
    driver = Driver("spawn { size: (20, 1, 20), rotate: (40, 25, 0) }")
    start = driver.feet
    assert driver.hold(STAND, 600)[-1] == approx(start, abs=1e-3)


def test_a_ceiling_ends_a_jump_and_does_not_hold_it():
    driver = Driver(FLOOR + "block { at: (0, 9.2, 0), size: (100, 1, 100) }")
    driver.hold(LEAP)
    driver.hold_until(FORWARD, lambda: driver.sense("contacts")[2])
    assert driver.feet[1] == approx(3.5, abs=1e-3)
    ticks = driver.hold_until(FORWARD, lambda: driver.ground)
    assert ticks / 60 == approx(math.sqrt(2 * 3 / 196.2), abs=1 / 60)


def test_a_fall_reaches_terminal_velocity_and_ends_below_the_level():
    driver = Driver("spawn { at: (0, 1000, 0), size: (2, 1, 2) }")
    path = driver.hold(FORWARD, 400)
    assert np.diff(path[:, 1]).min() * 60 == approx(-240, rel=1e-3)
    assert driver.outcome == Outcome.FELL


def test_a_million_studs_out_it_moves_as_at_the_origin():
    near, far = (Driver(f"spawn {{ at: ({x}, 0, {x}), size: (90, 1, 90) }}") for x in (0, 999_936))
    for driver in (near, far):
        driver.hold((1, 1, 0, 1), 100)
        driver.hold(JUMP, 7)
    assert far.character["position"] == approx(near.character["position"], abs=1e-5)
    assert far.sense("ray_distances") == approx(near.sense("ray_distances"), abs=1e-5)

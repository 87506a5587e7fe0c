"""Edges, tilts and tight spots that ordinary courses are full of. Floors' tops are at y = 0.5."""

import numpy as np
import pytest
from pytest import approx

from driving import FORWARD, STAND, Driver
from obbydsl.sim import Outcome

FLOOR = "spawn floor { at: (0, 0, 0), size: (400, 1, 400) }\n"
PISTON = "block { at: (0, 4.5, -6), size: (9, 8, 2), move { by: (0, 0, 20), duration: 2s } }\n"


@pytest.mark.parametrize("height", [0.2, 1, 2])
def test_a_piston_pushes_it_over_a_kerb(height):
    driver = Driver(
        FLOOR + PISTON + f"block {{ at: (0, {0.5 + height / 2}, 7), size: (9, {height}, 4) }}"
    )
    assert driver.hold(STAND, 150)[-1] == approx([0, 0.5, 16], abs=0.05)
    assert driver.outcome == Outcome.RUNNING


@pytest.mark.parametrize(
    ("overlap", "outcome"), [(0.2, "RUNNING"), (0.9, "RUNNING"), (1.5, "CRUSHED")]
)
def test_a_lift_nudges_it_past_the_lip_of_a_landing(overlap, outcome):
    lift = "spawn { at: (0, 0, 0), size: (6, 1, 6), move { by: (0, 16, 0), period: 4s } }\n"
    driver = Driver(lift + f"block {{ at: (0, 16, {overlap - 5}), size: (8, 1, 8) }}")
    driver.hold(STAND, 130)
    assert driver.outcome.name == outcome


@pytest.mark.parametrize("degrees", [10, 15, 20, 25])
@pytest.mark.parametrize(("rise", "passes"), [(1, True), (1.5, True), (2.6, False)])
def test_it_steps_onto_a_low_block_that_leans_away(degrees, rise, passes):
    angle = np.radians(degrees)
    centre = 0.5 + rise - 4 * np.sin(angle) - 4 * np.cos(angle)
    block = f"block {{ at: (0, {centre}, -10), size: (8, 8, 8), rotate: ({-degrees}, 0, 0) }}"
    path = Driver(FLOOR + block).hold(FORWARD, 90)
    assert (path[-1, 2] < -23) == passes
    assert path[:, 1].max() <= 0.5 + rise * passes + 1e-3


@pytest.mark.parametrize("height", [300, 1000])
@pytest.mark.parametrize(("kind", "outcome"), [("block", "RUNNING"), ("lava", "KILLED")])
def test_a_moving_trampoline_does_not_throw_it_through_a_ceiling(height, kind, outcome):
    pad = f"spawn {{ bounce {{ height: {height} }}, move {{ by: (2, 0, 0), period: 4s }} }}\n"
    driver = Driver(pad + f"{kind} {{ at: (0, 8.3, 0), size: (40, 0.1, 40) }}")
    assert driver.hold(STAND, 60)[:, 1].max() + 5.2 <= 8.26
    assert driver.outcome.name == outcome


@pytest.mark.parametrize(
    "motion",
    [
        'axis: "z", angle: 30deg, period: 3s',
        'axis: "x", angle: 20deg, period: 4s, easing: "smooth"',
    ],
)
def test_a_rider_of_a_tipping_platform_does_not_drift_in_a_minute(motion):
    driver = Driver(f"spawn {{ size: (20, 1, 20), spin {{ {motion} }} }}", ticks=4)
    assert driver.hold(STAND, 900)[-1] == approx([0, 0.5, 0], abs=0.1)


def test_stacked_crates_ride_a_lift():
    driver = Driver(
        FLOOR
        + """block lift { at: (20, 1, 0), size: (10, 1, 10), move { by: (0, 16, 0), period: 4s } }
        crate low { on: lift, size: (4, 4, 4) }
        crate high { on: low, size: (4, 4, 4) }"""
    )
    driver.hold(STAND, 360)
    assert [driver.place_of(name)[1] for name in ("low", "high")] == approx([19.5, 23.5], abs=0.02)


@pytest.mark.parametrize("height", [0, 5.5])
def test_a_passable_checkpoint_respawns_on_the_floor_even_if_sunk_into_it(height):
    gate = (
        f"region {{ at: (0, {height}, -10), size: (10, 10, 1), checkpoint {{ respawn: true }} }}\n"
    )
    driver = Driver(FLOOR + gate + "lava { at: (0, 0, -20), size: (4, 1, 4) }")
    driver.hold_until(FORWARD, lambda: driver.character["deaths"])
    assert driver.hold(STAND, 30)[-1] == approx([0, 0.5, -10], abs=1e-3)


def test_a_respawn_counts_after_a_later_checkpoint_that_has_none():
    driver = Driver(
        FLOOR
        + """block { at: (0, 0, -20), size: (4, 1, 4), checkpoint { respawn: true } }
        block { at: (0, 0, -10), size: (4, 1, 4), checkpoint }
        lava { at: (0, 0, -30), size: (4, 1, 4) }"""
    )
    driver.hold_until(FORWARD, lambda: driver.character["deaths"])
    assert (driver.outcome, driver.feet[2]) == (Outcome.RUNNING, approx(-20))


@pytest.mark.parametrize("lean", [0, 15, 25])
def test_it_hangs_on_a_truss_that_leans(lean):
    driver = Driver(
        FLOOR + f"truss {{ at: (0, 13, -10), size: (4, 30, 2), rotate: ({-lean}, 0, 0) }}"
    )
    height = driver.hold(FORWARD, 80)[-1, 1]
    assert height > 8
    assert driver.hold(STAND, 60)[-1, 1] == approx(height)


@pytest.mark.parametrize("order", [1, -1])
def test_a_truss_that_is_flush_with_a_wall_can_be_climbed(order):
    parts = [
        "truss { at: (0, 15, -10), size: (2, 30, 2) }",
        "block { at: (0, 15, -10), size: (20, 30, 2) }",
    ]
    assert Driver(FLOOR + "\n".join(parts[::order])).hold(FORWARD, 90)[-1, 1] == approx(
        12.5, abs=0.3
    )

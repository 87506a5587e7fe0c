import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from obbydsl import parse_level
from obbydsl.view import Angles, solids
from obbydsl.view.builder import build_mesh
from obbydsl.view.framing import FILL, course_points, overview
from obbydsl.view.mesh import WORLD, Finish, at_rest
from obbydsl.view.movies import cycle_seconds

ENDS = "spawn { at: (0, 0, 0) }\ngoal { at: (0, 0, -40) }\n"


def placed(text, owner=2):
    scene = parse_level(ENDS + text)
    mesh = build_mesh(scene).placed(at_rest(scene))
    return mesh[mesh.owners == owner]


@pytest.mark.parametrize(
    ("shape", "volume"),
    [("block", 1), ("wedge", 0.5), ("cylinder", math.pi / 4), ("ball", math.pi / 6)],
)
def test_shapes_face_outward_and_hold_their_volume(shape, volume):
    quads = solids.UNIT_SHAPES[shape]
    signed = np.linalg.det(quads[:, [0, 1, 2]]).sum() + np.linalg.det(quads[:, [0, 2, 3]]).sum()
    assert signed / 6 == pytest.approx(volume, rel=0.02)


def test_a_wedge_is_tall_at_its_own_back():
    corners = placed("wedge { at: (20, 0, 0), size: (2, 4, 6), rotate: (0, 90, 0) }").quads
    assert set(corners[corners[..., 1] == 2][:, 0]) == {23}


@pytest.mark.parametrize("size", [(2, 20, 2), (12, 2, 2), (1, 8, 30)])
def test_a_lattice_fills_its_box(size):
    extent = np.ptp(solids.lattice(size).reshape(-1, 3), axis=0)
    assert extent == pytest.approx(size, abs=0.1)


@pytest.mark.parametrize("velocity", [(8, 0, 0), (-8, 0, 0), (0, 0, 8), (0, 0, -8)])
def test_a_belts_arrows_point_with_it(velocity):
    belt = placed(
        f"block {{ at: (20, 0, 0), size: (6, 1, 6), conveyor {{ velocity: {velocity} }} }}"
    )
    arrow = belt.quads[belt.finishes == Finish.GLOW][:2].reshape(-1, 3)
    along, sideways = arrow @ velocity, arrow @ np.cross(velocity, (0, 1, 0))
    assert sideways[along.argmax()] == pytest.approx(sideways.mean())


def test_hints_reach_the_end_of_a_trip_and_round_a_spin():
    trip = placed(
        "block { at: (20, 0, 0), size: (2, 2, 2), move { by: (0, 9, 0), period: 2 } }", WORLD
    )
    assert trip.quads[..., 1].max() == pytest.approx(10)
    spin = placed(
        'block { at: (20, 0, 0), size: (12, 1, 1), spin { axis: "y", period: 2 } }', WORLD
    )
    assert np.linalg.norm(spin.quads - (20, 0, 0), axis=-1) == pytest.approx(6, abs=0.15)


def test_a_crowd_of_moving_parts_has_no_dashes(monkeypatch):
    monkeypatch.setattr("obbydsl.view.builder.MOST_HINTED_PARTS", 1)
    spinner = "block { at: (20, 0, 0), spin { period: 2 } }\n"
    assert (len(placed(spinner, WORLD)) > 0, len(placed(2 * spinner, WORLD))) == (True, 0)


def test_a_sea_is_not_framed_but_a_field_is():
    sea = parse_level(ENDS + "lava { at: (0, -9, 0), size: (2000, 1, 2000) }")
    field = parse_level(ENDS + "block { at: (0, -1, -20), size: (20, 1, 60) }")
    assert np.abs(course_points(sea)).max() < 50
    assert np.ptp(course_points(field), axis=0)[::2] == pytest.approx((20, 60))


def farthest_out(points, viewpoint, aspect):
    """0 is the middle of the picture, and 1 is its edge."""
    eye, target, field_of_view = viewpoint
    forward = solids.unit(target - eye)
    right = solids.unit(np.cross(forward, (0, 1, 0)))
    x, y, depth = ((points - eye) @ np.array([right, np.cross(right, forward), forward]).T).T
    return (np.abs([x / aspect, y]) / depth / math.tan(math.radians(field_of_view / 2))).max()


@given(st.integers(0, 999), st.floats(-180, 180), st.floats(-89.9, 89.9), st.floats(0.4, 3))
def test_an_overview_just_holds_its_points(seed, azimuth, elevation, aspect):
    random = np.random.default_rng(seed)
    points = random.normal(size=(12, 3)) * random.uniform(1, 100, 3)
    viewpoint = overview(points, Angles(azimuth, elevation), aspect)
    assert farthest_out(points, viewpoint, aspect) == pytest.approx(FILL)


@pytest.mark.parametrize(
    "parts",
    [
        "goal",
        "goal { size: (2, 20, 2) }",
        "goal { rotate: (30, 0, 0) }",
        "goal, checkpoint { up: 9 }",
    ],
)
def test_the_flags_of_a_tiny_level_are_in_the_picture(parts):
    scene = parse_level(f"spawn, {parts}")
    drawn = build_mesh(scene).placed(at_rest(scene)).quads.reshape(-1, 3)
    for azimuth in range(0, 360, 45):
        viewpoint = overview(course_points(scene), Angles(azimuth, 30), 16 / 9)
        assert farthest_out(drawn, viewpoint, 16 / 9) < 1


@pytest.mark.parametrize(("periods", "cycle"), [((), 0), ((2, 3), 6), ((5, 7), 7), ((40,), 12)])
def test_a_video_lasts_until_the_level_repeats(periods, cycle):
    movers = [
        f"block {{ at: (20, {p}, 0), move {{ by: (1, 0, 0), period: {p} }} }}" for p in periods
    ]
    assert cycle_seconds(parse_level(ENDS + "\n".join(movers))) == cycle

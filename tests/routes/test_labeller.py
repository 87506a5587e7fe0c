"""Labels of paths that are drawn by hand, so that the right answer is plain."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from obbydsl import load_level, parse_level
from obbydsl.errors import UsageError
from obbydsl.routes import RouteLabel, RouteLabeller, effective_routes

# The pools lie from z = -24 to -36, and from x = -12 to -4 and 4 to 12.
POOLS = """spawn
block floor { size: (40, 1, 52) }
lava west { on: floor, right: -8, size: (8, 1, 12) }
lava east { on: floor, right: 8, size: (8, 1, 12) }
goal
"""
LEFT, MIDDLE, RIGHT = -16, 0, 16
NEAR, INSIDE, FAR = -15, -30, -45

LANES = """spawn hub { size: (30, 1, 8) }
stepping_stones west { from: hub, right: -6, sway: 0, gap: 1, width: 4 }
block east { from: hub, ahead: 3, right: 6, size: (4, 1, 22) }
block join { from: [west, east], ahead: 3, size: (30, 1, 8) }
goal
"""


def walk(labeller, *corners, height=0.5, ground=1):
    """The label of a walk over the floor from the spawn, by (x, z) corners, to the goal."""
    points = np.array([(0, -5), *corners, (0, -55)], dtype=float)
    legs = [np.linspace(a, b, int(math.dist(a, b)) + 1) for a, b in itertools.pairwise(points)]
    x, z = np.concatenate(legs).T
    feet = np.column_stack([x, np.full_like(x, height), z])
    return labeller.label(feet, np.full(len(x), ground)).description


def up(x):
    return [(x, NEAR), (x, FAR)]


def down(x):
    return up(x)[::-1]


def hop(labeller, *names):
    """The label of an episode that stands on the middle of each of these parts in turn."""
    ground = [labeller.scene.part_numbers()[name] for name in names]
    feet = [np.add(labeller.scene.parts[part].position, (0, 0.5, 0)) for part in ground]
    return labeller.label(feet, ground).description


@pytest.fixture(scope="module")
def pools():
    return RouteLabeller(parse_level(POOLS))


@pytest.fixture(scope="module")
def lanes():
    return RouteLabeller(parse_level(LANES))


def test_each_side_of_each_obstacle_is_a_route(pools):
    assert walk(pools, *up(LEFT)) == "left of west"
    assert walk(pools, *up(MIDDLE)) == "between west and east"
    assert walk(pools, *up(RIGHT)) == "right of east"


def test_a_look_into_another_gap_from_either_end_changes_nothing(pools):
    before = [(RIGHT, NEAR), (RIGHT, INSIDE), (RIGHT, NEAR)]
    after = [(MIDDLE, FAR), (MIDDLE, INSIDE), (MIDDLE, FAR)]
    assert walk(pools, *before, *up(LEFT), *after) == "left of west"


def test_winding_around_obstacles_makes_no_new_route(pools):
    assert walk(pools, *(up(LEFT) + down(MIDDLE)) * 3, *up(LEFT)) == "left of west"
    assert walk(pools, *up(LEFT), *down(MIDDLE), *up(RIGHT)) == "right of east"


def test_a_row_that_is_passed_in_the_air_still_counts(pools):
    assert walk(pools, *up(RIGHT), height=6, ground=-1) == "right of east"


@settings(max_examples=30)
@given(st.lists(st.sampled_from([LEFT, MIDDLE, RIGHT]), min_size=1, max_size=7), st.integers(0, 99))
def test_the_last_way_through_decides_whatever_the_jitter(pools, gaps, seed):
    gaps = gaps if len(gaps) % 2 else gaps[1:]
    corners = [point for turn, x in enumerate(gaps) for point in (down if turn % 2 else up)(x)]
    jitter = np.random.default_rng(seed).uniform(-2, 2, (len(corners), 2))
    assert walk(pools, *(corners + jitter)) == walk(pools, *up(gaps[-1]))


def test_hopping_over_stones_and_pausing_make_no_new_route(lanes):
    stones = [f"west.stone[{i}]" for i in range(5)]
    every = hop(lanes, "hub", *stones, "join")
    assert hop(lanes, "hub", "hub", *stones[1::2], stones[3], "join") == every
    assert hop(lanes, "hub", "east", "join") == "east" != every


def test_a_change_of_lane_counts_only_before_halfway(lanes):
    west = [f"west.stone[{i}]" for i in range(5)]
    assert hop(lanes, "hub", *west[:2], "east", "join") == "east"
    assert hop(lanes, "hub", "east", west[4], "join") == "east"
    assert hop(lanes, "hub", "east", *west[1:], "join") == hop(lanes, "hub", *west, "join")


def test_halfway_can_lie_within_one_part(lanes):
    ground = [lanes.scene.part_numbers()[name] for name in ("west.stone[0]", "east", "join")]
    early, late = ([(-6, 0.5, -7), (6, 0.5, z), (0, 0.5, -36)] for z in (-17, -19))
    assert lanes.label(early, ground).description == "east"
    assert lanes.label(late, ground).description == "west.stone[0]"


def test_a_respawn_erases_what_came_since_the_checkpoint(lanes):
    assert hop(lanes, "hub", "west.stone[1]", "hub", "east", "join") == "east"


def test_the_air_above_a_roof_is_not_that_of_the_floor_under_it():
    roof = """stairs { from: spawn, turn: -90deg, count: 4, rise: 1.5, tread: 5 }
        block { turn: 90deg, size: (6, 1, 20) }
        block roof { on: floor, up: 5.5, right: 16, size: (8, 0.5, 30) }
        """
    labeller = RouteLabeller(parse_level(POOLS + roof))
    assert "right of east" in walk(labeller, *up(RIGHT))
    assert "then roof" in walk(labeller, *up(RIGHT), height=7.5, ground=-1)


def test_gates_override_the_layout():
    gates = "\n".join(
        f"gate {name} {{ on: floor, ahead: 20, right: {x}, size: (18, 8, 1) }}"
        for name, x in [("a", -11), ("b", 11)]
    )
    labeller = RouteLabeller(parse_level(POOLS + gates))
    assert walk(labeller, *up(LEFT), (LEFT, -54)) == "a"
    assert walk(labeller, *up(RIGHT), (LEFT, FAR), (LEFT, -54)) == "a"
    assert walk(labeller, *up(LEFT), (LEFT, -54), (LEFT, FAR), (RIGHT, FAR), (RIGHT, -54)) == "b"


def test_the_order_of_gates_tells_routes_apart():
    source = """spawn
        block floor { size: (40, 1, 52) }
        gate a { on: floor, ahead: -15, right: -16, size: (4, 8, 1) }
        gate b { on: floor, ahead: 15, right: 16, size: (4, 8, 1) }
        goal"""
    labeller = RouteLabeller(parse_level(source))
    a, b = (LEFT, NEAR), (RIGHT, FAR)
    assert walk(labeller, a, b) == walk(labeller, a, b, a, b) == "a, then b"
    assert walk(labeller, b, a) == "b, then a"
    assert walk(labeller) == "straight through"


def test_a_leap_around_a_gate_counts_as_a_touch_but_a_walk_around_does_not():
    gate = "gate a { on: floor, ahead: 20, right: 10, size: (20, 8, 1) }"
    labeller = RouteLabeller(parse_level(POOLS + gate))
    assert walk(labeller, *up(RIGHT), (24, FAR), (24, -54), height=4, ground=-1) == "a"
    assert walk(labeller, *up(LEFT), (-2, FAR), (-2, -54)) == "straight through"


def test_a_gate_in_an_abandoned_branch_does_not_count():
    labeller = RouteLabeller(parse_level(POOLS + "gate a { on: floor, size: (6, 8, 1) }"))
    assert walk(labeller, *up(MIDDLE)) == "a"
    assert walk(labeller, (MIDDLE, INSIDE), (MIDDLE, NEAR), *up(LEFT)) == "straight through"


def test_a_batch_is_labelled_like_its_episodes_one_by_one():
    labeller = RouteLabeller(load_level("lava_field"))
    z = np.linspace(0, -85, 81)
    episodes = [(np.column_stack([0 * z + x, 0 * z + 0.5, z]), [1] * 80) for x in (-27, 27, -26)]
    labels = labeller.label_all(episodes)
    assert labels == [labeller.label(*episode) for episode in episodes]
    assert labels[0] == labels[2] != labels[1]
    assert labeller.label_all([]) == []


@pytest.mark.parametrize(
    ("positions", "ground", "message"),
    [
        (np.zeros((5, 2)), [0] * 5, r"not \(5, 2\) and \(5,\)"),
        (np.zeros((5, 3)), [0] * 2, r"not \(5, 3\) and \(2,\)"),
        (np.zeros((1, 3)), [5], "from -1 to 4"),
        (np.full((1, 3), np.nan), [0], "finite"),
    ],
)
def test_bad_episodes_are_refused(pools, positions, ground, message):
    with pytest.raises(UsageError, match=message):
        pools.label(positions, ground)


def test_effective_routes_by_hand():
    a, b, c = (RouteLabel((name,)) for name in "abc")
    assert effective_routes([]) is None
    assert effective_routes([a, a]) == 1
    assert effective_routes([a, b, c] * 5) == pytest.approx(3)
    assert effective_routes([a, a, b, c]) == pytest.approx(2**1.5)

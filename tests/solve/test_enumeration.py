"""Finding distinct routes, and `expect routes`."""

import itertools

import numpy as np
import pytest

from obbydsl import load_level, parse_level
from obbydsl.errors import UsageError
from obbydsl.scene import Constraints, Waypoint
from obbydsl.sim import Outcome, Simulator
from obbydsl.solve import check_expectations
from obbydsl.solve.enumeration import find_routes

FORK = "spawn\nfork ways { lanes: 3, spacing: 18 }\ngoal\n"
LANES = ["ways.lane[0]", "ways.lane[1]", "ways.lane[2]"]
STEPS = 300_000


def descriptions(source, constraints=None, limit=10, steps=STEPS):
    answer = find_routes(parse_level(source), constraints, limit=limit, steps=steps, shorten=False)
    return [route.label.description for route in answer.routes]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_each_route_wins_when_replayed_and_takes_the_lane_of_its_label(device):
    scene = parse_level(FORK)
    routes = find_routes(scene, limit=10, steps=STEPS, device=device).routes
    assert [[part for part in LANES if part in route.parts] for route in routes] == [
        [lane] for lane in LANES
    ]
    assert [route.label.description for route in routes] == LANES
    simulator = Simulator(scene, device=device, auto_reset="disabled")
    for route in routes:
        simulator.reset()
        for action in route.actions:
            outputs = simulator.step(action[None])
        assert outputs.outcome.numpy()[0] == Outcome.WON


def test_the_lava_field_has_48_routes():
    answer = find_routes(load_level("lava_field"), limit=100, steps=10**7, shorten=False)
    assert len({route.label for route in answer.routes}) == len(answer.routes) == 48


def test_constraints_rule_routes_out():
    assert descriptions(FORK, Constraints(avoid=(LANES[1],))) == [LANES[0], LANES[2]]


def via(*parts):
    return Constraints(via=tuple(Waypoint(part=part) for part in parts))


@pytest.mark.parametrize("waypoint", [LANES[2], "flag"])
def test_a_route_by_way_of_a_lane_takes_that_lane(waypoint):
    source = FORK + "region flag { on: ways.lane[2], size: (2, 4, 2) }"
    assert descriptions(source, via(waypoint)) == [LANES[2]]


def test_waypoints_that_no_route_runs_through_are_only_touched():
    assert descriptions(FORK, via(LANES[0], LANES[2]), limit=1)
    blocked = FORK + "lava { on: ways.lane[0], size: (14, 20, 1), blink { share: 1 } }"
    assert descriptions(blocked, via(LANES[0]), limit=1) in ([LANES[1]], [LANES[2]])


def test_the_first_ways_found_do_not_crowd_out_the_only_one_within_the_limits():
    source = """spawn hub { size: (70, 1, 8) }
        for x in [-14, 0, 14] { block hop { from: hub, ahead: 6, right: x, size: (4, 1, 20) } }
        block walk { from: hub, right: 34, size: (2, 1, 26) }
        block { right: -34, size: (70, 1, 8) }
        goal { ahead: 7 }"""
    assert descriptions(source, Constraints(jumps=1), limit=1, steps=3_000_000) == ["walk"]


def test_a_lane_that_cannot_be_played_is_not_counted():
    blocked = FORK + "lava { on: ways.lane[0], size: (14, 20, 1), blink { share: 1 } }"
    assert descriptions(blocked) == LANES[1:]


def test_a_few_routes_are_found_among_a_million():
    source = "spawn\nfor i in range(20) { fork { length: 12, gap: 2 } }\ngoal"
    source += "\nlevel { time_limit: 600s }"
    assert len(set(descriptions(source, limit=3, steps=10**7))) == 3


def test_gates_decide_what_is_counted():
    later_forks = "spawn\nfork ways\nfork { lanes: 3 }\nfork { lanes: 3 }\ngoal\n"
    gates = "gate a { on: ways.lane[0] }\ngate b { on: ways.lane[1] }"
    assert descriptions(later_forks + gates, limit=3) == ["a", "b"]


def test_a_seed_gives_the_same_routes_on_any_number_of_threads():
    scene = parse_level(FORK)
    one, two = (find_routes(scene, limit=3, seed=4, steps=STEPS, threads=n) for n in (1, 2))
    assert len(one.routes) == 3
    for first, second in zip(one.routes, two.routes, strict=True):
        np.testing.assert_array_equal(first.actions, second.actions)


def test_the_limit_is_checked():
    with pytest.raises(UsageError, match="from 1 to 10,000, not 0"):
        find_routes(parse_level(FORK), limit=0)


def test_expect_routes_passes_only_at_the_true_count():
    claims = "\n".join(f"expect routes {{ count: {count} }}" for count in (2, 3, 4))
    fewer, right, more = check_expectations(parse_level(FORK + claims), steps=STEPS)
    assert (fewer.passed, right.passed, more.passed) == (False, True, False)
    assert "at least 3 routes" in fewer.message
    assert more.message.endswith("; ".join(LANES))


def test_expect_routes_says_where_an_unbeatable_level_stops():
    scene = parse_level("spawn\ngoal { ahead: 20 }\nexpect routes { count: 1 }")
    (finding,) = check_expectations(scene, steps=STEPS)
    assert not finding.passed
    assert finding.message.startswith("no route found")


def test_working_out_the_branches_counts_toward_the_budget(monkeypatch):
    """By a clock that gains a second whenever it is read."""
    clock = itertools.count()
    monkeypatch.setattr("obbydsl.solve.enumeration.perf_counter", lambda: next(clock))
    field = "for i in range(400) { block { at: (i % 20 * 8, 0, -9 - i // 20 * 8) } }"
    answer = find_routes(parse_level(f"spawn\n{field}\ngoal"), limit=2, seconds=30)
    assert (answer.solved, answer.steps, answer.search_seconds) == (False, 0, 32)
    assert "whole budget went on working out" in str(answer.dead_end)

"""Each constraint, on levels where arithmetic gives the answer."""

import pytest

from obbydsl import parse_level
from obbydsl.errors import ObbyError, UsageError
from obbydsl.scene import Constraints, Waypoint
from obbydsl.solve import solve

STONES = """
    spawn { size: (6, 1, 6) }
    block a { ahead: 6, size: (6, 1, 6) }
    block b { ahead: 6, size: (6, 1, 6) }
    goal { ahead: 8, size: (6, 1, 6) }
    block aside { from: a, turn: 90deg, ahead: 8, size: (3, 1, 3) }
"""
RUNWAY = "spawn { size: (8, 1, 8) }\nblock track { size: (8, 1, 45) }\ngoal { size: (8, 1, 8) }"


def answer(level, constraints="", steps=400_000):
    return solve(parse_level(f"{level}\nexpect route {{ {constraints} }}"), steps=steps)


@pytest.mark.parametrize(
    ("constraints", "solved"),
    [
        ("jumps: 3", True),
        ("jumps: 2", False),
        ("avoid: aside", True),
        ("avoid: b", False),
        ("avoid: spawn", False),
        ("via: [aside], jumps: 5", True),
        ("via: [aside], jumps: 2", False),
        ("via: [waypoint(b, 2)]", True),
        ("via: [waypoint(b, 1)]", False),
        ("via: [b, waypoint(a, 3)]", True),
        ("via: [b, waypoint(a, 2)]", False),
        ("via: [b, spawn, b]", True),
        ("via: [a, goal]", True),
        ("via: [goal, a]", False),
    ],
)
def test_stones(constraints, solved):
    assert answer(STONES, constraints).solved == solved


def test_waypoints_are_touched_in_order():
    parts = answer(STONES, "via: [b, spawn]").routes[0].parts
    assert parts.count("a") >= 3


def test_the_time_limit_is_exact_to_the_tick():
    """The body's front starts 48 studs from the goal: 180 ticks at 16 studs/s."""
    assert answer(RUNWAY, "within: 3s").routes[0].seconds == 3
    assert not answer(RUNWAY, "within: 2.99s").solved
    assert answer("level { time_limit: 3s }\n" + RUNWAY).solved
    assert not answer("level { time_limit: 2.98s }\n" + RUNWAY).solved


def test_a_goal_that_lies_before_a_waypoint_ends_the_run():
    level = """
        spawn
        block track { size: (4, 1, 30) }
        goal { on: track, size: (60, 60, 1), solid: false }
        block beyond { from: track, size: (4, 1, 4) }
    """
    assert not answer(level, "via: [beyond]").solved


SHAFT = """
    level { ticks_per_action: 30, character { jump_height: 0 } }
    spawn { at: (0, 0, 0), size: (4, 1, 4) }
    region upper { at: (0, -30, 0), size: (200, 1, 200) }
    region lower { at: (0, -42, 0), size: (200, 1, 200) }
    goal { at: (0, -50, 0), size: (200, 1, 200) }
"""


def test_order_counts_within_one_action():
    scene = parse_level(SHAFT)
    in_order = Constraints(via=(Waypoint(part="upper"), Waypoint(part="lower")))
    touched = solve(scene, in_order, steps=50_000).routes[0].states.characters["touched"]
    assert touched[-1] == 0b110  # One action falls through both, and on to the goal.
    assert not solve(scene, Constraints(via=in_order.via[::-1]), steps=50_000).solved


def test_a_region_is_avoided_in_mid_air():
    curtain = "region curtain { at: (0, 10, -6), size: (WIDTH, 60, 0.1) }"
    assert answer(STONES + curtain.replace("WIDTH", "1"), "avoid: curtain").solved
    assert not answer(STONES + curtain.replace("WIDTH", "40"), "avoid: curtain").solved


def test_scarce_jumps_are_spent_on_every_other_stone():
    level = (
        "spawn\nfor i in range(19) { block { ahead: 2.5, size: (4, 1, 3) } }\ngoal { ahead: 2.5 }"
    )
    assert answer(level, "jumps: 10").routes[0].jumps <= 10


def test_plain_solve_takes_the_first_expect_route():
    claims = "expect no_route { jumps: 1 }\nexpect route { jumps: 2 }\nexpect route"
    scene = parse_level(STONES + claims)
    assert solve(scene, steps=1).constraints == Constraints(jumps=2)
    assert solve(scene, Constraints()).solved


def test_bad_constraints_are_refused():
    with pytest.raises(UsageError, match="no part named `asid`; did you mean `aside`"):
        solve(parse_level(STONES), Constraints(avoid=("asid",)))
    scene = parse_level("spawn\nfor i in range(64) { block step { size: (2, 1, 2) } }\ngoal")
    via = tuple(Waypoint(part=part.name) for part in scene.parts[1:-1])
    with pytest.raises(ObbyError, match="64 parts, over the limit of 63"):
        solve(scene, Constraints(via=via))
    assert solve(scene, Constraints(via=via[1:]), steps=3_000_000, shorten=False).solved

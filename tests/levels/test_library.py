"""Every obstacle of the standard library chains, can be beaten, and cannot be sidestepped."""

import numpy as np
import pytest

from obbydsl import LevelError, parse_level
from obbydsl.imports import StandardLibrary
from obbydsl.solve import check_expectations, solve
from obbydsl.syntax.tree import comment_above

OBSTACLES = StandardLibrary().names()
STAGES = [name for name in OBSTACLES if name != "lava_sea"]
ARGUMENTS = {"gateway": "when: switch"}
FOOTINGS = {
    "block": "block footing { turn: 90deg, ahead: 2, size: (8, 1, 8) }",
    "cylinder": "cylinder footing { turn: 37deg, ahead: 2, size: (6, 1, 6) }",
    "beam": "block footing { turn: -112deg, ahead: 2, up: 3, size: (1, 1, 12) }",
}
NEEDED = {
    "bounce_pads": "pad[1]",
    "button_door": "key",
    "crate_puzzle": "box",
    "drawbridge": "key",
    "ferry": "deck",
    "high_jump": "pad",
    "lift": "deck",
    "long_jump": "runway",
    "portal": "entry",
    "truss_climb": "ladder",
}


def course(obstacle, footing, claims=""):
    return parse_level(f"""
        spawn start
        button switch {{ on: start, right: 3 }}
        {footing}
        {obstacle} stage {{ {ARGUMENTS.get(obstacle, "")} }}
        goal {{ ahead: 2 }}
        {claims}
    """)


def test_the_library_is_large_and_documented():
    assert len(OBSTACLES) >= 20
    for name in OBSTACLES:
        assert comment_above(StandardLibrary().obstacle(name).span), name


@pytest.mark.parametrize("footing", FOOTINGS)
@pytest.mark.parametrize("obstacle", STAGES)
def test_it_can_be_beaten_after_any_part(obstacle, footing):
    answer = solve(course(obstacle, FOOTINGS[footing]), steps=10_000_000, shorten=False)
    assert answer.solved, str(answer.dead_end)


@pytest.mark.parametrize("obstacle", STAGES)
def test_a_turn_swings_it_as_one_piece(obstacle):
    def centres(heading):
        footing = f"cylinder {{ at: (0, 20, 0), heading: {heading}deg }}"
        return np.array([part.position for part in course(obstacle, footing).parts[2:]])

    sin, cos = np.sin(np.radians(37)), np.cos(np.radians(37))
    swing = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
    np.testing.assert_allclose(centres(37), centres(0) @ swing, atol=1e-6)


@pytest.mark.parametrize("obstacle", NEEDED)
def test_its_mechanism_is_needed(obstacle):
    claim = f"expect no_route {{ avoid: stage.{NEEDED[obstacle]} }}"
    (finding,) = check_expectations(course(obstacle, FOOTINGS["block"], claim), steps=300_000)
    assert finding.passed, finding.message


@pytest.mark.parametrize(
    ("call", "rise", "length"),
    [
        ("stairs { count: 3, rise: 2 }", 6, 6),
        ("ramp { rise: 5, length: 10 }", 5, 14),
        ("ramp { rise: -5, length: 10 }", -5, 14),
        ("ferry { distance: 30 }", 0, 40),
        ("lift { rise: 12 }", 12, 10),
        ("truss_climb { height: 9 }", 9, 17),
        ("lava_sea", 0, 0),
    ],
)
def test_the_course_goes_on_from_its_end(call, rise, length):
    goal = parse_level(f"spawn\n{call}\ngoal").parts[-1]
    assert goal.position == pytest.approx((0, rise, -8 - length))


def test_a_sea_lies_under_the_whole_course():
    scene = parse_level("spawn\ngoal { turn: 90deg, ahead: 4, up: -2 }\nlava_sea { margin: 5 }")
    assert (scene.parts[-1].position, scene.parts[-1].size) == ((-6, -6, 0), (30, 1, 18))


def test_a_senseless_argument_is_reported_at_the_call():
    with pytest.raises(LevelError, match="a ramp needs a rise"):
        parse_level("spawn\nramp { rise: 0 }\ngoal")

"""What a failed search says about where it stopped."""

import numpy as np
import pytest

from borderline_levels import gap, wall
from obbydsl import parse_level
from obbydsl.solve import solve

HORSESHOE = """
    spawn
    for i in range(4) { block out { ahead: 4 } }
    block corner { ahead: 4 }
    block across { turn: 90deg, ahead: 4 }
    block too_far { ahead: 14 }
    block other_corner { ahead: 4 }
    block back { turn: 90deg, ahead: 4 }
    for i in range(3) { block { ahead: 4 } }
    goal { ahead: 4 }
"""
BOUNCES = """
    spawn
    block first { ahead: 3, bounce { height: 10 } }
    block second { ahead: 30, bounce { height: 10 } }
    goal { ahead: 3 }
"""
SHUFFLED = """
    goal { at: (0, 0, -50) }
    block far { at: (0, 0, -40) }
    block near { at: (0, 0, -10) }
    block dead_end { at: (10, 0, 0) }
    spawn { at: (0, 0, 0) }
"""


def failed(level):
    answer = solve(parse_level(level), steps=150_000)
    assert not answer.solved
    return answer


@pytest.mark.parametrize(
    ("level", "farthest", "missed"),
    [
        (gap(12), "spawn", "landing"),
        (wall(10), "spawn", "wall"),
        (HORSESHOE, "across", "too_far"),
        (BOUNCES, "first", "second"),
        (SHUFFLED, "near", "far"),
        (gap(4, "via: [off]") + "block off { at: (40, 0, 0) }\n", "spawn", "off"),
    ],
    ids=["gap", "wall", "horseshoe", "bounces", "shuffled", "waypoint"],
)
def test_it_names_the_hop_that_was_not_made(level, farthest, missed):
    dead_end = failed(level).dead_end
    assert (dead_end.farthest.name, dead_end.missed.name) == (farthest, missed)


def test_it_gives_lines_and_the_limit_to_blame():
    assert str(failed(gap(12)).dead_end) == (
        "got as far as `spawn` (line 2), but not to `landing` (line 3)"
    )
    assert "no jump left" in failed(gap(4, "jumps: 0")).dead_end.hint
    assert "1 s allowed" in failed(gap(4, "within: 1s")).dead_end.hint


def test_reachable_points_cover_the_spawn_and_nothing_else():
    reach = failed(gap(12)).reach
    assert reach.parts == ("spawn",)
    assert np.allclose(reach.points[:, 1], 0.5, atol=0.02)
    assert 4 < np.abs(reach.points[:, [0, 2]]).max() <= 5.02
    assert len(reach.points) > 40

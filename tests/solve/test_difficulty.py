"""Difficulty, against the arithmetic of a flat jump."""

import math

import numpy as np
import pytest

from borderline_levels import gap
from obbydsl import parse_level
from obbydsl.errors import UsageError
from obbydsl.solve import estimate_difficulty, rate_level, solve
from obbydsl.solve.difficulty import best_survival, longest_run
from obbydsl.solve.tries import OFFSETS

WIDEST_GAP = 2 + 16 * 2 * math.sqrt(2 * 7.2 / 196.2)


def rated(level):
    return rate_level(solve(parse_level(level)))


@pytest.mark.parametrize("width", [5, 7, 9, 10])
def test_a_gap_leaves_the_window_that_arithmetic_gives(width):
    difficulty = rated(gap(width))
    hurdle = difficulty.hurdles[0]
    window = (WIDEST_GAP - width) / 16
    assert (hurdle.kind, hurdle.start.name, hurdle.end.name) == ("jump", "spawn", "landing")
    assert hurdle.window == pytest.approx(window, abs=2.5 / 60)
    expected = math.erf(hurdle.window / 2 / difficulty.noise / math.sqrt(2))
    assert hurdle.survival == pytest.approx(expected, abs=0.02)


def test_a_level_is_as_hard_as_all_of_its_jumps():
    stones = "spawn\nfor i in range(COUNT) { block { ahead: 8.5, size: (6, 1, 8) } }\ngoal"
    one, four = (rated(stones.replace("COUNT", count)) for count in "14")
    assert four.survival == pytest.approx(one.survival**4, abs=0.12)
    assert (one.rating, four.rating) == ("medium", "hard")


def test_a_risky_short_cut_does_not_make_a_level_hard():
    stones = "spawn\nfor i in range(7) { block { ahead: 2.75, size: (4, 1, 4) } }\ngoal"
    answer = solve(parse_level(stones + "\nexpect route { jumps: 8 }"))
    assert rate_level(answer).rating == "easy"


def test_a_walk_has_no_hurdle_and_blinking_lava_is_a_dash():
    walk = "spawn\nblock track { size: (2, 1, 6) }\ngoal\n"
    assert (rated(walk).hurdles, rated(walk).survival) == ((), 1)
    curtain = "lava { on: track, size: (30, 30, 1), blink { period: 0.6s, share: 0.55 } }"
    (hurdle,) = rated(walk + curtain + "\nexpect route { jumps: 0 }").hurdles
    assert hurdle.kind == "dash"
    assert hurdle.window == pytest.approx(0.6 * 0.45 - 3 / 16, abs=2.5 / 60)


def test_noise_matters_and_is_checked():
    route = solve(parse_level(gap(9))).routes[0]
    assert estimate_difficulty(route, 0.02).survival > estimate_difficulty(route, 0.1).survival
    with pytest.raises(UsageError, match="noise"):
        estimate_difficulty(route, 0)


def test_survival_is_taken_at_the_best_timing():
    survived = np.isin(OFFSETS, [-20, 5, 6, 7])
    assert longest_run(survived) == 3
    density = (1 + 2 * math.exp(-0.5 / 4)) / (2 * math.sqrt(2 * math.pi))
    assert best_survival(survived, 2.0) == pytest.approx(density, abs=1e-4)

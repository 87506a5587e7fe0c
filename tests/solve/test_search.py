"""What the search finds, and what it must never find."""

import numpy as np
import pytest

from borderline_levels import TWINS, gap
from driving import EVERY_FEATURE
from obbydsl import load_level, parse_level
from obbydsl.errors import UsageError
from obbydsl.routes.kernels.follow import RouteTable
from obbydsl.sim import Outcome, Simulator
from obbydsl.sim.kernels.build import build_cuda_binary
from obbydsl.solve import Search, archive, solve
from obbydsl.solve.kernels.archive import NOTES
from obbydsl.solve.kernels.explore import explore_kernel
from obbydsl.solve.kernels.merge import merge_kernel
from obbydsl.solve.kernels.route_tags import tag_by_route
from obbydsl.solve.kernels.rules import JUMP, STILL
from obbydsl.solve.route import ReplayError, actions_for, replay

PUZZLES = {
    "a crate that must hold a button": """
        spawn { at: (0, 0, 0), size: (4, 1, 4) }
        block yard { at: (0, -0.1, -6), size: (24, 1, 24) }
        crate { at: (-4, 2.4, -6), size: (4, 4, 4) }
        block key { at: (6, 0.6, -12), size: (3, 0.4, 3), button { mode: "held" } }
        block { at: (-8, 0, -30), size: (4, 1, 24) }
        block { at: (-8, 10, -34), size: (40, 40, 1), door { when: key } }
        goal { at: (-8, 0, -44), size: (4, 1, 4) }
    """,
    "a lift that takes 25 s to come": """
        spawn { size: (4, 1, 4) }
        block { ahead: 2, size: (4, 1, 4), move { by: (0, 0, -60), period: 40s, phase: 0.3 } }
        goal { ahead: 62, size: (4, 1, 4) }
    """,
    "a fall that outlasts a rollout": """
        level { character { gravity: 20, jump_height: 1 } }
        spawn { at: (0, 0, 0), size: (4, 1, 4) }
        goal { at: (40, -600, -50), size: (4, 1, 4) }
    """,
    "a jump around a wall": "spawn\nwraparound { count: 2 }\ngoal { ahead: 2 }",
    "a truss": "spawn\ntruss_climb { height: 30 }\ngoal { ahead: 2 }",
    "one tick to an action": "level { ticks_per_action: 1 }\n" + gap(10),
    "twenty ticks to an action": "level { ticks_per_action: 20 }\n" + gap(8),
    "a start that faces away": "level { character { heading: 137 } }\n" + gap(10),
}


def outcome_of(scene, actions):
    simulator = Simulator(scene, device="cpu", auto_reset="disabled")
    outcomes = [simulator.step([action]).outcome.numpy()[0] for action in actions]
    assert set(outcomes[:-1]) <= {Outcome.RUNNING}
    return outcomes[-1]


@pytest.mark.parametrize("name", TWINS)
def test_it_solves_the_barely_possible_and_not_the_impossible(name):
    ruled_out, possible = map(parse_level, TWINS[name])
    assert not solve(ruled_out, steps=400_000).solved
    (route,) = solve(possible, steps=3_000_000).routes
    assert outcome_of(possible, route.actions) == Outcome.WON


@pytest.mark.parametrize("name", PUZZLES)
def test_it_solves(name):
    scene = parse_level(PUZZLES[name])
    (route,) = solve(scene, steps=3_000_000, shorten=False).routes
    assert outcome_of(scene, route.actions) == Outcome.WON


def test_a_route_on_open_ground_is_shortened_to_a_straight_walk():
    scene = parse_level("spawn { size: (8, 1, 8) }\nblock { size: (80, 1, 77) }\ngoal")
    route = solve(scene).routes[0]
    straight = (4 + 77 - 1) / 16
    assert straight - 0.02 <= route.seconds <= 1.05 * straight
    assert route.jumps == 0
    assert solve(scene, shorten=False).routes[0].seconds > route.seconds


def test_a_seed_gives_one_answer_whatever_the_threads_and_the_budget():
    scene = load_level("lava_field")
    first = solve(scene, seed=3, threads=1, steps=10**6)
    second = solve(scene, seed=3, threads=3, seconds=500)
    assert np.array_equal(first.routes[0].actions, second.routes[0].actions)
    assert (first.steps, first.cells) == (second.steps, second.cells)
    assert solve(scene, seed=4).steps != first.steps


def test_a_route_does_not_die_and_respawn():
    """Only a death, after touching the checkpoint through the pane, leads to the other side."""
    scene = parse_level("""
        spawn { at: (0, 0, 0), size: (8, 1, 8) }
        block pane { at: (0, 10, -10), size: (80, 60, 1) }
        checkpoint { at: (0, 0, -14), size: (8, 1, 20), respawn: true }
        goal { at: (0, 0, -28), size: (8, 1, 8) }
    """)
    forward, left = (1, 0, 0, 0), (1, 2, 0, 0)
    simulator = Simulator(scene, device="cpu", auto_reset="disabled")
    for action in [forward] * 8 + [left] * 6 + [(0, 0, 0, 0)] * 20 + [forward] * 12:
        outcome = simulator.step([action]).outcome.numpy()[0]
    assert outcome == Outcome.WON
    assert not solve(scene, steps=300_000).solved


def test_it_stops_when_cancelled_or_out_of_budget():
    scene = parse_level(gap(12))
    assert solve(scene, seconds=600, cancelled=lambda: True).steps == 0
    assert 50_000 <= solve(scene, steps=50_000).steps < 70_000
    assert not solve(scene, seconds=0.01).solved
    for budget in ({"seconds": 0}, {"seconds": float("nan")}, {"steps": 0}):
        with pytest.raises(UsageError, match="budget"):
            solve(scene, **budget)


def test_it_stops_and_says_so_when_its_memory_is_full(monkeypatch):
    monkeypatch.setattr(archive, "CELL_BYTES", 1_500_000)
    scene = parse_level("spawn\nblock { size: (900, 1, 900) }\ngoal { ahead: 50 }")
    answer = solve(scene, steps=10**9)
    assert not answer.solved
    assert "memory" in str(answer.dead_end)


def fading_tiles(count, y):
    place = f"(n % 50 * 4, {y}, -floor(n / 50) * 4)"
    return f"for n in range({count}) {{ block {{ at: {place}, size: (4, 1, 4), fade }} }}"


def test_fading_parts_that_are_never_touched_take_no_room_in_the_archive(monkeypatch):
    monkeypatch.setattr(archive, "CELL_BYTES", 4_000_000)  # 500 whole rows of this level's memory.
    answer = solve(parse_level(f"{gap(8)}\n{fading_tiles(2000, y=100)}"), steps=10**6)
    assert answer.solved


def test_it_stops_when_the_fading_parts_that_it_touched_fill_its_memory(monkeypatch):
    monkeypatch.setattr(archive, "CELL_BYTES", 4_000_000)
    ends = "spawn { at: (100, 1, -80) }\ngoal { at: (0, 50, 0) }"
    search = Search(parse_level(f"{ends}\n{fading_tiles(2000, y=0)}"))
    while search.can_go_on:
        search.explore()
    notes = search.archive.counts[NOTES]
    assert 10 * len(search.archive) < notes <= len(search.archive.tables.notes)


def test_it_crosses_open_ground_without_covering_it():
    scene = parse_level("""
        level { time_limit: 120s }
        spawn { at: (0, 1, 0) }
        block { at: (0, 0, 0), size: (2000, 1, 2000) }
        goal { at: (600, 1, -800) }
    """)
    assert solve(scene, steps=500_000, shorten=False).solved


def test_it_turns_back_from_a_wide_dead_end_that_is_near_the_goal():
    scene = parse_level("""
        spawn { at: (0, 1, 0) }
        block { at: (0, 0, -100), size: (200, 1, 300) }
        block { at: (-65, 0, 80), size: (10, 1, 60) }
        block pad { at: (-65, 1, 105), teleport { to: island } }
        block island { at: (0, 0, -300), size: (20, 1, 20) }
        goal { at: (0, 1, -306), size: (4, 1, 4) }
    """)
    assert solve(scene, steps=3_000_000, shorten=False).solved


def test_actions_make_their_moves_from_any_heading():
    moves = np.random.default_rng(0).choice([*range(16), STILL], 500) | JUMP * (np.arange(500) % 2)
    heading = 0
    for move, (moving, direction, turn, jump) in zip(moves, actions_for(moves), strict=True):
        heading += {0: 0, 1: 1, 2: -1}[turn]
        assert ((heading + 2 * direction) % 16 if moving else STILL) | JUMP * jump == move


def test_a_route_that_does_not_replay_is_never_reported():
    scene = parse_level(gap(6))
    search = Search(scene)
    simulator = Simulator(scene, device="cpu", auto_reset="disabled")
    with pytest.raises(ReplayError, match="does not reach the goal"):
        replay(simulator, search.book, solve(scene).routes[0].actions[:-1])


@pytest.mark.parametrize("name", ["explore", "merge"])
def test_it_builds_to_a_cuda_binary(name, tmp_path):
    """The kernel that enumerates routes holds all the code of the one that finds a single route."""
    explore = explore_kernel(EVERY_FEATURE, tag_by_route, RouteTable)
    source, binary = build_cuda_binary(explore if name == "explore" else merge_kernel(), tmp_path)
    assert "__global__" in source.read_text()
    assert binary.read_bytes().startswith(b"\x7fELF")


@pytest.mark.cuda
def test_it_solves_on_cuda_and_repeats_itself():
    first, second = (solve(load_level("lava_field"), device="cuda") for _ in range(2))
    assert np.array_equal(first.routes[0].actions, second.routes[0].actions)
    assert not solve(parse_level(gap(12)), device="cuda", steps=10**7).solved

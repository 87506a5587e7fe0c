"""Positions against hand arithmetic. The spawn is (8, 1, 8) at the origin unless it is given."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from obbydsl import parse_level


def parts(text, spawn="spawn"):
    return {part.name: part for part in parse_level(f"{spawn}\n{text}\ngoal {{ up: 40 }}").parts}


def test_ahead_is_edge_to_edge_up_is_top_to_top_and_right_is_centre_to_centre():
    part = parts("block a { ahead: 5, up: 2, right: 3, size: (4, 7, 6) }")["a"]
    assert part.position == (3, 0.5 + 2 - 3.5, -(4 + 5 + 3))


def test_a_turn_swings_left_first_and_the_part_faces_the_new_heading():
    made = parts(
        "block a { turn: 90deg, ahead: 2, right: 1, size: (2, 1, 10) }\nblock b { ahead: 1 }",
        spawn="spawn { size: (20, 1, 8) }",
    )
    assert (made["a"].position, made["a"].rotation) == ((-17, 0, -1), (0, 90, 0))
    assert made["b"].position == (-25, 0, -1)


@given(st.floats(-720, 720), st.floats(0, 20), st.floats(1, 30), st.floats(1, 30))
def test_the_gap_along_any_heading_is_as_written(turn, gap, width, length):
    made = parts(
        f"block a {{ turn: {turn}, ahead: {gap} }}", f"spawn {{ size: ({width}, 1, {length}) }}"
    )

    def along(name):
        sin, cos = math.sin(math.radians(turn)), math.cos(math.radians(turn))
        return [-x * sin - z * cos for x, _, z in made[name].corners]

    assert min(along("a")) - max(along("spawn")) == approx(gap, abs=1e-8)


def test_a_round_part_has_the_same_edge_at_every_heading():
    made = parts("cylinder a { size: (6, 1, 6) }\ncylinder b { turn: 45deg, ahead: 2 }")
    assert math.dist(made["a"].position, made["b"].position) == approx(3 + 2 + 2)


def test_rotate_changes_no_edge_or_heading():
    made = parts("block a { turn: -90deg, size: (2, 1, 10), rotate: (10, 30, 5) }\nblock b")
    assert (made["a"].position, made["a"].rotation) == ((9, 0, 0), (10, -60, 5))
    assert (made["b"].position, made["b"].rotation) == ((16, 0, 0), (0, -90, 0))


def test_from_brings_back_that_parts_heading():
    assert parts("block { turn: 90deg }\nblock b { from: spawn }")["b"].position == (0, 0, -6)


def test_from_a_list_joins_at_the_farthest_edge_the_middle_and_the_highest_top():
    made = parts("""
        block a { from: spawn, right: -10, size: (4, 1, 20) }
        block b { from: spawn, right: 20, up: 3 }
        block c { from: [a, b], ahead: 1 }
    """)
    assert made["c"].position == (5, 3, -27)


def test_on_shifts_from_the_centre_in_the_bases_frame_and_leaves_the_course_alone():
    made = parts("""
        block a { turn: 90deg, size: (10, 1, 10) }
        block { turn: -90deg }
        block b { on: a, ahead: 3, right: 1, size: (1, 4, 1) }
        block c
    """)
    assert made["b"].position == (-12, 2.5, -1)
    assert made["c"].position == (-9, 0, -11)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("lava", (0, 0, -6)), ("region", (0, 0, -6)), ("gate", (0, 0, -6)), ("block", (50, 0, -4))],
)
def test_lava_and_regions_placed_by_at_are_not_current(kind, expected):
    assert parts(f"{kind} {{ at: (50, 0, 0) }}\nblock next")["next"].position == expected


def test_lava_placed_by_gaps_is_current():
    assert parts("lava\nblock next")["next"].position == (0, 0, -10)


def test_at_is_square_to_the_world_and_keeps_the_heading():
    made = parts("block { turn: 90deg }\nblock a { at: (0, 0, -50), size: (10, 1, 2) }\nblock b")
    assert made["a"].rotation == (0, 0, 0)
    assert made["b"].position == (-7, 0, -50)


def test_motions_are_in_the_courses_frame():
    move, spin = parts("""
        block a {
          turn: 90deg
          move { by: (1, 2, -10), period: 8s }
          spin { axis: "z", pivot: (0, 0, -1), period: 9s }
        }
    """)["a"].motions
    assert move.by == (-10, 2, -1)
    assert (spin.axis, spin.pivot) == ((1, 0, 0), (-7, 0, 0))


@pytest.mark.parametrize(
    ("motion", "repeat", "duration"),
    [
        ("move { by: (0, 1, 0), period: 4s }", "back_and_forth", 4),
        ("move { by: (0, 1, 0), duration: 4s }", "once", 4),
        ('move { by: (0, 1, 0), duration: 4s, repeat: "back_and_forth" }', "back_and_forth", 8),
        ('move { by: (0, 1, 0), period: 4s, repeat: "loop" }', "loop", 4),
        ("spin { period: 4s }", "loop", 4),
        ("spin { angle: -360deg, period: 4s }", "loop", 4),
        ("spin { angle: 90deg, period: 4s }", "back_and_forth", 4),
        ("spin { angle: 90deg, duration: 4s }", "once", 4),
    ],
)
def test_period_is_a_cycle_and_duration_a_one_way_trip(motion, repeat, duration):
    (made,) = parts(f"block a {{ {motion} }}")["a"].motions
    assert (made.repeat, made.duration) == (repeat, duration)


@pytest.mark.parametrize(
    "placement",
    [
        "ahead: 3, up: 1, right: -2",
        "turn: 30deg, ahead: 3",
        "from: spawn, turn: -90deg, right: 2",
        "at: (20, 3, 5)",
        "at: (20, 3, 5), heading: 45deg",
        "on: base, ahead: 1, right: 2, turn: 10deg",
        'ahead: 3, rotate: (10, 20, 30), color: "red", kill: true',
        "turn: 90deg, ahead: 2, move { by: (3, 0, 0), period: 4s }, spin { period: 9s }, ice",
    ],
)
@pytest.mark.parametrize("kind", ["block", "lava"])
def test_an_obstacle_of_one_part_is_placed_just_like_that_part(kind, placement):
    def made(block):
        found = parts(f"""
            obstacle slab() {{ {kind} {{ size: (3, 2, 5) }} }}
            block base {{ ahead: 9, size: (9, 1, 9) }}
            {block}
        """)
        dumps = (part.model_dump(exclude={"name", "source"}) for part in found.values())
        return [_rounded(dump) for dump in dumps]

    assert made(f"slab {{ {placement} }}") == made(f"{kind} {{ size: (3, 2, 5), {placement} }}")


def _rounded(value):
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_rounded, value))
    return round(value, 6) if isinstance(value, float) else value


def test_an_obstacle_can_fork_from_where_it_starts_and_rejoin():
    made = parts("""
        obstacle pair() {
          let start = here
          for x in [-5, 5] { block lane { from: start, right: x } }
          block end { from: lane }
        }
        pair p { turn: 90deg, ahead: 2 }
    """)
    assert made["p.lane[0]"].position == (-8, 0, 5)
    assert made["p.lane[1]"].position == (-8, 0, -5)
    assert made["p.end"].position == (-12, 0, 0)


def test_a_sized_group_is_one_part_to_the_course_and_has_its_own_frame():
    made = parts("""
        group g {
          turn: 90deg, ahead: 2, size: (10, 1, 20), spin { period: 9s }
          block a { at: (1, 0, -3), move { by: (0, 1, 0), period: 2s } }
          block b { at: a.position + (0, 5, 0) }
        }
        block after
    """)
    assert (made["g.a"].position, made["g.a"].rotation) == ((-19, 0, -1), (0, 90, 0))
    assert made["g.b"].position == (-19, 5, -1)
    assert [motion.kind for motion in made["g.a"].motions] == ["move", "spin"]
    assert made["g.b"].motions[0].pivot == (-16, 0, 0)
    assert made["after"].position == (-28, 0, 0)


def test_a_group_tilts_its_parts_and_their_motions_about_its_centre():
    part = parts("""
        group {
          at: (0, 0, -30), rotate: (0, 0, 90)
          block a { at: (5, 0, 0), move { by: (2, 0, 0), period: 2s } }
        }
    """)["a"]
    assert (part.position, part.rotation) == ((0, 5, -30), (0, 0, 90))
    assert part.motions[0].by == (0, 2, 0)


def test_a_group_with_no_placement_keeps_the_frame_and_its_parts_own_traits_win():
    made = parts("""
        group {
          color: "red", fade { delay: 2s }, checkpoint
          block a { at: (0, 0, -30) }
          block b { color: "#00F", fade }
        }
    """)
    assert made["a"].position == (0, 0, -30)
    assert [(made[n].color, made[n].fade.delay) for n in "ab"] == [("#ff0000", 2), ("#0000ff", 1)]
    assert made["a"].checkpoint and made["b"].checkpoint


def test_from_a_loop_of_parts_that_follow_one_another_goes_on_from_the_last():
    loop = "for i in range(5) { block step { turn: 50deg, ahead: 2, up: -1 } }\n"
    after = parts(loop + "block next { ahead: 3 }")["next"]
    assert parts(loop + "block next { from: step, ahead: 3 }")["next"].position == after.position


def test_a_groups_colour_leaves_hazards_their_own():
    made = parts('group { color: "teal", block a, lava b }')
    assert (made["a"].color, made["b"].color) == ("#008080", None)


def test_a_crate_faces_the_nearest_right_angle():
    made = parts("block floor { turn: 60deg }\ncrate box { on: floor }")
    assert made["box"].rotation == (0, 90, 0)


def test_so_far_is_the_box_around_all_parts():
    made = parts(
        "block { right: 10 }\nlava sea { at: so_far.position - (0, 9, 0), size: so_far.size }"
    )
    assert (made["sea"].position, made["sea"].size) == ((4, -9, -2), (16, 1, 12))


def test_positions_hold_no_noise_of_arithmetic():
    assert parts("block { right: 0.1 }\nblock a { right: 0.2 }")["a"].position == (0.3, 0, -10)

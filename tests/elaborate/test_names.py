import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from obbydsl import LevelError, parse_level

COURSE = """
    expect route { avoid: AVOID }
    obstacle pair() { block a, lava b { on: a } }
    spawn
    block, block, block named
    for i in range(2) { for j in range(2) { if i + j > 0 { block tile } } }
    pair p
    for i in range(2) { pair q }
    group g { block, pair }
    group { block loose }
    goal
"""


def test_names_are_readable_and_hold_no_line_numbers():
    assert [part.name for part in parse_level(COURSE.replace("AVOID", "[]")).parts] == [
        *("spawn", "block", "block#2", "named", "tile[0][1]", "tile[1][0]", "tile[1][1]"),
        *("p.a", "p.b", "q[0].a", "q[0].b", "q[1].a", "q[1].b"),
        *("g.block", "g.pair.a", "g.pair.b", "loose", "goal"),
    ]


@pytest.mark.parametrize(
    ("reference", "names"),
    [
        ("[named, loose, named]", "named loose"),
        ("tile", "tile[0][1] tile[1][0] tile[1][1]"),
        ("[tile[0][1], tile[-1][0]]", "tile[0][1] tile[1][0]"),
        ("p", "p.a p.b"),
        ("[p.last, p[1], q[1].a]", "p.a p.b q[1].a"),
        ("g.pair", "g.pair.a g.pair.b"),
        ('["block#2", "p", "q[0].b"]', "block#2 p.a p.b q[0].b"),
    ],
)
def test_a_reference_can_come_before_the_parts_that_it_names(reference, names):
    (claim,) = parse_level(COURSE.replace("AVOID", reference)).expectations
    assert claim.constraints.avoid == tuple(names.split())


def test_in_a_loop_a_name_is_this_turns_part_and_an_index_any_turns():
    scene = parse_level("""
        obstacle portal(to) { ball { teleport { to: to } } }
        spawn
        for i in range(2) {
          door { when: key }
          button key { teleport { to: key[1 - i] } }
        }
        portal { to: goal }
        goal
    """)
    assert [part.door.when for part in scene.parts if part.door] == [("key[0]",), ("key[1]",)]
    targets = [part.teleport.to for part in scene.parts if part.teleport]
    assert targets == ["key[1]", "key[0]", "goal"]


def test_when_takes_the_buttons_of_a_call():
    scene = parse_level("""
        obstacle keys() { block, button a, button b }
        spawn, keys, door { when: keys }, goal
    """)
    assert scene.parts[-2].door.when == ("keys.a", "keys.b")


@given(st.text(min_size=1) | st.sampled_from(["spawn", "goal", "block#2", "a.b[0]", "if", "here"]))
def test_any_text_can_be_a_name(name):
    quoted = json.dumps(name)
    scene = parse_level(
        f"spawn\nblock {quoted}\nblock\nblock\ngoal\nexpect route {{ via: {quoted} }}"
    )
    assert scene.parts[1].name == name
    assert scene.expectations[0].constraints.via[0].part == name


def test_the_users_obstacle_shadows_the_standard_one():
    scene = parse_level("spawn\nfork\ngoal\nobstacle fork() { ball mine }")
    assert scene.parts[1].name == "fork.mine"


def test_the_standard_librarys_parts_and_faults_point_at_the_users_call():
    assert parse_level("spawn\n\n  fork\ngoal").parts[1].source.line == 3
    with pytest.raises(LevelError) as caught:
        parse_level('spawn\nfork { lanes: "two" }\ngoal', name="mine.obby")
    (fault,) = caught.value.diagnostics
    assert str(fault.span) == "mine.obby:2:1"
    assert fault.notes[0].span.file.standard


def test_one_mistake_gives_one_message():
    with pytest.raises(LevelError) as caught:
        parse_level("""
            let gap = 1 / 0
            spawn
            for i in range(9) { block a { ahead: gap } }
            goal { from: a }
            expect route { avoid: a[3], via: "a[4]" }
        """)
    assert [each.message for each in caught.value.diagnostics] == ["this divides by zero"]

import json
from pathlib import Path

import pytest

from obbydsl import load_level


def test_a_level_goes_to_roblox_and_comes_back(obby):
    Path("a.obby").write_text("param gap = 4\nspawn\nblock stone { ahead: gap }\ngoal { ahead: 3 }")
    assert obby("export", "a.obby", "--set", "gap=7")[:2] == (0, "Wrote a.rbxlx, with 3 parts.\n")
    status, output, _ = obby("import", "a.rbxlx", "-o", "new/b.obby", "--json")
    assert status == 0
    assert json.loads(output) == {
        "written": str(Path("new/b.obby")),
        "parts": 3,
        "left_out": {},
        "goals": ["goal"],
        "notes": ["Kept 3 of its 3 parts."],
    }
    original = load_level("a.obby", params={"gap": 7})
    assert load_level("new/b.obby").without_sources() == original.without_sources()
    assert obby("fmt", "--check", "new")[0] == 0


def test_the_goal_can_be_moved_and_the_suffix_has_any_case(obby):
    Path("a.obby").write_text("spawn\nblock stone { ahead: 4 }\ngoal { ahead: 3 }")
    obby("export", "a.obby", "-o", "B.RBXLX")
    assert "The goal is `stone`" in obby("import", "B.RBXLX", "--goal", "stone")[1]
    assert [part.name for part in load_level("B.obby").parts if part.goal] == ["stone"]


def test_nothing_is_replaced_unless_it_is_named(obby):
    Path("a.obby").write_text("spawn\ngoal { ahead: 3 }")
    obby("export", "a.obby")
    for command in (("export", "a.obby"), ("import", "a.rbxlx")):
        status, _, errors = obby(*command)
        assert status == 1
        assert "is already there" in errors
    Path("cut.rbxlx").write_bytes(Path("a.rbxlx").read_bytes()[:900])
    assert obby("import", "cut.rbxlx", "-o", "a.obby")[0] == 1
    assert Path("a.obby").read_text() == "spawn\ngoal { ahead: 3 }"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["import", "a.png"], 2, "must end in .rbxl, .rbxlx, .rbxm, .rbxmx or .json"),
        (["import", "a.rbxl"], 1, "cannot read a.rbxl: No such file"),
        (["import", "a.rbxl", "-o", "a.rbxl"], 2, "end in .obby"),
        (["import", "a.json", "--goal", "end"], 2, "--goal is for Roblox files"),
        (["export", "lava_field", "-o", "a.rbxl"], 2, "must end in .rbxlx"),
    ],
)
def test_mistakes_are_named(obby, arguments, status, message):
    found, output, errors = obby(*arguments)
    assert (found, output) == (status, "")
    assert message in errors


def test_every_query_imports_as_a_level_that_loads_as_the_same_scene(obby, shared_data):
    from obbydsl.formats.queries import read_query

    queries = sorted((shared_data / "queries").glob("*/*.json"))
    assert queries
    for query in queries:
        assert obby("import", str(query), "-o", "query.obby")[0] == 0
        assert load_level("query.obby").without_sources() == read_query(query)[0], query

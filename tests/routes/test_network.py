"""The routes that a layout suggests, against the number that a person would count."""

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from obbydsl import load_level, parse_level
from obbydsl.routes import RouteLabeller

HUB = "spawn hub { size: (30, 1, 8) }\n"
JOIN = "block join { from: [west, east], ahead: 4, size: (30, 1, 8) }\ngoal"
FLOOR = "spawn\nblock floor { size: (40, 1, 60) }\n"

ONE_ROUTE = {
    "stones that can be skipped": """spawn
        for i in range(9) { block { ahead: 1, size: (4, 1, 2) } }
        goal""",
    "stones that zigzag": "spawn\nstepping_stones { count: 9, gap: 1, width: 4, sway: 3 }\ngoal",
    "stairs up and down": "spawn\nstairs { count: 12 }\nstairs { count: 12, rise: -1 }\ngoal",
    "a tower of three turns": "spawn\nspiral { count: 36 }\ngoal { ahead: 3 }",
    "a floor of tiles": """spawn
        for i in range(36) { block { at: (i % 6 * 4 - 10, 0, i // 6 * -4 - 6) } }
        goal { at: (0, 0, -32) }""",
    "a teleporter to itself": "spawn\nblock pad { teleport { to: pad } }\ngoal",
    "a dead end": HUB + """block { from: hub, turn: 90deg, ahead: 4, size: (4, 1, 30) }
        goal { from: hub, ahead: 4 }""",
    "a hurdle of lava": FLOOR + "lava { on: floor, size: (20, 1, 1) }\ngoal",
    "a low box": FLOOR + "block { on: floor, size: (10, 3, 10) }\ngoal",
    "a bridge with parapets": """spawn
        block deck { size: (8, 1, 40) }
        for x in [-3.5, 3.5] { block { on: deck, right: x, size: (1, 4, 40) } }
        goal""",
    "a bridge with handrails": """spawn start
        block deck { size: (8, 1, 40) }
        for x in [-3.5, 3.5] { block { from: start, up: 3.5, right: x, size: (0.5, 0.5, 40) } }
        goal { from: deck }""",
    "a moving wall": FLOOR + """
        block { on: floor, size: (10, 12, 2), move { by: (8, 0, 0), period: 4s } }
        goal""",
    "a pool at the edge": FLOOR + "lava { on: floor, right: 12, size: (16, 1, 16) }\ngoal",
    "a slalom": FLOOR + """for i in range(4) {
        block { on: floor, ahead: 12 * i - 18, right: 10 * (i % 2) - 5, size: (30, 12, 1) } }
        goal""",
    "a lane that is out of reach": HUB + """
        block west { from: hub, ahead: 4, right: -12, size: (4, 1, 20) }
        block east { from: hub, ahead: 4, right: 12, up: 9, size: (4, 1, 20) }
        goal { from: west, ahead: 4 }""",
}  # fmt: skip

SEVERAL_ROUTES = {
    "lanes within a jump of each other": (3, "spawn\nfork { lanes: 3, spacing: 8, gap: 5 }\ngoal"),
    "two forks in a row": (12, "spawn\nfork { lanes: 3 }\nfork { lanes: 4 }\ngoal"),
    "rows of stones side by side": (2, HUB + """
        stepping_stones west { from: hub, right: -6, sway: 0, gap: 3 }
        stepping_stones east { from: hub, right: 6, sway: 0, gap: 3 }
        """ + JOIN),
    "stones beside a beam": (2, HUB + """
        block west { from: hub, ahead: 3, right: -5, size: (4, 1, 37) }
        stepping_stones east { from: hub, right: 5, sway: 0, gap: 3 }
        """ + JOIN),
    "a hill beside a beam": (2, HUB + """
        block west { from: hub, right: -5, size: (6, 1, 40) }
        stairs { from: hub, right: 5, count: 10 }
        stairs east { count: 10, rise: -1 }
        """ + JOIN),
    "a road right above another": (2, """spawn hub { size: (30, 1, 8) }
        block low { from: hub, ahead: 3, size: (6, 1, 60) }
        truss { from: hub, right: 8, up: 14, size: (4, 15, 2) }
        block high { right: -8, size: (12, 1, 58) }
        goal { from: low, ahead: 3 }"""),
    "lanes with a stone between": (4, HUB + """
        block west { from: hub, ahead: 4, right: -12, size: (4, 1, 40) }
        block east { from: hub, ahead: 4, right: 12, size: (4, 1, 40) }
        block { from: hub, ahead: 22, size: (10, 1, 4) }
        """ + JOIN),
    "two ladders": (2, HUB + """
        truss west { from: hub, right: -10, up: 14, size: (2, 15, 2) }
        truss east { from: hub, right: 10, up: 14, size: (2, 15, 2) }
        block { from: [west, east], size: (30, 1, 8) }
        goal"""),
    "two lifts": (2, HUB + """
        lift west { from: hub, right: -10 }
        lift east { from: hub, right: 10 }
        """ + JOIN),
    "a teleporter or a bridge": (2, HUB + """
        block pad { on: hub, right: 12, size: (3, 0.2, 3), teleport { to: far } }
        block { from: hub, size: (4, 1, 40) }
        block far { size: (30, 1, 8) }
        goal"""),
    "two goals": (2, HUB + """goal { from: hub, ahead: 4, right: -12 }
        goal { from: hub, ahead: 4, right: 12 }"""),
    "a shortcut across a bend": (2, """spawn
        block { size: (6, 1, 8) }
        block { size: (6, 1, 40) }
        block { size: (6, 1, 6) }
        block { turn: 90deg, size: (6, 1, 8) }
        block { size: (6, 1, 6) }
        block { turn: 90deg, size: (6, 1, 40) }
        block { size: (6, 1, 8) }
        block { size: (6, 1, 20) }
        goal"""),
    "a small pool": (2, FLOOR + "lava { on: floor, size: (5, 1, 5) }\ngoal"),
    "a thin wall": (2, FLOOR + "block { on: floor, size: (20, 12, 0.5) }\ngoal"),
    "a slanted wall": (2, FLOOR + "block { on: floor, turn: 40deg, size: (20, 12, 1) }\ngoal"),
    "a wall with two doorways at the far edge": (2, FLOOR + """for x in [-17, 0, 17] {
        block { on: floor, ahead: 29.5, right: x, size: (12 if x == 0 else 6, 12, 1) } }
        block { ahead: 3, size: (40, 1, 8) }
        goal"""),
    "pools that are nearly in a row": (3, FLOOR + """
        lava { on: floor, right: -8, size: (8, 1, 12) }
        lava { on: floor, right: 8, ahead: 6, size: (8, 1, 12) }
        goal"""),
    "pools that leave no room between": (2, FLOOR + """
        for x in [-4.5, 4.5] { lava { on: floor, right: x, size: (8, 1, 12) } }
        goal"""),
    "a floor that is crossed along its width": (6, """spawn { at: (-34, 0, 0) }
        block floor { at: (0, 0, 0), size: (60, 1, 40) }
        for z in [-8, 8] { lava { at: (-12, 0.2, z), size: (12, 1, 8) } }
        lava { at: (12, 0.2, 0), size: (12, 1, 8) }
        goal { at: (34, 0, 0) }"""),
    "tiles with two holes abreast": (3, """spawn
        for i in range(35) { if not (i // 7 == 2 and i % 7 in [2, 4]) {
          block { at: (i % 7 * 12 - 36, 0, i // 7 * -12 - 10), size: (12, 1, 12) } } }
        goal { at: (0, 0, -68) }"""),
    "pairs of panes": (8, """spawn { size: (16, 1, 8) }
        for i in range(3) {
          let start = here
          for x in [-6, 6] { block pane { from: start, ahead: 4, right: x, size: (6, 1, 6) } }
          block { from: pane, ahead: 4, size: (16, 1, 6) }
        }
        goal"""),
}  # fmt: skip


def routes_of(source):
    return RouteLabeller(parse_level(source)).candidates(100)


@pytest.mark.parametrize("name", ONE_ROUTE)
def test_layouts_with_no_choice(name):
    assert [route.description for route in routes_of(ONE_ROUTE[name])] == ["straight through"]


@pytest.mark.parametrize("name", SEVERAL_ROUTES)
def test_layouts_with_choices(name):
    count, source = SEVERAL_ROUTES[name]
    routes = routes_of(source)
    assert len(routes) == len(set(routes)) == count, [route.description for route in routes]


def test_the_lava_field_has_three_by_four_by_four_routes():
    routes = RouteLabeller(load_level("lava_field")).candidates(100)
    assert len(set(routes)) == 48
    assert [len({route.choices[row] for route in routes}) for row in range(3)] == [3, 4, 4]


@settings(max_examples=25)
@given(
    forks=st.lists(st.integers(1, 4), min_size=1, max_size=3),
    spacing=st.integers(8, 20),
    gap=st.integers(0, 7),
    heading=st.integers(0, 359),
)
def test_forks_multiply_however_the_course_is_turned(forks, spacing, gap, heading):
    calls = "\n".join(f"fork {{ lanes: {n}, spacing: {spacing}, gap: {gap} }}" for n in forks)
    expected = 1
    for lanes in forks:
        expected *= lanes
    assert len(routes_of(f"spawn {{ heading: {heading}deg }}\n{calls}\ngoal")) == expected


@settings(max_examples=25)
@given(st.lists(st.integers(1, 3), min_size=1, max_size=3), st.integers(0, 359))
def test_rows_of_pillars_multiply_however_the_floor_is_turned(rows, heading):
    source = f"spawn {{ heading: {heading}deg }}\nblock floor {{ size: (50, 1, 70) }}\n"
    expected = 1
    for row, count in enumerate(rows):
        expected *= count + 1
        for column in range(count):
            place = f"ahead: {20 * row - 20}, right: {12 * column - 6 * (count - 1)}"
            source += f"cylinder {{ on: floor, {place}, size: (5, 12, 5) }}\n"
    assert len(routes_of(source + "goal")) == expected


@settings(max_examples=40)
@given(st.integers(0, 10_000))
def test_a_scattered_row_of_stones_is_one_route(variant):
    source = """spawn
        for i in range(12) {
          block { ahead: uniform(0.5, 5), right: uniform(-5, 5), up: uniform(-2, 2) }
        }
        goal { ahead: 3 }"""
    assert len(RouteLabeller(parse_level(source, variant=variant)).candidates(9)) == 1


def test_the_first_routes_suggested_through_a_field_do_not_wind_about():
    field = "for i in range(144) { block { at: (i % 12 * 9 - 54, 0, -9 - i // 12 * 9) } }"
    labeller = RouteLabeller(parse_level(f"spawn\n{field}\ngoal {{ at: (0, 0, -117) }}"))
    assert max(len(label.choices) for label in labeller.candidates(3)) <= 2 * 12


@pytest.mark.parametrize("level", ["lava_field", "delta", "crossings", "colonnade"])
def test_the_candidates_are_the_simple_paths_of_the_network(level):
    labeller = RouteLabeller(load_level(level))
    graph, start, finish = labeller.network.graph, labeller.network.start, labeller.network.finish
    wanted = sorted(map(tuple, nx.all_simple_paths(graph, start, finish)))
    assert sorted(labeller.automaton.paths()) == wanted

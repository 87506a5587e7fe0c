"""`obby solve` and `obby test`."""

import json
from pathlib import Path

import pytest

from obbydsl import parse_level
from obbydsl.recording import Recording
from obbydsl.sim import Outcome, Simulator
from obbydsl.solve import check_expectations

LEVEL = """param gap = 5
spawn
block stone { ahead: gap, size: (6, 1, 12) }
goal { ahead: 2 }
"""


@pytest.fixture
def level(obby):
    def write(claims="", name="hop.obby", text=LEVEL):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text + claims)
        return name

    return write


def test_solve_prints_json_and_saves_a_route_that_wins(obby, level):
    status, out, _ = obby("solve", level(), "--json", "-o", "route.json")
    answer = json.loads(out)
    assert (status, answer["solved"], answer["difficulty"]["rating"]) == (0, True, "easy")
    assert answer["search_seconds"] > 0
    (route,) = answer["routes"]
    assert route["parts"] == ["spawn", "stone", "goal"]
    recording = Recording.load("route.json")
    assert [list(action) for action in recording.takes[0].actions] == route["actions"]
    simulator = Simulator(recording.scene, device="cpu", auto_reset="disabled")
    for action in route["actions"]:
        outputs = simulator.step([action])
    assert outputs.outcome.numpy()[0] == Outcome.WON
    assert outputs.position.numpy()[0].tolist() == pytest.approx(route["path"][-1], abs=1e-3)


def test_solve_says_where_it_stopped_and_saves_nothing(obby, level):
    arguments = ("solve", level(), "--set", "gap=12", "--budget", "0.05")
    status, out, _ = obby(*arguments, "-o", "route.json")
    assert (status, Path("route.json").exists()) == (1, False)
    assert "No route found" in out
    assert "`spawn` (line 2), but not to `stone` (line 3)" in out
    assert "impossible" not in out
    answer = json.loads(obby(*arguments, "--json")[1])
    assert (answer["solved"], answer["routes"]) == (False, [])
    assert (answer["first_not_reached"]["name"], answer["first_not_reached"]["line"]) == (
        "stone",
        3,
    )


def test_flags_replace_the_constraints_of_the_level(obby, level):
    name = level("expect route { jumps: 0 }")
    assert obby("solve", name, "--budget", "0.05")[0] == 1
    assert obby("solve", name, "--unconstrained")[0] == 0
    status, out, _ = obby("solve", name, "--jumps", "2", "--via", "stone")
    assert status == 0
    assert "via `stone`, with at most 2 jumps" in out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--avoid", "stnoe"], "did you mean `stone`"),
        (["--within", "-1"], "--within"),
        (["--budget", "0"], "budget"),
        (["--unconstrained", "--jumps", "1"], "cannot be combined"),
        (["--device", "tpu"], "no device"),
    ],
)
def test_wrong_usage(obby, level, flags, words):
    status, out, errors = obby("solve", level(), *flags)
    assert (status, out) == (2, "")
    assert words in errors


def test_solve_does_not_save_over_its_own_level(obby, level):
    status, _, errors = obby("solve", level(), "-o", "hop.obby")
    assert (status, Path("hop.obby").read_text()) == (2, LEVEL)
    assert "hop.obby" in errors


def test_test_passes_and_fails_by_line(obby, level):
    name = level("expect route\nexpect no_route { avoid: stone }\nexpect no_route { jumps: 2 }")
    status, out, _ = obby("test", name, "--steps", "100000")
    assert status == 1
    assert "ok   hop.obby:6: expect no_route avoiding `stone`" in out
    assert "FAIL hop.obby:7 (variant 0): expect no_route with at most 2 jumps" in out
    assert "spawn > stone > goal" in out
    assert "2 passed, 1 failed" in out


def test_a_failure_names_its_variant(obby, level):
    text = LEVEL.replace("ahead: gap", "ahead: choice([5, 14])")
    too_wide = [n for n in range(6) if parse_level(text, variant=n).parts[1].position[2] < -20]
    assert 0 < len(too_wide) < 6
    _, out, _ = obby("test", level(text=text), "--variants", "0..5", "--steps", "50000", "--json")
    results = json.loads(out)["results"]
    assert [result["variant"] for result in results if not result["passed"]] == too_wide


def test_a_broken_level_fails_and_the_rest_of_its_suite_is_tested(obby, level):
    level("blok { }", "suite/broken.obby")
    level(name="suite/fine.obby")
    status, out, _ = obby("test", "suite")
    assert status == 1
    assert "blok" in out
    assert "2 levels: 1 passed, 1 failed" in out


def test_a_claim_past_a_limit_fails_and_the_others_are_tested(obby, level):
    text = "spawn\nfor i in range(70) { block stone }\ngoal\n"
    status, out, _ = obby("test", level("expect no_route { via: stone }\nexpect route", text=text))
    assert status == 1
    assert "`via` names 70 parts" in out
    assert "1 passed, 1 failed" in out


def test_avoid_takes_an_obstacle_by_its_name(obby, level):
    name = level(text="spawn\nfork ways\ngoal")
    answer = json.loads(
        obby("solve", name, "--avoid", "ways.lane", "--budget", "0.05", "--json")[1]
    )
    assert answer["constraints"]["avoid"] == ["ways.lane[0]", "ways.lane[1]"]
    assert not answer["solved"]


def test_a_cancelled_check_gives_no_verdict():
    scene = parse_level(LEVEL + "expect no_route")
    assert check_expectations(scene, cancelled=lambda: True) == []


def test_solve_answers_a_level_that_does_not_compile_with_json(obby):
    Path("a.obby").write_text("spawn\ngoal { ahaed: 4 }")
    status, output, errors = obby("solve", "a.obby", "--json")
    answer = json.loads(output)
    assert (status, answer["solved"], answer["routes"]) == (1, False, [])
    assert [(found["line"], found["column"]) for found in answer["diagnostics"]] == [(2, 8)]
    assert "did you mean `ahead`?" in answer["error"]
    assert errors == f"error: {answer['error']}\n"


def test_solve_names_the_checkpoints_that_its_route_skips(obby):
    Path("a.obby").write_text("""spawn
        checkpoint aside { at: (40, 0, 0) }
        checkpoint hall { from: spawn, size: (8, 1, 30) }
        goal""")
    assert "It skips 1 checkpoint: aside\n" in obby("solve", "a.obby")[1]
    assert json.loads(obby("solve", "a.obby", "--json")[1])["routes"][0]["skipped"] == ["aside"]


@pytest.mark.parametrize(
    ("given", "avoided"),
    [("Pad_*", ["Pad_1", "Pad_2"]), ("*[1]", ["pad[1]"]), ("pad", ["pad[0]", "pad[1]"])],
)
def test_a_star_in_avoid_matches_any_text(obby, given, avoided):
    aside = "{ at: (40, 0, 0) }"
    pads = f"block Pad_1 {aside}, block Pad_2 {aside}, for i in range(2) {{ block pad {aside} }}"
    Path("a.obby").write_text(f"spawn, goal\n{pads}")
    answer = json.loads(obby("solve", "a.obby", "--avoid", given, "--json")[1])
    assert answer["constraints"]["avoid"] == avoided


@pytest.mark.parametrize("command", ["solve", "test", "compile"])
def test_control_codes_in_names_do_not_reach_the_terminal(obby, command):
    level = r"""level "a\u0007b", spawn, block "c\u0007d", goal
        expect no_route { via: "c\u0007d" }"""
    Path("a.obby").write_text(level)
    output = obby(command, "a.obby")[1]
    assert "\a" not in output and ("a b" in output or "c d" in output)

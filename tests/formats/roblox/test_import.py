"""Places that other people made: what is recognised, chosen and reported."""

import csv

import pytest

from obbydsl import ObbyError, parse_level
from obbydsl.errors import UsageError
from obbydsl.formats.importing import import_level
from obbydsl.formats.roblox.instances import Rgb, Token
from obbydsl.scene.geometry import rotation_matrix, transform
from roblox_samples import import_tree, imported, part, script, spawn, thing

FINISH = ("Finish", (0, 0, -90))


def by_name(result):
    """The parts, once the level's text has been written and has passed its checks."""
    return {each.name: each for each in parse_level(result.text("a place")).parts}


def names_of(result, field):
    return [each.name for each in by_name(result).values() if getattr(each, field)]


def test_shapes_keep_their_volume_and_pose(tmp_path):
    result = imported(
        tmp_path,
        spawn(),
        part("Log", (9, 0, 0), size=(10, 3, 4), shape=Token(2)),
        part("Disc", (19, 0, 0), size=(1, 6, 6), rotate=(0, 0, 90), shape=Token(2)),
        part("Ball", (29, 0.1, 0), size=(5, 4, 6), shape=Token(0), Color3uint8=Rgb(0x0A0B0C)),
        part("Ramp", (39, 0, 0), rotate=(10, 20, 30), kind="WedgePart", CanCollide=False),
        part("Ladder", (49, 0, 0), kind="TrussPart", Transparency=7.0),
    )
    log, disc, ball, ramp, ladder = map(
        by_name(result).get, ["Log", "Disc", "Ball", "Ramp", "Ladder"]
    )
    assert (log.shape, log.size) == ("cylinder", (3, 10, 3))
    assert transform(rotation_matrix(log.rotation), (0, 1, 0)) == (1, 0, 0)
    assert (disc.size, disc.rotation) == ((6, 1, 6), (0, 0, 0))
    assert (ball.size, ball.position, ball.color) == ((4, 4, 4), (29, 0.1, 0), "#0a0b0c")
    assert (ramp.shape, ramp.rotation, ramp.solid) == ("wedge", (10, 20, 30), False)
    assert (ladder.shape, ladder.transparency) == ("truss", 1)


def test_every_part_is_accounted_for(tmp_path):
    statue = thing("Model", "Noob", thing("Humanoid", "Humanoid"), part("Torso", (5, 0, 0)))
    sign = thing("Model", "Go!", thing("Humanoid", "Humanoid"), part("Head", (9, 0, 0)))
    result = imported(
        tmp_path,
        spawn(),
        statue,
        sign,
        part("Rock", (15, 0, 0), script("require(123)"), kind="MeshPart"),
        part("Corner", (25, 0, 0), kind="CornerWedgePart"),
        part("Loose", (35, 0, 0), Anchored=False),
        part("Lost", (float("nan"), 0, 0)),
        part("Far", (3e38, 0, 0)),
        thing("Terrain", "Terrain", SmoothGrid=b"\1\5more"),
        services=[thing("ServerStorage", "ServerStorage", part("Map", (0, 0, 0)))],
    )
    assert (len(result.scene.parts), sum(result.left_out.values())) == (5, 3)
    for words in [
        "Kept 5 of its 8 parts",
        "characters or tools: 1 (Noob.Torso)",
        "out of range: 2 (Lost, Far)",
        "approximated by their boxes: 1 (Rock)",
        "approximated by wedges: 1 (Corner)",
        "fixed where they are: 1 (Loose)",
        "not understood: 1 (Rock.Script)",
        "terrain",
        "Parts in ServerStorage, outside the workspace, not read: 1",
    ]:
        assert words in " ".join(result.notes)


@pytest.mark.parametrize(
    ("name", "kills"),
    [
        *((name, True) for name in ("Kill", "KillBrick2", "spin kill brick", "LAVA", "DeathPart")),
        *((name, False) for name in ("Skill", "Trapezoid", "LavaLamp", "No kill", "TrapDoor")),
    ],
)
def test_names_that_kill(tmp_path, name, kills):
    assert (
        by_name(imported(tmp_path, spawn(), part(name, (9, 0, 0)), part(*FINISH)))[name].kill
        == kills
    )


def test_tags_folders_and_velocities(tmp_path):
    speed = thing("Configuration", "Configuration", thing("IntValue", "BounceSpeed", Value=100))
    result = imported(
        tmp_path,
        spawn(),
        part(*FINISH),
        part("Tagged", (9, 0, 0), tags=("TrapPart",)),
        part("Numb", (19, 0, 0), tags=("TrapPart",), CanTouch=False),
        thing("Folder", "KillParts", part("Filed", (29, 0, 0))),
        thing("Model", "Lava", part("Stone", (39, 0, 0))),
        part("Belt", (49, 0, 0), rotate=(0, 90, 0), tags=("Conveyor",)),
        part("Moving", (59, 0, 0), rotate=(0, 90, 0), Velocity=(-6.0, 0.0, 0.0)),
        part("Rocket", (69, 0, 0), Velocity=(500.0, 0.0, 0.0)),
        part("Trampoline", (79, 0, 0), speed),
    )
    parts = by_name(result)
    assert names_of(result, "kill") == ["Tagged", "Filed"]
    assert parts["Belt"].conveyor.velocity == (0, 0, -10)
    assert parts["Moving"].conveyor.velocity == (0, 0, -6)
    assert parts["Trampoline"].bounce.height == round(100**2 / (2 * 196.2), 2)
    assert not parts["Rocket"].conveyor
    assert "over the limit of 120: 1 (Rocket)" in " ".join(result.notes)


def test_the_places_physics_are_the_levels(tmp_path):
    player = thing(
        "StarterPlayer",
        "StarterPlayer",
        CharacterUseJumpPower=True,
        CharacterJumpPower=40.0,
        CharacterWalkSpeed=500.0,
        CharacterMaxSlopeAngle=45.0,
    )
    world = thing("Workspace", "Workspace", spawn(rotate=(0, 90, 0)), part(*FINISH), Gravity=80.0)
    result = import_tree(tmp_path, thing("DataModel", "", world, player))
    found = result.scene.character
    assert (found.gravity, found.jump_height, found.max_slope, found.heading) == (80, 10, 45, 90)
    assert found.walk_speed == 16
    assert "walk_speed of 500.0 was not used" in " ".join(result.notes)


def test_numbered_stages_go_by_their_numbers(tmp_path):
    stages = [thing("Model", str(n), spawn((0, 0, -100 + 9 * n))) for n in (10, 2, 1, 3)]
    result = imported(tmp_path, *stages)
    assert [each.position[2] for each in result.scene.parts] == [-91, -82, -73, -10]
    assert names_of(result, "spawn") == ["SpawnLocation_1"]
    assert names_of(result, "checkpoint") == ["SpawnLocation_2", "SpawnLocation_3"]
    assert "The goal is `SpawnLocation_4`, the last checkpoint" in " ".join(result.notes)


def horseshoe(*marked):
    """A course that ends nearer to its start than its bend is."""
    path = [(0, -10), (0, -20), (0, -30), (10, -30), (20, -30), (30, -30), (30, -20), (30, -10)]
    names = ["Checkpoint" if place in marked else "Part" for place in path]
    return [part(name, (x, 0, z)) for name, (x, z) in zip(names, path, strict=True)][::-1]


def test_unnumbered_checkpoints_and_the_goal_follow_the_course(tmp_path):
    scene = imported(tmp_path, spawn(), *horseshoe((0, -20), (30, -30), (30, -10))).scene
    assert [each.position for each in scene.parts if each.checkpoint] == [(0, 0, -20), (30, 0, -30)]
    assert [each.position for each in scene.parts if each.goal] == [(30, 0, -10)]


def test_with_no_marks_the_goal_is_the_farthest_platform_in_reach(tmp_path):
    scene = imported(tmp_path, spawn(), part("Moon", (0, 300, 0)), *horseshoe()).scene
    assert [each.position for each in scene.parts if each.goal] == [(30, 0, -10)]


def test_a_scoreboard_by_the_spawn_is_no_finish(tmp_path):
    result = imported(tmp_path, spawn(), part("Wins", (9, 5, 0)), part("Checkpoint", (0, 0, -50)))
    assert names_of(result, "goal") == ["Checkpoint"]


def test_a_lobbys_spawn_locations_are_not_checkpoints(tmp_path):
    result = imported(tmp_path, spawn(), spawn((8, 0, 0)), spawn((0, 0, -50)), part(*FINISH))
    assert [each.position for each in result.scene.parts if each.checkpoint] == [(0, 0, -50)]


@pytest.mark.parametrize(
    ("goal", "goals"),
    [
        (None, ["Finish"]),
        ("Pad_1", ["Pad_1"]),
        ("pad", ["Pad_2"]),
        ("Workspace.Podium.Pad", ["Pad_1"]),
        ("Podium", ["Pad_1", "Cup"]),
    ],
)
def test_the_goal_can_be_named(tmp_path, goal, goals):
    podium = thing("Model", "Podium", part("Pad", (9, 0, 0)), part("Cup", (9, 2, 0)))
    result = imported(tmp_path, spawn(), podium, part("Pad", (19, 0, 0)), part(*FINISH), goal=goal)
    assert names_of(result, "goal") == goals
    assert f"The goal is `{goals[0]}`" in " ".join(result.notes)


def test_the_lava_in_a_model_that_is_the_goal_still_kills(tmp_path):
    island = thing("Model", "Island", part("Lava", (9, 0, 0)), part("Top", (19, 0, 0)))
    result = imported(tmp_path, spawn(), island, goal="Island")
    assert (names_of(result, "goal"), names_of(result, "kill")) == (["Top"], ["Lava"])


def test_a_goal_that_is_not_there_gets_a_suggestion(tmp_path):
    with pytest.raises(UsageError, match="no part or model named `Finsh`; did you mean `Finish`"):
        imported(tmp_path, spawn(), part(*FINISH), goal="Finsh")


def test_a_buried_spawn_is_lifted_clear(tmp_path):
    result = imported(
        tmp_path, spawn(), part("Rug", (0, 1, 0)), part("Lava", (0, 6, 0)), part(*FINISH)
    )
    assert by_name(result)["spawn"].position == (0, 6.65, 0)


def test_a_model_of_one_part_is_a_level_and_one_of_none_is_refused(tmp_path):
    (only,) = import_tree(tmp_path, thing("DataModel", "", part("Kill", (0, 0, 0)))).scene.parts
    assert (only.spawn, only.goal, only.kill) == (True, True, False)
    with pytest.raises(ObbyError, match="no parts in its workspace"):
        imported(tmp_path, thing("Folder", "Empty"))


def test_names_stay_text(tmp_path):
    name = 'a"\n}\ngoal { at: (1, 2, 3) } # \x9b31m'
    result = imported(
        tmp_path, spawn(), thing("Folder", name, part(name, (9, 0, 0), script("?"))), part(*FINISH)
    )
    assert len(by_name(result)) == 3
    assert " ".join(result.notes).isprintable()


def real_courses(shared_data):
    with (shared_data / "roblox" / "SOURCES.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["workspace_parts"]]
    return {row["file"]: int(row["workspace_parts"]) for row in rows}


def test_real_courses_pass_their_checks_with_every_part(shared_data):
    for name, count in real_courses(shared_data).items():
        result = import_level(shared_data / "roblox" / name)
        added = "a spawn was added" in " ".join(result.notes)
        assert len(by_name(result)) == count + added, name
        assert result.notes[0].startswith(f"Kept {count:,} of its {count:,} parts")


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("template-new.rbxl", "11 lava, 5 checkpoint, 4 conveyor, 1 bounce"),
        ("template-old.rbxl", "11 lava, 5 checkpoint, 8 conveyor, 1 bounce"),
        ("spinners.rbxl", "11 lava, 17 checkpoint, 43 moving, 144 fade"),
        ("kill-folder.rbxl", "14 lava, 1 button, 1 door"),
    ],
)
def test_what_is_recognised_in_real_courses(shared_data, name, found):
    assert import_level(shared_data / "roblox" / name).notes[0].endswith(f": {found}.")


@pytest.mark.parametrize("name", ["template-new.rbxl", "template-old.rbxl"])
def test_robloxs_templates_are_solved(shared_data, name):
    from obbydsl.solve import solve

    scene = import_level(shared_data / "roblox" / name).scene
    assert solve(scene, steps=20_000_000, shorten=False).solved

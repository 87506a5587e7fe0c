"""Reading solvability queries, against the formulas of their format."""

import json
import math

import numpy as np
import pytest

from obbydsl.errors import ObbyError
from obbydsl.formats.queries import read_query
from obbydsl.scene import Constraints, Waypoint
from obbydsl.scene.geometry import rotation_matrix
from obbydsl.sim import Timeline
from obbydsl.solve import solve


def part(*behaviours, position=(0, 0, 0), size=(4, 1, 4), orientation=(0, 0, 0), **fields):
    behaviours = [{"name": each} if isinstance(each, str) else each for each in behaviours]
    pose = {"position": position, "size": size, "orientation": orientation}
    return {"type": "Block", "behaviors": behaviours, **pose, **fields}


def slide(**fields):
    ends = {"start_position": (0, 0, 0), "end_position": (10, 0, 0), "time": 2}
    return {"name": "PersistentTranslate", "reverses": True, "loop": -1, **ends, **fields}


@pytest.fixture
def read(tmp_path):
    def read(limits=None, **parts):
        level = {"start": part("Spawn"), "end": part("Checkpoint", position=(0, 0, 8))}
        path = tmp_path / "query.json"
        path.write_text(json.dumps({"level_json": parts | level | parts, **(limits or {})}))
        return read_query(path)

    return read


def test_the_character_has_their_size_and_heading(read):
    scene, notes = read()
    assert (scene.character.size, abs(scene.character.heading), notes) == (
        (2, 5.392, 1.948),
        180,
        [],
    )
    assert read(start=part("Spawn", orientation=(0, 90, 0)))[0].character.heading == -90


def test_limits_and_waypoints_become_an_expectation(read):
    assert read()[0].expectations[0].constraints == Constraints()
    assert read({"max_traj_jumps": 3000})[0].expectations[0].constraints == Constraints()
    scene, _ = read(
        {"max_traj_jumps": 0, "max_traj_steps": 600},
        last=part({"name": "Waypoint", "index": 1, "jumps": -1}, "NoCollide"),
        first=part({"name": "Waypoint", "index": 2, "jumps": 3}),
        zone=part("Avoid", "NoCollide"),
    )
    via = (Waypoint(part="first", jumps=3), Waypoint(part="last"))
    assert scene.expectations[0].constraints == Constraints(
        avoid=("zone",), via=via, jumps=0, within=10
    )
    assert [each.solid for each in scene.parts[:3]] == [False, True, False]


def test_with_no_step_limit_a_walk_of_three_minutes_is_a_route(read):
    road = part(position=(0, 0, 1500), size=(12, 1, 3000))
    scene, _ = read(road=road, end=part("Checkpoint", position=(0, 0, 3002)))
    (route,) = solve(scene, steps=10**7, shorten=False).routes
    assert route.seconds > 180


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("done", [0, 0.3, 1, -0.01])
def test_a_slide_follows_their_closed_form(read, direction, done):
    motion = slide(base_position=(5, 1, 5), base_orientation=(0, 90, 0), direction=direction)
    start, trip = np.array([5, 1, 5]), np.array([0, 0, -10])
    timeline = Timeline(read(it=part(motion, position=(start + done * trip).tolist()))[0])
    for seconds in (0, 0.7, 2.9, 11):
        share = (done + (direction if done > 0 else 1) * seconds / 2) % 2
        expected = start + trip * min(share, 2 - share)
        assert timeline.at(seconds).positions[0] == pytest.approx(expected, abs=1e-3)


def test_a_slide_without_a_base_is_not_turned_and_may_snap_back_or_stop(read):
    def x_at(seconds, **fields):
        it = part(slide(reverses=False, **fields), position=(1, 0, 0), orientation=(0, 90, 0))
        return Timeline(read(it=it)[0]).at(seconds).positions[0, 0]

    assert [x_at(1), x_at(2.5), x_at(2.5, loop=0)] == pytest.approx([6, 3.5, 11])


@pytest.mark.parametrize(
    ("axis", "angles"), [("right", (1, 0, 0)), ("up", (0, 1, 0)), ("forward", (0, 0, -1))]
)
def test_a_cylinder_lies_along_x_and_spins_about_a_local_axis(read, axis, angles):
    spin = {"name": "PersistentRotate", "angular": -0.8, "axis": axis}
    scene, _ = read(it=part(spin, type="Cylinder", size=(9, 2, 2), orientation=(10, 20, 30)))
    assert (scene.parts[0].shape, scene.parts[0].size) == ("cylinder", (2, 9, 2))
    turned = rotation_matrix(tuple(np.multiply(angles, math.degrees(-0.8 * 1.5))))
    theirs = np.array(rotation_matrix((10, 20, 30))) @ turned
    assert Timeline(scene).at(1.5).rotations[0][:, 1] == pytest.approx(theirs[:, 0], abs=1e-4)


def test_a_door_waits_for_the_button_that_owns_its_state(read):
    scene, notes = read(
        door=part(slide(loop=0, reverses=False, conditions=["open", "ready"])),
        key=part("PressState", state={"name": "open", "value": False}),
        flag=part(state={"name": "ready", "value": True}),
    )
    (motion,) = scene.parts[0].motions
    assert (motion.when, motion.repeat, notes) == (("key",), "once", [])
    assert scene.parts[1].button.mode == "latched"


def test_roles_come_from_behaviours_alone(read):
    scene, _ = read(
        pad=part(type="SpawnLocation"),
        girder=part(type="TrussPart"),
        ladder=part("Truss", type="Cylinder"),
        ghost=part(slide(), "NoCollide"),
    )
    assert [(each.shape, each.spawn, each.solid) for each in scene.parts[:4]] == [
        ("block", False, True),
        ("block", False, True),
        ("truss", False, True),
        ("block", False, True),
    ]


@pytest.mark.parametrize(
    ("entry", "word"),
    [
        (part("PersistentScale"), "PersistentScale"),
        (part("Disappear"), "Disappear"),
        (part("Friction"), "Friction"),
        (part("Velocity"), "Velocity"),
        (part("Teleport"), "Teleport"),
        (part("Unanchored"), "crate"),
        (part("Unanchored", size=(40, 1, 1)), "left out"),
        (part({"name": "Damage", "damage": 10}), "kills at once"),
        (part({"name": "Trampoline", "velocity": (0, 90, 0)}), "20.64 studs"),
        (part({"name": "Conveyor", "velocity": (500, 0, 0)}), "120 studs/s"),
        (part(slide(time=0.05)), "slowed from 200 studs/s"),
        (part({"name": "PersistentRotate", "angular": 90, "axis": "up"}), "slowed from 254.6"),
        (part(slide(loop=2)), "3 times"),
        (part(slide(name="TouchTranslate")), "without a touch"),
        (part(slide(conditions=["never"])), "never"),
        (part(slide(), slide(time=3)), "last motion"),
        (part(type="Ball", size=(1, 2, 3)), "stretched"),
    ],
)
def test_whatever_is_changed_is_named(read, entry, word):
    (note,) = read(it=entry)[1]
    assert note.startswith("`it`: ")
    assert word in note


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"it": part(size=(0, 1, 1))}, "part `it`.*size"),
        ({"it": part(position=(1, 2))}, "level_json.it.position"),
        ({"it": part({"name": "PersistentRotate"})}, "PersistentRotate needs `angular`"),
        ({"it": part(slide(time=0))}, "part `it`"),
        ({"start": part()}, "exactly one spawn"),
    ],
)
def test_a_bad_file_is_refused_with_the_place(read, parts, words):
    with pytest.raises(ObbyError, match=words):
        read(**parts)


def test_the_published_queries_are_read_and_the_short_ones_solved(shared_data):
    paths = sorted(shared_data.glob("queries/*/*.json"))
    assert paths
    for path in paths:
        scene, notes = read_query(path)
        assert all("crate" in note for note in notes), path
        if path.parent.name in ("3SpinFwd", "RidePlatDoor"):
            assert solve(scene, steps=2_000_000, shorten=False).solved, path

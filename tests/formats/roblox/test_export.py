import base64
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from obbydsl import Part, Scene, find_levels, load_level, parse_level
from obbydsl.errors import UsageError
from obbydsl.formats.importing import import_level
from obbydsl.formats.roblox.export_place import export_place, place_of, script_source
from obbydsl.formats.roblox.instances import CFrame
from obbydsl.lookup import BUNDLED, STANDARD_LIBRARY
from obbydsl.scene import Button, Door, Teleport
from obbydsl.scene.geometry import add, rotation_matrix, transpose
from roblox_samples import everything, import_tree, is_close, node, part

LEVELS = [path for path in find_levels([BUNDLED]) if path.parent != STANDARD_LIBRARY]


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """The scene and the place of every bundled level."""
    folder = tmp_path_factory.mktemp("places")
    scenes = {path: load_level(path).without_sources() for path in LEVELS} | {None: everything()}
    places = {level: folder / f"{number}.rbxlx" for number, level in enumerate(scenes)}
    for level, scene in scenes.items():
        export_place(scene, places[level])
    return {level: (scenes[level], places[level]) for level in scenes}


def parts_of(root):
    return {each.name: each for each in root.service("Workspace").children[0].children}


@pytest.mark.parametrize("level", [None, *LEVELS], ids=lambda path: path.stem if path else "all")
def test_export_then_import_gives_the_same_scene(exports, level):
    scene, place = exports[level]
    assert parse_level(import_level(place).text("a place")).without_sources() == scene


def test_robloxs_own_properties_and_the_marks_hold_the_scene_to_32_bits(tmp_path):
    root = place_of(everything())
    for instance in root.descendants():
        instance.attributes.pop("ObbyExact", None)
    found = import_tree(tmp_path, root).scene
    for ours, theirs in zip(everything().parts, found.parts, strict=True):
        looks = {"rotation", "color", "transparency"}
        assert is_close(ours.model_dump(exclude=looks), theirs.model_dump(exclude=looks), 1e-3)
        assert is_close(rotation_matrix(ours.rotation), rotation_matrix(theirs.rotation), 1e-4)
    assert is_close(dict(found.character), dict(everything().character), 1e-3)


def test_edits_in_studio_win(tmp_path):
    root = place_of(everything())
    parts = parts_of(root)
    position, rotation = parts["wheel.lava"].properties["CFrame"]
    parts["wheel.lava"].properties["CFrame"] = CFrame(add(position, (0, 10, 0)), rotation)
    parts["ball"].name = "orb"
    parts["ball"].attributes["BounceHeight"] = 33.0
    parts["first"].attributes["CheckpointStage"] = 0.5
    parts["lift"].parent.children.remove(parts["key"])
    root.service("Workspace").properties["Gravity"] = 100.0
    root.service("Workspace").add(part("Part", (50, 0, 0), tags=("ObbyKill", "ObbyFade")))
    result = import_tree(tmp_path, root)
    before, after = ({p.name: p for p in scene.parts} for scene in (everything(), result.scene))
    assert after["wheel.lava"].position[1] == pytest.approx(before["wheel.lava"].position[1] + 10)
    pivots = [scene["wheel.lava"].motions[0].pivot[1] for scene in (before, after)]
    assert pivots[1] == pytest.approx(pivots[0] + 10)
    assert after["orb"].bounce.height == 33
    assert [name for name in after if after[name].checkpoint] == ["first", "second"]
    assert after["Part"].kill and after["Part"].fade
    assert (after["door"].door, after["lift"].motions) == (None, ())
    assert result.scene.character.gravity == 100
    assert [claim.kind for claim in result.scene.expectations] == ["no_route", "routes"]
    assert "buttons are missing: 2" in " ".join(result.notes)


def test_rbx_dom_reads_every_export_with_the_same_values(exports):
    scenes, places = zip(*exports.values(), strict=True)
    for scene, root in zip(scenes, node("read_places.js", "rbx-dom", *places), strict=True):
        services = {child["className"]: child for child in root["children"]}
        character, player = scene.character, services["StarterPlayer"]["properties"]
        assert is_close(
            services["Workspace"]["properties"]["Gravity"], {"Float32": character.gravity}
        )
        assert is_close(player["CharacterWalkSpeed"], {"Float32": character.walk_speed})
        assert is_close(player["CharacterJumpHeight"], {"Float32": character.jump_height})
        assert player["CharacterUseJumpPower"] == {"Bool": False}
        (script,) = services["ReplicatedStorage"]["children"]
        assert script["properties"]["Source"] == {"String": script_source()}
        assert script["properties"]["RunContext"] == {"Enum": 2}
        found = services["Workspace"]["children"][0]["children"]
        for ours, written, theirs in zip(
            scene.parts, parts_of(place_of(scene)).values(), found, strict=True
        ):
            assert_same_body(ours, theirs)
            assert theirs["properties"]["Tags"] == {"Tags": list(written.tags)}
            assert is_close(attributes_of(theirs), written.attributes)


def assert_same_body(ours, theirs):
    properties = theirs["properties"]
    pose = properties["CFrame"]["CFrame"]
    x, y, z = transpose(rotation_matrix(ours.rotation))
    axes, size = (x, y, z), ours.size
    if ours.shape == "cylinder":
        axes, size = (y, tuple(-each for each in x), z), (size[1], size[0], size[2])
    assert theirs["name"] == ours.name
    assert is_close(ours.position, pose["position"])
    assert is_close(transpose(axes), pose["orientation"])
    assert is_close(size, properties["Size"]["Vector3"])
    assert properties["Anchored"] == {"Bool": True}
    assert properties["CanCollide"] == {"Bool": ours.solid}
    assert (theirs["className"] == "SpawnLocation") == ours.spawn
    shape = {"WedgePart": 3, "TrussPart": 1}.get(theirs["className"]) or properties["Shape"]["Enum"]
    assert shape == {"ball": 0, "block": 1, "truss": 1, "cylinder": 2, "wedge": 3}[ours.shape]
    if ours.color:
        assert bytes(properties["Color"]["Color3uint8"]).hex() == ours.color[1:]


def attributes_of(theirs):
    found = {}
    for name, variant in theirs["properties"].get("Attributes", {}).get("Attributes", {}).items():
        ((kind, value),) = variant.items()
        found[name] = base64.b64decode(value).decode() if kind == "BinaryString" else value
    return found


TRICKY = ["]]>", "</string>", "&amp;", '"); os.exit() --', "\0", " a", "a", "a\r\n", "é" * 120]
names = st.lists(st.sampled_from(TRICKY) | st.text(min_size=1), min_size=3, max_size=3, unique=True)


@settings(max_examples=40)
@given(names, st.tuples(*[st.floats(-720, 720)] * 3), st.floats(20, 1e6))
def test_any_names_and_poses_survive_and_stay_out_of_the_script(tmp_path_factory, names, angles, x):
    far = {"position": (x, -x, math.pi), "size": (1 / 3, 2, 1 / 3), "rotation": angles}
    parts = [
        Part(name=names[0], position=(0, 0, 0), size=(4, 1, 4), spawn=True, button=Button()),
        Part(name=names[1], **far, shape="cylinder", door=Door(when=(names[0],))),
        Part(name=names[2], **far, goal=True, teleport=Teleport(to=names[1])),
    ]
    scene = Scene(name=names[1], parts=parts)
    root = place_of(scene)
    assert root.service("ReplicatedStorage").children[0].properties["Source"] == script_source()
    assert all(len(each.name.encode()) <= 100 for each in root.descendants())
    assert import_tree(tmp_path_factory.getbasetemp(), root).scene == scene


def test_only_trusses_of_robloxs_sizes_are_truss_parts():
    parts = parts_of(place_of(everything()))
    assert (parts["truss"].class_name, parts["wall"].class_name) == ("TrussPart", "Part")


def test_what_studio_will_change_is_told(tmp_path):
    scene = parse_level("spawn\ngoal { ahead: 4 }\nlava sea { at: (0, -9, 0), size: (5000, 1, 9) }")
    assert export_place(scene, tmp_path / "a.rbxlx") == [
        "Studio will cut the sides of these parts to 2048 studs: sea."
    ]
    with pytest.raises(UsageError, match=r"must end in \.rbxlx"):
        export_place(scene, tmp_path / "a.rbxl")

"""The exported script, run by a real interpreter against stand-ins for Roblox's objects."""

import json
import math

import numpy as np
import pytest

from obbydsl import find_levels, load_level, parse_level
from obbydsl.formats.roblox.export_place import export_place
from obbydsl.formats.roblox.instances import CFrame
from obbydsl.formats.roblox.read_file import read_file
from obbydsl.lookup import BUNDLED, STANDARD_LIBRARY
from obbydsl.sim import Simulator, Timeline
from roblox_samples import TOOLS, everything, node

FRAME = 1 / 60
UNEVEN_FRAMES = [0.013, 0.4, 0.731, 1.07, 2.219, 5.303, 31.07]
AWAY = (900, 900, 900)


def literal(value):
    if isinstance(value, CFrame):
        vectors = (value.position, *zip(*value.rotation, strict=True))
        return f"frame({', '.join(map(literal, vectors))})"
    if isinstance(value, tuple):
        return f"vector{value}"
    if isinstance(value, dict):
        return "{" + ", ".join(f"[{literal(k)}] = {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, str):
        return '"' + "".join(f"\\{byte:03}" for byte in value.encode()) + '"'
    return json.dumps(value)


def program(scene, folder, ending):
    """The stand-ins, filled from the exported file, then that file's script, then `ending`."""
    export_place(scene, folder / "place.rbxlx")
    root = read_file(folder / "place.rbxlx")
    workspace, player = root.service("Workspace"), root.service("StarterPlayer")
    lines = [(TOOLS / "stand_ins.lua").read_text(encoding="utf-8"), "local parts = {}"]
    lines.append(f"workspace.attributes = {literal(workspace.attributes)}")
    for name in ("Gravity", "FallenPartsDestroyHeight"):
        lines.append(f"workspace.{name} = {workspace.properties[name]}")
    for name in ("CharacterWalkSpeed", "CharacterJumpHeight"):
        lines.append(f"services.StarterPlayer.{name} = {player.properties[name]}")
    for each in workspace.children[0].children:
        kept = ("CFrame", "Anchored", "CanCollide", "Transparency")
        members = {name: each.properties[name] for name in kept}
        members |= {"Name": each.name, "Size": each.properties["size"]}
        values = (each.class_name, members, each.attributes, dict.fromkeys(each.tags, True))
        lines.append(f"table.insert(parts, part({', '.join(map(literal, values))}))")
    source = root.service("ReplicatedStorage").children[0].properties["Source"].decode()
    lines.append("for _, each in ipairs(parts) do each.Parent = workspace end")
    return "\n".join([*lines, f"local function script()\n{source}\nend", "script()", ending])


def run_lua(text):
    return pytest.importorskip("lupa.lua51", reason="needs lupa").LuaRuntime().execute(text)


def assert_poses_match(scene, poses, expected):
    found = np.array(poses)
    rotations = found[:, 4:].reshape(-1, 3, 3).transpose(0, 2, 1)
    for number, part in enumerate(scene.parts):
        if part.shape == "cylinder":  # Roblox's X is our Y.
            rotations[number] = rotations[number][:, [1, 0, 2]] * (-1, 1, 1)
    np.testing.assert_allclose(found[:, 1:4], expected.positions, atol=2e-3)
    np.testing.assert_allclose(rotations, expected.rotations, atol=2e-4)
    is_visible = [part.transparency < 1 for part in scene.parts]
    assert (found[:, 0] == (expected.present & is_visible)).all()


def poses_program(scene, folder):
    frames = ", ".join(map(str, UNEVEN_FRAMES))
    ending = f"""
        local rows = {{}}
        for _, dt in ipairs({{ {frames} }}) do
            harness.step(1, dt)
            table.insert(rows, harness.poses(parts))
        end
        return "[" .. table.concat(rows, ",") .. "]"
    """
    return program(scene, folder, ending)


def assert_follows_timeline(scene, rows):
    timeline = Timeline(scene)
    for seconds, poses in zip(np.cumsum(UNEVEN_FRAMES), rows, strict=True):
        assert_poses_match(scene, poses, timeline.at(float(seconds)))


def test_poses_match_the_simulators_in_every_bundled_level(tmp_path):
    levels = [path for path in find_levels([BUNDLED]) if path.parent != STANDARD_LIBRARY]
    for scene in [everything(), *map(load_level, levels)]:
        if any(part.motions or part.blink for part in scene.parts):
            assert_follows_timeline(scene, json.loads(run_lua(poses_program(scene, tmp_path))))


def test_poses_match_under_luau_itself(tmp_path):
    rows = node("run_luau.js", "luau-web", text=poses_program(everything(), tmp_path))
    assert_follows_timeline(everything(), rows)


class Game:
    """A level in play."""

    def __init__(self, text, folder, rig="R15"):
        self.scene = parse_level(text)
        self.harness = run_lua(program(self.scene, folder, "return harness"))
        self.respawn(rig)

    def respawn(self, rig="R15"):
        self.harness.respawn(rig)
        self.root, self.humanoid = self.harness.root, self.harness.humanoid
        self.wait(FRAME)

    def __getitem__(self, name):
        return self.harness.find(name)

    def wait(self, seconds):
        self.harness.step(round(seconds / FRAME), FRAME)

    def go(self, feet, seconds=FRAME):
        self.harness.put(self.root, feet[0], feet[1] + 3, feet[2])
        self.wait(seconds)

    def visit(self, name, seconds=FRAME):
        x, y, z = xyz(self[name].CFrame.Position)
        self.go((x, y + self[name].Size.Y / 2, z), seconds)

    @property
    def feet(self):
        x, y, z = xyz(self.root.CFrame.Position)
        return pytest.approx((x, y - 3, z), abs=1e-4)


def xyz(vector):
    return vector.X, vector.Y, vector.Z


def near(vector):
    return pytest.approx(xyz(vector), abs=1e-3)


@pytest.fixture
def play(tmp_path):
    def start(text, **options):
        return Game(
            f"spawn {{ at: (0, 0, 0) }}\n{text}\ngoal {{ at: (0, 0, -99) }}", tmp_path, **options
        )

    return start


@pytest.mark.parametrize("rig", ["R6", "R15"])
def test_the_character_starts_on_the_spawn_with_the_levels_heading(play, rig):
    game = play("level { character { heading: 90deg } }", rig=rig)
    assert game.feet == (0, 0.5, 0)
    assert near(game.root.CFrame.axes[3]) == (1, 0, 0)


def test_lava_kills_at_a_touch_and_all_starts_again(play):
    game = play(
        "lava { at: (20, 0, 0) }\nblock { at: (50, 0, 0), move { by: (8, 0, 0), period: 8s } }"
    )
    game.go((23.2, 0.5, 0), 1)
    assert game.humanoid.Health == 100
    game.go((23, 0.5, 0))
    assert game.humanoid.Health == 0
    game.respawn()
    assert game.feet == (0, 0.5, 0)
    assert near(game["block"].CFrame.Position) == (50 + 2 * FRAME, 0, 0)


def test_the_latest_checkpoint_that_respawns_is_kept_until_the_goal(play):
    game = play("""
        checkpoint a { at: (20, 0, 0), respawn: true }
        checkpoint b { at: (40, 2, 0), respawn: true }
        checkpoint c { at: (60, 0, 0) }
    """)
    for name in "baca":
        game.visit(name)
    game.respawn()
    assert game.feet == (40, 2.5, 0)
    game.visit("goal", 1)
    assert list(game.harness.notifications.values()) == ["0.12 seconds"]
    game.respawn()
    assert game.feet == (0, 0.5, 0)


def test_belts_and_moving_parts_claim_the_velocity_that_carries_a_rider(play):
    game = play("""
        cylinder belt { at: (20, 0, 0), rotate: (0, 90, 0), conveyor { velocity: (0, 0, -7) } }
        block raft { at: (40, 0, 0), move { by: (0, 0, 6), period: 4s }
          conveyor { velocity: (1, 0, 0) } }
        block disc { at: (60, 0, 0), spin { period: 4s } }
        block lift { at: (80, 0, 0)
          move { by: (0, 30, 0), period: 1s, repeat: "loop", phase: 0.96 } }
    """)
    game.wait(2 * FRAME)
    assert near(game["belt"].AssemblyLinearVelocity) == (-7, 0, 0)
    assert near(game["raft"].AssemblyLinearVelocity) == (1, 0, 3)
    assert near(game["disc"].AssemblyAngularVelocity) == (0, math.pi / 2, 0)
    assert near(game["lift"].AssemblyLinearVelocity) == (0, 0, 0)  # It has just jumped back.


def test_a_bounce_pad_throws_what_stands_on_it_to_its_height(play):
    game = play("""
        level { character { gravity: 100 } }
        block { at: (20, 0, 0), size: (4, 9, 4), bounce { height: 8 } }
    """)
    game.go((23, 0, 0))
    assert game.root.AssemblyLinearVelocity.Y == 0
    game.visit("block")
    assert near(game.root.AssemblyLinearVelocity) == (0, 40, 0)


def test_pads_last_for_their_durations(play):
    game = play(
        "block { at: (20, 0, 0), speed_pad { speed: 40, duration: 1s }, jump_pad { duration: 2s } }"
    )
    game.visit("block")
    readings = []
    for _ in range(3):
        game.go(AWAY, 0.9)
        readings.append((game.humanoid.WalkSpeed, round(game.humanoid.JumpHeight, 3)))
    assert readings == [(40, 15), (16, 15), (16, 7.2)]


def test_ice_grips_only_so_much(play):
    game = play("block { at: (20, 0, 0), ice { grip: 10 } }")
    game.humanoid.MoveDirection = game.harness.vector(1, 0, 0)
    game.visit("block", 0.5)
    assert near(game.root.AssemblyLinearVelocity) == (5, 0, 0)
    assert game["block"].CustomPhysicalProperties.Friction == 0


def test_a_fading_part_goes_and_comes_back_and_is_harmless_meanwhile(play):
    game = play("lava { at: (20, 0, 0), transparency: 0.5, fade { delay: 1s, gone: 2s } }")
    game.visit("lava")
    game.humanoid.Health = 100
    game.go(AWAY, 0.9)
    assert game["lava"].CanCollide
    game.wait(0.2)
    game.visit("lava", 1.7)
    assert (game["lava"].CanCollide, game["lava"].Transparency, game.humanoid.Health) == (
        False,
        1,
        100,
    )
    game.go(AWAY, 0.3)
    assert (game["lava"].CanCollide, game["lava"].Transparency) == (True, 0.5)


def test_a_pair_of_teleporters_does_not_send_back_until_left(play):
    game = play("""
        block a { at: (20, 0, 0), teleport { to: "b \\"2\\"" } }
        block "b \\"2\\"" { at: (40, 9, 0), teleport { to: a } }
    """)
    game.visit("a", 1)
    assert game.feet == (40, 9.5, 0)
    game.go(AWAY)
    game.visit('b "2"')
    assert game.feet == (20, 0.5, 0)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("latched", [True, True, True]),
        ("timed", [True, True, False]),
        ("held", [True, False, False]),
    ],
)
def test_a_door_needs_all_of_its_buttons(play, mode, expected):
    game = play(f"""
        button a {{ at: (20, 0, 0) }}
        button b {{ at: (40, 0, 0), mode: "{mode}", duration: 1s }}
        door {{ at: (60, 0, 0), when: [a, b] }}
    """)
    game.visit("a", 0.1)
    assert game["door"].CanCollide
    game.visit("b", 0.1)
    is_open = [not game["door"].CanCollide]
    for _ in range(2):
        game.go(AWAY, 0.7)
        is_open.append(not game["door"].CanCollide)
    assert is_open == expected


def test_a_crate_holds_a_button_and_comes_back_from_a_fall(play):
    game = play("""
        crate { at: (20, 2, 0) }
        button key { at: (40, 0, 0), mode: "held" }
        door { at: (60, 0, 0), when: key }
    """)
    assert not game["crate"].Anchored
    game.harness.put(game["crate"], 40, 2.25, 0)
    game.wait(1)
    assert not game["door"].CanCollide
    game.harness.put(game["crate"], 40, -40, 0)
    game.wait(0.2)
    assert game["door"].CanCollide
    assert near(game["crate"].CFrame.Position) == (20, 2, 0)


def test_a_truss_of_any_size_is_climbed_by_pushing_against_it(play):
    game = play("truss { at: (20, 0, 0), size: (1, 21, 9) }")
    game.humanoid.MoveDirection = game.harness.vector(-1, 0, 0)
    game.go((18.5, 0, 0))
    assert game.root.AssemblyLinearVelocity.Y == 0
    game.humanoid.MoveDirection = game.harness.vector(1, 0, 0)
    game.go((18.5, 0, 0))
    assert game.root.AssemblyLinearVelocity.Y == 12


def test_motions_that_wait_for_a_button_follow_the_simulators(tmp_path):
    """The button sinks away from the spawn, so that it is pressed and then released."""
    game = Game(
        """
        spawn { at: (0, 0, 0) }
        button key { at: (0, 3, 0), solid: false, mode: "timed", duration: 1s
          move { by: (0, -60, 0), duration: 1s } }
        block { at: (20, 0, 0), move { by: (0, 2, 0), duration: 0.75s, phase: 0.2, when: key } }
        block { at: (40, 0, 0), move { by: (0, 2, 0), period: 3s, when: key } }
        goal { at: (0, 0, -99) }
        """,
        tmp_path,
    )
    simulator = Simulator([game.scene], worlds=1, device="cpu")
    simulator.reset()
    heights = []
    for frames in [3] + [4] * 29:  # The game has had one frame already.
        simulator.step(np.zeros((1, 4), np.int32))
        game.wait(frames * FRAME)
        found = [game[name].CFrame.Position.Y for name in ("block", "block#2")]
        # The two may notice the touch a frame apart.
        assert found == pytest.approx(simulator.poses(0).positions[2:4, 1], abs=0.1)
        heights.append(found[0])
    assert (max(heights), heights[-1]) == pytest.approx((2, 0.4))

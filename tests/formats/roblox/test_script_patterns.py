"""What is made of the scripts that obbies commonly have."""

import math

import pytest

from obbydsl.formats.roblox.script_text import MAX_SCRIPT_BYTES
from obbydsl.scene import Blink, Bounce, Button, Conveyor, Door, Fade, JumpPad, SpeedPad, Teleport
from roblox_samples import imported, part, script, spawn, thing

CENTRE = (20, 0, 0)
PLAIN = {"name", "position", "size", "rotation"}


def touched(body):
    return f"local part = script.Parent\npart.Touched:Connect(function(hit)\n{body}\nend)"


def course(tmp_path, *things, services=()):
    result = imported(tmp_path, spawn(), part("Finish", (0, 0, -90)), *things, services=services)
    return {each.name: each for each in result.scene.parts}, " ".join(result.notes)


def behaviours(tmp_path, source, **properties):
    """What a script gives to the part that it is in, which faces -X."""
    subject = part("It", CENTRE, script(source, **properties), rotate=(0, 90, 0))
    parts, notes = course(tmp_path, subject, part("Other", (40, 0, 0)))
    given = parts["It"].model_dump(exclude_defaults=True).keys() - PLAIN
    assert ("not understood" in notes) == (not given and not properties)
    return {name: getattr(parts["It"], name) for name in given}


@pytest.mark.parametrize(
    "source",
    [
        touched("hit.Parent.Humanoid.Health = 0"),
        touched("hit.Parent:BreakJoints()"),
        touched("humanoid:TakeDamage(humanoid.MaxHealth)"),
        touched("local damage = 100\nh.Health -= damage"),
        touched("h.Health = h.Health -1000"),
        "function hurt(p) p.Parent.Humanoid.Health=0 end script.Parent.Touched:connect(hurt)",
        "local p: Part = script.Parent :: Part;\r\n\tp.Touched:Once(function() h.Health = 0 end)",
    ],
)
def test_scripts_that_kill(tmp_path, source):
    assert behaviours(tmp_path, source) == {"kill": True}


@pytest.mark.parametrize(
    "source",
    [
        touched("-- h.Health = 0"),
        touched("--[==[ ]] \n h.Health = 0 ]==]"),
        touched("if h.Health == 0 then print('--') end"),
        touched("h.Health = 0.5"),
        touched("h:TakeDamage(5)"),
        touched("h.Health = 0") + "\nworkspace.Other.Touched:Connect(print)",
        touched("h.Health = 0") + " " * MAX_SCRIPT_BYTES,
        "local a = b\nlocal b = a\na.Touched:Connect(function() h.Health = 0 end)",
        "local p = __import__('os').system('exit')\np.Touched:Connect(function() h.Health = 0 end)",
        "script.Parent.CFrame = script.Parent.CFrame * CFrame.Angles(0, 1, 0)",
        "script.Parent.Velocity = Vector3.new(0, 1 / 0, 10 ^ 10 ^ 10)",
    ],
)
def test_scripts_that_give_nothing_are_reported(tmp_path, source):
    assert behaviours(tmp_path, source) == {}


def test_a_script_that_is_switched_off_does_nothing(tmp_path):
    assert behaviours(tmp_path, touched("h.Health = 0"), Disabled=True) == {}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            touched(
                "for i = 1, 10 do\npart.Transparency = i / 10\ntask.wait(0.1)\nend\n"
                "part.CanCollide = false\nwait(4)\npart.CanCollide = true"
            ),
            {"fade": Fade(delay=1, gone=4)},
        ),
        (
            "local p = script.Parent\nwhile true do\ntask.wait(3)\np.CanCollide = false\n"
            "task.wait(1)\np.CanCollide = true\nend",
            {"blink": Blink(period=4, share=0.75)},
        ),
        (
            "local p = script.Parent\nwhile true do\np.CanCollide = false\ntask.wait(1)\n"
            "p.CanCollide = true\ntask.wait(3)\nend",
            {"blink": Blink(period=4, share=0.75, phase=0.75)},
        ),
        (
            touched("h.WalkSpeed = 50\nwait(2)\nh.WalkSpeed = 16"),
            {"speed_pad": SpeedPad(speed=50, duration=2)},
        ),
        (
            touched("h.JumpHeight = 20\ntask.wait(5)"),
            {"jump_pad": JumpPad(height=20, duration=5)},
        ),
        (
            touched("root.CFrame = workspace['Other'].CFrame + Vector3.new(0, 5, 0)"),
            {"teleport": Teleport(to="Other")},
        ),
        (
            "local SPEED = 4\nwhile wait() do\n"
            "script.Parent.Velocity = script.Parent.CFrame.lookVector * SPEED * 2\nend",
            {"conveyor": Conveyor(velocity=(0, 0, -8))},
        ),
        (touched("root.Velocity = Vector3.new(0, 196.2, 0)"), {"bounce": Bounce(height=98.1)}),
        (
            touched("h.Health = 0") + "\npart.Velocity = Vector3.new(3, 0, 0)",
            {"kill": True, "conveyor": Conveyor(velocity=(0, 0, 3))},
        ),
        (
            "script.Parent.AssemblyLinearVelocity = Vector3.new(0, 98.1, 0)",
            {"bounce": Bounce(height=24.52)},
        ),
    ],
)
def test_scripts_with_numbers(tmp_path, source, expected):
    assert behaviours(tmp_path, source) == expected


@pytest.mark.parametrize(
    ("step", "axis", "period"),
    [
        ("while task.wait() do p.CFrame *= CFrame.Angles(0, math.rad(2), 0) end", (0, 1, 0), 3),
        (
            "while true do p.CFrame = p.CFrame * CFrame.Angles(-0.1, 0, 0) wait() end",
            (0, 0, 1),
            math.tau / 3,
        ),
        ("while wait(0.1) do p.Orientation += Vector3.new(0, 0, 4) end", (1, 0, 0), 9),
        (
            "run.Heartbeat:Connect(function(dt)\n"
            "p.CFrame = p.CFrame * CFrame.Angles(0, math.pi * dt, 0)\nend)",
            (0, 1, 0),
            2,
        ),
    ],
)
def test_spinners(tmp_path, step, axis, period):
    (spin,) = behaviours(tmp_path, f"local p = script.Parent\n{step}")["motions"]
    assert (spin.axis, spin.pivot, spin.duration) == (axis, CENTRE, round(period, 3))


@pytest.mark.parametrize(
    ("goal", "by"),
    [
        ("{Position = p.Position + Vector3.new(0, 8, 0)}", (0, 8, 0)),
        ("{\n CFrame = p.CFrame * CFrame.new(0, 0, -5)\n}", (-5, 0, 0)),
        ("{ Position = workspace.Other.Position, }", (20, 0, 0)),
    ],
)
def test_tweens_there_and_back(tmp_path, goal, by):
    info = "TweenInfo.new(\n3, -- Time\nEnum.EasingStyle.Linear,\ndirection,\n-1,\ntrue\n)"
    source = f"local p = script.Parent\nlocal info = {info}\nts:Create(p, info, {goal}):Play()"
    (move,) = behaviours(tmp_path, source)["motions"]
    assert (move.by, move.duration, move.repeat, move.easing) == (by, 6, "back_and_forth", "linear")


def test_a_button_that_opens_another_part(tmp_path):
    body = "wall.CanCollide = false\ntask.wait(6)\nwall.CanCollide = true"
    source = f"local wall = game.Workspace:WaitForChild('Wall')\n{touched(body)}"
    parts, _ = course(tmp_path, part("Key", CENTRE, script(source)), part("Wall", (40, 0, 0)))
    assert parts["Key"].button == Button(mode="timed", duration=6)
    assert parts["Wall"].door == Door(when=("Key",))


@pytest.mark.parametrize(
    ("collection", "test", "killers"),
    [
        ("workspace.Zone:GetChildren()", "v:IsA('BasePart')", ["A", "B"]),
        ("workspace:GetDescendants()", 'v:IsA("Part") and v.Name == "B"', ["B"]),
        ("game:GetService('CollectionService'):GetTagged(TAG)", "true", ["C"]),
        ("workspace:GetDescendants()", "v.BrickColor == BrickColor.Red()", []),
        ("workspace:GetDescendants()", "string.find(v.Name, 'A')", []),
    ],
)
def test_one_script_for_many_parts(tmp_path, collection, test, killers):
    source = f"""
        local TAG = "Hot"
        local function arm(brick: Part)
            brick.Touched:Connect(function(hit) hit.Parent.Humanoid.Health = 0 end)
        end
        for _, v in ipairs({collection}) do
            if {test} then arm(v) end
        end
    """
    zone = thing("Folder", "Zone", part("A", (9, 0, 0)), part("B", (19, 0, 0)))
    service = thing("ServerScriptService", "ServerScriptService", script(source))
    parts, _ = course(tmp_path, zone, part("C", (29, 0, 0), tags=("Hot",)), services=[service])
    assert [name for name in parts if parts[name].kill] == killers

"""Levels, places and tools that the tests of the file formats share."""

import json
import math
import shutil
import struct
import subprocess
from functools import cache
from pathlib import Path

import pytest

from obbydsl import parse_level
from obbydsl.formats.importing import import_level
from obbydsl.formats.roblox.instances import CFrame, Instance, Source
from obbydsl.formats.roblox.write_xml import write_xml
from obbydsl.scene.geometry import rotation_matrix

TOOLS = Path(__file__).parent / "formats" / "roblox"

EVERYTHING = """
level "All <of> it" {
  time_limit: 45s, ticks_per_action: 3
  character { gravity: 150.123456, jump_height: 9, walk_speed: 18, heading: 30deg, max_slope: 50 }
  reward { shaping: "sparse", death: -1 }
  sensors { rays: 8, pitches: [-10], movers: 0, camera { width: 8 } }
}
spawn { size: (10, 1, 10) }
cylinder drum {
  turn: 17deg, ahead: 3, size: (6, 2, 6), rotate: (10, 0, 5), conveyor { velocity: (1, 0, -4) }
}
ball { ahead: 3, color: "teal", transparency: 0.3, bounce }
wedge { ahead: 3, rotate: (90, 20, 30), ice { grip: 5 } }
truss { ahead: 3 }
truss wall { ahead: 3, size: (9, 7, 1) }
checkpoint second { ahead: 3, respawn: true, shape: "cylinder", speed_pad { speed: 40 } }
checkpoint first { ahead: 3, jump_pad { duration: 1s } }
button key { on: first, mode: "timed", duration: 2s }
button "for" { on: second }
door { ahead: 3, when: [key, "for"] }
crate { on: drum }
group wheel {
  ahead: 3, size: (20, 1, 20), spin { period: 13s, axis: (0.1, 1, 0), phase: 0.2 }
  block { at: (7, 0, 0), move { by: (0, 3.3, 1), period: 2s, easing: "smooth" } }
  lava { at: (-7, 2, 0), spin { axis: "-x", angle: 70deg, pivot: (0, 5, 0), period: 3s } }
  cylinder { at: (0, 0, 7), move { by: (0, 0, 2), period: 1.7s, repeat: "loop" } }
}
block lift { ahead: 3, move { by: (0, 9, 0), duration: 3s, phase: 0.1, when: key }, fade }
block { ahead: 3, blink { period: 2.3s, phase: 0.25, share: 0.7 }, teleport { to: "for" } }
block { ahead: 3, spin { angle: -90deg, duration: 2s } }
gate { ahead: 1 }
region { ahead: 1, kill }
goal { ahead: 3, shape: "wedge" }
expect route { avoid: wheel, via: [waypoint(key, 3), "for"], jumps: 20, within: 30s }
expect no_route { avoid: lift }
expect routes { count: 2 }
train { steps: 20_000_000, anneal: false, objective moments { prior: "histogram", bins: [1, 2] } }
"""


@cache
def everything():
    """A scene with every shape, role, behaviour and kind of setting."""
    return parse_level(EVERYTHING).without_sources()


def node(script, package, *arguments, text=""):
    """The JSON that a script prints, if Node can find the package that it needs."""
    if not _has_package(package):
        pytest.skip(f"needs Node, and npm's {package} on NODE_PATH (see docs/roblox.md)")
    command = ["node", str(TOOLS / script), *map(str, arguments)]
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)


@cache
def _has_package(package):
    command = ["node", "-e", f"require.resolve({json.dumps(package)})"]
    return shutil.which("node") and subprocess.run(command, capture_output=True).returncode == 0


def thing(class_name, name, *children, tags=(), attributes=None, **properties):
    instance = Instance(class_name, name, properties, tags, attributes or {})
    for child in children:
        instance.add(child)
    return instance


def part(name, at, *children, size=(4, 1, 4), rotate=(0, 0, 0), kind="Part", **more):
    pose = CFrame(tuple(map(float, at)), rotation_matrix(rotate))
    more = {"Anchored": True, "CFrame": pose, "size": tuple(map(float, size)), **more}
    return thing(kind, name, *children, **more)


def script(source, **properties):
    return thing("Script", "Script", Source=Source(source), **properties)


def spawn(at=(0, 0, 0), name="SpawnLocation", **more):
    return part(name, at, kind="SpawnLocation", **more)


def imported(folder, *things, services=(), goal=None):
    """The import of a place with these in its workspace."""
    root = thing("DataModel", "", thing("Workspace", "Workspace", *things), *services)
    return import_tree(folder, root, goal)


def import_tree(folder, root, goal=None):
    path = folder / "place.rbxlx"
    path.write_text(write_xml(root), encoding="utf-8")
    return import_level(path, goal=goal)


def chunk(name, data, packed=b"", size=None):
    size = len(data) if size is None else size
    return struct.pack("<4sII4x", name, len(packed), size) + (packed or data)


def binary_file(*chunks):
    header = b"<roblox!\x89\xff\r\n\x1a\n" + bytes(18)
    return header + b"".join(chunks) + chunk(b"END", b"</roblox>")


def packed_text(data):
    return struct.pack("<I", len(data)) + data


def packed_referents(numbers):
    steps = [after - before for before, after in zip([0, *numbers], numbers, strict=False)]
    words = [struct.pack(">I", 2 * step if step >= 0 else -2 * step - 1) for step in steps]
    return bytes(word[place] for place in range(4) for word in words)


def class_chunk(name, numbers):
    count = struct.pack("<BI", 0, len(numbers))
    return chunk(b"INST", bytes(4) + packed_text(name) + count + packed_referents(numbers))


def parents_chunk(children, parents):
    count = struct.pack("<BI", 0, len(children))
    return chunk(b"PRNT", count + packed_referents(children) + packed_referents(parents))


def differences(a, b, path=""):
    """Where two trees of Roblox objects differ, in what both of them have."""
    here = f"{path}/{a.name}"
    if (a.class_name, a.name, a.tags, len(a.children)) != (
        b.class_name,
        b.name,
        b.tags,
        len(b.children),
    ):
        yield here
    if not is_close(a.attributes, b.attributes):
        yield f"{here} attributes"
    for name in a.properties.keys() & b.properties.keys():
        if not is_close(a.properties[name], b.properties[name]):
            yield f"{here}.{name}"
    for one, other in zip(a.children, b.children, strict=False):
        yield from differences(one, other, here)


def is_close(a, b, tolerance=1e-6):
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(is_close(a[key], b[key], tolerance) for key in a)
    if isinstance(a, tuple | list) and isinstance(b, tuple | list):
        return len(a) == len(b) and all(
            is_close(x, y, tolerance) for x, y in zip(a, b, strict=True)
        )
    if isinstance(a, float) and isinstance(b, int | float):
        both_nan = math.isnan(a) and math.isnan(b)
        return both_nan or math.isclose(a, b, rel_tol=1e-6, abs_tol=tolerance)
    return a == b

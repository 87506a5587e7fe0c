"""Makes a Roblox place of a level."""

import math
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from obbydsl.files import checked_suffix, write_text
from obbydsl.formats.roblox.behaviours import SCRIPT_TAG
from obbydsl.formats.roblox.exact import remember
from obbydsl.formats.roblox.instances import (
    MAX_NAME_LENGTH,
    CFrame,
    Instance,
    Source,
    Token,
    single,
)
from obbydsl.formats.roblox.marks import STAGE, write_marks
from obbydsl.formats.roblox.naming import distinct
from obbydsl.formats.roblox.piece import found_fields
from obbydsl.formats.roblox.settings import write_settings
from obbydsl.formats.roblox.shapes import LARGEST, write_body
from obbydsl.formats.roblox.write_xml import write_xml
from obbydsl.scene import Character, Move, Part, Scene
from obbydsl.syntax.collection import collector_paused
from obbydsl.view import palette
from obbydsl.words import printable

_MATERIALS = {"kill": Token(288), "ice": Token(1536), "pushable": Token(528)}
"""Neon, ice and planks, by role."""

_SMOOTH_PLASTIC = Token(272)
_ON_EACH_CLIENT = Token(2)
_FALL_DEPTH = 50.0
_DEEPEST_FALL = 50_000.0
_LABEL_BYTES = MAX_NAME_LENGTH - 8


@collector_paused()
def export_place(scene: Scene, path: str | Path) -> list[str]:
    """Write a place that Roblox Studio opens. Gives notes on whatever will differ there."""
    write_text(checked_suffix(path, [".rbxlx"]), write_xml(place_of(scene)))
    return list(_notes(scene))


def script_source() -> str:
    return files(__package__).joinpath("obby.luau").read_text(encoding="utf-8")


def place_of(scene: Scene) -> Instance:
    root = Instance("DataModel")
    workspace, player, players, storage = (
        root.add(Instance(service, service))
        for service in ("Workspace", "StarterPlayer", "Players", "ReplicatedStorage")
    )
    write_settings(scene, workspace, player)
    floor = min(map(_lowest_point, scene.parts)) - _FALL_DEPTH
    workspace.properties["FallenPartsDestroyHeight"] = min(
        max(floor, -_DEEPEST_FALL), _DEEPEST_FALL
    )
    workspace.properties["StreamingEnabled"] = False  # The script needs every part from the start.
    players.properties["RespawnTime"] = 1.0
    folder = workspace.add(Instance("Folder", _label(scene.name)))
    for instance in _parts(scene):
        folder.add(instance)
    script = storage.add(Instance("Script", "Obby", tags=(SCRIPT_TAG,)))
    script.properties = {"Source": Source(script_source()), "RunContext": _ON_EACH_CLIENT}
    return root


def _label(name: str) -> str:
    """A name that both Roblox and XML can hold, with room for a number after it."""
    return printable(name).encode()[:_LABEL_BYTES].decode(errors="ignore").strip() or "Part"


def _parts(scene: Scene) -> Iterator[Instance]:
    names = [part.name for part in scene.parts]
    labels = dict(zip(names, distinct(map(_label, names)), strict=True))
    keys = palette.key_colors(scene)
    stage = 0
    for part in scene.parts:
        instance = _instance(part, labels, palette.color_of(part, keys))
        if part.checkpoint:
            stage += 1
            instance.attributes[STAGE] = stage
        yield instance


def _instance(part: Part, labels: Mapping[str, str], paint: palette.Color) -> Instance:
    instance = write_body(part, "#" + bytes(round(255 * share) for share in paint[:3]).hex())
    instance.name = labels[part.name]
    instance.properties["Transparency"] = part.transparency or 1 - paint[3]
    instance.properties["Material"] = _MATERIALS.get(palette.role_of(part) or "", _SMOOTH_PLASTIC)
    if part.spawn:
        instance.properties |= {"Neutral": True, "Duration": 0}  # No force field.
    write_marks(part, instance, labels)
    instance.properties = {key: _as_stored(value) for key, value in instance.properties.items()}
    instance.attributes = {
        key: _as_stored(value) if isinstance(value, tuple) else value
        for key, value in instance.attributes.items()
    }
    remember(instance, found_fields(instance), part.model_dump())
    return instance


def _as_stored(value: Any) -> Any:
    if isinstance(value, CFrame):
        return CFrame(*map(_as_stored, value))
    if isinstance(value, tuple):
        return tuple(map(_as_stored, value))
    return single(value) + 0.0 if isinstance(value, float) else value


def _lowest_point(part: Part) -> float:
    """No point of the part goes under this, however it moves."""
    if not part.motions:
        return min(corner[1] for corner in part.corners)
    reach = math.hypot(*part.size) / 2
    for motion in part.motions:
        if isinstance(motion, Move):
            reach += math.hypot(*motion.by)
        else:
            reach += 2 * motion.radius(part.position)
    return part.position[1] - reach


def _notes(scene: Scene) -> Iterator[str]:
    if large := [part.name for part in scene.parts if max(part.size) > LARGEST]:
        names = ", ".join(map(printable, large[:3])) + (", ..." if large[3:] else "")
        yield f"Studio will cut the sides of these parts to {LARGEST:g} studs: {names}."
    usual = Character()
    if (scene.character.size, scene.character.step_height) != (usual.size, usual.step_height):
        yield "The level sets the character's size or step height, but avatars keep their own."

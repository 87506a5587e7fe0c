"""A level's settings as those of a place, and back."""

import math
from typing import Any

from pydantic import ValidationError

from obbydsl.formats.roblox.exact import json_attribute, remember, restore
from obbydsl.formats.roblox.instances import Instance, single
from obbydsl.formats.roblox.report import Report, in_words
from obbydsl.scene import Character, Expectation, Part, Scene

SETTINGS = "ObbySettings"
"""The workspace's attribute for what means nothing to Roblox: rewards, expectations and such."""

_PLAYER_PROPERTIES = {
    "walk_speed": "CharacterWalkSpeed",
    "jump_height": "CharacterJumpHeight",
    "max_slope": "CharacterMaxSlopeAngle",
}
_SCRIPTS_ATTRIBUTES = {
    "size": "ObbyBodySize",
    "heading": "ObbyHeading",
    "climb_speed": "ObbyClimbSpeed",
    "step_height": "ObbyStepHeight",
}
_ANY_SLOPE = 89.0
"""Roblox's default, which leaves it to the physics to decide what is too steep."""

PROPERTIES = (
    "Gravity",
    "CharacterUseJumpPower",
    "CharacterJumpPower",
    *_PLAYER_PROPERTIES.values(),
)


def write_settings(scene: Scene, workspace: Instance, player: Instance) -> None:
    character = scene.character
    workspace.properties["Gravity"] = single(character.gravity)
    player.properties["CharacterUseJumpPower"] = False
    for name, key in _PLAYER_PROPERTIES.items():
        player.properties[key] = single(getattr(character, name))
    for name, key in _SCRIPTS_ATTRIBUTES.items():
        workspace.attributes[key] = getattr(character, name)
    rest = scene.model_dump_json(
        exclude={"parts": True, "character": True, "expectations": {"__all__": {"source"}}}
    )
    workspace.attributes[SETTINGS] = rest
    remember(workspace, _physics(workspace, player), dict(character))


def read_character(root: Instance, report: Report) -> Character:
    """The place's physics. A value that the simulator cannot take stays at its default."""
    workspace = root.service("Workspace") or Instance("Workspace")
    player = root.service("StarterPlayer") or Instance("StarterPlayer")
    accepted: dict[str, Any] = {}
    for name, value in restore(workspace, _physics(workspace, player)).items():
        try:
            Character.model_validate({name: value})
            accepted[name] = value
        except ValidationError as error:
            report.say(f"The place's {name} of {value} was not used: {in_words(error)}.")
    return Character(**accepted)


def _physics(workspace: Instance, player: Instance) -> dict[str, Any]:
    default = Character()
    found: dict[str, Any] = {"gravity": workspace.get("Gravity", default.gravity)}
    found |= {
        name: player.get(key, getattr(default, name)) for name, key in _PLAYER_PROPERTIES.items()
    }
    if player.get("CharacterUseJumpPower", "CharacterJumpPower" in player.properties):
        power = player.get("CharacterJumpPower", 50.0)
        found["jump_height"] = power * power / (2 * max(found["gravity"], 1.0))
    if math.isclose(found["max_slope"], _ANY_SLOPE, abs_tol=1):
        found["max_slope"] = default.max_slope
    attributes = workspace.attributes
    found |= {
        name: attributes[key] for name, key in _SCRIPTS_ATTRIBUTES.items() if key in attributes
    }
    return {name: _short(value) for name, value in found.items()}


def _short(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_short, value))
    return round(value, 3) if isinstance(value, float) else value


def read_level_settings(root: Instance, parts: list[Part], report: Report) -> dict[str, Any]:
    """The fields of a `Scene` that an export left on the workspace, if it is one."""
    stored = json_attribute(root.service("Workspace") or root, SETTINGS)
    stored = {name: value for name, value in stored.items() if name not in ("parts", "character")}
    claims = stored.pop("expectations", [])
    try:
        Scene.model_validate({**stored, "parts": parts})
        names = {part.name for part in parts}
        expectations = list(map(Expectation.model_validate, claims))
    except ValidationError, TypeError:
        if stored:
            report.say(
                f"The workspace's `{SETTINGS}` is damaged, so the settings are the defaults."
            )
        return {}
    kept = [claim for claim in expectations if names.issuperset(claim.constraints.parts_named)]
    if len(kept) < len(expectations):
        report.say("Expectations that name parts which are now gone were left out.")
    return {**stored, "expectations": kept} if stored else {}

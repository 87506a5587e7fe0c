"""Gives the parts of a stranger's place the behaviours that its scripts and labels point to."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from obbydsl.formats.roblox.conventions import effects_of_labels
from obbydsl.formats.roblox.instances import Instance
from obbydsl.formats.roblox.piece import Piece
from obbydsl.formats.roblox.report import Report
from obbydsl.formats.roblox.script_patterns import Effect, effects_of
from obbydsl.formats.roblox.script_text import MAX_SCRIPT_BYTES, Place, Script
from obbydsl.formats.roblox.shapes import short
from obbydsl.scene import Part
from obbydsl.scene.base import MAX_BUTTONS, MAX_FADING_PARTS, Vec3
from obbydsl.scene.geometry import rotation_matrix, scale, transform, transpose

SCRIPT_TAG = "ObbyScript"
PROPERTIES = ("Source", "Disabled", "Value", "Velocity", "CanTouch")

_RUNNING_PLACES = {"Workspace", "ServerScriptService", "StarterPlayer", "ReplicatedStorage"}
_BY_TOUCH = {"kill", "teleport", "fade", "button", "speed_pad", "jump_pad"}
_MOST = {"button": MAX_BUTTONS, "fade": MAX_FADING_PARTS}
_LEAST_SPEED = 0.5
_MOST_HEIGHT = 1000.0


def add_behaviours(root: Instance, pieces: list[Piece], gravity: float, report: Report) -> None:
    by_instance = {piece.instance: piece for piece in pieces}
    effects = [effect for piece in pieces for effect in effects_of_labels(piece.instance)]
    effects += _effects_of_scripts(root, by_instance, gravity, report)
    chosen = {(effect.part, effect.field): effect.value for effect in effects}  # Scripts win.
    counts: Counter[str] = Counter()
    for (instance, field), value in chosen.items():
        piece = by_instance[instance]
        if piece.is_ours or (field in _BY_TOUCH and not instance.get("CanTouch", True)):
            continue
        for name, record in _fields(piece.part, field, value, gravity, by_instance):
            counts[name] += 1
            if counts[name] > _MOST.get(name, math.inf):
                report.count(f"Not given `{name}`, as a level has at most {_MOST[name]}", instance)
            else:
                piece.give(name, record, report)


def _effects_of_scripts(
    root: Instance, pieces: Mapping[Instance, Piece], gravity: float, report: Report
) -> Iterator[Effect]:
    place = Place(root)
    for script in _scripts(root):
        is_short = len(script.get("Source", b"")) <= MAX_SCRIPT_BYTES
        effects = (
            effects_of(Script(script, place), gravity) if is_short and not place.is_spent else []
        )
        # Once the budget is spent, lookups come back empty: such a reading cannot be trusted.
        effects = [effect for effect in effects if effect.part in pieces and not place.is_spent]
        if not effects:
            report.count("Scripts that were not understood", script)
        yield from effects


def _scripts(root: Instance) -> Iterator[Instance]:
    """Those that can affect the course: not the ones that are switched off, stored or in menus."""
    is_place = root.service("Workspace") is not None
    for top in root.children:
        if top.class_name in _RUNNING_PLACES or not is_place:
            for each in (top, *top.descendants()):
                runs = "Source" in each.properties and not each.get("Disabled", False)
                if runs and SCRIPT_TAG not in each.tags:
                    yield each


def _fields(
    part: Part, field: str, value: Any, gravity: float, pieces: Mapping[Instance, Piece]
) -> Iterator[tuple[str, object]]:
    if field == "velocity":
        yield from _surface(part, value, gravity)
    elif field == "spin":
        yield from _spin(part, value)
    elif field == "teleport" and value["to"] in pieces:
        yield field, {"to": pieces[value["to"]].part.name}
    elif field == "door":
        yield field, {"when": [pieces[each].part.name for each in value["when"] if each in pieces]}
    elif field != "teleport":
        yield field, value


def _surface(part: Part, velocity: Vec3, gravity: float) -> Iterator[tuple[str, object]]:
    """An anchored part with a velocity stays where it is, and hands that velocity to its load."""
    own = transform(transpose(rotation_matrix(part.rotation)), velocity)
    speed = math.hypot(*velocity)
    if not (part.solid and _LEAST_SPEED < speed < math.inf):
        return
    if velocity[1] > 0.75 * speed:
        yield (
            "bounce",
            {"height": round(min(velocity[1] * velocity[1] / (2 * gravity), _MOST_HEIGHT), 2)},
        )
    elif math.hypot(velocity[0], velocity[2]) > _LEAST_SPEED:
        yield "conveyor", {"velocity": short(own, 2)}


def _spin(part: Part, degrees_per_second: Vec3) -> Iterator[tuple[str, object]]:
    rate = math.hypot(*degrees_per_second)
    if not 0 < rate < math.inf:
        return
    axis = short(scale(degrees_per_second, 1 / rate), 4)
    spin = {"kind": "spin", "axis": axis, "pivot": part.position, "duration": round(360 / rate, 3)}
    yield "motions", [*part.motions, spin]

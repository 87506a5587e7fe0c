"""Makes a level of a Roblox place or model."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from obbydsl.errors import ObbyError
from obbydsl.formats.imported import Imported
from obbydsl.formats.roblox import behaviours, finish, settings, shapes, start
from obbydsl.formats.roblox.distances import Distance, course_distances
from obbydsl.formats.roblox.instances import Instance
from obbydsl.formats.roblox.naming import name_pieces, settle_references
from obbydsl.formats.roblox.piece import Piece, read_piece
from obbydsl.formats.roblox.read_file import read_file
from obbydsl.formats.roblox.report import Report, in_words, printable, short_path
from obbydsl.scene import Character, Part, Scene
from obbydsl.scene.base import MAX_PARTS, MAX_SECONDS

_PROPERTIES = (
    *("Anchored", "CanCollide", "SmoothGrid"),
    *(name for module in (behaviours, settings, shapes, start) for name in module.PROPERTIES),
)
_EMPTY_TERRAIN_BYTES = 2
_TIME_TO_SPARE = 4
_RECOGNISED = {
    "kill": "lava",
    "checkpoint": "checkpoint",
    "motions": "moving",
    **{name: name for name in ("conveyor", "bounce", "speed_pad", "jump_pad", "ice", "fade")},
    **{name: name for name in ("blink", "teleport", "button", "door")},
}


def import_place(path: Path, goal: str | None = None) -> Imported:
    root, report = read_file(path, _PROPERTIES), Report()
    pieces = _pieces(path, root, report)
    total = len(pieces) + report.left_out.total()
    character = settings.read_character(root, report)
    behaviours.add_behaviours(root, pieces, character.gravity, report)
    settle_references(pieces, report)
    fields = _lay_out_course(pieces, character, goal, report)
    parts = [piece.part for piece in pieces]
    stored = settings.read_level_settings(root, parts, report)
    fields |= stored | {"character": character} if stored else {"name": printable(path.stem)}
    try:
        scene = Scene(**fields, parts=tuple(parts))
    except ValidationError as error:
        raise ObbyError(f"cannot import {path}: {in_words(error)}") from None
    notes = (_summary(parts, total, report), *report.notes)
    return Imported(scene, notes, dict(report.left_out), _remarks(pieces))


def _pieces(path: Path, root: Instance, report: Report) -> list[Piece]:
    world = root.service("Workspace") or root
    instances = list(_parts_in(world, report))
    if len(instances) > MAX_PARTS:
        problem = f"it has {len(instances):,} parts, over the limit of {MAX_PARTS:,}"
        raise ObbyError(f"cannot import {path}: {problem}")
    pieces = [piece for each in instances if (piece := read_piece(each, report))]
    if not pieces:
        where = "" if world is root else " in its workspace"
        raise ObbyError(f"cannot import {path}: it has no parts{where} to make a course of")
    for piece in pieces:
        if heading := _approximation(piece):
            report.count(heading, piece.instance)
    for stored in root.children if world is not root else ():
        if stored is not world and (count := sum(map(shapes.is_part, stored.descendants()))):
            report.say(f"Parts in {short_path(stored)}, outside the workspace, not read: {count}.")
    name_pieces(pieces)
    return pieces


def _parts_in(world: Instance, report: Report) -> Iterator[Instance]:
    carried: set[Instance | None] = set()
    for instance in world.descendants():
        is_character = instance.class_name == "Model" and _is_character(instance)
        if is_character or instance.class_name == "Tool" or instance.parent in carried:
            carried.add(instance)
        if len(instance.get("SmoothGrid", b"")) > _EMPTY_TERRAIN_BYTES:
            report.say("The place has terrain, which was not imported.")
        if not shapes.is_part(instance):
            continue
        if instance in carried:
            report.leave_out("they belong to characters or tools", instance)
        elif instance.class_name == "NegateOperation":
            report.leave_out("they are holes for unions", instance)
        else:
            yield instance


def _is_character(model: Instance) -> bool:
    """A humanoid alone is not enough: makers add one to a platform to show its name above it."""
    has_body = model.child("HumanoidRootPart") or model.child("Torso")
    return bool(has_body and model.service("Humanoid"))


def _approximation(piece: Piece) -> str | None:
    if piece.instance.class_name in shapes.MESHES:
        return "Meshes and unions, approximated by their boxes"
    if shapes.shape_of(piece.instance) == "corner wedge":
        return "Corner wedges, approximated by wedges"
    if not piece.instance.get("Anchored", False) and not piece.is_ours:
        return "Unanchored parts, fixed where they are"
    return None


def _lay_out_course(
    pieces: list[Piece], character: Character, goal: str | None, report: Report
) -> dict[str, Any]:
    """Settle the spawn, the checkpoints' order and the goal. Gives the settings that suit them."""
    is_ours = all(piece.is_ours for piece in pieces)
    first = start.choose_start(pieces, report)
    finish.mark_checkpoint_models(pieces, report)
    is_settled = is_ours and goal is None and any(piece.part.goal for piece in pieces)
    distances = {} if is_settled else course_distances(pieces, first, character)
    slots = [number for number, piece in enumerate(pieces) if piece.part.checkpoint]
    stages = finish.in_course_order([pieces[slot] for slot in slots], distances)
    for slot, stage in zip(slots, stages, strict=True):
        pieces[slot] = stage
    finish.choose_goal(pieces, stages, distances, goal, report)
    if not first.is_ours:
        pieces.sort(key=_place_in_text)
    start.make_room(pieces, first, character, report)
    targets = [piece for piece in pieces if piece.part.goal or piece.part.checkpoint]
    length = max(distances.get(piece, Distance(0, 0)).studs for piece in targets)
    minutes = math.ceil(_TIME_TO_SPARE * length / character.walk_speed / 60)
    return {
        "time_limit": min(60.0 * max(minutes, 1), MAX_SECONDS),
        "character": character.model_copy(update={"heading": first.part.rotation[1]}),
    }


def _place_in_text(piece: Piece) -> tuple[bool, bool, bool]:
    return not piece.part.spawn, not piece.part.checkpoint, not piece.part.goal


def _summary(parts: list[Part], total: int, report: Report) -> str:
    counts = {
        word: sum(bool(getattr(p, name)) for p in parts) for name, word in _RECOGNISED.items()
    }
    found = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    kept = total - report.left_out.total()
    return f"Kept {kept:,} of its {total:,} parts{f': {found}' if found else ''}."


def _remarks(pieces: list[Piece]) -> dict[str, str]:
    """A heading for each run of parts from one folder."""
    remarks, folder = {}, None
    for piece in pieces:
        is_scenery = not piece.is_ours and all(_place_in_text(piece))
        if is_scenery and piece.instance.parent not in (folder, None):
            folder = piece.instance.parent
            remarks[piece.part.name] = short_path(folder) if folder and folder.name else ""
    return remarks

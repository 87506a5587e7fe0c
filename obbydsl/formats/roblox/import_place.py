"""Makes a level of a Roblox place or model."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from obbydsl.errors import ObbyError
from obbydsl.formats.imported import Imported
from obbydsl.formats.roblox import behaviours, settings, shapes, start
from obbydsl.formats.roblox.course import folder_headings, lay_out
from obbydsl.formats.roblox.instances import Instance
from obbydsl.formats.roblox.naming import name_pieces, settle_references
from obbydsl.formats.roblox.piece import Piece, read_piece
from obbydsl.formats.roblox.read_file import read_file
from obbydsl.formats.roblox.report import Report, in_words, short_path
from obbydsl.scene import Part, Scene
from obbydsl.scene.base import MAX_PARTS
from obbydsl.words import printable

_PROPERTIES = (
    *("Anchored", "CanCollide", "SmoothGrid"),
    *(name for module in (behaviours, settings, shapes, start) for name in module.PROPERTIES),
)
_EMPTY_TERRAIN_BYTES = 2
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
    fields = lay_out(pieces, character, goal, report)
    parts = [piece.part for piece in pieces]
    stored = settings.read_level_settings(root, parts, report)
    fields |= stored | {"character": character} if stored else {"name": printable(path.stem)}
    try:
        scene = Scene(**fields, parts=tuple(parts))
    except ValidationError as error:
        raise ObbyError(f"cannot import {path}: {in_words(error)}") from None
    notes = (_summary(parts, total, report), *report.notes)
    headings = folder_headings(pieces)
    root.dismantle()
    return Imported(scene, notes, dict(report.left_out), headings)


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


def _summary(parts: list[Part], total: int, report: Report) -> str:
    counts = {
        word: sum(bool(getattr(p, name)) for p in parts) for name, word in _RECOGNISED.items()
    }
    found = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    kept = total - report.left_out.total()
    return f"Kept {kept:,} of its {total:,} parts{f': {found}' if found else ''}."

"""Makes a course of a heap of parts: a spawn, checkpoints in order, and a goal."""

import math
from typing import Any

from obbydsl.formats.roblox import finish
from obbydsl.formats.roblox.distances import Distance, course_distances
from obbydsl.formats.roblox.naming import renumber
from obbydsl.formats.roblox.piece import Piece
from obbydsl.formats.roblox.report import Report, short_path
from obbydsl.formats.roblox.start import choose_start, make_room
from obbydsl.scene import Character
from obbydsl.scene.base import MAX_SECONDS

_TIME_TO_SPARE = 4
"""The time limit is at least this many times what it takes to walk the course."""


def lay_out(
    pieces: list[Piece], character: Character, goal: str | None, report: Report
) -> dict[str, Any]:
    """Gives roles to the pieces, reorders them, and returns the settings that suit the course."""
    start, reason = choose_start(pieces, report)
    finish.mark_checkpoint_models(pieces, report)
    is_export = all(piece.is_ours for piece in pieces) and any(piece.part.goal for piece in pieces)
    distances = {} if is_export else course_distances(pieces, start, character)
    slots = [number for number, piece in enumerate(pieces) if piece.part.checkpoint]
    stages = finish.in_course_order([pieces[slot] for slot in slots], distances)
    for slot, stage in zip(slots, stages, strict=True):
        pieces[slot] = stage
    renumber([piece for piece in (start, *stages) if not piece.is_ours], pieces, report)
    if reason:
        report.say(f"The spawn is `{start.part.name}`, {reason}.")
    finish.choose_goal(pieces, stages, distances, goal, report)
    if not start.is_ours:
        pieces.sort(key=_place_in_text)
    make_room(pieces, start, character, report)

    targets = [piece for piece in pieces if piece.part.goal or piece.part.checkpoint]
    length = max(distances.get(piece, Distance(0, 0)).studs for piece in targets)
    minutes = max(math.ceil(_TIME_TO_SPARE * length / character.walk_speed / 60), 1)
    return {
        "time_limit": min(60.0 * minutes, MAX_SECONDS),
        "character": character.model_copy(update={"heading": start.part.rotation[1]}),
    }


def _place_in_text(piece: Piece) -> tuple[bool, bool, bool]:
    return not piece.part.spawn, not piece.part.checkpoint, not piece.part.goal


def folder_headings(pieces: list[Piece]) -> dict[str, str]:
    """The path of each run of parts from one folder or model, by the name of its first part."""
    headings, last = {}, None
    for piece in pieces:
        folder = piece.instance.parent
        if folder and folder is not last and not piece.is_ours and all(_place_in_text(piece)):
            headings[piece.part.name], last = short_path(folder), folder
    return headings

"""Chooses where the character starts, and makes sure that there is room for it."""

import math

from obbydsl.formats.roblox.conventions import START, is_called, stage_number
from obbydsl.formats.roblox.distances import is_platform
from obbydsl.formats.roblox.instances import Instance
from obbydsl.formats.roblox.naming import distinct
from obbydsl.formats.roblox.piece import Piece
from obbydsl.formats.roblox.report import Report
from obbydsl.scene import Character, Part
from obbydsl.scene.overlap import SLACK, overlaps

PROPERTIES = ("Enabled", "Neutral")

_LOBBY_RADIUS = 24.0
_MOST_LIFTS = 16


def choose_start(pieces: list[Piece], report: Report) -> tuple[Piece, str]:
    """The spawn, and why it was chosen. Any later spawn locations become checkpoints."""
    marked = [piece for piece in pieces if piece.part.spawn]
    locations = [piece for piece in pieces if piece.instance.class_name == "SpawnLocation"]
    choices = {
        "": marked,
        "the first spawn location": locations,
        "by its name": [piece for piece in pieces if is_called(piece.instance, START)],
        "the first checkpoint": [piece for piece in pieces if piece.part.checkpoint],
        "the platform nearest the origin": [piece for piece in pieces if is_platform(piece.part)],
        "the part nearest the origin": pieces,
    }
    reason, candidates = next(choice for choice in choices.items() if choice[1])
    start = marked[0] if marked else min(candidates, key=_earliness)
    if not marked:
        start.change(spawn=True, checkpoint=None, kill=False)
    for piece in marked[1:]:
        piece.change(spawn=False)
    for piece in locations:
        if piece is not start and not piece.is_ours and not _shares_lobby(piece, start):
            piece.give("checkpoint", {"respawn": True}, report)
    return start, reason


def _earliness(piece: Piece) -> tuple[bool, bool, float, bool, float]:
    instance = piece.instance
    is_counted = piece.part.checkpoint or instance.class_name == "SpawnLocation"
    stage = stage_number(instance) if is_counted else None
    return (
        not instance.get("Enabled", True),
        not instance.get("Neutral", True),
        # An unnumbered one is the lobby only if there is no stage 0 or 1 to start on.
        1.5 if stage is None else stage,
        "start" not in instance.name.lower(),
        math.hypot(*piece.part.position),
    )


def _shares_lobby(piece: Piece, start: Piece) -> bool:
    is_near = math.dist(piece.part.position, start.part.position) < _LOBBY_RADIUS
    is_alike = stage_number(piece.instance) == stage_number(start.instance)
    return is_near and is_alike and piece.instance.get("Neutral", True)


def make_room(pieces: list[Piece], start: Piece, character: Character, report: Report) -> None:
    """Roblox lifts a character that would spawn inside something. So does a passable spawn."""
    x, _, z = start.part.position
    obstacles = [p.part for p in pieces if p is not start and (p.part.solid or p.part.kill)]
    feet = _top(start.part)
    for lift in range(_MOST_LIFTS + 1):
        centre = (x, feet + character.size[1] / 2, z)
        tops = [
            _top(part)
            for part in obstacles
            if overlaps(part, centre, character.size, SLACK if part.kill else -SLACK)
        ]
        if not tops:
            break
        feet = max(tops if lift < _MOST_LIFTS else map(_top, obstacles)) + 0.1
    if lift:
        name = distinct([*(piece.part.name for piece in pieces), "spawn"])[-1]
        position = (x, round(feet + 0.05, 3), z)
        region = Part(name=name, position=position, size=(4, 0.1, 4), solid=False, spawn=True)
        start.change(spawn=False)
        pieces.insert(0, Piece(Instance("Part"), region, is_ours=True))
        report.say(f"There is no room on `{start.part.name}`, so a spawn was added above it.")


def _top(part: Part) -> float:
    return max(corner[1] for corner in part.corners)

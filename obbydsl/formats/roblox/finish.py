"""Puts checkpoints in the order of the course, and chooses where it ends."""

import math
from bisect import bisect_left
from collections.abc import Mapping

from obbydsl.diagnostics import did_you_mean
from obbydsl.errors import UsageError
from obbydsl.formats.roblox.conventions import CHECKPOINT, FINISH, is_called, stage_number
from obbydsl.formats.roblox.distances import Distance, is_platform
from obbydsl.formats.roblox.instances import Instance
from obbydsl.formats.roblox.piece import Piece, footprint
from obbydsl.formats.roblox.report import Report

Distances = Mapping[Piece, Distance]

_ADVICE = "Choose another with --goal NAME."


def mark_checkpoint_models(pieces: list[Piece], report: Report) -> None:
    """If no part is a checkpoint, each model that is called one has its largest part for it."""
    if any(piece.part.checkpoint or piece.is_ours for piece in pieces):
        return
    models: dict[Instance, list[Piece]] = {}
    for piece in pieces:
        model = piece.instance.parent
        if model and is_called(model, CHECKPOINT) and "stage" not in model.name.lower():
            models.setdefault(model, []).append(piece)
    for members in models.values():
        if not any(piece.part.spawn for piece in members):
            max(members, key=footprint).give("checkpoint", {"respawn": True}, report)


def in_course_order(checkpoints: list[Piece], distances: Distances) -> list[Piece]:
    """By their numbers. One with none goes by its distance, among those that have one."""
    costs = {piece: distances.get(piece, Distance()).cost for piece in checkpoints}
    stages = {piece: stage_number(piece.instance) for piece in checkpoints}
    known = sorted((costs[piece], stage) for piece, stage in stages.items() if stage is not None)

    def place(piece: Piece) -> tuple[float, float]:
        before = bisect_left(known, (costs[piece], -math.inf))
        stage = stages[piece]
        guess = known[before - 1][1] if before else -math.inf
        return guess if stage is None else stage, costs[piece]

    return sorted(checkpoints, key=place)


def choose_goal(
    pieces: list[Piece], stages: list[Piece], distances: Distances, name: str | None, report: Report
) -> None:
    if name is not None:
        goals = _named(pieces, name, distances, report)
        for piece in pieces:
            piece.change(goal=False)
    elif not any(piece.part.goal for piece in pieces):
        goal, reason = _guess(pieces, stages, distances)
        report.say(f"The goal is `{goal.part.name}`, {reason}. {_ADVICE}")
        goals = [goal]
    else:
        goals = []
    for goal in goals:
        goal.change(goal=True, checkpoint=None, kill=False, teleport=None)


def _guess(pieces: list[Piece], stages: list[Piece], distances: Distances) -> tuple[Piece, str]:
    others = [piece for piece in pieces if not piece.part.spawn] or pieces
    start = next(piece for piece in pieces if piece.part.spawn)
    # A part called `Wins` beside the spawn is a scoreboard.
    late = [p for p in others if not stages or _apart(p, stages[-1]) <= _apart(p, start)]
    if named := [piece for piece in late if is_called(piece.instance, FINISH)]:
        return max(named, key=lambda piece: _remoteness(piece, start, stages)), "by its name"
    if inside := [p for p in late if p.instance.parent and is_called(p.instance.parent, FINISH)]:
        return max(inside, key=footprint), "by its model's name"
    if stages:
        return stages[-1], "the last checkpoint, as nothing marks a finish"
    platforms = [piece for piece in others if piece in distances and is_platform(piece.part)]
    in_reach = [piece for piece in platforms if distances[piece].leaps == 0]
    goal = max(in_reach or platforms or others, key=lambda p: distances.get(p, Distance()).studs)
    return goal, "the farthest platform from the spawn, as nothing marks a finish"


def _remoteness(piece: Piece, start: Piece, stages: list[Piece]) -> float:
    """Each stage may have an `End`. The last is by the last checkpoint, or far from the start."""
    return -_apart(piece, stages[-1]) if stages else _apart(piece, start)


def _apart(one: Piece, other: Piece) -> float:
    return math.dist(one.part.position, other.part.position)


def _named(pieces: list[Piece], name: str, distances: Distances, report: Report) -> list[Piece]:
    """The part with a name or a path, or all the parts of the model with it but its lava."""
    if exact := [piece for piece in pieces if piece.part.name == name]:
        report.say(f"The goal is `{name}`.")
        return exact
    steps = name.casefold().split(".")[::-1]
    matches: dict[Instance, list[Piece]] = {}
    for piece in pieces:
        line = [piece.instance, *piece.instance.ancestors()]
        labels = [instance.name.casefold() for instance in line]
        for height, instance in enumerate(line):
            is_own = height == 0 and piece.part.name.casefold() == name.casefold()
            if (
                is_own
                or labels[height] == name.casefold()
                or labels[height:][: len(steps)] == steps
            ):
                matches.setdefault(instance, []).append(piece)
    if not matches:
        help = did_you_mean(name, {piece.part.name for piece in pieces[:2000]})
        advice = help or "import it without --goal to see the names"
        raise UsageError(f"--goal: there is no part or model named `{name}`; {advice}")
    goals = max(matches.values(), key=lambda group: distances.get(group[0], Distance(0, 0)).cost)
    goals = [piece for piece in goals if not piece.part.kill] or goals
    which = f", the farthest of {len(matches)} with that name" if len(matches) > 1 else ""
    rest = f", with {len(goals) - 1} more of its model's parts" if len(goals) > 1 else ""
    report.say(f"The goal is `{goals[0].part.name}`{which}{rest}.")
    return goals

"""Reads the JSON queries of the obby-solvability benchmark (Majercik et al., 2026)."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from obbydsl.elaborate.given import in_plain_words
from obbydsl.errors import ObbyError
from obbydsl.formats.query_file import Query, QueryPart, parse_query
from obbydsl.formats.query_parts import PartReader
from obbydsl.lookup import read_source
from obbydsl.scene import Character, Constraints, Expectation, Part, Scene, Waypoint
from obbydsl.scene.base import MAX_SECONDS, TICKS_PER_SECOND

MAX_QUERY_BYTES = 50_000_000
CHARACTER_SIZE = (2.0, 5.392, 1.948)
NO_JUMP_LIMIT = 3000


def read_query(path: str | Path) -> tuple[Scene, list[str]]:
    """A query's scene, with its constraints as an `expect route`, and notes on what was changed."""
    path = Path(path)
    query = parse_query(read_source(path, max_bytes=MAX_QUERY_BYTES).text, path)
    notes: list[str] = []
    parts = tuple(_part(name, query, notes, path) for name in query.level_json)
    spawns = [entry for entry in query.level_json.values() if entry.has("Spawn")]
    try:
        constraints = _constraints(query, notes)
        scene = Scene(
            name=f"{path.resolve().parent.name} {path.stem}".strip(),
            time_limit=constraints.within or MAX_SECONDS,
            character=Character(size=CHARACTER_SIZE, heading=_heading(spawns)),
            parts=parts,
            expectations=(Expectation(kind="route", constraints=constraints),),
        )
    except ValidationError as error:
        raise ObbyError(f"{path}: {_plainly(error)}") from None
    return scene, notes


def _part(name: str, query: Query, notes: list[str], path: Path) -> Part:
    try:
        return PartReader(name, query, notes).read()
    except ValidationError as error:
        raise ObbyError(f"{path}: part `{name}`: {_plainly(error)}") from None


def _plainly(error: ValidationError) -> str:
    problem: Any = error.errors()[0]
    fields = [step for step in problem["loc"] if isinstance(step, str)]
    return in_plain_words(problem, fields[-1] if fields else "the level")


def _heading(spawns: list[QueryPart]) -> float:
    """Their character faces +Z on a spawn that is not turned."""
    return math.remainder(spawns[0].orientation[1] + 180, 360) + 0.0 if spawns else 0.0


def _constraints(query: Query, notes: list[str]) -> Constraints:
    jumps, steps = query.max_traj_jumps, query.max_traj_steps
    return Constraints(
        avoid=tuple(name for name, entry in query.level_json.items() if entry.has("Avoid")),
        via=_waypoints(query, notes),
        jumps=jumps if jumps is not None and jumps < NO_JUMP_LIMIT else None,
        within=None if steps is None else min(steps / TICKS_PER_SECOND, MAX_SECONDS),
    )


def _waypoints(query: Query, notes: list[str]) -> tuple[Waypoint, ...]:
    """They count down to the goal, and a `jumps` of 0 or less is no limit."""
    found = [
        (behaviour.index, Waypoint(part=name, jumps=max(behaviour.jumps or 0, 0) or None))
        for name, entry in query.level_json.items()
        for behaviour in entry.behaviors
        if behaviour.name == "Waypoint"
    ]
    for index, count in Counter(index for index, _ in found).items():
        if count > 1:
            notes.append(f"{count} waypoints have the index {index}: all are needed, in file order")
    return tuple(waypoint for _, waypoint in sorted(found, key=lambda pair: -pair[0]))

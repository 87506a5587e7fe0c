"""Chooses the reader for a file by its suffix."""

from pathlib import Path

from obbydsl.errors import UsageError
from obbydsl.formats.imported import Imported
from obbydsl.formats.queries import read_query
from obbydsl.formats.roblox.import_place import import_place
from obbydsl.syntax.collection import collector_paused
from obbydsl.words import listed

ROBLOX_SUFFIXES = (".rbxl", ".rbxlx", ".rbxm", ".rbxmx")


@collector_paused()
def import_level(path: str | Path, *, goal: str | None = None) -> Imported:
    """Read a Roblox place or model, or a JSON query. `goal` names the end of a Roblox course."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix in ROBLOX_SUFFIXES:
        return import_place(path, goal)
    if suffix != ".json":
        known = listed([*ROBLOX_SUFFIXES, ".json"])
        raise UsageError(f"cannot import {path}: its name must end in {known}")
    if goal is not None:
        raise UsageError(f"--goal is for Roblox files, and {path} names its own goal")
    scene, notes = read_query(path)
    return Imported(scene, tuple(notes))

"""Chooses the reader for a file by its suffix."""

from pathlib import Path

from obbydsl.diagnostics import listed
from obbydsl.errors import UsageError
from obbydsl.formats.imported import Imported
from obbydsl.formats.roblox.import_place import import_place

ROBLOX_SUFFIXES = (".rbxl", ".rbxlx", ".rbxm", ".rbxmx")


def import_level(path: str | Path, *, goal: str | None = None) -> Imported:
    """Read a Roblox place or model. `goal` names the part or model that ends the course."""
    path = Path(path)
    if path.suffix.lower() not in ROBLOX_SUFFIXES:
        raise UsageError(f"cannot import {path}: its name must end in {listed(ROBLOX_SUFFIXES)}")
    return import_place(path, goal)

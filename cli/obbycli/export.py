"""`obby export`: write a level as a Roblox place."""

import json
from pathlib import Path
from typing import Annotated

import typer

from obbycli.destinations import destination
from obbycli.options import JsonOption, LevelArgument, SetOption, VariantOption, parse_params
from obbydsl.words import counted

OutOption = Annotated[
    Path | None,
    typer.Option("--out", "-o", metavar="OUT.rbxlx", help="By default, LEVEL's name, here."),
]


def export(
    level: LevelArgument,
    out: OutOption = None,
    assignments: SetOption = None,
    variant: VariantOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Write a level as a place for Roblox Studio, with one script that drives its behaviours."""
    from obbydsl import load_level
    from obbydsl.formats.roblox.export_place import export_place

    target = destination(out, level, ".rbxlx")
    scene = load_level(level, params=parse_params(assignments), variant=variant)
    notes = export_place(scene, target)
    summary = {"written": str(target), "parts": len(scene.parts), "notes": notes}
    lines = [f"Wrote {target}, with {counted(len(scene.parts), 'part')}.", *notes]
    typer.echo(json.dumps(summary) if as_json else "\n  ".join(lines))

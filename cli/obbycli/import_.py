"""`obby import`: make a level of a file in another format."""

import json
from pathlib import Path
from typing import Annotated

import typer

from obbycli.destinations import destination
from obbycli.options import JsonOption
from obbydsl.files import write_text

FileArgument = Annotated[
    Path, typer.Argument(metavar="FILE", help="A .rbxl, .rbxlx, .rbxm, .rbxmx or .json file.")
]
OutOption = Annotated[
    Path | None,
    typer.Option("--out", "-o", metavar="OUT.obby", help="By default, FILE's name, here."),
]
GoalOption = Annotated[
    str | None,
    typer.Option("--goal", metavar="NAME", help="The part or model that ends a Roblox course."),
]


def import_(
    file: FileArgument, out: OutOption = None, goal: GoalOption = None, as_json: JsonOption = False
) -> None:
    """Make a level of a Roblox place or model, or of a JSON query. No script in it is run."""
    from obbydsl.formats.importing import import_level

    target = destination(out, file, ".obby")
    imported = import_level(file, goal=goal)
    write_text(target, imported.text(file.name))
    summary = {
        "written": str(target),
        "parts": len(imported.scene.parts),
        "left_out": imported.left_out,
        "goals": [part.name for part in imported.scene.parts if part.goal],
        "notes": imported.notes,
    }
    lines = [f"Wrote {target}.", *(f"  {note}" for note in imported.notes)]
    typer.echo(json.dumps(summary) if as_json else "\n".join(lines))

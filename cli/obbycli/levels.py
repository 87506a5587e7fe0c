"""`obby levels`: list the bundled levels."""

import json
import shutil
import textwrap
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

from obbycli.options import JsonOption
from obbydsl.errors import UsageError


def levels(
    suite: Annotated[str | None, typer.Argument(help="List only this suite.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the bundled levels and suites."""
    from obbydsl.lookup import bundled_suites

    suites = bundled_suites()
    if suite is not None and suite not in suites:
        raise UsageError(f"there is no suite `{suite}`; the suites are {', '.join(suites)}")
    chosen = {name: files for name, files in suites.items() if suite in (None, name)}
    if as_json:
        rows = [
            {"name": file.stem, "suite": name, "path": str(file), "about": _about(file)}
            for name, files in chosen.items()
            for file in files
        ]
        typer.echo(json.dumps({"levels": rows}))
        return
    width = max(len(file.stem) for files in chosen.values() for file in files)
    columns = max(shutil.get_terminal_size().columns, width + 30)
    for name, files in chosen.items():
        typer.secho(name, bold=True)
        for file in files:
            row = f"  {file.stem:{width}}  {_about(file)}"
            typer.echo(textwrap.fill(row, columns, subsequent_indent=" " * (width + 4)))


def _about(file: Path) -> str:
    """The first sentence of a level's opening comment."""
    lines = file.read_text(encoding="utf-8").splitlines()
    comment = " ".join(line[1:].strip() for line in takewhile(lambda row: row[:1] == "#", lines))
    sentence, stop, _ = comment.partition(". ")
    return sentence + stop.strip()

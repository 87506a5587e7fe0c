"""`obby fmt`: lay out level files in the standard way."""

from pathlib import Path
from typing import Annotated

import typer

from obbycli.check import counted, show
from obbydsl.diagnostics import LevelError
from obbydsl.files import write_text


def fmt(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", exists=True, help="Files, or folders of them."),
    ],
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing, and fail if a file is not tidy.")
    ] = False,
) -> None:
    """Tidy the layout of levels, keeping their comments."""
    from obbydsl.lookup import find_levels, read_source
    from obbydsl.syntax.formatter import format_source

    files = find_levels(paths, libraries=True)
    untidy = broken = 0
    for path in files:
        try:
            source = read_source(path)
            tidy = format_source(source)
        except LevelError as error:
            broken += 1
            for diagnostic in error.diagnostics:
                show(diagnostic)
            continue
        if tidy != source.text:
            untidy += 1
            if not check:
                write_text(path, tidy)
            typer.echo(f"{'Would tidy' if check else 'Tidied'} {path}")
    skipped = f", {broken} left alone because of errors" if broken else ""
    typer.echo(f"{counted(len(files) - untidy - broken, 'file')} already tidy{skipped}.")
    raise typer.Exit(1 if broken or (check and untidy) else 0)

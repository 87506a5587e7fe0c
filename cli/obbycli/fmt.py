"""`obby fmt`: lay out level files in the standard way."""

from pathlib import Path
from typing import Annotated

import typer

from obbycli.findings import Findings
from obbydsl.errors import UsageError
from obbydsl.files import write_text
from obbydsl.words import counted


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
    from obbydsl.lookup import find_levels

    files = find_levels(paths, libraries=True)
    findings = Findings()
    tidy = untidy = 0
    for path in files:
        with findings.about(path):
            if _tidy_up(path, write=not check):
                untidy += 1
                typer.echo(f"{'Would tidy' if check else 'Tidied'} {typer.format_filename(path)}")
            else:
                tidy += 1
    findings.show()
    broken = len(files) - tidy - untidy
    skipped = f", {broken} left alone because of errors" if broken else ""
    typer.echo(f"{counted(tidy, 'file')} already tidy{skipped}.")
    raise typer.Exit(findings.exit_status or int(check and untidy > 0))


def _tidy_up(path: Path, *, write: bool) -> bool:
    """Whether the file needed it."""
    from obbydsl.lookup import read_source
    from obbydsl.syntax.formatter import format_source

    if path.suffix.lower() != ".obby":  # A list of words parses too, and `obby fmt *` is common.
        raise UsageError(f"{path} is not a .obby file")
    source = read_source(path)
    text = format_source(source)
    if write and text != source.text:
        write_text(path, text)
    return text != source.text

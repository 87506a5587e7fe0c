"""`obby check`: report a level's errors and warnings."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated

import typer

from obbycli.options import (
    JsonOption,
    SetOption,
    VariantOption,
    VariantsOption,
    parse_params,
    parse_variants,
)
from obbydsl.diagnostics import Diagnostic, LevelError

PathsArgument = Annotated[
    list[str], typer.Argument(metavar="PATH...", help="Levels, folders of them, or bundled suites.")
]


def check(
    paths: PathsArgument,
    assignments: SetOption = None,
    variant: VariantOption = 0,
    variants: VariantsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check levels for mistakes."""
    from obbydsl.lookup import find_levels

    params, numbers = parse_params(assignments), parse_variants(variants, variant)
    files = find_levels(paths, libraries=True)
    # A fault in a file that several levels import, or in several variants, is shown once.
    found: dict[str, Diagnostic] = {}
    for diagnostic in _diagnostics(files, params, numbers):
        found.setdefault(f"{diagnostic.span} {diagnostic.severity}", diagnostic)
    errors = sum(each.severity == "error" for each in found.values())
    if as_json:
        typer.echo(json.dumps({"diagnostics": [each.to_json() for each in found.values()]}))
    else:
        for diagnostic in found.values():
            show(diagnostic)
        typer.echo(_summary(len(files), errors, len(found) - errors))
    raise typer.Exit(1 if errors else 0)


def show(diagnostic: Diagnostic) -> None:
    """Print a diagnostic, in colour if it goes to a terminal."""
    headline, *rows = diagnostic.render().split("\n")
    colour = "red" if diagnostic.severity == "error" else "yellow"
    typer.secho(headline, fg=colour, bold=True, err=True)
    for row in rows:
        typer.secho(row, fg=colour if set(row) == set(" |^") else None, err=True)
    typer.echo(err=True)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _diagnostics(
    files: list[Path], params: Mapping[str, object], variants: range
) -> Iterator[Diagnostic]:
    from obbydsl.load import open_level, share_params

    levels = []
    for path in files:
        try:
            levels.append(open_level(path))
        except LevelError as error:
            yield from error.diagnostics
    for level, own in share_params(levels, params):
        for variant in variants:
            yield from level.check(own, variant).diagnostics


def _summary(files: int, errors: int, warnings: int) -> str:
    faults = counted(errors, "error") if errors else "no errors"
    if warnings:
        faults += f", {counted(warnings, 'warning')}"
    return f"Checked {counted(files, 'file')}: {faults}."

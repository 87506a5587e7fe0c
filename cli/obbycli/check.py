"""`obby check`: report a level's errors and warnings."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from obbycli.findings import Findings
from obbycli.options import (
    JsonOption,
    SetOption,
    VariantOption,
    VariantsOption,
    parse_params,
    parse_variants,
)
from obbydsl.words import counted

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
    params, numbers = parse_params(assignments), parse_variants(variants, variant)
    findings = Findings()
    files = _find(paths, findings)
    _check_files(files, params, numbers, findings)
    if as_json:
        typer.echo(json.dumps(findings.to_json()))
    else:
        findings.show()
        if files:
            typer.echo(_summary(len(files), findings))
    raise typer.Exit(findings.exit_status)


def _find(targets: list[str], findings: Findings) -> list[Path]:
    from obbydsl.lookup import find_levels

    files: list[Path] = []
    for target in targets:
        with findings.about(target):
            files += find_levels([target], libraries=True)
    return list({path.resolve(): path for path in files}.values())


def _check_files(
    files: list[Path], params: Mapping[str, object], variants: range, findings: Findings
) -> None:
    from obbydsl.load import open_level, share_params

    levels = []
    for path in files:
        with findings.about(path):
            levels.append(open_level(path))
    for level, own in share_params(levels, params):
        with findings.about(level.file.name):
            for variant in variants:
                findings.add(level.check(own, variant).diagnostics)


def _summary(files: int, findings: Findings) -> str:
    faults = counted(findings.errors, "error") if findings.errors else "no errors"
    if findings.warnings:
        faults += f", {counted(findings.warnings, 'warning')}"
    return f"Checked {counted(files, 'file')}: {faults}."

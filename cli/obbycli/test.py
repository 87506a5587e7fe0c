"""`obby test`: check the `expect` statements of levels."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from obbycli.options import (
    DeviceOption,
    JsonOption,
    LevelsArgument,
    SeedOption,
    SetOption,
    VariantOption,
    VariantsOption,
    parse_params,
    parse_variants,
)
from obbydsl.budgets import DEFAULT_STEPS
from obbydsl.diagnostics import LevelError
from obbydsl.errors import ObbyError, UsageError
from obbydsl.words import counted, printable

if TYPE_CHECKING:
    from obbydsl.load import Level


@dataclass(frozen=True)
class Result:
    file: str
    line: int | None
    variant: int
    claim: str
    passed: bool
    message: str
    steps: int = 0


def test(
    levels: LevelsArgument,
    steps: Annotated[
        int, typer.Option(metavar="N", min=1, help="The budget of each expectation, in actions.")
    ] = DEFAULT_STEPS,
    assignments: SetOption = None,
    variant: VariantOption = 0,
    variants: VariantsOption = None,
    seed: SeedOption = 0,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Check the `expect` statements of levels. A level with none is expected to have a route."""
    from obbydsl.lookup import find_levels

    params, numbers = parse_params(assignments), parse_variants(variants, variant)
    files = find_levels(levels)
    results = []
    for result in _results(files, params, numbers, steps=steps, seed=seed, device=device):
        results.append(result)
        if not as_json:
            _show(result, variants is not None or variant != 0)
    failed = sum(not result.passed for result in results)
    if as_json:
        typer.echo(json.dumps({"passed": not failed, "results": list(map(asdict, results))}))
    else:
        summary = (
            f"{counted(len(files), 'level')}: {len(results) - failed} passed, {failed} failed."
        )
        typer.secho(summary, fg="red" if failed else "green", bold=True)
    raise typer.Exit(1 if failed else 0)


def _results(
    files: list[Path], params: Mapping[str, object], variants: range, **options: Any
) -> Iterator[Result]:
    """A level with errors fails, and the others are still tested."""
    from obbydsl.load import open_level, share_params

    levels = []
    for path in files:
        try:
            levels.append(open_level(path))
        except LevelError as error:
            yield Result(str(path), None, variants[0], "compiles", False, str(error))
    for level, own in share_params(levels, params):
        for variant in variants:
            yield from _test_variant(level, own, variant, options)


def _test_variant(
    level: Level, params: Mapping[str, object], variant: int, options: dict[str, Any]
) -> Iterator[Result]:
    from obbydsl.scene import Expectation
    from obbydsl.solve.expectations import check, in_words

    try:
        scene = level.scene(params, variant)
    except LevelError as error:
        yield Result(level.file.name, None, variant, "compiles", False, str(error))
        return
    for claim in scene.expectations or [Expectation(kind="route")]:
        file, line = (claim.source.file, claim.source.line) if claim.source else (None, None)
        subject = file or level.file.name, line, scene.variant, in_words(claim)
        try:
            found = check(scene, claim, **options)
        except UsageError:
            raise
        except ObbyError as error:  # It is past a limit of the search, and the others may not be.
            yield Result(*subject, False, str(error))
        else:
            yield Result(*subject, found.passed, found.message, found.answer.steps)


def _show(result: Result, has_variants: bool) -> None:
    mark = typer.style("ok  ", "green") if result.passed else typer.style("FAIL", "red", bold=True)
    file = Path(result.file)
    place = str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
    if result.line:
        place += f":{result.line}"
    if has_variants or not result.passed:
        place += f" (variant {result.variant})"
    typer.echo(f"{mark} {printable(f'{place}: {result.claim}')}")
    if not result.passed:
        typer.echo("\n".join(f"     {printable(line)}" for line in result.message.splitlines()))

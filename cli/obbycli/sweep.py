"""`obby sweep`."""

import json
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from obbycli.options import DeviceOption, JsonOption, VariantsOption, parse_variants
from obbycli.sweeping import (
    DryRunOption,
    GpuShareOption,
    JobsOption,
    OutOption,
    RayOption,
    SeedsOption,
    StepsOption,
    ThreadsOption,
    print_plan,
    tally,
    train_trials,
)
from obbydsl.errors import SettingError, UsageError

if TYPE_CHECKING:
    from obbyrl.sweep import Grid, Result

VALUE = re.compile(r'(?:"[^"]*"|\([^)]*\)|\[[^\]]*\]|[^,])+')
"""Up to the next comma that is not in quotes or brackets."""


def sweep(
    levels: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="LEVEL_OR_SUITE...", help="Levels, folders or suites, or one experiment file."
        ),
    ] = None,
    objectives: Annotated[
        list[str] | None,
        typer.Option("--objective", metavar="NAME[:K=V,...]", help="Repeat it for each one."),
    ] = None,
    seeds: SeedsOption = None,
    steps: StepsOption = None,
    stop_at: Annotated[
        str | None, typer.Option(metavar="RATE", help="Stop each run at this success rate.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="NAME=A,B,...", help="Values of any `train` setting."),
    ] = None,
    params: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=A,B,...", help="Values of a `param`.")
    ] = None,
    variants: VariantsOption = None,
    shared: Annotated[bool, typer.Option("--shared", help="One policy for all levels.")] = False,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file with a `sweep` table.")
    ] = None,
    plugins: Annotated[
        list[Path] | None,
        typer.Option("--plugin", metavar="FILE", help="A Python file for every worker to run."),
    ] = None,
    out: OutOption = None,
    jobs: JobsOption = None,
    threads: ThreadsOption = None,
    device: DeviceOption = "auto",
    gpu_share: GpuShareOption = 1.0,
    ray: RayOption = None,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train every combination of levels, objectives, seeds, settings and params.

    Run it again to go on: finished runs are skipped, and unfinished ones resume.
    """
    from obbyrl import load_plugin
    from obbyrl.sweep import Grid, Resources, plan_sweep, read_grid

    resources = Resources(jobs, threads, device, gpu_share)
    with redirect_stdout(sys.stderr):
        for plugin in plugins or ():
            load_plugin(plugin)
    if config is None and levels and len(levels) == 1 and levels[0].lower().endswith(".toml"):
        config, levels = Path(levels[0]), None
    named = {"steps": steps, "stop_at": stop_at, "seed": seeds}
    assigned = [_assignment(name, text) for name, text in named.items() if text is not None]
    assigned += [_assignment("objective", objective) for objective in objectives or ()]
    grid = _overridden(
        read_grid(config) if config else Grid(), [*assigned, *(settings or ())], params
    )
    grid = replace(
        grid,
        levels=levels or grid.levels,
        variants=grid.variants if variants is None else parse_variants(variants),
        shared=shared or grid.shared,
    )
    out = out or Path("runs", config.stem if config else "sweep")
    trials = plan_sweep(grid, out)
    if dry_run:
        print_plan(trials, resources, ray, as_json)
    else:
        _conclude(train_trials(trials, out, resources, ray, plugins or ()), out, as_json)


def _assignment(name: str, text: str) -> str:
    """What a setting's own flag would be after `--with`."""
    if not text.strip():
        raise SettingError(SettingError.DIRECT, name, "it needs a value")
    return f"{name}={text}"


def _overridden(grid: Grid, settings: list[str], params: list[str] | None) -> Grid:
    from obbyrl.parsing import parse_value
    from obbyrl.sweep.grid import parse_numbers

    axes: dict[str, list[Any]] = {
        name: parse_numbers(texts, "--seeds") if name == "seed" else list(map(parse_value, texts))
        for name, texts in _axes(settings, "--with").items()
    }
    return replace(
        grid,
        settings={**grid.settings, **axes},
        params={**grid.params, **_axes(params or (), "--set")},
    )


def _axes(assignments: Iterable[str], option: str) -> dict[str, list[str]]:
    """Commas part a name's values, and so does giving it again. An objective has its own commas."""
    axes: dict[str, list[str]] = {}
    for assignment in assignments:
        name, _, text = map(str.strip, assignment.partition("="))
        if not (name and text):
            raise UsageError(f"{option} takes NAME=A,B,..., not `{assignment}`")
        is_whole = (option, name) == ("--with", "objective")
        axes.setdefault(name, []).extend(
            [text] if is_whole else map(str.strip, VALUE.findall(text))
        )
    return axes


def _conclude(results: Sequence[Result], out: Path, as_json: bool) -> None:
    failures = [result.status == "failed" for result in results]
    if as_json:
        print(json.dumps({"runs": list(map(asdict, results))}, indent=2, default=str))
    else:
        print(tally(results))
        if not all(failures):
            print(f"Compare them with: obby report {shlex.quote(str(out))}")
    if any(failures):
        raise typer.Exit(1)

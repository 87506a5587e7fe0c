"""`obby train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from obbycli.options import (
    DeviceOption,
    SetOption,
    VariantOption,
    VariantsOption,
    parse_params,
    parse_variants,
)
from obbydsl.errors import UsageError

if TYPE_CHECKING:
    from obbyrl import Run

INTERRUPTED = 130
ALLOWED_ON_RESUME = {"resume", "steps", "plugins", "device", "threads"}

OutOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A new or empty folder for the run. By default, in runs/."),
]


def train(
    context: typer.Context,
    levels: Annotated[
        list[str] | None,
        typer.Argument(metavar="LEVEL_OR_SUITE...", help="Levels, folders or bundled suites."),
    ] = None,
    objective: Annotated[
        str | None,
        typer.Option(
            metavar="NAME[:K=V,...]",
            help="none, bonus, moments, routes, disagreement, or a plugin's.",
        ),
    ] = None,
    steps: Annotated[
        str | None, typer.Option(metavar="N", help="Steps for each policy, as in 500000 or 20M.")
    ] = None,
    stop_at: Annotated[
        float | None, typer.Option(metavar="RATE", help="Stop at this success rate, as in 0.9.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The random seed.")] = None,
    out: OutOption = None,
    shared: Annotated[bool, typer.Option("--shared", help="One policy for all levels.")] = False,
    curriculum: Annotated[
        bool | None,
        typer.Option(help="Start along a route that search finds, and move back to the spawn."),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.")
    ] = None,
    others: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="NAME=VALUE", help="Any setting of a `train` block."),
    ] = None,
    plugins: Annotated[
        list[Path] | None,
        typer.Option("--plugin", metavar="FILE", help="Run a Python file that adds objectives."),
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Go on with any run that was stopped.")
    ] = None,
    assignments: SetOption = None,
    variant: VariantOption = 0,
    variants: VariantsOption = None,
    device: DeviceOption = "auto",
    threads: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The most CPU threads to use.")
    ] = None,
) -> None:
    """Train agents with PPO: a policy for each level, or one for all."""
    if resume:
        refuse_changes(context)
    elif not levels:
        raise UsageError("name a level or a suite to train on, or a run to --resume")

    import obbyrl
    from obbyrl.parsing import parse_assignments, parse_value

    for plugin in plugins or ():
        obbyrl.load_plugin(plugin)
    count = None if steps is None else parse_value(steps)
    if resume:
        run = obbyrl.Run.open(resume)
    else:
        flags = {"objective": objective, "steps": count, "stop_at": stop_at, "seed": seed}
        flags["curriculum"] = curriculum
        settings = parse_assignments(others or (), "--with")
        settings |= {name: value for name, value in flags.items() if value is not None}
        run = obbyrl.create_run(
            levels or (),
            out,
            params=parse_params(assignments),
            variants=parse_variants(variants, variant),
            shared=shared,
            config=config,
            settings=settings,
            device=device,
            threads=threads,
        )
    train_with_display(run, device=device, threads=threads, steps=count if resume else None)
    print_next_step(run)


def print_next_step(run: Run) -> None:
    from obbyrl.runs.folder import as_argument

    print(f"The run is in {run.folder}. Measure it with: obby eval {as_argument(run.folder)}")


def train_with_display(run: Run, command: str = "train", **options: Any) -> None:
    """If it is stopped, it says how to go on with `command`."""
    import obbyrl
    from obbycli.progress import TrainingDisplay
    from obbyrl.runs.folder import as_argument

    try:
        with TrainingDisplay() as display:
            obbyrl.resume(run, watcher=display.show, **options)
    except KeyboardInterrupt:
        way_on = f"obby {command} --resume {as_argument(run.folder)}"
        typer.echo(f"Stopped. Go on with: {way_on}", err=True)
        raise typer.Exit(INTERRUPTED) from None


def refuse_changes(context: typer.Context) -> None:
    for option in context.command.params:
        name = option.name or ""
        if name not in ALLOWED_ON_RESUME and context.params[name] not in (option.default, (), []):
            given = option.opts[0] if option.opts[0].startswith("-") else "a level"
            raise UsageError(f"a resumed run keeps its levels and settings, so leave out {given}")

"""`obby explore`."""

from typing import Annotated, Any

import typer

from obbycli.options import DeviceOption, LevelArgument, SetOption, VariantOption, parse_params
from obbycli.train import OutOption, train_with_display

UpdatesOption = Annotated[
    str | None, typer.Option(metavar="N", help="Steps of the optimisers, as in 2000 or 10k.")
]
SeedOption = Annotated[int | None, typer.Option(metavar="N", help="The random seed.")]
OthersOption = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="NAME=VALUE", help="Any setting of a world model."),
]


def explore(
    level: LevelArgument,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="plan2explore, or a baseline: random or dreamer.")
    ] = "plan2explore",
    task: Annotated[
        str | None, typer.Option(metavar="PART", help="For dreamer: goal, or a part to reach.")
    ] = None,
    depth: Annotated[
        bool, typer.Option("--depth", help="See by a depth image, in place of the rays.")
    ] = False,
    steps: Annotated[
        str | None, typer.Option(metavar="N", help="Simulator steps, as in 500000 or 2M.")
    ] = None,
    updates: UpdatesOption = None,
    seed: SeedOption = None,
    out: OutOption = None,
    others: OthersOption = None,
    assignments: SetOption = None,
    variant: VariantOption = 0,
    device: DeviceOption = "auto",
) -> None:
    """Explore a level with no reward, and learn a world model of it (Plan2Explore)."""
    from obbyrl.runs.folder import as_argument
    from obbyrl.worldmodel.starting import create_exploration

    run = create_exploration(
        level,
        out,
        method=method,
        task=task,
        depth=depth,
        params=parse_params(assignments),
        variant=variant,
        settings=given_settings(others, steps=steps, updates=updates, seed=seed),
        device=device,
    )
    train_with_display(run, device=device)
    command = f"obby adapt {as_argument(run.folder)} --task goal"
    print(f"The run is in {run.folder}. Learn a task from it with: {command}")


def given_settings(others: list[str] | None, **flags: str | int | None) -> dict[str, Any]:
    from obbyrl.parsing import parse_assignments, parse_value

    given = {name: parse_value(str(value)) for name, value in flags.items() if value is not None}
    return parse_assignments(others or (), "--with") | given

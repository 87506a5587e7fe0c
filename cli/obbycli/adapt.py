"""`obby adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from obbycli.explore import OthersOption, SeedOption, UpdatesOption, given_settings
from obbycli.options import DeviceOption
from obbycli.train import OutOption, print_next_step, train_with_display


def adapt(
    source: Annotated[
        Path,
        typer.Argument(metavar="RUN", help="From `obby explore`, or a zero-shot run to add to."),
    ],
    task: Annotated[
        str | None, typer.Option(metavar="PART", help="The part to reach. By default, the goal.")
    ] = None,
    shots: Annotated[
        int, typer.Option(metavar="N", min=0, help="Real episodes of the task to add.")
    ] = 0,
    updates: UpdatesOption = None,
    seed: SeedOption = None,
    out: OutOption = None,
    others: OthersOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Learn a task in the world model of an explored level, with no more simulator steps."""
    from obbyrl.worldmodel.starting import create_adaptation

    settings = given_settings(others, updates=updates, seed=seed)
    run = create_adaptation(source, task, out, shots=shots, settings=settings, device=device)
    train_with_display(run, device=device)
    print_next_step(run)

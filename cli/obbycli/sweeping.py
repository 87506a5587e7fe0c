"""What the commands that run a sweep share: their flags, and training with the live display."""

import json
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from obbycli.train import INTERRUPTED

if TYPE_CHECKING:
    from obbyrl.sweep import Resources, Result, Trial

OutOption = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="The sweep's folder. By default, in runs/."),
]
SeedsOption = Annotated[
    str | None,
    typer.Option("--seeds", metavar="A..B", help="A range, with B, or a list such as 1,2,5."),
]
StepsOption = Annotated[
    str | None,
    typer.Option("--steps", metavar="N", help="Steps for each run, as in 500000 or 20M."),
]
JobsOption = Annotated[
    int | None, typer.Option("--jobs", metavar="N", help="The most runs at once.")
]
ThreadsOption = Annotated[
    int | None, typer.Option("--threads", metavar="N", help="Cores for each run.")
]
GpuShareOption = Annotated[
    float, typer.Option("--gpu-share", metavar="SHARE", help="How much of a GPU each run gets.")
]
RayOption = Annotated[
    str | None, typer.Option("--ray", metavar="ADDRESS", help="Train on this running Ray cluster.")
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Only list the runs.")]


def train_trials(
    trials: Sequence[Trial],
    out: Path,
    resources: Resources,
    ray: str | None = None,
    plugins: Sequence[Path] = (),
) -> list[Result]:
    """Finish the trials, whose folders are in `out`. Ctrl-C saves them and ends the command."""
    from obbycli.sweep_display import SweepDisplay
    from obbyrl.runs.folder import locked_folder
    from obbyrl.sweep import local_workers, ray_workers, run_sweep

    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints its news there.
        if ray is None:
            hire = local_workers(resources, plugins)
        else:
            hire = stack.enter_context(ray_workers(ray, resources, plugins))
        stack.enter_context(_stopping_in_order())
        stack.enter_context(locked_folder(out))
        return run_sweep(trials, hire, stack.enter_context(SweepDisplay(out, len(trials))))


def print_plan(
    trials: Sequence[Trial], resources: Resources, ray: str | None, as_json: bool
) -> None:
    """It refuses what the sweep itself would, as far as that shows without asking a cluster."""
    from obbyrl.hardware import learner_device
    from obbyrl.sweep.cluster import check_request
    from obbyrl.sweep.dispatch import state_of

    if ray is None:
        learner_device(resources.device)
    else:
        check_request(ray, resources)
    runs = [{"folder": str(trial.folder), "status": state_of(trial)} for trial in trials]
    lines = [f"{run['status']:10}  {run['folder']}" for run in runs]
    print(json.dumps({"runs": runs}, indent=2) if as_json else "\n".join(lines))


def tally(results: Sequence[Result]) -> str:
    statuses: list[str] = [result.status for result in results]
    trained, skipped, failed = map(statuses.count, ("trained", "skipped", "failed"))
    return f"{trained} trained, {skipped} already finished, {failed} failed."


@contextmanager
def _stopping_in_order() -> Iterator[None]:
    """A scheduler's SIGTERM gives the workers time to save, as Ctrl-C does."""
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        typer.echo("Stopped. The same command goes on from here.", err=True)
        raise typer.Exit(INTERRUPTED) from None
    finally:
        signal.signal(signal.SIGTERM, usual or signal.SIG_DFL)

"""`obby demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from obbycli.eval import print_table
from obbycli.options import DeviceOption, SeedOption
from obbycli.train import OutOption, refuse_changes, train_with_display
from obbydsl.errors import UsageError

if TYPE_CHECKING:
    from obbyrl import Run

LEVEL = "starter/lava_field"
SETTINGS = {"steps": 600_000}
CHECKPOINTS_DRAWN = range(1, 11)
PATHS_PER_CHECKPOINT = 4


def demo(
    context: typer.Context,
    out: OutOption = None,
    seed: SeedOption = 0,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Go on with a demo that was stopped.")
    ] = None,
    device: DeviceOption = "auto",
) -> None:
    """Train agents to cross a lava field, and draw the paths that they take."""
    import obbyrl

    if resume:
        refuse_changes(context)
        run = _open_demo(resume)
    else:
        run = obbyrl.create_run(LEVEL, out, settings={**SETTINGS, "seed": seed}, device=device)
    train_with_display(run, "demo", device=device)
    print_table(obbyrl.evaluate(run, seed=run.manifest.policies[0].settings.seed, device=device))
    _draw_paths(run, device)


def _open_demo(folder: Path) -> Run:
    from obbyrl import Run

    run = Run.open(folder)
    levels = [level.key for policy in run.manifest.policies for level in policy.levels]
    settings = run.manifest.policies[0].settings
    is_as_long = settings.steps == SETTINGS["steps"] and settings.stop_at is None
    if run.manifest.algorithm != "ppo" or levels != [Path(LEVEL).name] or not is_as_long:
        raise UsageError(f"{folder} is not a demo's run: go on with it by `obby train --resume`")
    return run


def _draw_paths(run: Run, device: str) -> None:
    import obbyrl
    from obbydsl.view import Overlay, save_picture

    episodes: list[obbyrl.Episode] = []
    thousands: list[float] = []
    for number in CHECKPOINTS_DRAWN:
        (sample,) = obbyrl.evaluate(
            run, episodes=PATHS_PER_CHECKPOINT, checkpoint=number, seed=number, device=device
        )
        episodes += sample.episodes
        thousands += [round(sample.steps / 1e3)] * len(sample.episodes)
    paths = [episode.positions for episode in episodes]
    picture = run.folder / "paths.png"
    overlay = Overlay.by_value(paths, thousands, "thousand steps trained")
    kind = save_picture(episodes[0].scene, picture, paths=overlay)
    print(f"The agents' paths are in {picture}" + (", as a map." if kind == "map" else ""))

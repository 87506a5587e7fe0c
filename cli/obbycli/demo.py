"""`obby demo`."""

from obbycli.eval import print_table
from obbycli.options import DeviceOption, SeedOption
from obbycli.train import OutOption, train_with_display

LEVEL = "starter/lava_field"
SETTINGS = {"steps": 600_000}
CHECKPOINTS_DRAWN = range(1, 11)
PATHS_PER_CHECKPOINT = 4


def demo(out: OutOption = None, seed: SeedOption = 0, device: DeviceOption = "auto") -> None:
    """Train agents to cross a lava field, and draw the paths that they take."""
    import obbyrl
    from obbydsl.view import Overlay, save_picture

    run = obbyrl.create_run(LEVEL, out, settings={**SETTINGS, "seed": seed}, device=device)
    train_with_display(run, device=device)
    print_table(obbyrl.evaluate(run, seed=seed, device=device))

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

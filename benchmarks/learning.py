"""How long training takes to reach 90% success, at default settings.

The clock covers rollouts, updates, checkpoints and the checks of `stop_at`. Each policy is then
measured again on 1,000 fresh episodes. A run that misses the target counts as endless.
"""

import argparse
import math
import statistics
import tempfile
from pathlib import Path
from typing import Any

import obbyrl
from obbydsl import find_levels

TARGET = 0.9


def train_once(level: Path, **options: Any) -> tuple[float, float, float]:
    """Seconds and steps to the target, and the success rate that evaluation then finds."""
    history: list[obbyrl.Progress] = []
    with tempfile.TemporaryDirectory() as out:
        obbyrl.train(level, out, stop_at=TARGET, watcher=history.append, **options)
        (evaluation,) = obbyrl.evaluate(out, device=options["device"])
    if not history[-1].reached_target:
        return math.inf, math.inf, evaluation.success_rate
    return history[-1].seconds, history[-1].steps, evaluation.success_rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", nargs="*", metavar="LEVEL_OR_SUITE", default=["lava_field"])
    parser.add_argument("--objectives", nargs="+", default=["bonus", "moments"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    for level in find_levels(arguments.levels):
        for objective in arguments.objectives:
            runs = [
                train_once(level, objective=objective, seed=seed, device=arguments.device)
                for seed in range(arguments.seeds)
            ]
            seconds, steps, success = map(statistics.median, zip(*runs, strict=True))
            each = ", ".join(f"{run[0]:.1f}" for run in runs)
            print(
                f"{level.stem:18} {objective:8} {seconds:5.1f} s {steps / 1e6:5.1f} M steps, "
                f"then {success:.1%} (seconds by seed: {each})",
                flush=True,
            )


if __name__ == "__main__":
    main()

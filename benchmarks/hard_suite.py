"""Whether the `hard` suite is hard: plain PPO must stay under 10% success after 50 million steps.

Each level is trained at the default settings, with no curriculum, and then played for 1,000 fresh
episodes from the spawn. The budget is in steps, so the load on the machine does not matter.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import obbyrl
from obbydsl import find_levels

CEILING = 0.1


def success_after(level: Path, steps: int, seed: int, device: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        run = obbyrl.train(level, out, steps=steps, seed=seed, device=device)
        (evaluation,) = obbyrl.evaluate(run, device=device)
    return evaluation.success_rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", nargs="*", metavar="LEVEL_OR_SUITE", default=["hard"])
    parser.add_argument("--steps", type=int, default=50_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    too_easy = []
    for level in find_levels(arguments.levels):
        success = success_after(level, arguments.steps, arguments.seed, arguments.device)
        print(f"{level.stem:18} {success:6.1%} after {arguments.steps:,} steps", flush=True)
        if success >= CEILING:
            too_easy.append(level.stem)
    if too_easy:
        sys.exit(f"not under {CEILING:.0%}: {', '.join(too_easy)}")


if __name__ == "__main__":
    main()

"""Random play on random levels: is anything ever NaN, or the character inside a solid?

python -m benchmarks.soak [--steps N]
"""

import argparse
import itertools
import sys
from collections import Counter

import numpy as np

from obbydsl.sim import Outcome, Simulator
from tests.random_levels import TOLERANCE, gaps_to_solids, random_level, wandering

WORLDS = 2048
LEVELS_PER_BATCH = 128
STEPS_PER_BATCH = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000_000)
    wanted = parser.parse_args().steps

    seeds = itertools.count()
    steps = not_finite = inside = 0
    deepest = 0.0
    endings: Counter[str] = Counter()
    while steps < wanted:
        scenes = [random_level(next(seeds)) for _ in range(LEVELS_PER_BATCH)]
        simulator = Simulator(scenes, WORLDS)
        outcomes = np.zeros(len(Outcome), dtype=int)
        for actions in wandering(steps, WORLDS, STEPS_PER_BATCH):
            out = simulator.step(actions).numpy()
            gaps = gaps_to_solids(simulator)
            checked = (out.observation, out.reward, out.position, gaps)
            not_finite += sum(np.count_nonzero(~np.isfinite(array)) for array in checked)
            inside += np.count_nonzero(gaps < -TOLERANCE)
            deepest = max(deepest, -gaps.min())
            outcomes += np.bincount(out.outcome, minlength=len(Outcome))
        steps += WORLDS * STEPS_PER_BATCH
        endings.update({outcome.name.lower(): int(outcomes[outcome]) for outcome in Outcome})

    print(f"{steps:,} steps on {next(seeds):,} levels: {dict(endings)}")
    print(f"values not finite: {not_finite}")
    print(f"steps over {TOLERANCE} studs inside a solid: {inside} (deepest: {deepest:.4f})")
    sys.exit(bool(not_finite or inside))


if __name__ == "__main__":
    main()

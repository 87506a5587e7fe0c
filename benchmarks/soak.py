"""Random play on random levels: is anything ever NaN, or a living character inside a solid?

python -m benchmarks.soak [--steps N]
"""

import argparse
import math
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from obbydsl.sim import Outcome, Simulator
from obbydsl.sim.device import usable_cores
from tests.random_levels import TOLERANCE, gaps_to_solids, random_level, wandering

WORLDS = 2000
LEVELS_PER_BATCH = 100
STEPS_PER_WORLD = 500


def play(batch: int) -> tuple[Counter[str], float]:
    """Counts of outcomes and of faults over a million steps, and the deepest overlap."""
    seeds = range(batch * LEVELS_PER_BATCH, (batch + 1) * LEVELS_PER_BATCH)
    simulator = Simulator([random_level(seed) for seed in seeds], WORLDS, device="cpu", threads=1)
    # A random level may bury its own spawn. Its character is crushed before it has lived.
    alive = simulator.outputs.outcome.numpy() == Outcome.RUNNING
    counts = Counter({"buried spawns": len(set(np.flatnonzero(~alive) % LEVELS_PER_BATCH))})
    deepest = 0.0
    for step, actions in enumerate(wandering(batch, WORLDS, STEPS_PER_WORLD)):
        out = simulator.step(actions).numpy()
        gaps = gaps_to_solids(simulator)
        for array in (out.observation, out.reward, out.position, gaps):
            counts["not finite"] += np.count_nonzero(~np.isfinite(array))
        for world in np.flatnonzero(alive & (gaps < -TOLERANCE)):
            counts["inside a solid"] += 1
            print(f"batch {batch}, world {world}, step {step}: {gaps[world]:.3f}", flush=True)
        deepest = max(deepest, -gaps[alive].min())
        for outcome, count in enumerate(np.bincount(out.outcome[alive])):
            counts[Outcome(outcome).name.lower()] += count
        counts["steps"] += np.count_nonzero(alive)
    return counts, deepest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=101_000_000)
    batches = math.ceil(parser.parse_args().steps / (WORLDS * STEPS_PER_WORLD))
    totals = Counter({"steps": 0, "not finite": 0, "inside a solid": 0})
    deepest = 0.0
    with ProcessPoolExecutor(usable_cores()) as pool:
        for counts, depth in pool.map(play, range(batches)):
            totals.update(counts)
            deepest = max(deepest, depth)
            print(f"{totals['steps']:,} steps", file=sys.stderr)
    print(f"{batches * LEVELS_PER_BATCH:,} levels; the deepest overlap was {deepest:.4f} studs")
    for name, count in totals.items():
        print(f"  {name:<16}{count:>14,}")
    sys.exit(bool(totals["not finite"] or totals["inside a solid"]))


if __name__ == "__main__":
    main()

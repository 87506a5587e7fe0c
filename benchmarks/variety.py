"""How many routes one policy takes: `routes`, with and without search, against `moments`.

All have the same budget of steps, out of which the search's are paid, and are otherwise at their
defaults. Each is measured on 1,000 episodes from the spawn. Runs are kept in `--results`, so the
benchmark can be stopped and goes on where it was.
"""

import argparse
import statistics
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import obbyrl
from obbydsl import find_levels, load_level
from obbydsl.routes import RouteLabeller
from obbydsl.scene.training import MOST_ROUTES
from obbyrl.runs.folder import MANIFEST

BUDGET = 12_000_000
SEEDS = 3
OBJECTIVES = {
    "routes": "routes",
    "no_search": "routes:search=false",
    "moments": "moments:order=4,weight=0.5",
}
"""In `obby reproduce entropy`, no configuration at 90% success has clearly more routes."""

FEWEST_ROUTES_FOR_RIVALS = 4
FAIR_SHARE = 0.25
"""A route counts as taken in this much of its even share of the episodes."""


@dataclass(frozen=True)
class Result:
    seconds: float
    success_rate: float
    routes_taken: int
    effective_routes: float | None
    dtw: float | None
    episode_length: float


def measure(
    level: Path, objective: str, seed: int, known: int, out: Path, threads: int | None
) -> Result:
    if not (out / MANIFEST).exists():
        settings = {"objective": objective, "seed": seed, "steps": 1}
        obbyrl.create_run(level, out, settings=settings, threads=threads)
    run = obbyrl.Run.open(out)
    history: list[obbyrl.Progress] = []
    steps = max(BUDGET - run.search_steps(run.manifest.policies[0]), 1)
    obbyrl.resume(run, steps=steps, threads=threads, watcher=history.append)
    (result,) = obbyrl.evaluate(out)
    counts = Counter(label for labels in result.routes for label in labels)
    enough = FAIR_SHARE * len(result.episodes) / known
    return Result(
        seconds=history[-1].seconds,
        success_rate=result.success_rate,
        routes_taken=sum(count >= enough for count in counts.values()),
        effective_routes=result.effective_routes,
        dtw=result.dtw,
        episode_length=result.episode_length,
    )


def spread(figures: list[float | None], style: str) -> str:
    """The median, and the range if there is one."""
    values = [figure for figure in figures if figure is not None]
    if not values:
        return "not available"
    low, middle, high = (f"{pick(values):{style}}" for pick in (min, statistics.median, max))
    return middle if low == high else f"{middle} ({low} to {high})"


def print_row(level: str, known: int, name: str, results: list[Result]) -> None:
    styles = {"success_rate": ".0%", "routes_taken": ".0f", "effective_routes": ".1f"}
    styles |= {"dtw": ".0f", "episode_length": ".0f", "seconds": ".0f"}
    cells = [spread([getattr(each, key) for each in results], styles[key]) for key in styles]
    print("|", " | ".join([f"{level} ({known})", name, *cells]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", nargs="*", default=["lava_field", "routes"], metavar="LEVEL")
    parser.add_argument("--results", type=Path, required=True, metavar="DIR")
    parser.add_argument("--only", nargs="+", choices=OBJECTIVES, default=list(OBJECTIVES))
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    print("| Level (routes) | Objective | Success | Taken | Effective | DTW | Length | Seconds |")
    print("| --- " * 8 + "|")
    for level in find_levels(given.levels):
        known = len(RouteLabeller(load_level(level)).candidates(MOST_ROUTES))
        for name in given.only:
            if name == "routes" or known >= FEWEST_ROUTES_FOR_RIVALS:
                folder = given.results / level.stem / name
                results = [
                    measure(level, OBJECTIVES[name], seed, known, folder / str(seed), given.threads)
                    for seed in range(SEEDS)
                ]
                print_row(level.stem, known, name, results)


if __name__ == "__main__":
    main()

"""How soon search finds every route of a level, and how quickly episodes are labelled.

The episodes are the search's routes before shortening, so they wander and double back. The time
for labelling includes building the labeller.
"""

import argparse
import itertools
import statistics
import time

from obbydsl import find_levels, load_level
from obbydsl.routes import RouteLabeller
from obbydsl.scene import Scene
from obbydsl.solve import Route
from obbydsl.solve.enumeration import find_routes

EPISODES = 1000
LIMIT = 100


def labelling_seconds(scene: Scene, routes: list[Route]) -> float:
    paths = [(route.path, route.ground) for route in routes]
    episodes = list(itertools.islice(itertools.cycle(paths), EPISODES))
    started = time.perf_counter()
    RouteLabeller(scene).label_all(episodes)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", nargs="*", default=["routes", "lava_field"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    for level in find_levels(arguments.levels):
        scene = load_level(level)
        answers = [
            find_routes(scene, limit=LIMIT, seed=seed, shorten=False, device=arguments.device)
            for seed in range(arguments.seeds)
        ]
        counts = " ".join(str(len(answer.routes)) for answer in answers)
        seconds = [answer.search_seconds for answer in answers]
        steps = statistics.median(answer.steps for answer in answers)
        routes = [route for answer in answers for route in answer.routes]
        print(
            f"{level.stem:16} by seed: {counts:15} median {statistics.median(seconds):.2f} s "
            f"and {steps / 1e6:.2f} M steps, slowest {max(seconds):.2f} s; "
            f"{EPISODES:,} episodes labelled in {labelling_seconds(scene, routes) * 1000:.0f} ms",
            flush=True,
        )


if __name__ == "__main__":
    main()

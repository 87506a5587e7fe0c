"""How quickly levels are checked and refused, and whether damaged ones can crash the front end.

python -m benchmarks.language [speed] [limits] [fuzz] [--sources N]
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.interfaces.levels import flat, tower
from benchmarks.processes import Finished, obby
from obbydsl import open_level
from obbydsl.lookup import find_level
from tests.source_mutations import RUNAWAYS, examine, examine_formatting, mutated_sources

SMALL = 'spawn\nstairs { count: 6 }\nfork { lanes: 3 }\ngoal { ahead: 4, color: "gold" }\n'


def check(text: str) -> Finished:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "level.obby")
        path.write_text(text, encoding="utf-8")
        return obby("check", path)


def speed() -> None:
    print("obby check, whole process, median of 3")
    cases = {"lava_field": find_level("lava_field").read_text("utf-8"), "standard library": SMALL}
    cases |= {"10,000 looped": tower(10_000), "10,000 written out": flat(10_000)}
    for name, text in cases.items():
        runs = [check(text).check() for _ in range(3)]
        seconds = statistics.median(run.seconds for run in runs)
        print(f"  {name:24}{seconds:6.2f} s {runs[0].megabytes:5.0f} MB")
    level = open_level("lava_field")
    level.scene()
    start = time.perf_counter()
    for variant in range(200):
        level.scene(variant=variant)
    print(f"  one more variant of lava_field: {(time.perf_counter() - start) / 200 * 1000:.2f} ms")


def limits() -> None:
    print("Refusals, whole process")
    for name, text in RUNAWAYS.items():
        seconds, megabytes, _, _, errors = check(text)
        message = errors.partition("\n")[0]
        assert "limit" in message, message
        print(f"  {name:24}{seconds:6.2f} s {megabytes:5.0f} MB  {message}")


def fuzz(count: int) -> None:
    scenes, slowest, failures = 0, 0.0, 0
    for number, source in enumerate(mutated_sources(count, seed=1)):
        start = time.perf_counter()
        try:
            scene = examine(source)
            slowest = max(slowest, time.perf_counter() - start)
            scenes += scene is not None
            if number % 10 == 0:
                examine_formatting(source, scene)
        except Exception as error:
            failures += 1
            print(f"{error!r} from {source!r}")
    print(f"{count:,} sources: {scenes:,} scenes, {failures} failures, slowest {slowest:.2f} s")
    if failures:
        sys.exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["speed", "limits", "fuzz"])
    parser.add_argument("--sources", type=int, default=100_000)
    arguments = parser.parse_args()
    studies = {"speed": speed, "limits": limits, "fuzz": lambda: fuzz(arguments.sources)}
    for name in arguments.studies:
        studies[name]()


if __name__ == "__main__":
    main()

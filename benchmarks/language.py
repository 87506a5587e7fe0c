"""How quickly levels are checked and refused, and whether damaged ones can crash the front end.

python -m benchmarks.language [speed] [limits] [fuzz] [--sources N]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from obbydsl import open_level
from obbydsl.lookup import find_level
from tests.source_mutations import RUNAWAYS, examine, examine_formatting, mutated_sources

SMALL = 'spawn\nstairs { count: 6 }\nfork { lanes: 3 }\ngoal { ahead: 4, color: "gold" }\n'


def check(text: str) -> tuple[float, float, str]:
    """The seconds, peak megabytes and first line of output of a whole `obby check` process."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "level.obby")
        path.write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", "obbycli", "check", str(path)]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            assert process.stdout
            output = process.stdout.read().decode()
            _, _, usage = os.wait4(process.pid, 0)
        return time.perf_counter() - start, usage.ru_maxrss / 1024, output.partition("\n")[0]


def looped(count: int) -> str:
    block = "block { ahead: 3, right: uniform(-2, 2), size: (4, 1, 4) }"
    return f"spawn\nfor i in range({count}) {{ {block} }}\ngoal\n"


def written_out(count: int) -> str:
    blocks = (
        f"block p{n} {{ at: ({n % 100 * 6.5}, {n % 7}, {-20 - n // 100 * 6}), size: (4, 1, 4), "
        f'color: "#{n:06x}" }}\n'
        for n in range(count)
    )
    return f"spawn\n{''.join(blocks)}goal\n"


def written_in_gaps(count: int) -> str:
    blocks = (
        f"block {{ ahead: 3, up: {n % 3 - 1}, right: -1.5, size: (4,1,4) }}\n" for n in range(count)
    )
    return f"spawn\n{''.join(blocks)}goal\n"


def speed() -> None:
    print("obby check, whole process, median of 3")
    cases = {"lava_field": find_level("lava_field").read_text("utf-8"), "standard library": SMALL}
    for count in (10_000, 20_000):
        cases |= {f"{count:,} looped": looped(count), f"{count:,} written out": written_out(count)}
    cases["10,000 written in gaps"] = written_in_gaps(10_000)
    for name, text in cases.items():
        runs = [check(text) for _ in range(3)]
        assert runs[0][2].endswith("no errors."), runs[0][2]
        seconds = statistics.median(run[0] for run in runs)
        print(f"  {name:24}{seconds:6.2f} s {runs[0][1]:5.0f} MB")
    level = open_level("lava_field")
    level.scene()
    start = time.perf_counter()
    for variant in range(200):
        level.scene(variant=variant)
    print(f"  one more variant of lava_field: {(time.perf_counter() - start) / 200 * 1000:.2f} ms")


def limits() -> None:
    print("Refusals, whole process")
    for name, text in RUNAWAYS.items():
        seconds, megabytes, message = check(text)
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

"""How quickly the search answers, and whether it ever answers wrongly.

python -m benchmarks.solver [queries] [borderline] [course] [process] [--data FOLDER] [--seeds N]

`queries` needs the folder that holds `queries/*/*.json`, from --data or OBBY_DATA. Every part uses
the search's default settings. Kernels are built before anything is timed.
"""

import argparse
import json
import os
import statistics
import tempfile
from pathlib import Path

from benchmarks.processes import obby
from obbydsl import find_levels, parse_level
from obbydsl.formats.queries import read_query
from obbydsl.solve import default_constraints, solve
from tests.borderline_levels import TWINS

THEIR_EPISODE_SECONDS = 50.0
STAGES = (
    *("stepping_stones", "hurdles", "tightrope", "lava_strips", "fading_bridge", "conveyor_run"),
    *("spinner", "stairs", "bounce_pads", "truss_climb", "lava_checkers", "pendulums", "sweepers"),
    *("ball_hop", "wraparound", "ramp", "zigzag", "button_door", "drawbridge", "portal", "ferry"),
    *("lift", "sliders", "turntable", "blinking_tiles"),
)


def queries(options: argparse.Namespace) -> None:
    paths = sorted(Path(options.data or ".").glob("queries/*/*.json"))
    if not paths:
        print("queries: skipped, since no folder of them was given")
        return
    times, solved = [], 0
    for path in paths:
        scene, _ = read_query(path)
        constraints = default_constraints(scene)
        within = constraints.within or THEIR_EPISODE_SECONDS
        constraints = constraints.model_copy(update={"within": within})
        answers = [solve(scene, constraints, seed=n, seconds=60) for n in range(options.seeds)]
        seconds = [answer.search_seconds for answer in answers]
        wins = sum(answer.solved for answer in answers)
        steps = statistics.median(answer.steps for answer in answers)
        print(
            f"{scene.name:28} {wins} of {options.seeds} solved  "
            f"median {statistics.median(seconds):6.3f} s  "
            f"slowest {max(seconds):6.3f} s  {steps:,.0f} steps"
        )
        times += seconds
        solved += wins == options.seeds
    print(
        f"queries: {solved} of {len(paths)} solved with every seed; "
        f"median {statistics.median(times):.3f} s, slowest {max(times):.2f} s"
    )


def borderline(options: argparse.Namespace) -> None:
    for name, texts in TWINS.items():
        ruled_out, possible = map(parse_level, texts)
        answer = solve(ruled_out, steps=options.steps)
        twins = [solve(possible, seed=seed, seconds=10) for seed in range(options.seeds)]
        print(
            f"{name}: {'SOLVED' if answer.solved else 'unsolved'} after {answer.effort} "
            f"({answer.search_seconds:.0f} s); twin solved by {sum(twin.solved for twin in twins)} "
            f"of {options.seeds} seeds, slowest {max(twin.search_seconds for twin in twins):.2f} s",
            flush=True,
        )


def solve_process(level: Path, *flags: str) -> tuple[float, float, dict]:
    """The seconds, the peak megabytes and the output of a whole `obby solve` process."""
    done = obby("solve", level, "--json", *flags)
    return done.seconds, done.megabytes, json.loads(done.output)


def course(options: argparse.Namespace) -> None:
    """A hundred stages, of 25 kinds from the standard library."""
    stages = "".join(f"{kind}\ncheckpoint {{ ahead: 2 }}\n" for kind in STAGES * 4)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "hundred.obby")
        path.write_text(f"level {{ time_limit: 900s }}\nspawn\n{stages}goal {{ ahead: 2 }}\n")
        solve_process(path, "--budget", "0.001")
        for seed in range(options.seeds):
            seconds, megabytes, answer = solve_process(path, "--seed", str(seed))
            print(
                f"course, seed {seed}: solved {answer['solved']}, search "
                f"{answer['search_seconds']:.1f} s, process {seconds:.1f} s and {megabytes:.0f} MB"
            )


def process(options: argparse.Namespace) -> None:
    for path in find_levels(["starter"]):
        solve_process(path)
        runs = [solve_process(path, "--seed", str(seed)) for seed in range(options.seeds)]
        seconds = [run[0] for run in runs]
        print(
            f"obby solve {path.stem}: {sum(run[2]['solved'] for run in runs)} solved, "
            f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s"
        )


def main() -> None:
    parts = {part.__name__: part for part in (queries, borderline, course, process)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--data", default=os.environ.get("OBBY_DATA"))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=100_000_000, help="for each ruled-out level")
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options)


if __name__ == "__main__":
    main()

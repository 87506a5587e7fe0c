"""How long training takes to reach 90% success from the spawn, at default settings.

The clock covers the curriculum's search, rollouts, updates, checkpoints and the checks of
`stop_at`, but not imports or the loading of kernels. Each policy is then measured again on fresh
episodes. A run that misses the target, in its steps or in its study's time, counts as endless.

Results and runs are kept in `--results`, so the benchmark can be stopped and goes on where it was.
"""

import argparse
import json
import math
import signal
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import obbyrl
from obbydsl import find_levels, load_level
from obbydsl.files import write_text
from obbydsl.formats.queries import read_query
from obbydsl.scene import Scene
from obbyrl.runs.folder import MANIFEST

TARGET = 0.9
SEEDS = 3
SEEN_VARIANTS = range(1000)
UNSEEN_VARIANTS = range(1000, 1200)


@dataclass(frozen=True)
class Result:
    seconds: float
    """Infinite if it missed the target."""
    steps: int
    search_steps: int
    success_rate: float

    def __str__(self) -> str:
        took = f"{self.seconds:.1f} s" if math.isfinite(self.seconds) else "missed"
        searched = f" + {self.search_steps / 1e6:.2f} M" if self.search_steps else ""
        return f"{took} ({self.steps / 1e6:.1f} M{searched}, {self.success_rate:.0%})"


class OutOfTimeError(Exception):
    """A run has had all the time that its study allows."""


@dataclass(frozen=True)
class Bench:
    folder: Path
    device: str
    seeds: int | None
    only: Sequence[str]
    pause_at: float
    """By `time.monotonic`."""

    def chosen(self, levels: dict[str, Any]) -> dict[str, Any]:
        return {name: levels[name] for name in levels if name in self.only or not self.only}

    def once(self, name: str, measure: Callable[[], Result]) -> Result:
        """The result that is kept under a name, or else a new one."""
        path = self.folder / f"{name}.json"
        if not path.exists():
            if time.monotonic() > self.pause_at:
                raise KeyboardInterrupt
            write_text(path, json.dumps(asdict(measure())))
        return Result(**json.loads(path.read_text()))

    def train(self, name: str, level: Any, limit: float, **options: Any) -> Result:
        return self.once(name, partial(self._train, self.folder / name, level, limit, **options))

    def _train(
        self,
        out: Path,
        level: Any,
        limit: float,
        variants: range = range(1),
        unseen: range | None = None,
        **settings: Any,
    ) -> Result:
        if not (out / MANIFEST).exists():
            settings = {"stop_at": TARGET, **settings}
            obbyrl.create_run(level, out, variants=variants, settings=settings, device=self.device)
        history: list[obbyrl.Progress] = []

        def watch(progress: obbyrl.Progress) -> None:
            history[:] = [progress]
            if progress.seconds > limit:
                raise OutOfTimeError
            if time.monotonic() > self.pause_at and not progress.finished:
                signal.raise_signal(signal.SIGINT)  # Saves a checkpoint to go on from.

        try:
            obbyrl.resume(out, device=self.device, watcher=watch)
            seconds = history[0].seconds if history[0].reached_target else math.inf
        except OutOfTimeError:
            seconds = math.inf
        (evaluation,) = obbyrl.evaluate(out, variants=unseen, device=self.device)
        return Result(seconds, history[0].steps, evaluation.search_steps, evaluation.success_rate)


@dataclass(frozen=True)
class Study:
    limit: float
    """In seconds, for each run."""
    seeds: int = SEEDS
    options: dict[str, Any] = field(default_factory=dict)


STUDIES = {
    "starter": Study(20),
    "classic": Study(120),
    "hard": Study(300, options={"curriculum": True}),
    "queries": Study(120, seeds=1, options={"curriculum": True}),
    "procedural": Study(900, 1, {"variants": SEEN_VARIANTS, "unseen": UNSEEN_VARIANTS}),
    "moments": Study(20, options={"objective": "moments"}),
}


def levels_of(study: str, data: Path | None) -> dict[str, Path | Scene]:
    if study != "queries":
        return {path.stem: path for path in find_levels([study.replace("moments", "lava_field")])}
    if data is None:
        print("  skipped: --data must name a folder that holds `queries`")
        return {}
    firsts = sorted(data.glob("queries/*/Query1.json"))
    hard = [data / "queries" / "Hard" / f"{name}.json" for name in ("UpAndDownMid", "BigOne")]
    named = {path.parent.name: path for path in firsts} | {path.stem: path for path in hard}
    return {name: read_query(path)[0] for name, path in named.items()}


def our_results(bench: Bench, study: str, name: str, level: Any) -> list[Result]:
    plan = STUDIES[study]
    return [
        bench.train(f"{study}/{name}/{seed}", level, plan.limit, seed=seed, **plan.options)
        for seed in range(bench.seeds or plan.seeds)
    ]


def median_seconds(results: Sequence[Result]) -> float:
    return statistics.median(result.seconds for result in results)


def learn_suite(bench: Bench, study: str, data: Path | None) -> None:
    limit = STUDIES[study].limit
    print(f"{study}: median seconds, and each seed's (steps + search steps, success afterwards)")
    medians = []
    for name, level in bench.chosen(levels_of(study, data)).items():
        results = our_results(bench, study, name, level)
        medians.append(median_seconds(results))
        print(f"  {name:16} {medians[-1]:6.1f}   {'; '.join(map(str, results))}", flush=True)
    print(f"  {sum(each <= limit for each in medians)} of {len(medians)} within {limit:g} s")


def peer_result(scene: Scene, setting: str, seed: int, limit: float, device: str) -> Result:
    from benchmarks.baselines_peer import learn

    seconds, steps, success_rate = learn(scene, setting, seed, TARGET, limit, device)
    return Result(seconds, steps, 0, success_rate)


def best_of_peer(bench: Bench, name: str, scene: Scene) -> tuple[str, list[Result]]:
    """Seed 0 picks a setting for each level. A run ends once it can no longer be the quickest."""
    from benchmarks.baselines_peer import LIMIT, SETTINGS

    def run(setting: str, seed: int, limit: float = LIMIT) -> Result:
        measure = partial(peer_result, scene, setting, seed, limit, bench.device)
        return bench.once(f"baselines/{name}/{setting}-{seed}", measure)

    seconds: dict[str, float] = {}
    for setting in SETTINGS:
        seconds[setting] = run(setting, 0, min([LIMIT, *seconds.values()])).seconds
    best = min(seconds, key=seconds.__getitem__)
    return best, [run(best, seed) for seed in range(bench.seeds or SEEDS)]


def against_baselines(bench: Bench) -> None:
    print("starter: median seconds, ours against Stable-Baselines3's at its best setting")
    totals = [0.0, 0.0]
    for name, path in bench.chosen(levels_of("starter", None)).items():
        ours = median_seconds(our_results(bench, "starter", name, path))
        setting, results = best_of_peer(bench, name, load_level(path))
        theirs = median_seconds(results)
        totals = [totals[0] + ours, totals[1] + theirs]
        each = "; ".join(map(str, results))
        print(f"  {name:16} {ours:5.1f} {theirs:5.1f} {theirs / ours:5.1f}×   {setting}: {each}")
    if all(totals):
        print(f"  {'all':16} {totals[0]:5.1f} {totals[1]:5.1f} {totals[1] / totals[0]:5.1f}×")


def main() -> None:
    studies = [*STUDIES, "baselines"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(studies))
    parser.add_argument("--results", type=Path, required=True, metavar="DIR")
    parser.add_argument("--data", type=Path, metavar="DIR", help="A folder that holds `queries`.")
    parser.add_argument("--only", nargs="+", default=[], metavar="LEVEL")
    parser.add_argument("--seeds", type=int, help="By default 3, or 1 for the long studies.")
    parser.add_argument("--pause-after", type=float, default=math.inf, metavar="SECONDS")
    parser.add_argument("--device", default="auto")
    given = parser.parse_args()
    if unknown := set(given.studies) - set(studies):
        parser.error(f"there is no study `{unknown.pop()}`")
    pause_at = time.monotonic() + given.pause_after
    bench = Bench(given.results, given.device, given.seeds, given.only, pause_at)
    try:
        for study in given.studies or studies:
            if study == "baselines":
                against_baselines(bench)
            else:
                learn_suite(bench, study, given.data)
    except KeyboardInterrupt:
        sys.exit("Paused. The same command goes on from here.")


if __name__ == "__main__":
    main()

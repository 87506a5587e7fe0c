"""The time and peak memory of every interface, as levels and batches grow.

python -m benchmarks.interfaces [INTERFACE...] [--kinds ...] [--parts ...] [--worlds ...]
                                [--results DIR] [--again] [--cpu] [--each-kind]

Each interface runs in a process of its own: first on the smallest levels, to import its libraries
and load its kernels, and then on each level, from small to large. So start-up hides no growth. The
column `Process` is a whole new process on the smallest flat level. `routes` is `solve --routes 2`,
and the times of the simulator and the Gymnasium interfaces are for one step of all their worlds.
Growth is the factor in time for ten times the input, from each column to the next.

A cell is the worst of the kinds of level. To save time, the largest size is tried only with the
kind that was slowest at the size before. `--each-kind` tries them all, and gives each a row.
"""

import argparse
import itertools
import json
import multiprocessing
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from operator import attrgetter
from pathlib import Path

from benchmarks.interfaces import worker
from benchmarks.interfaces.commands import COMMANDS
from benchmarks.interfaces.levels import KINDS, Sample
from benchmarks.interfaces.tables import Case, duration, table
from benchmarks.interfaces.worker import STEPPERS, Cost
from benchmarks.processes import obby
from obbydsl.files import write_text

INTERFACES = (*COMMANDS, *STEPPERS)
PARTS = (10, 300, 3000, 30_000)
WORLDS = (1, 16, 256, 4096, 65_536)
USUAL_WORLDS = {"simulator": 4096, "make_vec": 4096, "make": 1}


class Bench:
    """Measures the cases of one interface that its folder has no result for yet."""

    def __init__(self, interface: str, folder: Path, again: bool, process: Executor) -> None:
        self._interface, self._folder = interface, folder
        self._again, self._process = again, process
        self._warm_kinds: set[str] = set()
        self._measured: set[Case] = set()

    def costs(
        self, kinds: Sequence[str], sizes: Sequence[int], worlds: Sequence[int] = ()
    ) -> dict[Case, Cost]:
        counts = worlds or [USUAL_WORLDS.get(self._interface, 0)]
        cases = [
            Case(self._interface, kind, parts, count)
            for parts, kind, count in itertools.product(sizes, kinds, counts)
        ]
        return {case: self._cost(case) for case in cases}

    def process_seconds(self) -> float:
        file = self._folder / f"{self._interface}.json"
        if self._again or not file.exists():
            words = COMMANDS[self._interface](self._sample(KINDS[0], PARTS[0]))
            write_text(file, json.dumps(obby(*words).check().seconds))
        return float(file.read_text())

    def _cost(self, case: Case) -> Cost:
        file = self._folder / f"{case}.json"
        if not file.exists() or (self._again and case not in self._measured):
            if case.kind not in self._warm_kinds:
                self._measure(case._replace(parts=PARTS[0], worlds=1))
                self._warm_kinds.add(case.kind)
            cost = self._measure(case)
            self._measured.add(case)
            write_text(file, json.dumps(cost))
            spent = f"{duration(cost.seconds)} ({duration(cost.cpu_seconds)} of CPU)"
            print(f"{case}: {spent}, {cost.megabytes:.0f} MB {cost.note}", file=sys.stderr)
        return Cost(*json.loads(file.read_text()))

    def _measure(self, case: Case) -> Cost:
        sample = self._sample(case.kind, case.parts)
        if case.interface in STEPPERS:
            job = partial(worker.stepping, case.interface, sample.level(), case.worlds)
        else:
            job = partial(worker.command, list(map(str, COMMANDS[case.interface](sample))))
        return self._process.submit(job).result()

    def _sample(self, kind: str, parts: int) -> Sample:
        return Sample(self._folder / "levels", kind, parts)


def run(options: argparse.Namespace, folder: Path) -> None:
    *smaller, largest = sorted(options.parts)
    clock = attrgetter("cpu_seconds" if options.cpu else "seconds")
    by_parts: dict[Case, Cost] = {}
    by_worlds: dict[Case, Cost] = {}
    start_ups = {}
    for interface in options.interfaces or INTERFACES:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            bench = Bench(interface, folder, options.again, process)
            costs, kinds = bench.costs(options.kinds, smaller), options.kinds
            if costs and not options.each_kind:
                kinds = [max(costs, key=lambda case: (case.parts, clock(costs[case]))).kind]
            by_parts |= costs | bench.costs(kinds, [largest])
            if USUAL_WORLDS.get(interface, 0) > 1:
                by_worlds |= bench.costs(kinds, [largest], sorted(options.worlds))
        if interface in COMMANDS and not options.cpu:
            start_ups[interface] = bench.process_seconds()
    print(table(by_parts, "parts", clock, options.each_kind, start_ups))
    if by_worlds:
        print("\n" + table(by_worlds, "worlds", clock, options.each_kind, {}))
    for case, cost in by_parts.items():
        if cost.note:
            print(f"\n† {case}: {cost.note}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("interfaces", nargs="*", choices=INTERFACES)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--parts", nargs="+", type=int, default=PARTS)
    parser.add_argument("--worlds", nargs="+", type=int, default=WORLDS)
    parser.add_argument("--results", type=Path, help="keep results here, and go on from them")
    parser.add_argument("--again", action="store_true", help="measure what has a result, too")
    parser.add_argument("--cpu", action="store_true", help="show CPU time, for a busy machine")
    parser.add_argument("--each-kind", action="store_true", help="and not only the slowest")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run(options, options.results or Path(scratch))


if __name__ == "__main__":
    main()

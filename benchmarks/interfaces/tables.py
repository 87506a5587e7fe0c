"""The results as Markdown."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from benchmarks.interfaces.worker import STEPPERS, Cost


class Case(NamedTuple):
    interface: str
    kind: str
    parts: int
    worlds: int = 0

    def __str__(self) -> str:
        return "-".join(str(each) for each in self if each)


Results = Mapping[Case, Cost]
Clock = Callable[[Cost], float]


def table(
    results: Results, axis: str, clock: Clock, each_kind: bool, start_ups: Mapping[str, float]
) -> str:
    """A column for each size along `axis`. A cell is the worst of its kinds, unless `each_kind`."""
    sizes = sorted({getattr(case, axis) for case in results})
    rows: dict[str, list[Case]] = {}
    for case in results:
        name = _row_name(case, axis) + (f", {case.kind}" if each_kind else "")
        rows.setdefault(name, []).append(case)
    header = [axis.capitalize(), *(f"{size:,}" for size in sizes), "Growth"]
    lines = [header + ["Process"] * bool(start_ups)]
    lines.append(["---"] * len(lines[0]))
    for name, cases in rows.items():
        columns = [[case for case in cases if getattr(case, axis) == size] for size in sizes]
        cells = [_cell([results[case] for case in column], clock) for column in columns]
        lines.append([name, *cells, _growths(cases, axis, results, clock)])
        if start_ups:
            whole = start_ups.get(cases[0].interface)
            lines[-1].append(duration(whole) if whole else "")
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def duration(seconds: float) -> str:
    unit, scale = next(
        (each for each in (("s", 1), ("ms", 1e3)) if seconds * each[1] >= 0.9995), ("µs", 1e6)
    )
    return f"{seconds * scale:.3g} {unit}"


def _row_name(case: Case, axis: str) -> str:
    if case.interface not in STEPPERS or case.interface == "make":
        return case.interface
    if axis == "parts":
        return f"{case.interface}, {case.worlds:,} worlds"
    return f"{case.interface}, {case.parts:,} parts"


def _cell(costs: Sequence[Cost], clock: Clock) -> str:
    if not costs:
        return ""
    mark = "†" * any(cost.note for cost in costs)
    megabytes = max(cost.megabytes for cost in costs)
    return f"{duration(max(map(clock, costs)))}{mark}, {megabytes:,.0f} MB"


def _growths(cases: Sequence[Case], axis: str, results: Results, clock: Clock) -> str:
    """For each step in size, the most that any kind's time grows for ten times the input."""
    worst: dict[int, float] = {}
    for kind in {case.kind for case in cases}:
        series = sorted((getattr(c, axis), clock(results[c])) for c in cases if c.kind == kind)
        for (small, quick), (large, slow) in itertools.pairwise(series):
            growth = (slow / quick) ** (1 / math.log10(large / small))
            worst[large] = max(growth, worst.get(large, 0.0))
    return ", ".join(f"{worst[size]:.1f}×" for size in sorted(worst))

"""The command line of each command that is timed. Making one also makes the files that it needs."""

import shutil
from collections.abc import Callable
from pathlib import Path

from benchmarks.interfaces.levels import Sample
from benchmarks.processes import obby

TRAINING_STEPS = 300_000

Words = list[object]


def _cleared(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    return path


def _fmt(sample: Sample) -> Words:
    return ["fmt", shutil.copy(sample.level(), sample.path("-tidied.obby"))]


def _export(sample: Sample) -> Words:
    """Unless the level came from a place, this also writes the place that `import` reads."""
    ending = "-exported.rbxlx" if sample.kind == "imported" else ".rbxlx"
    return ["export", sample.level(), "-o", sample.path(ending)]


def _solve(sample: Sample) -> Words:
    return ["solve", sample.level(), "--json"]


def _routes(sample: Sample) -> Words:
    return ["solve", sample.short_level(), "--routes", 2, "--json"]


def _train(sample: Sample) -> Words:
    out = _cleared(sample.path("-run"))
    return ["train", sample.short_level(), "--steps", TRAINING_STEPS, "--out", out]


def _run(sample: Sample) -> Path:
    if not sample.path("-run").exists():
        obby(*_train(sample)).check()
    return sample.path("-run")


def _report(sample: Sample) -> Words:
    """On a copy of the run, since a report keeps its evaluations there for the next one."""
    return ["report", shutil.copytree(_run(sample), _cleared(sample.path("-reported")))]


COMMANDS: dict[str, Callable[[Sample], Words]] = {
    "check": lambda sample: ["check", sample.level()],
    "fmt": _fmt,
    "compile": lambda sample: ["compile", sample.level(), "-o", sample.path(".json")],
    "preview": lambda sample: ["preview", sample.level(), "-o", sample.path(".png")],
    "solve": _solve,
    "routes": _routes,
    "train": _train,
    "eval": lambda sample: ["eval", _run(sample)],
    "report": _report,
    "export": _export,
    "import": lambda sample: ["import", sample.place(), "-o", sample.path("-back.obby")],
}

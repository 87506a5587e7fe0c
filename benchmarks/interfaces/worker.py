"""What runs in the measuring process, of which each interface gets its own. Linux only."""

import gc
import io
import json
import re
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

STEPS = 40
ENVIRONMENT = "obbydsl:Obby-v0"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the whole process, with its libraries and what earlier cases left behind."""
    note: str = ""


def command(words: list[str]) -> Cost:
    from obbycli.main import app

    output, errors = io.StringIO(), io.StringIO()
    _forget_peak()
    with redirect_stdout(output), redirect_stderr(errors):
        cost, status = _timed(lambda: app(words, standalone_mode=False))
    if not status:
        return cost
    with suppress(ValueError):
        if "error" not in (answer := json.loads(output.getvalue())):
            return cost._replace(note=f"no route found; {answer['hint'] or 'the budget ran out'}")
    return cost._replace(note=errors.getvalue().strip().splitlines()[0])


def stepping(interface: str, level: Path, worlds: int) -> Cost:
    """The time of one step of all the worlds, and the memory to set them up and step them."""
    from benchmarks.simulation import random_actions

    _forget_peak()
    step = STEPPERS[interface](_scene(level), worlds)
    actions = random_actions(worlds, STEPS)
    rounds = max(1, 256 // (worlds + 16))  # So that a few worlds take long enough to time.
    cost, _ = _timed(lambda: sum(step(action) is None for _ in range(rounds) for action in actions))
    steps = rounds * STEPS
    return cost._replace(seconds=cost.seconds / steps, cpu_seconds=cost.cpu_seconds / steps)


@lru_cache(maxsize=1)
def _scene(level: Path) -> Any:
    from obbydsl import load_level

    return load_level(level)


def _simulator(scene: Any, worlds: int) -> Callable[[Any], Any]:
    from obbydsl.sim import Simulator

    return Simulator(scene, worlds, device="cpu").step


def _vector(scene: Any, worlds: int) -> Callable[[Any], Any]:
    import gymnasium

    env = gymnasium.make_vec(ENVIRONMENT, worlds, level=scene, device="cpu")
    env.reset(seed=0)
    return env.step


def _single(scene: Any, worlds: int) -> Callable[[Any], Any]:
    import gymnasium

    env = gymnasium.make(ENVIRONMENT, level=scene)
    env.reset(seed=0)

    def step(actions: Any) -> None:
        _, _, terminated, truncated, _ = env.step(actions[0])
        if terminated or truncated:
            env.reset()

    return step


STEPPERS = {"simulator": _simulator, "make_vec": _vector, "make": _single}


def _timed(work: Callable[[], Any]) -> tuple[Cost, Any]:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    kilobytes = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return Cost(wall, cpu, int(kilobytes) / 1024), result


def _forget_peak() -> None:
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")

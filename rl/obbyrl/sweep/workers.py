"""What a sweep asks of a worker, and the job that every kind of worker does."""

import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from obbydsl.errors import ObbyError, UsageError
from obbyrl.hardware import choose_precision, learner_device, policy_precision
from obbyrl.runs import Run
from obbyrl.runs.manifest import device_description, software_versions
from obbyrl.session import Progress, Watcher
from obbyrl.training import resume

SECONDS_BETWEEN_NEWS = 0.5


@dataclass(frozen=True)
class Resources:
    """How to share out a machine or a cluster. What is None follows from the hardware."""

    jobs: int | None = None
    """The most runs at once."""
    threads: int | None = None
    """The cores for each run."""
    device: str = "auto"
    gpu_share: float = 1.0
    """How much of a GPU each run gets, where runs are on GPUs."""

    def __post_init__(self) -> None:
        if not 0.01 <= self.gpu_share <= 1:
            raise UsageError(f"a run's share of a GPU is from 0.01 to 1, not {self.gpu_share}")
        if any(count is not None and count < 1 for count in (self.jobs, self.threads)):
            raise UsageError("the numbers of jobs and threads must be at least 1")

    @property
    def runs_per_gpu(self) -> int:
        return int(1 / self.gpu_share + 1e-9)


class WorkerLost(ObbyError):
    """A worker's process ended in the middle of a run."""


class Worker(Protocol):
    """Trains runs one after another, in a process that it starts anew whenever it has none."""

    def train(self, run: Run, watcher: Watcher) -> None:
        """Finish the run, or raise `WorkerLost` or the `ObbyError` that it failed with."""

    def stop(self) -> None:
        """From any thread: save the run in training, and take no more."""

    def close(self) -> None:
        """Give back the process, and wait for its end."""


Hiring = Callable[[int], Sequence[Worker]]
"""Gives the workers for this many runs."""


def train_here(folder: Path, device: str, threads: int, watcher: Watcher) -> str | None:
    """Train what is left of a run. If that fails, say why."""
    try:
        run = _describing_this_machine(Run.open(folder), device)
        resume(run, device=device, threads=threads, watcher=_now_and_then(watcher))
    except ObbyError as error:
        return str(error)
    except Exception as error:
        *_, frame = traceback.extract_tb(error.__traceback__)
        return f"{frame.filename}:{frame.lineno}: {type(error).__name__}: {error}"
    return None


def _describing_this_machine(run: Run, wanted: str) -> Run:
    """A run is planned on one machine, and may begin on another."""
    (policy,) = run.manifest.policies
    if run.checkpoints(policy).newest():
        return run
    device = learner_device(wanted)
    precision = policy_precision(policy.settings, device)
    if policy.world_model:
        precision = choose_precision(policy.settings.precision, device)
    facts = {
        "software": software_versions(),
        "device": device_description(device),
        "policies": (policy.model_copy(update={"precision": precision}),),
    }
    run = Run(run.folder, run.manifest.model_copy(update=facts))
    with run.locked():
        run.write_manifest()
    return run


def _now_and_then(watcher: Watcher) -> Watcher:
    due = 0.0

    def watch(progress: Progress) -> None:
        nonlocal due
        if progress.finished or time.monotonic() >= due:
            due = time.monotonic() + SECONDS_BETWEEN_NEWS
            watcher(progress)

    return watch

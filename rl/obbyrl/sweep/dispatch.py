"""Handing a sweep's runs to its workers, until each has finished or failed."""

import logging
import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from obbydsl.errors import ObbyError
from obbyrl.runs.folder import is_vacant
from obbyrl.session import Progress
from obbyrl.sweep.conditions import is_finished, newest_status
from obbyrl.sweep.local import local_workers
from obbyrl.sweep.trials import Trial
from obbyrl.sweep.workers import Hiring, Worker, WorkerLost

MOST_LOSSES = 3
"""A run fails once it has lost this many workers with no new checkpoint between them."""

logger = logging.getLogger("obby")


@dataclass(frozen=True)
class Result:
    folder: Path
    status: Literal["trained", "skipped", "failed"]
    error: str | None = None


class Observer:
    """Hears how a sweep goes, from several threads."""

    def advanced(self, folder: Path, progress: Progress) -> None:
        """A run has got further."""

    def ended(self, result: Result) -> None:
        """A run is over."""


def run_sweep(
    trials: Sequence[Trial], hire: Hiring | None = None, observer: Observer | None = None
) -> list[Result]:
    """Train what is left of each trial: by default, in local processes on all the cores."""
    sweep = _Sweep(observer or Observer())
    for trial in trials:
        sweep.add(trial)
    if sweep.waiting:
        sweep.run((hire or local_workers())(len(sweep.waiting)))
    return [sweep.results[trial.folder] for trial in trials]


def state_of(trial: Trial) -> Literal["new", "unfinished", "finished"]:
    if is_vacant(trial.folder):
        return "new"
    with suppress(ObbyError):  # Training it will name the fault.
        if is_finished(trial.policy, newest_status(trial.open(), trial.policy)):
            return "finished"
    return "unfinished"


class _Sweep:
    def __init__(self, observer: Observer) -> None:
        self.waiting: deque[Trial] = deque()
        self.results: dict[Path, Result] = {}
        self._observer = observer
        self._stopped = threading.Event()

    def add(self, trial: Trial) -> None:
        if state_of(trial) == "finished":
            self._record(Result(trial.folder, "skipped"))
        else:
            self.waiting.append(trial)

    def run(self, workers: Sequence[Worker]) -> None:
        with ThreadPoolExecutor(len(workers), "sweep") as threads:
            try:
                shifts = [threads.submit(self._keep_busy, worker) for worker in workers]
                for shift in wait(shifts, return_when=FIRST_EXCEPTION).done:
                    shift.result()
            finally:
                self._stopped.set()
                for worker in workers:
                    worker.stop()

    def _keep_busy(self, worker: Worker) -> None:
        with closing(worker):
            while trial := self._next():
                try:
                    self._finish(trial, worker)
                except ObbyError as error:
                    if not self._stopped.is_set():
                        self._record(Result(trial.folder, "failed", str(error)))
                else:
                    self._record(Result(trial.folder, "trained"))

    def _next(self) -> Trial | None:
        with suppress(IndexError):
            return None if self._stopped.is_set() else self.waiting.popleft()
        return None

    def _finish(self, trial: Trial, worker: Worker) -> None:
        run = trial.open()
        losses, saved = 0, None
        while True:
            try:
                return worker.train(run, partial(self._observer.advanced, trial.folder))
            except WorkerLost as loss:
                before, saved = saved, newest_status(run, trial.policy)
                losses = losses + 1 if saved == before else 1
                if losses == MOST_LOSSES or self._stopped.is_set():
                    raise ObbyError(f"it lost its worker {losses} times in a row: {loss}") from loss
                logger.warning("%s lost its worker, and goes on with another: %s", run.folder, loss)

    def _record(self, result: Result) -> None:
        self.results[result.folder] = result
        self._observer.ended(result)

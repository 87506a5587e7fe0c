"""Training one policy of a run: the loop, with its metrics, checkpoints and ways to stop."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from obbyrl.interrupts import deferring_interrupts
from obbyrl.runs import Run
from obbyrl.runs.checkpoints import Checkpoint, read_checkpoint
from obbyrl.runs.manifest import PolicyRecord
from obbyrl.runs.metrics import MetricsLog

MILESTONES = 10
SECONDS_BETWEEN_SAVES = 10.0
ROWS_PER_DOUBLING = 64
"""Metrics thin out as a run goes on, so that a long one's stay small."""


@dataclass(frozen=True)
class Progress:
    """Where a policy's training stands after a rollout."""

    policy: str
    steps: int
    total_steps: int
    seconds: float
    """With the curriculum's search."""
    success_rate: float | None
    """Of the latest training episodes from the spawn, averaged over the levels."""
    reached_target: bool
    finished: bool
    search_steps: int = 0
    """What the curriculum's search took, beside `steps`."""
    curriculum_start: float | None = None
    """The mean share of the routes that lies before the curriculum's frontier: 0 at the spawn."""
    updates: int | None = None
    """A world model's. They measure its progress, since it can learn with no steps."""
    total_updates: int | None = None
    explored_cells: int | None = None

    @property
    def done(self) -> int:
        return self.steps if self.updates is None else self.updates

    @property
    def total(self) -> int:
        return self.total_updates or self.total_steps


Watcher = Callable[[Progress], None]


class Learner(Protocol):
    """An algorithm at work on one policy."""

    seconds: float
    """How long it has trained. It starts with what came before training; the session adds to it."""

    @property
    def iteration(self) -> int: ...

    def iterate(self) -> None: ...

    def metrics(self) -> Sequence[Mapping[str, float | None]]:
        """For each of its levels."""

    def checkpoint(self) -> Checkpoint: ...

    def restore(self, checkpoint: Checkpoint) -> None: ...

    def progress(self) -> Progress: ...


class Session:
    """Goes on from the policy's newest checkpoint, if it has one."""

    def __init__(self, run: Run, record: PolicyRecord, learner: Learner) -> None:
        self._record = record
        self._learner = learner
        self._checkpoints = run.checkpoints(record)
        self._checkpoints.sweep()
        if newest := self._checkpoints.newest():
            checkpoint = read_checkpoint(newest)
            learner.restore(checkpoint)
            learner.seconds = checkpoint.status.seconds
        start = learner.progress()
        self._log = MetricsLog(run.policy_folder(record), start.steps, start.updates)
        self._saved_at = learner.seconds

    def run(self, watcher: Watcher) -> None:
        learner = self._learner
        began = time.perf_counter() - learner.seconds
        watcher(now := learner.progress())
        with deferring_interrupts() as interrupted:
            stopping = False
            while not (now.finished or stopping):
                learner.iterate()
                learner.seconds = time.perf_counter() - began
                before, now = now, learner.progress()
                watcher(now)
                stopping = interrupted.is_set()
                self._keep_records(before, now, stopping)

    def _keep_records(self, before: Progress, now: Progress, stopping: bool) -> None:
        passed = now.done * MILESTONES // now.total > before.done * MILESTONES // now.total
        iteration, milestone = self._learner.iteration, now.finished or passed
        spacing = 1 << (iteration // (2 * ROWS_PER_DOUBLING)).bit_length()
        begins_to_win = now.success_rate and not before.success_rate
        if milestone or begins_to_win or iteration % spacing == 0:
            self._write_metrics(now)
        if milestone or stopping or now.seconds - self._saved_at >= SECONDS_BETWEEN_SAVES:
            self._checkpoints.save(self._learner.checkpoint(), milestone=milestone)
            self._saved_at = now.seconds

    def _write_metrics(self, now: Progress) -> None:
        levels = zip(self._record.levels, self._learner.metrics(), strict=True)
        self._log.add(
            [
                {"steps": now.steps, "level": level.key, "seconds": now.seconds, **metrics}
                for level, metrics in levels
            ]
        )

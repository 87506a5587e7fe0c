"""Training one policy of a run: the loop, with its metrics, checkpoints and ways to stop."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from obbyrl.exploration import Exploration
from obbyrl.interrupts import deferring_interrupts
from obbyrl.ppo.state import load_state, save_state
from obbyrl.ppo.target import SuccessTarget
from obbyrl.ppo.trainer import Trainer
from obbyrl.runs import Run
from obbyrl.runs.checkpoints import Checkpoint, Status, read_checkpoint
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


Watcher = Callable[[Progress], None]


class Session:
    """Goes on from the policy's newest checkpoint, if it has one."""

    def __init__(self, run: Run, record: PolicyRecord, device: Any, threads: int | None) -> None:
        self._record = record
        self._checkpoints = run.checkpoints(record)
        self._checkpoints.sweep()
        tasks = [run.task(record, level) for level in record.levels]
        self._trainer = Trainer(tasks, record.settings, device=device, threads=threads)
        self._target = SuccessTarget(self._trainer, record.sensors)
        self._exploration = Exploration(self._trainer)
        self._seconds = sum(guide.search_seconds for task in tasks for guide in task.guides)
        self._search_steps = sum(task.search_steps for task in tasks)
        self._reached_target = False
        if newest := self._checkpoints.newest():
            self._restore(read_checkpoint(newest))
        self._log = MetricsLog(run.policy_folder(record), self._trainer.steps)
        self._saved_at = self._seconds

    @property
    def finished(self) -> bool:
        return self._reached_target or self._trainer.steps >= self._trainer.total_steps

    def run(self, watcher: Watcher) -> None:
        began = time.perf_counter() - self._seconds
        watcher(self._progress())
        with deferring_interrupts() as interrupted:
            stopping = False
            while not (self.finished or stopping):
                before = self._trainer.steps
                self._trainer.iterate()
                self._exploration.record()
                self._reached_target = self._target.is_reached()
                self._seconds = time.perf_counter() - began
                watcher(self._progress())
                stopping = interrupted.is_set()
                self._keep_records(before, stopping)

    def _keep_records(self, steps_before: int, stopping: bool) -> None:
        steps, total = self._trainer.steps, self._trainer.total_steps
        passed = steps * MILESTONES // total > steps_before * MILESTONES // total
        done, milestone = self._trainer.iteration, self.finished or passed
        spacing = 1 << (done // (2 * ROWS_PER_DOUBLING)).bit_length()
        if milestone or done % spacing == 0:
            self._write_metrics()
        if milestone or stopping or self._seconds - self._saved_at >= SECONDS_BETWEEN_SAVES:
            self._checkpoints.save(self._checkpoint(), milestone=milestone)
            self._saved_at = self._seconds

    def _write_metrics(self) -> None:
        steps = self._trainer.steps
        levels = zip(self._record.levels, self._trainer.metrics(), strict=True)
        self._log.add(
            [
                {"steps": steps, "level": level.key, "seconds": self._seconds, **metrics}
                | {"explored_cells": self._exploration.count(number)}
                for number, (level, metrics) in enumerate(levels)
            ]
        )

    def _checkpoint(self) -> Checkpoint:
        status = Status(
            steps=self._trainer.steps,
            seconds=self._seconds,
            reached_target=self._reached_target,
            next_check=self._target.next_check,
            precision=self._trainer.precision,
            device=str(self._trainer.device),
        )
        return Checkpoint(status, save_state(self._trainer) | self._exploration.save())

    def _restore(self, checkpoint: Checkpoint) -> None:
        load_state(self._trainer, checkpoint.arrays, checkpoint.status.steps)
        self._exploration.load(checkpoint.arrays)
        self._seconds = checkpoint.status.seconds
        self._reached_target = checkpoint.status.reached_target
        self._target.next_check = checkpoint.status.next_check

    def _progress(self) -> Progress:
        trainer, curriculum = self._trainer, self._trainer.curriculum
        rates = [trainer.recent.means(level)["success_rate"] for level in range(len(trainer.tasks))]
        known = [rate for rate in rates if rate is not None]
        return Progress(
            policy=self._record.key,
            steps=trainer.steps,
            total_steps=trainer.total_steps,
            seconds=self._seconds,
            success_rate=sum(known) / len(rates) if known else None,
            reached_target=self._reached_target,
            finished=self.finished,
            search_steps=self._search_steps,
            curriculum_start=float(curriculum.shares_left().mean()) if curriculum else None,
        )

"""PPO as a session drives it: the trainer, with its target and its explored cells."""

from typing import Any

from obbyrl.exploration import Exploration
from obbyrl.ppo.state import load_state, save_state
from obbyrl.ppo.statistics import Metrics
from obbyrl.ppo.target import SuccessTarget
from obbyrl.ppo.trainer import Trainer
from obbyrl.runs import Run
from obbyrl.runs.checkpoints import Checkpoint, Status
from obbyrl.runs.manifest import PolicyRecord
from obbyrl.session import Progress


class PPOLearner:
    def __init__(self, run: Run, record: PolicyRecord, device: Any, threads: int | None) -> None:
        self._key = record.key
        tasks = [run.task(record, level) for level in record.levels]
        self._trainer = Trainer(tasks, record.settings, device=device, threads=threads)
        self._target = SuccessTarget(self._trainer, record.sensors)
        # Cells that episodes were put in by the curriculum would not have been explored.
        self._exploration = Exploration(
            level for level, task in enumerate(tasks) if len(task.scenes) == 1 and not task.guides
        )
        self._search_steps = sum(task.search_steps for task in tasks)
        self._reached_target = False
        self.seconds = sum(guide.search_seconds for task in tasks for guide in task.guides)

    @property
    def iteration(self) -> int:
        return self._trainer.iteration

    def iterate(self) -> None:
        """Cells are sampled where every world is at the end of the rollout."""
        trainer = self._trainer
        trainer.iterate()
        positions = trainer.simulator.outputs.position.numpy()
        by_level = positions.reshape(trainer.layout.shards, trainer.layout.levels, -1, 3)
        self._exploration.record(by_level, trainer.steps)
        self._reached_target = self._target.is_reached()

    def metrics(self) -> list[Metrics]:
        return [
            metrics | {"explored_cells": self._exploration.count(number)}
            for number, metrics in enumerate(self._trainer.metrics())
        ]

    def checkpoint(self) -> Checkpoint:
        status = Status(
            steps=self._trainer.steps,
            seconds=self.seconds,
            reached_target=self._reached_target,
            next_check=self._target.next_check,
            precision=self._trainer.precision,
            device=str(self._trainer.device),
        )
        return Checkpoint(status, save_state(self._trainer) | self._exploration.save())

    def restore(self, checkpoint: Checkpoint) -> None:
        load_state(self._trainer, checkpoint.arrays, checkpoint.status.steps)
        self._exploration.load(checkpoint.arrays)
        self._reached_target = checkpoint.status.reached_target
        self._target.next_check = checkpoint.status.next_check

    def progress(self) -> Progress:
        trainer, curriculum = self._trainer, self._trainer.curriculum
        rates = [trainer.recent.means(level)["success_rate"] for level in range(len(trainer.tasks))]
        known = [rate for rate in rates if rate is not None]
        return Progress(
            policy=self._key,
            steps=trainer.steps,
            total_steps=trainer.total_steps,
            seconds=self.seconds,
            success_rate=sum(known) / len(rates) if known else None,
            reached_target=self._reached_target,
            finished=self._reached_target or trainer.steps >= trainer.total_steps,
            search_steps=self._search_steps,
            curriculum_start=float(curriculum.shares_left().mean()) if curriculum else None,
        )

"""A world model as a session drives it: the trainer, with its files and its explored cells."""

import logging
from typing import Any

import numpy as np
import torch

from obbyrl.exploration import Exploration
from obbyrl.hardware import computing_on
from obbyrl.policy import copy_arrays
from obbyrl.ppo.statistics import Metrics, RecentEpisodes
from obbyrl.runs import Run
from obbyrl.runs.checkpoints import Checkpoint, Status
from obbyrl.runs.manifest import PolicyRecord
from obbyrl.runs.worlds import load_worlds, save_worlds
from obbyrl.session import Progress
from obbyrl.worldmodel.adapter import Adapter
from obbyrl.worldmodel.explorer import Explorer
from obbyrl.worldmodel.settings import UPDATES_PER_ITERATION, Recipe
from obbyrl.worldmodel.storage import REPLAY, ReplayFiles, inherit
from obbyrl.worldmodel.trainer import Trainer

FIGURES = (
    "entropy",
    "value_error",
    "reconstruction",
    "divergence",
    "death",
    "reward_loss",
    "ensemble_error",
    "disagreement",
)

logger = logging.getLogger("obby")


class WorldModelLearner:
    def __init__(self, run: Run, record: PolicyRecord, recipe: Recipe, device: Any) -> None:
        self._key, self._recipe = record.key, recipe
        self._trainer = _new_trainer(run, record, recipe, device)
        self._files = ReplayFiles(run.policy_folder(record) / REPLAY, self._trainer.replay)
        self._exploration = Exploration([] if recipe.adaptation else [0])
        self._recent = RecentEpisodes(1)
        self.seconds = 0.0

    @property
    def iteration(self) -> int:
        return self._trainer.iteration

    def iterate(self) -> None:
        """Cells are noted after every step of every world."""
        self._trainer.iterate()
        collector = self._trainer.collector
        visited, ended = collector.take_news()
        if len(visited):
            self._exploration.record(visited[None, None], collector.steps)
        self._recent.add(np.append(ended, 0)[None])

    def metrics(self) -> list[Metrics]:
        figures = self._trainer.figures
        metrics: Metrics = {
            "updates": self._trainer.updates,
            "success_rate": self._success_rate(),
            "episode_length": self._recent.means(0)["episode_length"],
            "explored_cells": self._exploration.count(0),
        }
        return [metrics | {name: figures.get(name) for name in FIGURES}]

    def checkpoint(self) -> Checkpoint:
        trainer = self._trainer
        status = Status(
            steps=trainer.collector.steps,
            updates=trainer.updates,
            seconds=self.seconds,
            precision=trainer.agent.precision,
            device=str(trainer.device),
        )
        with computing_on(trainer.device):
            tensors = trainer.agent.state() | self._episodes()
            arrays = {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}
            arrays |= self._files.save() | save_worlds(trainer.collector.simulator)
        self._files.sweep()
        return Checkpoint(status, arrays | self._exploration.save() | {"recent": self._recent.sums})

    def restore(self, checkpoint: Checkpoint) -> None:
        trainer, arrays = self._trainer, checkpoint.arrays
        trainer.iteration = (checkpoint.status.updates or 0) // UPDATES_PER_ITERATION
        trainer.collector.steps = checkpoint.status.steps
        with computing_on(trainer.device):
            copy_arrays(arrays, trainer.agent.state())
            trainer.agent.refresh()
            self._files.load(arrays, trainer.agent.generator.device)
            if load_worlds(trainer.collector.simulator, arrays):
                copy_arrays(arrays, self._episodes())
                self._recent.sums = arrays["recent"]
        self._exploration.load(arrays)

    def progress(self) -> Progress:
        trainer, cells = self._trainer, self._exploration.count(0)
        return Progress(
            policy=self._key,
            steps=trainer.collector.steps,
            total_steps=0 if self._recipe.adaptation else trainer.settings.steps,
            seconds=self.seconds,
            success_rate=self._success_rate(),
            reached_target=False,
            finished=self._recipe.is_finished(trainer.updates),
            updates=trainer.updates,
            total_updates=self._recipe.total_updates,
            explored_cells=None if cells is None else int(cells),
        )

    def _success_rate(self) -> float | None:
        return self._recent.means(0)["success_rate"] if self._trainer.task else None

    def _episodes(self) -> dict[str, torch.Tensor]:
        """What the episodes under way need, beside their worlds."""
        collector = self._trainer.collector
        return {
            "episodes.features": self._trainer.features,
            "episodes.latest": collector.latest,
            "episodes.running": torch.from_numpy(collector.running),
        }


def _new_trainer(run: Run, record: PolicyRecord, recipe: Recipe, device: Any) -> Trainer:
    scene = run.scenes(record.levels[0])[0]
    if recipe.adaptation is None:
        return Explorer(scene, recipe.settings, recipe.method, recipe.task, device)
    adapter = Adapter(scene, recipe.adaptation, device)
    with computing_on(adapter.device):
        inherit(run, adapter.agent, adapter.replay)
        touches = adapter.count_touches()
    adapter.inherited = adapter.replay.size
    if not touches:
        logger.warning(
            "The explorer never touched `%s`, so imagination can only learn to get near it.",
            recipe.adaptation.task,
        )
    return adapter

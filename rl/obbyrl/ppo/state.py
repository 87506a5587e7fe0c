"""A trainer's whole state as named arrays, so that it goes on exactly where it stopped."""

from collections.abc import Mapping
from typing import Any

import torch
from numpy.typing import NDArray

from obbyrl.hardware import computing_on
from obbyrl.policy import copy_arrays
from obbyrl.ppo.trainer import Trainer
from obbyrl.runs.worlds import load_worlds, save_worlds


def save_state(trainer: Trainer) -> dict[str, NDArray[Any]]:
    with computing_on(trainer.device):
        tensors = trainer.policy.state() | _optimiser(trainer) | _episodes(trainer)
        arrays = {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}
    worlds = save_worlds(trainer.simulator, trainer.layout.shards)
    return arrays | worlds | {"recent": trainer.recent.sums}


def load_state(trainer: Trainer, arrays: Mapping[str, NDArray[Any]], steps: int) -> None:
    """Worlds that another device or version laid out differently start new episodes."""
    trainer.iteration = trainer.pacing.rollouts_for(steps)
    with computing_on(trainer.device):
        trainer.policy.load(arrays)
        copy_arrays(arrays, _optimiser(trainer))
        kept = _episodes(trainer)
        if not load_worlds(trainer.simulator, arrays, trainer.layout.shards):
            kept = {name: each for name, each in kept.items() if not name.startswith("worlds.")}
        copy_arrays(arrays, kept)
        for incentive in trainer.incentives:
            incentive.refresh()
    trainer.recent.sums = arrays["recent"]


def _optimiser(trainer: Trainer) -> dict[str, torch.Tensor]:
    return {f"adam.{name}": each for name, each in trainer.optimiser.state.items()}


def _episodes(trainer: Trainer) -> dict[str, torch.Tensor]:
    """What the episodes under way have earned, where they start, and what they are paid."""
    earned = {"worlds.earned": trainer.earned}
    paid = {name: each for own in trainer.incentives for name, each in own.state().items()}
    return earned | paid | (trainer.curriculum.state() if trainer.curriculum else {})

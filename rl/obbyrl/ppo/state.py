"""A trainer's whole state as named arrays, so that it goes on exactly where it stopped."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from obbydsl.sim import Snapshot
from obbyrl.hardware import computing_on
from obbyrl.policy import copy_arrays
from obbyrl.ppo.trainer import Trainer

logger = logging.getLogger("obby")


def save_state(trainer: Trainer) -> dict[str, NDArray[Any]]:
    with computing_on(trainer.device):
        tensors = trainer.policy.state() | _optimiser(trainer) | _episodes(trainer)
        arrays = {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}
    return arrays | _worlds(trainer, trainer.simulator.save()) | {"recent": trainer.recent.sums}


def load_state(trainer: Trainer, arrays: Mapping[str, NDArray[Any]], steps: int) -> None:
    """Worlds that another device or version laid out differently start new episodes."""
    trainer.iteration = trainer.pacing.rollouts_for(steps)
    snapshot = trainer.simulator.save()
    worlds = _worlds(trainer, snapshot)
    with computing_on(trainer.device):
        trainer.policy.load(arrays)
        copy_arrays(arrays, _optimiser(trainer))
        if not _fit(worlds, arrays):
            logger.warning("The saved worlds do not fit this simulator, so episodes start anew.")
            return
        copy_arrays(arrays, _episodes(trainer))
        for incentive in trainer.incentives:
            incentive.refresh()
    trainer.recent.sums = arrays["recent"]
    snapshot.memory[...] = arrays["worlds.memory"]
    for name in snapshot.characters.dtype.names or ():
        snapshot.characters[name] = arrays[f"worlds.character.{name}"]
    trainer.simulator.restore(snapshot)


def _optimiser(trainer: Trainer) -> dict[str, torch.Tensor]:
    return {f"adam.{name}": each for name, each in trainer.optimiser.state.items()}


def _episodes(trainer: Trainer) -> dict[str, torch.Tensor]:
    """What the episodes under way have earned, where they start, and what they are paid."""
    earned = {"earned": trainer.earned}
    paid = {name: each for own in trainer.incentives for name, each in own.state().items()}
    return earned | paid | (trainer.curriculum.state() if trainer.curriculum else {})


def _worlds(trainer: Trainer, snapshot: Snapshot) -> dict[str, NDArray[Any]]:
    characters = snapshot.characters
    signature = f"{snapshot.fingerprint} {trainer.layout.shards}".encode()
    return {
        "worlds.signature": np.frombuffer(signature, np.uint8),
        "worlds.memory": snapshot.memory,
        **{
            f"worlds.character.{name}": np.ascontiguousarray(characters[name])
            for name in characters.dtype.names or ()
        },
    }


def _fit(fresh: Mapping[str, NDArray[Any]], saved: Mapping[str, NDArray[Any]]) -> bool:
    alike = all(name in saved and saved[name].shape == each.shape for name, each in fresh.items())
    return alike and np.array_equal(fresh["worlds.signature"], saved["worlds.signature"])

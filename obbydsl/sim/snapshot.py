"""Saved worlds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import warp as wp
from numpy.typing import NDArray

from obbydsl.errors import UsageError
from obbydsl.sim.kernels.state import Character, States


@dataclass(frozen=True)
class Snapshot:
    """The whole state of some worlds, on the host. It fits any simulator of the same levels."""

    characters: NDArray[Any]
    """(worlds,) records with the fields of `kernels.state.Character`."""
    memory: NDArray[np.float32]
    """(worlds, slots)"""
    fingerprint: str
    """Of the levels that it belongs to."""

    def __len__(self) -> int:
        return len(self.characters)

    def __getitem__(self, worlds: Any) -> Snapshot:
        """Pick worlds by an index, a slice, a mask or a list."""
        picked = np.atleast_1d(np.arange(len(self))[worlds])
        return Snapshot(self.characters[picked], self.memory[picked], self.fingerprint)

    @staticmethod
    def join(snapshots: Sequence[Snapshot]) -> Snapshot:
        """One snapshot of all the worlds of several, in order."""
        fingerprints = {snapshot.fingerprint for snapshot in snapshots}
        if len(fingerprints) != 1:
            raise UsageError("only snapshots of the same levels can be joined")
        layout = snapshots[0].characters.dtype  # NumPy would otherwise drop its padding.
        characters = np.concatenate([saved.characters for saved in snapshots], dtype=layout)
        memory = np.concatenate([saved.memory for saved in snapshots])
        return Snapshot(characters, memory, fingerprints.pop())

    def upload(self, device: Any) -> Any:
        """The `States` that kernels read."""
        states = States()
        states.characters = wp.array(self.characters, dtype=Character, device=device)
        states.memory = wp.array(self.memory, dtype=wp.float32, device=device)
        return states


def empty_states(worlds: int, memory_size: int, device: Any) -> Any:
    states = States()
    states.characters = wp.zeros(worlds, dtype=Character, device=device)
    states.memory = wp.zeros((worlds, max(memory_size, 1)), dtype=wp.float32, device=device)
    return states

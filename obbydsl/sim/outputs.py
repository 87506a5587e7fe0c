"""What a step gives back."""

from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, Self

import warp as wp

from obbydsl.sim.kernels import state
from obbydsl.sim.kernels.step import Transition


class Outcome(IntEnum):
    """How an episode stands. All but RUNNING and TIMED_OUT are true ends."""

    RUNNING = state.RUNNING
    WON = state.WON
    KILLED = state.KILLED
    FELL = state.FELL
    CRUSHED = state.CRUSHED
    TIMED_OUT = state.TIMED_OUT


@dataclass(frozen=True)
class Outputs:
    """Warp arrays with a row per world, which each step overwrites.

    All but `observation` describe the action just taken, before any automatic reset. On the CPU
    `.numpy()` is a view of one; on any device, so is `wp.to_torch`.
    """

    observation: Any
    """float32 (worlds, size): what to act on next."""
    final_observation: Any
    """float32 (worlds, size): the last one of an episode, in rows that were just reset."""
    reward: Any
    """float32 (worlds,)"""
    outcome: Any
    """int32 (worlds,): an `Outcome`."""
    position: Any
    """vec3 (worlds,): the centre of the character's feet."""
    episode_steps: Any
    """int32 (worlds,)"""
    ground: Any
    """int32 (worlds,): the place in `scene.parts` of the part underfoot, or -1."""

    @classmethod
    def zeros(cls, worlds: int, observation_size: int, device: Any) -> Self:
        return cls(
            observation=wp.zeros((worlds, observation_size), dtype=wp.float32, device=device),
            final_observation=wp.zeros((worlds, observation_size), dtype=wp.float32, device=device),
            reward=wp.zeros(worlds, dtype=wp.float32, device=device),
            outcome=wp.zeros(worlds, dtype=wp.int32, device=device),
            position=wp.zeros(worlds, dtype=wp.vec3, device=device),
            episode_steps=wp.zeros(worlds, dtype=wp.int32, device=device),
            ground=wp.zeros(worlds, dtype=wp.int32, device=device),
        )

    def numpy(self) -> Self:
        """The same as NumPy arrays: views on the CPU, and copies from a GPU."""
        return type(self)(*(getattr(self, field.name).numpy() for field in fields(self)))

    def for_kernel(self, worlds: int) -> Any:
        transition = Transition()
        for field in fields(self):
            array = getattr(self, field.name)
            if len(array) != worlds:
                raise ValueError(f"`{field.name}` has {len(array)} rows, but needs {worlds}")
            setattr(transition, field.name, array)
        return transition

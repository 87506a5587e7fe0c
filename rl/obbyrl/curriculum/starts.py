"""The worlds that guides pass through, from which episodes can start."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from obbydsl.compile import CompiledLevels
from obbydsl.sim import ACTION_SIZES, Outcome, Simulator, Snapshot
from obbyrl.curriculum.guides import Guide

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Starts:
    """The world at the spawn and before each later action, way after way and scene after scene."""

    worlds: Snapshot
    feet: NDArray[np.float32]
    ground: NDArray[np.int32]
    ways: Numbers
    """(starts,) The way that each lies on."""
    scenes: Numbers
    """(ways,)"""

    @classmethod
    def along(cls, guides: Sequence[Guide], compiled: CompiledLevels) -> Self:
        """Replay each scene's guide on the CPU, where its ways were found."""
        ways = [way for guide in guides for way in guide.or_spawn]
        scenes = np.repeat(np.arange(len(guides)), [len(guide.or_spawn) for guide in guides])
        lengths = np.array([max(len(way.actions), 1) for way in ways])
        actions = np.zeros((lengths.max(), len(ways), len(ACTION_SIZES)), dtype=np.int32)
        for number, way in enumerate(ways):
            actions[: len(way.actions), number] = np.reshape(way.actions, (-1, len(ACTION_SIZES)))

        simulator = Simulator(compiled, len(ways), device="cpu", threads=1, auto_reset="disabled")
        simulator.assign_levels(scenes)
        outputs = simulator.reset().numpy()
        saved, seen = [], []
        for step, action in enumerate(actions):
            on = np.flatnonzero((outputs.outcome == Outcome.RUNNING) & (step < lengths))
            saved.append(simulator.save(on))
            seen.append((outputs.position[on], outputs.ground[on], on))
            simulator.step(action)
        feet, ground, owners = map(np.concatenate, zip(*seen, strict=True))
        order = np.argsort(owners, kind="stable")
        return cls(Snapshot.join(saved)[order], feet[order], ground[order], owners[order], scenes)

    @cached_property
    def lengths(self) -> Numbers:
        """(ways,) How many starts each has."""
        return np.bincount(self.ways)

    @cached_property
    def firsts(self) -> Numbers:
        """(ways,) The start at each one's spawn."""
        return np.cumsum(self.lengths) - self.lengths

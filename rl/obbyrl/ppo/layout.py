"""How worlds are dealt out to shards and levels, and samples to minibatches.

A shard owns some worlds, their rollout, and one piece of every minibatch. It holds an equal run
of worlds for each level. The layout depends on the settings and never on the number of threads,
which is why results do not.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from obbydsl.scene import Training

SAMPLES_PER_PIECE = 4096
"""Large enough to hide Python's overhead, and small enough to stay in a core's cache."""

FEWEST_WORLDS_PER_SHARD = 128


@dataclass(frozen=True)
class Layout:
    shards: int
    levels: int
    worlds_per_level: int
    """In each shard."""
    horizon: int
    minibatches: int

    @classmethod
    def of(
        cls, settings: Training, levels: int, on_cuda: bool, piece: int = SAMPLES_PER_PIECE
    ) -> Self:
        """The number of worlds is rounded up, until every shard and level has as many."""
        minibatches = min(settings.minibatches, settings.horizon)
        pieces = settings.worlds * settings.horizon // (minibatches * piece)
        shards = 1 if on_cuda else min(pieces, settings.worlds // FEWEST_WORLDS_PER_SHARD) or 1
        worlds_per_level = math.ceil(settings.worlds / (shards * levels))
        return cls(shards, levels, worlds_per_level, settings.horizon, minibatches)

    @property
    def worlds_per_shard(self) -> int:
        return self.levels * self.worlds_per_level

    @property
    def worlds(self) -> int:
        return self.shards * self.worlds_per_shard

    @property
    def steps_per_rollout(self) -> int:
        return self.worlds * self.horizon

    def minibatch_steps(self) -> list[slice]:
        """A minibatch is a few steps of every world. Worlds are independent, so it is as mixed as
        a shuffled one, and it needs no copy."""
        edges = [self.horizon * index // self.minibatches for index in range(self.minibatches + 1)]
        return [slice(*ends) for ends in itertools.pairwise(edges)]

    def scenes_of_worlds(self, variants: list[int], played: int) -> NDArray[np.int64]:
        """Each world's scene, given each level's number of variants.

        The variants go round, by how many of a level's worlds have `played` a rollout so far.
        """
        counts = np.array(variants)[:, None]
        seats = np.arange(self.shards * self.worlds_per_level).reshape(self.shards, 1, -1)
        seats = seats + played
        return np.ravel(np.cumsum(counts, axis=0) - counts + seats % counts)

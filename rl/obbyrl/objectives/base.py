"""The interface of an objective."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import torch

from obbydsl.scene.base import Frozen
from obbyrl.kernels.heads import LOGITS
from obbyrl.policy import head_entropies

Levels = int | slice | torch.Tensor


@dataclass(frozen=True)
class Samples:
    """One level's samples in a minibatch, as the present policy sees them. All carry gradients."""

    _entropy: torch.Tensor
    _log_probability: torch.Tensor
    _outputs: torch.Tensor
    _shape: tuple[int, int, int]
    """How the rows of those three are ordered: (steps, levels, the level's worlds)."""
    _levels: Levels

    @property
    def entropy(self) -> torch.Tensor:
        """(samples,) In nats, summed over the four heads."""
        return self._own(self._entropy).flatten(-2)

    @property
    def log_probability(self) -> torch.Tensor:
        """(samples,) Of the action that was taken."""
        return self._own(self._log_probability).flatten(-2)

    @property
    def logits(self) -> torch.Tensor:
        """(samples, 15) The heads one after another: 2, 8, 3 and 2 of them."""
        return self._own(self._outputs[:, :LOGITS]).flatten(-3, -2).float()

    @property
    def head_entropies(self) -> torch.Tensor:
        """(samples, 4) The entropies of move, direction, turn and jump."""
        return head_entropies(self.logits)

    def _own(self, rows: torch.Tensor) -> torch.Tensor:
        return rows.view(*self._shape, *rows.shape[1:]).transpose(0, 1)[self._levels]


class Objective(Frozen):
    """A term of the loss. Its fields are its parameters; it keeps no other state."""

    vectorised: ClassVar[bool] = False
    """Set this if `loss` also takes samples with a leading axis of levels, giving a loss for each,
    and never waits for the device. Levels then share one call, and CUDA captures it in a graph."""

    @abstractmethod
    def loss(self, samples: Samples) -> torch.Tensor:
        """The scalar to minimise."""

    def scale(self, progress: float, mean_entropy: float) -> float:
        """What `loss` is multiplied by, asked anew after each rollout.

        `progress` runs from 0 to 1 over the run, and `mean_entropy` is the level's in the rollout.
        """
        return 1.0

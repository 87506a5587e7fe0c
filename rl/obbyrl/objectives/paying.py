"""The built-in objectives that work through the reward. Their loss is a plain entropy bonus, and
the rest is in `obbyrl.incentives`."""

from typing import ClassVar

import torch

from obbydsl.scene.training import DisagreementParameters, PayingParameters, RoutesParameters
from obbyrl.objectives.base import Objective, Samples


class Paying(PayingParameters, Objective):
    vectorised: ClassVar[bool] = True

    def loss(self, samples: Samples) -> torch.Tensor:
        return -samples.entropy.mean(-1)

    def scale(self, progress: float, mean_entropy: float) -> float:
        return self.entropy


class Routes(RoutesParameters, Paying):
    """One policy that takes every distinct route."""


class Disagreement(DisagreementParameters, Paying):
    """Pays for steps whose outcome an ensemble disagrees about."""

"""The built-in objectives."""

from functools import cache
from typing import ClassVar

import torch

from obbydsl.scene.training import (
    MAX_ENTROPY,
    BonusParameters,
    MomentsParameters,
    ScheduledParameters,
)
from obbyrl.objectives.base import Objective, Samples
from obbyrl.objectives.priors import prior_moments


def scheduled_weight(schedule: ScheduledParameters, progress: float) -> float:
    final = schedule.weight if schedule.final_weight is None else schedule.final_weight
    weight = schedule.weight + (final - schedule.weight) * progress
    return weight * progress / schedule.ramp if progress < schedule.ramp else weight


class NoObjective(Objective):
    """No entropy term."""

    vectorised: ClassVar[bool] = True

    def loss(self, samples: Samples) -> torch.Tensor:
        return torch.zeros_like(samples.entropy[..., 0])


class Bonus(BonusParameters, Objective):
    """Rewards the mean entropy."""

    vectorised: ClassVar[bool] = True

    def loss(self, samples: Samples) -> torch.Tensor:
        return -samples.entropy.mean(-1)

    def scale(self, progress: float, mean_entropy: float) -> float:
        return scheduled_weight(self, progress)


class Moments(MomentsParameters, Objective):
    """Matches the first moments of the states' entropies to a prior's."""

    vectorised: ClassVar[bool] = True

    def loss(self, samples: Samples) -> torch.Tensor:
        powers = [samples.entropy]
        while len(powers) < self.order:
            powers.append(powers[-1] * powers[0])
        moments = torch.stack(powers, dim=-2).mean(-1)
        targets = _targets(self, moments.device)
        errors = moments - targets if self.form == "literal" else moments / targets - 1
        return errors.square().sum(-1)

    def scale(self, progress: float, mean_entropy: float) -> float:
        is_open = self.gate == 1 or mean_entropy < self.gate * MAX_ENTROPY
        return scheduled_weight(self, progress) if is_open else 0.0


@cache
def _targets(parameters: MomentsParameters, device: torch.device) -> torch.Tensor:
    return torch.tensor(prior_moments(parameters), dtype=torch.float32, device=device)

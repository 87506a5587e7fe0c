"""The reward of a task, as a head on the world model predicts it."""

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from obbyrl.weights import Optimiser, Weights, layer_shapes
from obbyrl.worldmodel.actor_critic import Dream, Payment
from obbyrl.worldmodel.layers import Stack
from obbyrl.worldmodel.model import WorldModel
from obbyrl.worldmodel.poses import PoseCode
from obbyrl.worldmodel.settings import Settings
from obbyrl.worldmodel.tasks import REACH_REWARD, STUD_REWARD, Labels

MAX_GRADIENT_NORM = 100.0
DISTANCE_DEVIATION = 2.0
"""In studs."""
REACH_WEIGHT = 20.0


class RewardHead(Weights):
    """Predicts the two things that a task's reward is made of: the distance left, and a touch.

    Progress is then a difference of predictions, so no imagined loop can earn anything.
    """

    def __init__(self, model: WorldModel, settings: Settings) -> None:
        shapes = layer_shapes(
            "reward", [model.feature_size - PoseCode.coarse.start, settings.width, 2]
        )
        super().__init__(shapes, model.dtype, model.weights.device)
        self._network = Stack(self, "reward")
        self._span = model.places.span
        self.optimiser = Optimiser(self, MAX_GRADIENT_NORM, settings.model_learning_rate)

    def predict(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For (steps, rows) states: the distances in studs, and the logits of a touch."""
        seen = features.flatten(0, 1)[:, PoseCode.coarse.start :]
        outputs = self._network(seen).float().view(*features.shape[:2], 2)
        return outputs[..., 0] * self._span, outputs[..., 1]

    def loss(self, features: torch.Tensor, labels: Labels) -> torch.Tensor:
        distances, logits = self.predict(features)
        errors = smooth_l1_loss(distances, labels.distance, beta=DISTANCE_DEVIATION)
        touches = binary_cross_entropy_with_logits(logits, labels.reached.float())
        return errors / DISTANCE_DEVIATION + REACH_WEIGHT * touches

    def pay(self, dream: Dream) -> Payment:
        """In units of about the greatest return. A fatal step earns no progress, and costs none."""
        distances, logits = self.predict(dream.features)
        reached = logits[1:].sigmoid()
        progress = (distances[:-1] - distances[1:]) * dream.survival
        rewards = STUD_REWARD * progress + REACH_REWARD * reached
        return rewards / REACH_REWARD, dream.survival * (1 - reached)

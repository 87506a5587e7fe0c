"""An actor and a critic on a world model's features, which learn from imagined rollouts."""

from typing import Any, NamedTuple

import torch

from obbydsl.compile.layout import HEADINGS
from obbydsl.sim import ACTION_SIZES
from obbyrl.kernels.heads import HEADS, LOGITS, OUTPUTS, VALUE
from obbyrl.kernels.launch import Launch
from obbyrl.kernels.sampling import sample_actions
from obbyrl.weights import Optimiser, Weights, layer_shapes
from obbyrl.worldmodel.layers import Stack
from obbyrl.worldmodel.poses import TURN, PoseCode
from obbyrl.worldmodel.settings import Settings

MAX_GRADIENT_NORM = 1.0
MAX_LOGIT = 20.0
DIRECTIONS = slice(ACTION_SIZES[0], sum(ACTION_SIZES[:2]))
VALUE_WEIGHT = 5.0
LEAST_SPREAD = 0.02
"""Advantages that vary less are not scaled up in full, lest their noise drown the entropy."""


class Dream(NamedTuple):
    """Imagined rollouts: (horizon + 1, starts) states, and (horizon, starts) steps between."""

    poses: torch.Tensor
    features: torch.Tensor
    actions: torch.Tensor
    """One-hot."""
    survival: torch.Tensor
    """The chance of living through each step."""


Payment = tuple[torch.Tensor, torch.Tensor]
"""For each imagined step, its reward and the chance that the episode goes on."""


class Sampler:
    """Draws an action for each of a fixed number of rows."""

    def __init__(self, rows: int, device: Any) -> None:
        self._outputs = torch.zeros((rows, OUTPUTS), device=str(device))
        self._actions = self._outputs.new_zeros((rows, HEADS), dtype=torch.int32)
        self._key = self._actions.new_zeros(1)
        unused = self._outputs.new_zeros((2, rows))
        arguments = (0, self._key, 0, 0, self._outputs, self._actions, *unused)
        self._sample = Launch(sample_actions, rows, device, *arguments)

    def __call__(self, outputs: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
        """(rows, 4) actions, which the next call overwrites."""
        self._outputs.copy_(outputs)
        self._key.random_(generator=generator)
        self._sample()
        return self._actions


class ActorCritic(Weights):
    """One backbone, with 15 logits and a value. Its rewards should make returns of about 1."""

    def __init__(
        self, features: int, settings: Settings, dtype: torch.dtype, device: torch.device | str
    ) -> None:
        shapes = layer_shapes(
            "actor", [features - PoseCode.coarse.start, settings.width, settings.width, OUTPUTS]
        )
        super().__init__(shapes, dtype, device)
        self._settings = settings
        self.entropy_weight = self.weights.new_full((), settings.entropy)
        self._network = Stack(self, "actor")
        self.optimiser = Optimiser(self, MAX_GRADIENT_NORM, settings.learning_rate)
        heads = torch.repeat_interleave(torch.tensor(ACTION_SIZES, device=device))
        self._same_head = (heads[:, None] == heads).float()
        self._columns = torch.arange(OUTPUTS, device=device).repeat(HEADINGS, 1)
        for turns, columns in enumerate(self._columns[:, DIRECTIONS]):
            columns.copy_(columns.roll(-(turns // 2)))

    def __call__(self, features: torch.Tensor) -> torch.Tensor:
        """The network names directions by the compass, so one lesson serves every heading."""
        outputs = self._network(features[:, PoseCode.coarse.start :])
        turns = (PoseCode.headings(features) / TURN).round().long() % HEADINGS
        return outputs.gather(1, self._columns.index_select(0, turns))

    def draw(self, generator: torch.Generator) -> None:
        """All actions start out equally likely."""
        super().draw(generator)
        self.named_weights()["actor.2.weight"].zero_()
        self.refresh()

    def update(
        self, dream: Dream, rewards: torch.Tensor, goes_on: torch.Tensor, counts: torch.Tensor
    ) -> dict[str, torch.Tensor]:
        """REINFORCE on λ-returns, with the critic as its baseline.

        `goes_on` is the chance that an episode outlasts each step, and `counts` that it is under
        way at each start.
        """
        settings = self._settings
        outputs = self(dream.features.flatten(0, 1)).float().view(len(rewards) + 1, -1, OUTPUTS)
        values = outputs[..., VALUE]
        with torch.no_grad():
            discounts = settings.discount * goes_on
            advantages = advantages_of(rewards, discounts, values, settings.gae_lambda)
            weights = torch.cat([counts[None], goes_on[:-1]]).cumprod(0)
            weights /= weights.sum().clamp(min=1)
            returns = advantages + values[:-1]
            spread = (weights * advantages.square()).sum().sqrt().clamp(min=LEAST_SPREAD)
        logits = outputs[:-1, :, :LOGITS].clamp(-MAX_LOGIT, MAX_LOGIT)
        powers = logits.exp()
        logs = logits - (powers @ self._same_head).log()
        entropy = -(weights * (logs.exp() * logs).sum(2)).sum()
        gain = (weights * advantages / spread * (logs * dream.actions).sum(2)).sum()
        error = (weights * (values[:-1] - returns).square()).sum()
        loss = VALUE_WEIGHT * error - gain - self.entropy_weight * entropy
        self.optimiser.step(self.gradient(loss))
        return {"entropy": entropy.detach(), "value_error": error.detach().sqrt()}


def advantages_of(
    rewards: torch.Tensor, discounts: torch.Tensor, values: torch.Tensor, gae_lambda: float
) -> torch.Tensor:
    """The λ-returns of (steps, starts) rewards, less the first of (steps + 1, starts) values."""
    advantages = torch.addcmul(rewards, discounts, values[1:]) - values[:-1]
    rows, fading = advantages.unbind(), (gae_lambda * discounts).unbind()
    for step in reversed(range(len(rows) - 1)):
        rows[step].addcmul_(fading[step], rows[step + 1])
    return advantages

"""PPO's loss in Warp, joined to an objective in torch."""

from collections.abc import Sequence
from typing import Any

import torch
import warp as wp

from obbydsl.scene import Training
from obbyrl.hardware import Job
from obbyrl.kernels.heads import OUTPUTS, Distribution, Row
from obbyrl.kernels.launch import Launch, view_as
from obbyrl.kernels.loss import Experience, Terms, add_loss_gradients, describe_samples
from obbyrl.ppo.rollout import Rollout


def experience_of(rollout: Rollout, steps: slice, settings: Training) -> Any:
    experience = Experience()
    experience.outputs = view_as(rollout.outputs[steps].flatten(0, 1), Row)
    experience.actions = view_as(rollout.actions[steps].flatten(0, 1), wp.vec4i)
    experience.log_probabilities = view_as(rollout.log_probabilities[steps].flatten())
    experience.advantages = view_as(rollout.advantages[steps].flatten())
    experience.returns = view_as(rollout.returns[steps].flatten())
    experience.clip = settings.clip
    experience.kl_weight = settings.kl_weight
    experience.value_weight = settings.value_weight
    return experience


class LossTerms:
    """Leaves for autograd, which the kernels fill and whose `grad` they read.

    Each is (shards × rows, ...), and a shard's piece of a minibatch has its own rows.
    """

    def __init__(self, shards: int, rows: int, device: Any) -> None:
        total = shards * rows
        shapes = [(total, OUTPUTS), (total,), (total,)]
        values = [torch.zeros(shape, device=str(device)) for shape in shapes]
        gradients = [torch.zeros_like(each) for each in values]
        self.leaves = [each.detach().requires_grad_() for each in values]
        """The outputs, the actions' log-probabilities and the entropies."""
        for leaf, gradient in zip(self.leaves, gradients, strict=True):
            leaf.grad = gradient
        self.pieces = [
            Piece(
                [each[first : first + rows] for each in values],
                [each[first : first + rows] for each in gradients],
                1 / total,
                device,
            )
            for first in range(0, total, rows)
        ]


class Piece:
    """Write `outputs`, run what `bind_forward` gave, call `backward` on an objective of the leaves,
    and run what `bind_backward` gave. `by_outputs` then holds the whole gradient."""

    def __init__(
        self,
        values: Sequence[torch.Tensor],
        gradients: Sequence[torch.Tensor],
        share: float,
        device: Any,
    ) -> None:
        self.outputs, self.by_outputs = values[0], gradients[0]
        self._gradients = gradients
        self._share = share
        self._device = device
        self._terms = _terms_over(values)
        self._policies = wp.zeros(len(self.outputs), dtype=Distribution, device=device)

    def bind_forward(self, experience: Any) -> list[Job]:
        clearing = [view_as(gradient).zero_ for gradient in self._gradients]
        return [*clearing, self._launch(describe_samples, experience)]

    def bind_backward(self, experience: Any) -> Job:
        by_term = _terms_over(self._gradients)
        return self._launch(add_loss_gradients, experience, by_term, self._share)

    def _launch(self, kernel: Any, experience: Any, *more: Any) -> Launch:
        arguments = (experience, self._terms, self._policies, *more)
        return Launch(kernel, len(self.outputs), self._device, *arguments)


def _terms_over(tensors: Sequence[torch.Tensor]) -> Any:
    outputs, log_probabilities, entropies = tensors
    terms = Terms()
    terms.outputs = view_as(outputs, Row)
    terms.log_probabilities = view_as(log_probabilities)
    terms.entropies = view_as(entropies)
    return terms

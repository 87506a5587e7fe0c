"""PPO's loss kernels, behind torch's autograd."""

from typing import Any

import torch
import warp as wp

from obbydsl.scene import Training
from obbyrl.kernels.heads import OUTPUTS, Row
from obbyrl.kernels.launch import Launch, view_as
from obbyrl.kernels.loss import TERMS, Experience, loss_backward, loss_forward
from obbyrl.ppo.rollout import Rollout


class Scratch:
    """The loss kernels' tensors. A shard's pieces share them, so that they stay in the cache."""

    def __init__(self, rows: int, device: torch.device) -> None:
        self.outputs = torch.zeros((rows, OUTPUTS), device=device)
        self.gradients = torch.zeros((rows, OUTPUTS), device=device)
        self.terms = torch.zeros((TERMS, rows), device=device)
        self.by_term = torch.zeros((TERMS, rows), device=device)
        self.slopes = torch.zeros(rows, device=device)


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


class FusedLoss:
    """Maps the network's outputs for some experience to three terms for each sample: PPO's loss,
    the action's log-probability and the entropy. Autograd sees one operation."""

    def __init__(self, experience: Any, scratch: Scratch, device: Any) -> None:
        rows = len(experience.returns)
        self.scratch = scratch
        inputs = (rows, device, experience, scratch.outputs)
        self.forward = Launch(loss_forward, *inputs, scratch.terms, scratch.slopes)
        self.backward = Launch(
            loss_backward, *inputs, scratch.by_term, scratch.slopes, scratch.gradients
        )

    def __call__(self, outputs: torch.Tensor) -> torch.Tensor:
        """(3, samples). It lies in the scratch space, so it lasts until the shard's next call."""
        terms: torch.Tensor = _Terms.apply(outputs, self)  # type: ignore[no-untyped-call]
        return terms


class _Terms(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, outputs: torch.Tensor, fused: FusedLoss) -> torch.Tensor:
        context.fused = fused
        fused.scratch.outputs.copy_(outputs)
        fused.forward()
        return fused.scratch.terms.detach()

    @staticmethod
    def backward(context: Any, by_term: torch.Tensor) -> tuple[torch.Tensor, None]:
        context.fused.scratch.by_term.copy_(by_term)
        context.fused.backward()
        return context.fused.scratch.gradients, None

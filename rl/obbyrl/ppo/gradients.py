"""Going through the network and back: in torch, or for a small one on the CPU in Warp."""

from functools import partial
from typing import Any

import torch

from obbyrl.hardware import Job, run_in_turn
from obbyrl.kernels.launch import view_as
from obbyrl.policy import Policy
from obbyrl.ppo.layers import (
    Replay,
    backward_launches,
    fits_kernels,
    forward_launches,
    hidden_layers,
)
from obbyrl.ppo.loss import Piece

Passes = tuple[Job, Job]
"""Forward, as far as a piece's terms; and from their gradients back to the weights."""


class TorchGradients:
    def __init__(self, policy: Policy, piece: Piece, gradient: torch.Tensor) -> None:
        self._policy = policy
        self._piece = piece
        self._gradient = gradient

    def bind(self, observations: torch.Tensor, experience: Any) -> Passes:
        forward: list[Job] = [partial(self._forward, observations)]
        forward += self._piece.bind_forward(experience)
        backward = [self._piece.bind_backward(experience), self._backward]
        return partial(run_in_turn, forward), partial(run_in_turn, backward)

    def _forward(self, observations: torch.Tensor) -> None:
        with torch.enable_grad():
            self._outputs = self._policy.network(observations)
        self._piece.outputs.copy_(self._outputs.detach())

    def _backward(self) -> None:
        weights = list(self._policy.working.values())
        by_outputs = self._piece.by_outputs.to(self._outputs.dtype)
        parts = torch.autograd.grad(self._outputs, weights, by_outputs)
        self._gradient.copy_(torch.cat([part.flatten() for part in parts]))


class KernelGradients:
    """Each pass is one native call."""

    def __init__(self, policy: Policy, piece: Piece, gradient: torch.Tensor, device: Any) -> None:
        rows = len(piece.outputs)
        self._piece = piece
        self._device = device
        self._layers = policy.layers()
        self._outputs = [*hidden_layers(policy, rows), piece.outputs]
        self._by_output = [*hidden_layers(policy, rows), piece.by_outputs]
        self._gradient = gradient
        self._by_layer = policy.layers(gradient)

    def bind(self, observations: torch.Tensor, experience: Any) -> Passes:
        device, values = self._device, [observations, *self._outputs]
        forward = forward_launches(self._layers, values, device)
        forward += self._piece.bind_forward(experience)
        backward = [self._piece.bind_backward(experience), view_as(self._gradient).zero_]
        backward += backward_launches(self._layers, values, self._by_layer, self._by_output, device)
        return Replay(forward, device), Replay(backward, device)


Gradients = TorchGradients | KernelGradients


def gradients_for(policy: Policy, piece: Piece, gradient: torch.Tensor, device: Any) -> Gradients:
    """What fills the flat `gradient` with a piece's share of a minibatch's."""
    if policy.dtype == torch.float32 and fits_kernels(policy, len(piece.outputs), device):
        return KernelGradients(policy, piece, gradient, device)
    return TorchGradients(policy, piece, gradient)

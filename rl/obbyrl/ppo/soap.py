"""SOAP (Vyas et al., 2024): Adam, in the axes along which each layer's gradients are uncorrelated.

A policy's layers are small, so turning their gradients costs little beside a minibatch.
"""

import torch

from obbyrl.weights import Optimiser, Weights

MEMORY = 0.95
"""The share of the gradients' covariance that is kept from one step to the next."""

WIDEST_TURNED = 256
"""A layer with more inputs or outputs keeps plain Adam, as finding its axes takes cubic time."""


class _Layer:
    """A layer's weights with its bias as one more row, and the axes of its rows and columns."""

    def __init__(self, span: slice, rows: int, columns: int, like: torch.Tensor) -> None:
        self._span = span
        self._shape = (rows, columns)
        self.covariances = [like.new_zeros((size, size)) for size in self._shape]
        self.axes = [torch.eye(size, device=like.device) for size in self._shape]

    def of(self, flat: torch.Tensor) -> torch.Tensor:
        return flat[self._span].view(self._shape)

    def observe(self, flat: torch.Tensor) -> None:
        gradient = self.of(flat)
        self.covariances[0].addmm_(gradient, gradient.T, beta=MEMORY)
        self.covariances[1].addmm_(gradient.T, gradient, beta=MEMORY)

    def turn(self, flat: torch.Tensor) -> None:
        matrix = self.of(flat)
        torch.mm(self.axes[0].T @ matrix, self.axes[1], out=matrix)

    def turn_back(self, flat: torch.Tensor) -> None:
        matrix = self.of(flat)
        torch.mm(self.axes[0] @ matrix, self.axes[1].T, out=matrix)


class _Step:
    """What Adam moves in place of the weights: one step, in the turned axes."""

    def __init__(self, like: torch.Tensor) -> None:
        self.weights = torch.zeros_like(like)

    def refresh(self) -> None:
        pass


class Soap:
    """With `turns` false, it is plain Adam."""

    def __init__(self, network: Weights, max_gradient_norm: float, turns: bool = True) -> None:
        self._network = network
        self._step = _Step(network.weights)
        self._adam = Optimiser(self._step, max_gradient_norm)
        self.learning_rate = self._adam.learning_rate
        self._layers = _layers_of(network) if turns else []

    @property
    def state(self) -> dict[str, torch.Tensor]:
        state = dict(self._adam.state)
        for number, layer in enumerate(self._layers):
            for side in range(2):
                state[f"{number}.covariance.{side}"] = layer.covariances[side]
                state[f"{number}.axes.{side}"] = layer.axes[side]
        return state

    def step(self, gradient: torch.Tensor) -> None:
        """It overwrites `gradient`, and never waits for the device."""
        direction = gradient / gradient.abs().max().clamp(min=1e-30)
        for layer in self._layers:
            layer.observe(direction)
            layer.turn(gradient)
        step = self._step.weights.zero_()
        self._adam.step(gradient)
        if self._layers:  # Adam's scales are stale just after the axes have moved.
            step.clamp_(-self.learning_rate, self.learning_rate)
        for layer in self._layers:
            layer.turn_back(step)
        self._network.weights += step
        self._network.refresh()

    def renew_axes(self) -> None:
        """Follow the latest gradients. This costs as much as several steps."""
        momentum = self._adam.state["mean"]
        for layer in self._layers:
            layer.turn_back(momentum)
            for axes, covariance in zip(layer.axes, layer.covariances, strict=True):
                axes.copy_(torch.linalg.eigh(covariance.double()).eigenvectors)
            layer.turn(momentum)


def _layers_of(network: Weights) -> list[_Layer]:
    layers, first = [], 0
    for matrix in list(network.named_weights().values())[::2]:
        inputs, outputs = matrix.shape
        span = slice(first, first + (inputs + 1) * outputs)
        if max(inputs, outputs) <= WIDEST_TURNED:
            layers.append(_Layer(span, inputs + 1, outputs, network.weights))
        first = span.stop
    return layers

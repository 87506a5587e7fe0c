"""Networks whose weights are one flat tensor, so an optimiser step is a handful of operations."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Protocol

import torch
from torch.optim.adam import adam

Shapes = Mapping[str, tuple[int, ...]]


class Weights:
    """Named float32 arrays in one tensor. A network computes with `working`, a copy of them in its
    own precision that `refresh` renews."""

    def __init__(self, shapes: Shapes, dtype: torch.dtype, device: torch.device | str) -> None:
        self.dtype = dtype
        self._shapes = dict(shapes)
        self.weights = torch.zeros(sum(map(math.prod, shapes.values())), device=device)
        self._copy = torch.zeros_like(self.weights, dtype=dtype)
        parts = self._split(self._copy)
        self.working = {name: part.detach().requires_grad_() for name, part in parts.items()}

    def named_weights(self) -> dict[str, torch.Tensor]:
        """Views of `weights`. Call `refresh` after changing them."""
        return self._split(self.weights)

    def refresh(self) -> None:
        self._copy.copy_(self.weights)

    def draw(self, generator: torch.Generator) -> None:
        """Glorot's uniform matrices, from a generator on the CPU. Biases stay 0."""
        for name, part in self.named_weights().items():
            if name.endswith("weight"):
                bound = math.sqrt(6 / _fans(part.shape))
                part.copy_(torch.empty(part.shape).uniform_(-bound, bound, generator=generator))
        self.refresh()

    def gradient(self, loss: torch.Tensor, keep_graph: bool = False) -> torch.Tensor:
        """Flat, and in float32."""
        parts = torch.autograd.grad(loss, list(self.working.values()), retain_graph=keep_graph)
        return torch.cat([part.flatten() for part in parts]).float()

    def _split(self, flat: torch.Tensor) -> dict[str, torch.Tensor]:
        parts = torch.split(flat, [math.prod(shape) for shape in self._shapes.values()])
        named = zip(self._shapes.items(), parts, strict=True)
        return {name: part.view(shape) for (name, shape), part in named}


def _fans(shape: Sequence[int]) -> int:
    """The inputs and the outputs of one unit, of a convolution or of (stacked) matrices."""
    return sum(shape[:2]) * math.prod(shape[2:]) if len(shape) == 4 else sum(shape[-2:])


def layer_shapes(name: str, sizes: Sequence[int]) -> dict[str, tuple[int, ...]]:
    """Of a stack of layers, each of which computes `inputs @ weight + bias`."""
    shapes: dict[str, tuple[int, ...]] = {}
    for layer, (fan_in, fan_out) in enumerate(itertools.pairwise(sizes)):
        shapes[f"{name}.{layer}.weight"] = (fan_in, fan_out)
        shapes[f"{name}.{layer}.bias"] = (fan_out,)
    return shapes


class Trainable(Protocol):
    weights: torch.Tensor

    def refresh(self) -> None: ...


class Optimiser:
    """Adam on flat weights, with its whole state in plain tensors."""

    def __init__(
        self, network: Trainable, max_gradient_norm: float, learning_rate: float = 0.0
    ) -> None:
        self._network = network
        self._max_gradient_norm = max_gradient_norm
        self.learning_rate = network.weights.new_full((), learning_rate)
        self.state = {
            "mean": torch.zeros_like(network.weights),
            "mean_square": torch.zeros_like(network.weights),
            "steps": network.weights.new_zeros(()),
        }

    def step(self, gradient: torch.Tensor) -> None:
        # A huge gradient's squares overflow float32, and an infinite norm would cut it to nothing.
        norm = torch.linalg.vector_norm(gradient, dtype=torch.float64)
        gradient = gradient * (self._max_gradient_norm / norm).clamp(max=1)
        adam(
            [self._network.weights],
            [gradient],
            [self.state["mean"]],
            [self.state["mean_square"]],
            [],
            [self.state["steps"]],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.99,
            lr=self.learning_rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )
        self._network.refresh()

    def named_state(self, name: str) -> dict[str, torch.Tensor]:
        return {f"{name}.adam.{key}": tensor for key, tensor in self.state.items()}

"""The network: a shared backbone, and one linear layer for the action heads and the value."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import torch
from numpy.typing import NDArray

from obbydsl.errors import ObbyError
from obbydsl.sim import ACTION_SIZES
from obbyrl.kernels.heads import OUTPUTS
from obbyrl.normaliser import Normaliser

HEAD_NAMES = ("move", "direction", "turn", "jump")


class Policy:
    """A ReLU network that maps observations to 15 logits and a value.

    Its weights are one flat float32 tensor, so an optimiser step is a handful of operations.
    It computes with `working`, a copy of them in its own precision that `refresh` renews.
    """

    def __init__(
        self,
        inputs: int,
        width: int,
        layers: int,
        dtype: torch.dtype = torch.float32,
        device: torch.device | str = "cpu",
    ) -> None:
        self.dtype = dtype
        self.normaliser = Normaliser(inputs, device)
        self._shapes: dict[str, tuple[int, ...]] = {}
        sizes = [inputs, *[width] * layers, OUTPUTS]
        for layer, (fan_in, fan_out) in enumerate(itertools.pairwise(sizes)):
            self._shapes[f"policy.{layer}.weight"] = (fan_in, fan_out)
            self._shapes[f"policy.{layer}.bias"] = (fan_out,)
        self.weights = torch.zeros(sum(map(math.prod, self._shapes.values())), device=device)
        self._copy = torch.zeros_like(self.weights, dtype=dtype)
        self.working = [part.detach().requires_grad_() for part in self._split(self._copy).values()]

    def __call__(self, observations: torch.Tensor) -> torch.Tensor:
        """(rows, 16) outputs for (rows, inputs) observations."""
        return self.network(self.normaliser(observations).to(self.dtype))

    def network(self, normalised: torch.Tensor) -> torch.Tensor:
        *backbone, (head_weight, head_bias) = zip(
            self.working[::2], self.working[1::2], strict=True
        )
        hidden = normalised
        for weight, bias in backbone:
            hidden = torch.addmm(bias, hidden, weight).relu_()
        return torch.addmm(head_bias, hidden, head_weight)

    def state(self) -> dict[str, torch.Tensor]:
        """All that a checkpoint needs. Call `load` to change it."""
        return self.named_weights() | self.normaliser.state()

    def named_weights(self) -> dict[str, torch.Tensor]:
        """Views of `weights`. A layer computes `inputs @ weight + bias`."""
        return self._split(self.weights)

    def _split(self, flat: torch.Tensor) -> dict[str, torch.Tensor]:
        parts = torch.split(flat, [math.prod(shape) for shape in self._shapes.values()])
        named = zip(self._shapes.items(), parts, strict=True)
        return {name: part.view(shape) for (name, shape), part in named}

    def refresh(self) -> None:
        self._copy.copy_(self.weights)

    def initialise(self, seed: int) -> None:
        """Orthogonal weights, with heads so small that all actions start out about as likely."""
        generator = torch.Generator().manual_seed(seed)
        matrices = [part for part in self.named_weights().values() if part.dim() == 2]
        for matrix in matrices:
            drawn = torch.empty(matrix.shape)
            matrix.copy_(torch.nn.init.orthogonal_(drawn, math.sqrt(2), generator))
        matrices[-1] *= 0.01
        self.refresh()

    def load(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        copy_arrays(arrays, self.state())
        self.normaliser.refresh()
        self.refresh()


def copy_arrays(arrays: Mapping[str, NDArray[Any]], tensors: Mapping[str, torch.Tensor]) -> None:
    """Fill each tensor from the saved array of its name."""
    for name, tensor in tensors.items():
        if name not in arrays or arrays[name].shape != tensor.shape:
            raise ObbyError(
                f"the checkpoint does not fit the run's settings: "
                f"it has no `{name}` of shape {tuple(tensor.shape)}"
            )
        tensor.copy_(torch.tensor(arrays[name]))


def head_entropies(logits: torch.Tensor) -> torch.Tensor:
    """Each head's entropy in nats: (..., 4) for (..., 15) logits."""
    logs = [head.log_softmax(-1) for head in torch.split(logits, list(ACTION_SIZES), dim=-1)]
    return torch.stack([-(log.exp() * log).sum(-1) for log in logs], dim=-1)

"""The network: a shared backbone, and one linear layer for the action heads and the value."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import torch
from numpy.typing import NDArray

from obbydsl.errors import ObbyError
from obbydsl.sim import ACTION_SIZES, Simulator
from obbyrl.kernels.heads import OUTPUTS
from obbyrl.normaliser import Normaliser
from obbyrl.weights import Weights, layer_shapes

if TYPE_CHECKING:
    from obbyrl.evaluation.actors import Act

HEAD_NAMES = ("move", "direction", "turn", "jump")


class Policy(Weights):
    """A ReLU network that maps observations to 15 logits and a value. If it can be asked for a
    route, `code_width` more inputs say which."""

    def __init__(
        self,
        senses: int,
        width: int,
        layers: int,
        dtype: torch.dtype = torch.float32,
        device: torch.device | str = "cpu",
        code_width: int = 0,
    ) -> None:
        sizes = [senses + code_width, *[width] * layers, OUTPUTS]
        super().__init__(layer_shapes("policy", sizes), dtype, device)
        self.senses = senses
        self.width = width
        self.code_width = code_width
        self.normaliser = Normaliser(senses + code_width, device)
        parts = list(self.working.values())
        *self._backbone, self._head = zip(parts[::2], parts[1::2], strict=True)

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        """(rows, 16) outputs for rows of an observation and then its route's code."""
        return self.network(self.normaliser(inputs).to(self.dtype))

    def begin(self, simulator: Simulator, seed: int) -> Act:
        """It has no memory, so as an `Actor` it needs no start."""
        return lambda observations, _: self(observations)

    def network(self, normalised: torch.Tensor) -> torch.Tensor:
        hidden = normalised
        for weight, bias in self._backbone:
            hidden = torch.addmm(bias, hidden, weight).relu_()
        weight, bias = self._head
        return torch.addmm(bias, hidden, weight)

    def layers(self, flat: torch.Tensor | None = None) -> list[torch.Tensor]:
        """Views of `weights`, or of a gradient: each layer's matrix, over its bias."""
        flat = self.weights if flat is None else flat
        shapes = [(len(weight) + 1, len(bias)) for weight, bias in (*self._backbone, self._head)]
        parts = torch.split(flat, [math.prod(shape) for shape in shapes])
        return [part.view(shape) for part, shape in zip(parts, shapes, strict=True)]

    def state(self) -> dict[str, torch.Tensor]:
        """All that a checkpoint needs. Call `load` to change it."""
        return self.named_weights() | self.normaliser.state()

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

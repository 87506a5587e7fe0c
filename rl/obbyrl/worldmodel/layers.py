"""The pieces that the networks are made of. They compute with a `Weights`' working copy."""

import itertools
import math

import torch
from torch.nn.functional import conv2d, conv_transpose2d, pad

from obbyrl.weights import Weights

SMALLEST_IMAGE = 4
FIRST_CHANNELS = 8
MOST_CHANNELS = 32


def layers_of(weights: Weights, name: str) -> list[tuple[torch.Tensor, torch.Tensor]]:
    own = [part for key, part in weights.working.items() if key.startswith(f"{name}.")]
    return list(zip(own[::2], own[1::2], strict=True))


class Stack:
    """Linear layers with ReLUs between them, as `layer_shapes` lays them out."""

    def __init__(self, weights: Weights, name: str) -> None:
        *self._hidden, self._last = layers_of(weights, name)

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        for weight, bias in self._hidden:
            inputs = torch.addmm(bias, inputs, weight).relu_()
        weight, bias = self._last
        return torch.addmm(bias, inputs, weight)


class Convolutions:
    """An encoder that halves a depth image until it is small, and a decoder that grows it back."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._shape = shape
        halvings = max(math.ceil(math.log2(max(shape) / SMALLEST_IMAGE)), 1)
        self._channels = [1, *(min(FIRST_CHANNELS << n, MOST_CHANNELS) for n in range(halvings))]
        self._small = [math.ceil(side / 2**halvings) for side in shape]
        height, width = (side << halvings for side in self._small)
        self._padding = (0, width - shape[1], 0, height - shape[0])
        self.size = self._channels[-1] * math.prod(self._small)
        """Of the encoder's output, and of the decoder's input."""

    def shapes(self) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = {}
        for layer, (fewer, more) in enumerate(itertools.pairwise(self._channels)):
            shapes[f"shrink.{layer}.weight"] = shapes[f"grow.{layer}.weight"] = (more, fewer, 4, 4)
            shapes[f"shrink.{layer}.bias"], shapes[f"grow.{layer}.bias"] = (more,), (fewer,)
        return shapes

    def encode(self, weights: Weights, pixels: torch.Tensor) -> torch.Tensor:
        """(rows, size) for (rows, height × width)."""
        maps = pad(pixels.reshape(-1, 1, *self._shape) - 0.5, self._padding)
        for weight, bias in layers_of(weights, "shrink"):
            maps = conv2d(maps, weight, bias, stride=2, padding=1).relu_()
        return maps.flatten(1)

    def decode(self, weights: Weights, code: torch.Tensor) -> torch.Tensor:
        maps = code.reshape(-1, self._channels[-1], *self._small)
        for weight, bias in reversed(layers_of(weights, "grow")):
            maps = conv_transpose2d(maps.relu(), weight, bias, stride=2, padding=1)
        height, width = self._shape
        return maps[:, 0, :height, :width].flatten(1) + 0.5

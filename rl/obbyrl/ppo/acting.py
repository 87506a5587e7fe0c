"""Running the policy inside a rollout."""

import math
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import torch
import warp as wp

from obbyrl.hardware import Graphed, Job, run_in_turn
from obbyrl.kernels.dense import TILE_COLUMNS, TILE_ROWS, dense_layer
from obbyrl.kernels.launch import Launch
from obbyrl.policy import Policy

MOST_KERNEL_WEIGHTS = 40_000
"""The kernel reads all the weights for each tile of rows, so larger networks are left to torch."""


class TorchActing:
    def __init__(self, policy: Policy, device: Any) -> None:
        self._policy = policy
        self._device = device

    def bind(self, inputs: torch.Tensor, outputs: torch.Tensor) -> list[Job]:
        """What fills `outputs` from unscaled `inputs`."""
        return [partial(self._think, inputs, outputs)]

    def record(self, jobs: Sequence[Job]) -> Job:
        """One job that runs all of these."""
        return Graphed(partial(run_in_turn, jobs), self._device)

    def _think(self, inputs: torch.Tensor, outputs: torch.Tensor) -> None:
        outputs.copy_(self._policy(inputs))


class KernelActing:
    """With a small network as Warp kernels, a whole rollout on the CPU replays as one native call.
    Threads then never wait for the GIL."""

    def __init__(self, policy: Policy, device: Any) -> None:
        self._policy = policy
        self._device = device
        self._layers = policy.layers()
        self._padded = [
            layer.new_zeros((len(layer), math.ceil(layer.shape[1] / TILE_COLUMNS) * TILE_COLUMNS))
            for layer in self._layers
        ]
        self._hidden = cache(lambda rows, layer: torch.zeros((rows, self._padded[layer].shape[1])))

    def bind(self, inputs: torch.Tensor, outputs: torch.Tensor) -> list[Job]:
        jobs: list[Job] = []
        rows = len(inputs)
        for number, weights in enumerate(self._padded):
            is_head = weights is self._padded[-1]
            results = outputs if is_head else self._hidden(rows, number)
            least = -math.inf if is_head else 0.0
            arguments = (inputs[:, : len(weights) - 1], _tiled(weights), least, _tiled(results))
            jobs.append(Launch(dense_layer, math.ceil(rows / TILE_ROWS), self._device, *arguments))
            inputs = results
        return jobs

    def record(self, jobs: Sequence[Job]) -> Job:
        """The jobs must all be Warp's, and the caller must keep them."""
        with wp.ScopedCapture(self._device, force_module_load=False) as capture:
            run_in_turn(jobs)
        return partial(self._replay, capture.graph)

    def _replay(self, graph: Any) -> None:
        first, *others = self._layers
        latest = (self._policy.normaliser.folded_into(first), *others)
        for padded, layer in zip(self._padded, latest, strict=True):
            padded[:, : layer.shape[1]] = layer
        wp.capture_launch(graph)


def _tiled(matrix: torch.Tensor) -> torch.Tensor:
    return torch.unflatten(matrix, 1, (-1, TILE_COLUMNS))


def acting_for(policy: Policy, worlds: int, device: Any) -> TorchActing | KernelActing:
    is_small = device.is_cpu and worlds >= TILE_ROWS and len(policy.weights) <= MOST_KERNEL_WEIGHTS
    return KernelActing(policy, device) if is_small else TorchActing(policy, device)

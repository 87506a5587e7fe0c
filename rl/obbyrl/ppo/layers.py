"""A small network on the CPU, as launches of Warp kernels.

Launches that are recorded together replay as one native call, so threads do not wait for the GIL.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import torch
import warp as wp

from obbyrl.hardware import Job, run_in_turn, suits_kernels
from obbyrl.kernels.dense import (
    STRETCH,
    TILE_COLUMNS,
    TILE_ROWS,
    add_weight_gradients,
    dense_layer,
    input_gradients,
    transpose,
)
from obbyrl.kernels.launch import Launch
from obbyrl.policy import Policy


class Replay:
    """Warp's jobs, recorded as a graph."""

    def __init__(self, jobs: Sequence[Job], device: Any) -> None:
        self._jobs = jobs  # The graph holds bare pointers to their arrays.
        with wp.ScopedCapture(device, force_module_load=False) as capture:
            run_in_turn(jobs)
        self._graph = capture.graph

    def __call__(self) -> None:
        wp.capture_launch(self._graph)


def fits_kernels(policy: Policy, rows: int, device: Any) -> bool:
    fills_a_tile = min(rows, policy.senses) >= TILE_ROWS
    return fills_a_tile and suits_kernels(policy.width, device)


def hidden_layers(policy: Policy, rows: int) -> list[torch.Tensor]:
    return [layer.new_zeros((rows, policy.width)) for layer in policy.layers()[:-1]]


def forward_launches(
    layers: Sequence[torch.Tensor], values: Sequence[torch.Tensor], device: Any
) -> list[Job]:
    """`values` holds the inputs, and then a tensor for each layer to fill."""
    tiles = math.ceil(len(values[0]) / TILE_ROWS)
    floors = [0.0] * (len(layers) - 1) + [-math.inf]  # The last layer has no ReLU.
    return [
        Launch(dense_layer, tiles, device, inputs, _tiled(layer), floor, _tiled(outputs))
        for layer, floor, inputs, outputs in zip(layers, floors, values, values[1:], strict=False)
    ]


def backward_launches(
    layers: Sequence[torch.Tensor],
    values: Sequence[torch.Tensor],
    by_layer: Sequence[torch.Tensor],
    by_output: Sequence[torch.Tensor],
    device: Any,
) -> Iterator[Job]:
    """From the gradient at the last layer's outputs, add each layer's own to `by_layer`."""
    rows = len(values[0])
    for number in reversed(range(len(layers))):
        inputs, slopes = values[number], by_output[number]
        arguments = (inputs.T, _tiled(slopes), _tiled(by_layer[number]))
        yield Launch(add_weight_gradients, math.ceil(rows / STRETCH), device, *arguments)
        if number > 0:
            matrix = layers[number][:-1]
            transposed = matrix.new_empty(matrix.T.shape)
            yield Launch(transpose, len(matrix), device, matrix, transposed)
            tiled = map(_tiled, (transposed, inputs, by_output[number - 1]))
            yield Launch(input_gradients, math.ceil(rows / TILE_ROWS), device, slopes, *tiled)


def _tiled(matrix: torch.Tensor) -> torch.Tensor:
    return torch.unflatten(matrix, 1, (-1, TILE_COLUMNS))

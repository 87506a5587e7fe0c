"""Launching Warp kernels on torch's tensors, without copies."""

from functools import cache
from typing import Any

import torch
import warp as wp

from obbydsl.sim.kernels.build import load


def view_as(tensor: torch.Tensor, dtype: Any = None) -> Any:
    """A Warp array over a tensor's memory. A vector `dtype` takes up the last axis."""
    return wp.from_torch(tensor, dtype=dtype, requires_grad=False)


@cache
def _load(kernel: Any, device: str) -> None:
    load(kernel, device, f"the learner ({kernel.func.__name__.replace('_', ' ')})")


class Launch:
    """A launch that is recorded once, so that calling it costs microseconds."""

    def __init__(self, kernel: Any, rows: int, device: Any, *arguments: Any) -> None:
        _load(kernel, str(device))
        # Kept, since a recorded launch holds bare pointers.
        self._inputs = [
            view_as(given, parameter.type.dtype) if isinstance(given, torch.Tensor) else given
            for given, parameter in zip(arguments, kernel.adj.args, strict=True)
        ]
        self._launch: Any = wp.launch(kernel, rows, self._inputs, device=device, record_cmd=True)

    def __call__(self) -> None:
        self._launch.launch()

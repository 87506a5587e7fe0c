"""CUDA graphs. A small network's kernels take less time to run than Python takes to queue them."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
import warp as wp

from obbyrl.hardware import Job

Figures = dict[str, torch.Tensor]


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Freeing an old graph or a Warp array would break a capture."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def _with_own_workspace() -> Iterator[None]:
    """Torch frees a stream's shared cuBLAS workspace with any graph that was captured on it. Like
    its own compiler, we have each graph take a new one, from the graph's own memory."""
    torch._C._cuda_clearCublasWorkspaces()
    try:
        yield
    finally:
        torch._C._cuda_clearCublasWorkspaces()


class Graphed:
    """A job on fixed tensors, with no host sync. On CUDA, its second call captures a graph.

    A job that draws random numbers must name its `generator`.
    """

    def __init__(self, job: Job, device: Any, generator: torch.Generator | None = None) -> None:
        self._job = job
        self._device = device
        self._generator = generator
        self._warm = False
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self) -> None:
        if not (self._device.is_cuda and self._warm):
            self._job()
            self._warm = True
            return
        self._graph = self._graph or self._capture()
        self._graph.replay()

    def _capture(self) -> torch.cuda.CUDAGraph:
        graph, stream = torch.cuda.CUDAGraph(), wp.stream_to_torch(self._device)
        if self._generator is not None:
            graph.register_generator_state(self._generator)
        capturing = torch.cuda.graph(graph, stream=stream)
        with _without_garbage_collection(), _with_own_workspace(), capturing:
            self._job()
        return graph


class GraphedUpdate:
    """Like `Graphed`, for an update that is given batches of fixed shapes, and returns figures.

    Each batch is a named tuple of tensors, or is always None.
    """

    def __init__(
        self, update: Callable[..., Figures], device: Any, generator: torch.Generator
    ) -> None:
        self._update = update
        self._device = device
        self._batches: list[Any] = []
        self._figures: Figures = {}
        self._graphed = Graphed(self._run, device, generator)

    def __call__(self, *batches: Any) -> Figures:
        if not self._device.is_cuda:
            return self._update(*batches)
        if not self._batches:
            self._batches = [batch and batch._make(map(torch.clone, batch)) for batch in batches]
        for fixed, batch in zip(self._batches, batches, strict=True):
            for target, source in zip(fixed or (), batch or (), strict=True):
                target.copy_(source)
        self._graphed()
        return {name: figure.clone() for name, figure in self._figures.items()}

    def _run(self) -> None:
        self._figures = self._update(*self._batches)

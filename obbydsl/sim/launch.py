"""Running a kernel over many rows: one launch on CUDA, or a slice for each core on the CPU."""

import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import warp as wp

from obbydsl.sim.device import usable_cores

FEWEST_ROWS_PER_THREAD = 256
"""With fewer, waking a thread costs more than the thread saves."""


@cache
def _workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(usable_cores(), thread_name_prefix="obby")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_workers.cache_clear)  # Threads do not survive a fork.


Sequel = Callable[[slice], None]


class _Shard(NamedTuple):
    launch: Any
    rows: slice

    def run(self, then: Sequel | None) -> None:
        self.launch.launch()
        if then:
            then(self.rows)


class ShardedLaunch:
    """A recorded launch of a kernel whose first parameter is the first row of its slice.

    Warp runs a CPU launch on one thread, but releases the GIL while it does. Rows must not
    depend on each other; then neither do the results depend on the number of threads.
    """

    def __init__(
        self,
        kernel: Any,
        rows: int,
        inputs: Sequence[Any],
        device: Any,
        threads: int | None = None,
        fewest_rows: int = FEWEST_ROWS_PER_THREAD,
    ) -> None:
        shards = 1 if device.is_cuda else min(threads or usable_cores(), rows // fewest_rows) or 1
        edges = [rows * shard // shards for shard in range(shards + 1)]
        self._inputs = inputs  # A recorded launch holds bare pointers to these.
        self._shards = [
            _Shard(
                wp.launch(kernel, end - start, [start, *inputs], device=device, record_cmd=True),
                slice(start, end),
            )
            for start, end in itertools.pairwise(edges)
        ]

    def __call__(self, then: Sequel | None = None) -> None:
        """`then` is given each slice of rows when it is done, on the thread that did it."""
        mine, *others = self._shards
        running = [_workers().submit(shard.run, then) for shard in others]
        try:
            mine.run(then)
        finally:
            for future in running:
                future.result()

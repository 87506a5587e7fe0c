"""Go-Explore, round by round: return to a rarely visited state, and play on from there."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import warp as wp

from obbydsl.compile import compile_levels, feature_names
from obbydsl.scene import Constraints, Scene
from obbydsl.sim import Outcome, Simulator
from obbydsl.sim.kernels.build import load
from obbydsl.sim.launch import ShardedLaunch
from obbydsl.solve.archive import Archive, new_rollouts
from obbydsl.solve.grain import FINEST, local_cycles, make_grain
from obbydsl.solve.kernels.archive import ROUND_STEPS, WINS
from obbydsl.solve.kernels.explore import explore_kernel
from obbydsl.solve.kernels.merge import merge_kernel
from obbydsl.solve.kernels.tags import keep_tag
from obbydsl.solve.route import Route, actions_for, replay
from obbydsl.solve.rules import RuleBook

CPU_ROLLOUTS = 256
CUDA_ROLLOUTS = 2048
FEWEST_ROLLOUTS_PER_THREAD = 64
LONGEST_ROLLOUT_TICKS = 192
STEPS_PER_CELL = 300
"""After this many steps for each cell, the search has seen what cells of this size can show."""

ROOM_TO_REFINE = 1 / 16
"""Finer cells are many more, so an archive that is fuller than this keeps its size of cell."""

SWEEP_INTERVAL = 100_000
SWEEP_INTERVAL_PER_CELL = 2000
"""In steps. With these, about a quarter of a long search goes into sweeps."""

MOST_SWEEPS = 4
WORTHWHILE_GAIN = 0.02


@dataclass(frozen=True)
class Tagger:
    """Keeps the best state of each cell, and the best win, for each tag apart.

    `advance(world, before, tag, data) -> Tag` is a Warp function, which is called after each action
    with where the feet were before it. Touching a part of `marks[i]` sets bit i of `touched`.
    """

    advance: Any = keep_tag
    data: Any = 0
    marks: Sequence[Collection[str]] = ()

    @property
    def data_type(self) -> Any:
        return int if isinstance(self.data, int) else self.data._cls


class Search:
    """One search of one scene. For a seed, it goes the same way on any number of threads."""

    def __init__(
        self,
        scene: Scene,
        constraints: Constraints | None = None,
        *,
        seed: int = 0,
        device: Any = "cpu",
        threads: int | None = None,
        tagger: Tagger | None = None,
    ) -> None:
        self._tagger = tagger or Tagger()
        self._threads = threads
        self.book = RuleBook(scene, constraints or Constraints(), self._tagger.marks)
        self.steps = 0
        """How many actions have been simulated."""
        self._sweep_at = 2 * SWEEP_INTERVAL

        compiled = compile_levels([scene], marks=self.book.marks)
        self._simulator = Simulator(compiled, device=device, threads=threads, auto_reset="disabled")
        self._device = self._simulator.device
        start = self._simulator.save()
        self._stillborn = (
            start.characters["outcome"][0] != Outcome.RUNNING
            or scene.spawn.name in self.book.constraints.avoid
        )
        spawn = scene.parts.index(scene.spawn)
        longest_way = self.book.deadline // scene.ticks_per_action + 1
        self.archive = Archive(start, spawn, longest_way, self._device)
        rows = CUDA_ROLLOUTS if self._device.is_cuda else CPU_ROLLOUTS
        length = max(LONGEST_ROLLOUT_TICKS // scene.ticks_per_action, 8)
        self._rollouts = new_rollouts(rows, length, start.memory.shape[1], seed, self._device)
        self._rules = self.book.upload(self._device)
        self._cycles = local_cycles(compiled)

        self._load_kernels(compiled.features)
        self._set_fineness(0)
        self._merge.launch()  # With nothing to merge, this only plans the first round.
        self.archive.fetch_counts()

    @property
    def wins(self) -> list[int]:
        """The cells that have reached the goal, one for each tag, in the order found."""
        return self.archive.wins

    @property
    def has_won(self) -> bool:
        return bool(self.archive.counts[WINS])

    @property
    def can_go_on(self) -> bool:
        """False if the memory for the archive is used up, or the start itself breaks a rule."""
        return not self._stillborn and self.archive.has_room(*self._rollouts.steps.shape)

    @property
    def felt(self) -> list[str]:
        """Those of the parts that have a mark of their own that were ever touched."""
        marks = int(np.bitwise_or.reduce(self._rollouts.summaries.numpy()["felt"]))
        return [name for name, mark in self.book.mark_of.items() if marks & mark]

    def explore(self) -> None:
        """Play one round of rollouts, if the search can go on."""
        self._play_round()
        saturated = self.steps - self._refined_at > STEPS_PER_CELL * len(self.archive)
        if saturated and self._fineness < FINEST and self.archive.fullness < ROOM_TO_REFINE:
            self._set_fineness(self._fineness + 1)
        if self.steps >= self._sweep_at:
            # Time or jumps may be what is missing, so save some on the way to the frontier.
            way = self.archive.way_to(self.archive.frontier())
            self.archive.start_sweep(way, self.book.scene.ticks_per_action)
            self._sweep_at = self.steps + SWEEP_INTERVAL + SWEEP_INTERVAL_PER_CELL * len(way.cells)

    def shorten(self, cell: int, cancelled: Callable[[], bool] = bool) -> None:
        """Look for a quicker way to a cell, near the one that it has."""
        for _ in range(MOST_SWEEPS):
            before = self.archive.cost(cell)
            self.archive.start_sweep(self.archive.way_to(cell), self.book.scene.ticks_per_action)
            while self.can_go_on and self.archive.is_sweeping and not cancelled():
                self._play_round()
            ticks = int(self.archive.characters["tick"][cell])
            if before - self.archive.cost(cell) < WORTHWHILE_GAIN * ticks:
                break

    def route(self, cell: int) -> Route:
        """The route of one of `wins`, replayed from the spawn through the ordinary simulator."""
        return replay(self._simulator, self.book, actions_for(self.archive.way_to(cell).moves))

    def _load_kernels(self, features: int) -> None:
        device = self._device
        self._kernel = explore_kernel(features, self._tagger.advance, self._tagger.data_type)
        load(self._kernel, device, f"the search ({', '.join(feature_names(features))})")
        load(merge_kernel(), device, "the search's archive")
        inputs = [self.archive.tables, self._rollouts]
        self._merge: Any = wp.launch(merge_kernel(), 1, inputs, device=device, record_cmd=True)

    def _play_round(self) -> None:
        if self.can_go_on:
            self._explore()
            self._merge.launch()
            self.archive.fetch_counts()
            self.steps += int(self.archive.counts[ROUND_STEPS])

    def _set_fineness(self, fineness: int) -> None:
        self._fineness, self._refined_at = fineness, self.steps
        grain = make_grain(self.book, self._cycles, fineness, self._device)
        model, tables = self._simulator.model, self.archive.tables
        inputs = [model, self._rules, grain, tables, self._rollouts, self._tagger.data]
        rows = len(self._rollouts.orders)
        self._explore = ShardedLaunch(
            self._kernel, rows, inputs, self._device, self._threads, FEWEST_ROLLOUTS_PER_THREAD
        )

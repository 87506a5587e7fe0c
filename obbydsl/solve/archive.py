"""The host's side of the archive: making room for it, and reading ways out of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import warp as wp
from numpy.typing import NDArray

from obbydsl.compile.layout import NONE
from obbydsl.sim import Snapshot
from obbydsl.sim.kernels.state import Character, States
from obbydsl.solve.kernels import archive as kernels
from obbydsl.solve.kernels.rollouts import (
    FAR,
    MAX_FINDS,
    STATES_PER_ROLLOUT,
    Find,
    Order,
    Rollouts,
    Step,
    Summary,
)

CELL_BYTES = 900_000_000
MOST_LINKS = 32_000_000
"""With `CELL_BYTES`, this bounds a search's memory. The CPU takes pages only as they are used."""

ROW_BYTES: int = sum(map(wp.types.type_size_in_bytes, (kernels.Cell, kernels.Place, Character)))
NOTE_BYTES: int = wp.types.type_size_in_bytes(kernels.Note)


@dataclass(frozen=True)
class Way:
    """How an archived state was reached."""

    moves: NDArray[np.int32]
    cells: NDArray[np.int32]
    """The cells that it passed, from the spawn's on, without repeats in a row."""
    steps: NDArray[np.int64]
    """After how many moves it came to each of them."""


def new_rollouts(rows: int, length: int, slots: int, seed: int, device: Any) -> Any:
    rollouts = Rollouts()
    rollouts.seed = seed
    rollouts.orders = wp.zeros(rows, dtype=Order, device=device)
    rollouts.summaries = wp.zeros(rows, dtype=Summary, device=device)
    rollouts.steps = wp.empty((rows, length), dtype=Step, device=device)
    rollouts.finds = wp.empty(rows * STATES_PER_ROLLOUT, dtype=Find, device=device)
    states = States()
    states.characters = wp.empty(len(rollouts.finds), dtype=Character, device=device)
    states.memory = wp.empty((len(rollouts.finds), slots), dtype=wp.float32, device=device)
    rollouts.states = states
    return rollouts


def blank_rows(struct: Any, count: int) -> Any:
    """Zeros on the host, with the layout of a Warp struct."""
    return np.zeros(count, dtype=struct.numpy_dtype())


def _put_first(array: Any, rows: NDArray[Any]) -> None:
    array[: len(rows)].assign(rows)


class Archive:
    """The tables that the kernels fill, which start with the spawn alone."""

    def __init__(self, start: Snapshot, spawn: int, longest_way: int, device: Any) -> None:
        self.capacity: int = CELL_BYTES // ROW_BYTES
        most_notes = CELL_BYTES // NOTE_BYTES + MAX_FINDS * start.memory.shape[1]
        tables = self.tables = kernels.Archive()
        tables.counts = wp.zeros(kernels.COUNTS, dtype=wp.int32, device=device)
        tables.cells = wp.empty(self.capacity, dtype=kernels.Cell, device=device)
        tables.characters = wp.empty(self.capacity, dtype=Character, device=device)
        tables.notes = wp.empty(most_notes, dtype=kernels.Note, device=device)
        tables.places = wp.empty(self.capacity, dtype=kernels.Place, device=device)
        tables.links = wp.empty(MOST_LINKS, dtype=kernels.Link, device=device)
        tables.cell_buckets = wp.full(kernels.BUCKETS, NONE, dtype=wp.int32, device=device)
        tables.place_buckets = wp.full(kernels.BUCKETS, NONE, dtype=wp.int32, device=device)
        tables.news = wp.empty(2 * self.capacity, dtype=wp.int32, device=device)
        tables.firsts = wp.empty(kernels.BUCKETS + 1, dtype=wp.int32, device=device)
        tables.leads = wp.empty(self.capacity, dtype=wp.int32, device=device)
        tables.spots = wp.zeros(kernels.BUCKETS, dtype=wp.bool, device=device)
        tables.wins = wp.empty(self.capacity, dtype=wp.int32, device=device)
        tables.guide = wp.empty(longest_way + 1, dtype=kernels.GuidePoint, device=device)
        self.counts: NDArray[np.int32] = tables.counts.numpy()  # On the CPU, the array itself.
        self._plant(start, spawn)

    def __len__(self) -> int:
        return int(self.counts[kernels.CELLS])

    @property
    def cells(self) -> NDArray[Any]:
        """Records with the fields of `kernels.archive.Cell`."""
        return self._used(self.tables.cells, kernels.CELLS)

    @property
    def characters(self) -> NDArray[Any]:
        """Each cell's `Character`."""
        return self._used(self.tables.characters, kernels.CELLS)

    @property
    def wins(self) -> list[int]:
        return [int(cell) for cell in self._used(self.tables.wins, kernels.WINS)]

    @property
    def is_sweeping(self) -> bool:
        return bool(self.counts[kernels.GUIDE_LENGTH])

    @property
    def fullness(self) -> float:
        """The share of `CELL_BYTES` that the cells and their notes take."""
        return (len(self) * ROW_BYTES + int(self.counts[kernels.NOTES]) * NOTE_BYTES) / CELL_BYTES

    def frontier(self) -> int:
        """The best cell of the place that was found or much improved last."""
        place = self._used(self.tables.news, kernels.NEWS)[-1]
        return int(self._used(self.tables.places, kernels.PLACES)["best"][place])

    def fetch_counts(self) -> None:
        if self.tables.counts.device.is_cuda:
            self.counts = self.tables.counts.numpy()

    def has_room(self, rows: int, length: int) -> bool:
        """Whether one more round would fit. The kernel itself checks the room for its notes."""
        counts = self.counts.tolist()
        return bool(
            self.fullness + rows * MAX_FINDS * ROW_BYTES / CELL_BYTES <= 1
            and counts[kernels.NEWS] + rows * MAX_FINDS <= 2 * self.capacity
            and counts[kernels.LINKS] + rows * length <= MOST_LINKS
        )

    def cost(self, cell: int) -> int:
        return int(self.tables.cells[cell : cell + 1].numpy()["cost"][0])

    def way_to(self, cell: int) -> Way:
        links = self._used(self.tables.links, kernels.LINKS)
        parents = links["parent"]
        chain = []
        link = self.cells["link"][cell]
        while link != NONE:
            chain.append(link)
            link = parents[link]
        steps = links[np.array(chain[::-1], dtype=np.int64)]
        cells = np.insert(steps["cell"], 0, 0)
        archived = np.flatnonzero(cells != NONE)
        firsts = archived[np.diff(cells[archived], prepend=NONE) != 0]
        return Way(steps["move"], cells[firsts], firsts)

    def start_sweep(self, way: Way, ticks_per_action: int) -> None:
        """Have the next rounds go along a way, once, in search of short cuts."""
        guide = blank_rows(kernels.GuidePoint, len(way.cells))
        guide["cell"], guide["tick"] = way.cells, way.steps * ticks_per_action
        _put_first(self.tables.guide, guide)
        self.counts[kernels.GUIDE_LENGTH] = len(guide)
        self.counts[[kernels.GUIDE_AT, kernels.GUIDE_LEAD, kernels.GUIDE_WAITS]] = 0
        self._send_counts()

    def _plant(self, start: Snapshot, spawn: int) -> None:
        (slots,) = start.memory[0].nonzero()
        notes = blank_rows(kernels.Note, len(slots))
        notes["slot"], notes["value"] = slots, start.memory[0, slots]
        cell = blank_rows(kernels.Cell, 1)
        cell["link"], cell["note_count"] = NONE, len(notes)
        cell["progress"]["footing"] = spawn
        _put_first(self.tables.cells, cell)
        _put_first(self.tables.places, blank_rows(kernels.Place, 1))
        for places in (self.tables.news, self.tables.firsts, self.tables.leads):
            _put_first(places, np.zeros(1, dtype=np.int32))
        _put_first(self.tables.characters, start.characters)
        if len(notes):
            _put_first(self.tables.notes, notes)
        planted = [kernels.CELLS, kernels.PLACES, kernels.NEWS, kernels.FIRSTS, kernels.LEADS]
        self.counts[planted] = 1
        self.counts[[kernels.NOTES, kernels.LEAD_STUDS]] = len(notes), FAR
        self._send_counts()

    def _send_counts(self) -> None:
        if self.tables.counts.device.is_cuda:
            self.tables.counts.assign(self.counts)

    def _used(self, table: Any, count: int) -> NDArray[Any]:
        used = int(self.counts[count])
        rows: NDArray[Any] = table[: max(used, 1)].numpy()
        return rows[:used]

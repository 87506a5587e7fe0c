"""How finely the search tells states apart, in space and in time."""

import math
from typing import Any

import numpy as np
import warp as wp
from numpy.typing import NDArray

from obbydsl.compile import CompiledLevels
from obbydsl.scene import Part
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.solve.kernels.keys import Grain
from obbydsl.solve.rules import RuleBook

COARSEST_STUDS = 1.5
COARSEST_TICKS = 30
FINEST = 4
TIMING_RANGE = 10.0
"""In studs. The time matters on a part if something that changes comes this close to it."""

MOST_PAIRS = 20_000_000
LONGEST_UNSAVED_FLIGHT = 64
"""In ticks."""


def cycle_seconds(part: Part) -> float:
    """How long it can be worth waiting for a part."""
    spans = [motion.duration for motion in part.motions]
    if part.blink:
        spans.append(part.blink.period)
    if part.fade:
        spans.append(part.fade.delay + part.fade.gone)
    if part.button and part.button.mode == "timed":
        spans.append(part.button.duration)
    return max(spans, default=0.0)


def local_cycles(compiled: CompiledLevels) -> NDArray[np.int64]:
    """For each part, the longest cycle of anything near it, in ticks."""
    parts = compiled.scenes[0].parts
    own = np.array([math.ceil(cycle_seconds(part) * TICKS_PER_SECOND - 1e-3) for part in parts])
    changing = np.flatnonzero(own)
    if len(changing) * len(parts) > MOST_PAIRS:
        return np.full(len(parts), own.max())
    bounds = compiled.tables.bounds.rows()
    centres, halves = bounds["centre"].T.copy(), bounds["half"].T.copy()  # NumPy likes long rows.
    cycles = np.zeros(len(parts), dtype=np.int64)
    for index in changing[np.argsort(own[changing])]:
        gaps = np.abs(centres - centres[:, [index]]) - halves - halves[:, [index]]
        cycles[gaps.max(axis=0) < TIMING_RANGE] = own[index]
    return cycles


def make_grain(book: RuleBook, cycles: NDArray[np.int64], fineness: int, device: Any) -> Any:
    """Each step in `fineness` halves the cells, and lets the character wait longer."""
    character = book.scene.character
    flight = 2 * math.sqrt(2 * character.jump_height / character.gravity) * TICKS_PER_SECOND
    if fineness >= 2:  # The place to wait may be far from what is waited for.
        cycles = np.where(cycles > 0, cycles, cycles.max())
    grain = Grain()
    grain.fineness = fineness
    grain.studs = COARSEST_STUDS / 2**fineness
    grain.ticks = max(1, COARSEST_TICKS >> fineness)
    grain.cycles = wp.array(cycles * (fineness + 1), dtype=wp.int32, device=device)
    grain.long_flight = min(max(round(1.5 * flight), 24), LONGEST_UNSAVED_FLIGHT)
    grain.counts_jumps = book.limits_jumps and fineness > 0
    return grain

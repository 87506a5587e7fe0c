"""The figures that a report compares, as its table and its charts name and print them."""

import math
from dataclasses import dataclass

from obbydsl.scene.training import MAX_ENTROPY
from obbyrl.report.estimates import Bounds

NOT_AVAILABLE = "not available"


@dataclass(frozen=True)
class Measure:
    key: str
    title: str
    format: str
    bounds: Bounds = (0, math.inf)

    def show(self, value: float) -> str:
        return format(value, self.format)

    def show_range(self, low: float, high: float) -> str:
        return f"{self.show(low)} \N{EN DASH} {self.show(high)}"


SUCCESS = Measure("success_rate", "Success rate", ".1%", (0, 1))
LENGTH = Measure("episode_length", "Episode length (steps)", ".1f")
WINNING_LENGTH = Measure("winning_length", "Steps to the goal", ".1f")
DTW = Measure("dtw", "DTW (studs)", ",.0f")
ROUTES = Measure("effective_routes", "Effective routes", ".2f", (1, math.inf))
DISTINCT = Measure("distinct_routes", "Distinct routes", ".1f", (1, math.inf))
ENTROPY = Measure("entropy", "Entropy (nats)", ".2f", (0, MAX_ENTROPY))
CELLS = Measure("explored_cells", "Cells explored", ",.0f")
EARLY_CELLS = Measure("cells_at_first_success", "Cells by the first success", ",.0f")
STEPS = Measure("steps", "Steps trained", ",.0f")
SEARCH_STEPS = Measure("search_steps", "Steps searched", ",.0f")
HEADS = tuple(
    Measure(f"entropy_{head}", head.capitalize(), ".2f", (0, math.log(choices)))
    for head, choices in {"move": 2, "direction": 8, "turn": 3, "jump": 2}.items()
)
MOMENTS = tuple(
    Measure(f"entropy_moment_{power}", f"Mean H{mark}", ".2f")
    for power, mark in enumerate("²³⁴", start=2)
)

OF_STEPS = (LENGTH, WINNING_LENGTH)
OF_ROUTES = (ROUTES, DISTINCT)
"""A level's time limit bounds the former, and its number of routes the latter."""

RESULTS = (SUCCESS, LENGTH, DTW, ROUTES)
"""These are always shown together: alone, DTW cannot tell variety from loitering or failure."""

ALL = (
    *RESULTS,
    WINNING_LENGTH,
    DISTINCT,
    ENTROPY,
    *HEADS,
    *MOMENTS,
    CELLS,
    EARLY_CELLS,
    STEPS,
    SEARCH_STEPS,
)

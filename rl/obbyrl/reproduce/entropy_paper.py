"""What "Towards Exponential Exploration" (Karmali) tried, and the figures that it reports."""

from dataclasses import dataclass

TITLE = "Towards Exponential Exploration"
PATHS = 25
"""The successful episodes that it compares at each of its ten checkpoints."""


@dataclass(frozen=True)
class Entry:
    """A row of its Table 1."""

    order: int
    """How many moments are matched: 0 for the entropy bonus."""
    weight: float
    dtw: float
    deviation: float
    losses: tuple[float, float, float, float] | None = None
    """From its Table 2: the squared error of each of the first four moments."""

    @property
    def name(self) -> str:
        if not self.order:
            return f"bonus {self.weight:g}"
        moments = "1" if self.order == 1 else f"1\N{EN DASH}{self.order}"
        return f"M{moments} at {self.weight:g}"


# The paper gives no weight for fewer than four moments, nor in Table 2. Its equation 6 has none.
ENTRIES = (
    Entry(0, 0.0, 30.335, 6.299),
    Entry(0, 0.0005, 36.795, 12.496),
    Entry(0, 0.001, 23.451, 7.337),
    Entry(0, 0.002, 24.823, 5.435),
    Entry(0, 0.004, 31.970, 6.193),
    Entry(0, 0.008, 36.309, 6.788),
    Entry(0, 0.016, 55.253, 11.579),
    Entry(1, 1.0, 50.684, 5.056, (0.0929, 2.1551, 30.6824, 553.6380)),
    Entry(2, 1.0, 40.791, 4.707, (0.3083, 1.8003, 20.2531, 407.2031)),
    Entry(3, 1.0, 42.059, 18.874, (0.4828, 1.8186, 16.7182, 304.6855)),
    Entry(4, 0.25, 104.366, 57.755),
    Entry(4, 0.5, 102.450, 77.806),
    Entry(4, 1.0, 162.567, 52.998, (0.0793, 1.1228, 11.6334, 205.9728)),
)

RATIO = max(each.dtw for each in ENTRIES if each.order) / max(
    each.dtw for each in ENTRIES if not each.order
)
"""Its headline: the best `moments` over the best bonus."""
